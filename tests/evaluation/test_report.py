import json
import warnings

import numpy as np
import pytest
from click.testing import CliRunner

from fofe.cli.main import main
from fofe.corpora.document import Document, Mention
from fofe.errors import CorpusError, CorpusWarning
from fofe.evaluation.report import evaluate
from fofe.evaluation.scores import Score
from fofe.fragments import Fragments
from fofe.tagging.recognizer import Recognizer

CORPUS = """\
Orla B-PER
Venn I-PER
left O
Halvex B-ORG

Tavi B-PER
saw O
Kelderby B-LOC
on O
Monday O

Brindlemoor B-LOC
"""
CANDIDATES = [
    ("Orla Venn", "PER", 0.55),
    ("Orla", "PER", 0.85),
    ("Halvex", "LOC", 0.65),
    ("Tavi", "PER", 0.95),
    ("Kelderby", "LOC", 0.95),
    ("Monday", "LOC", 0.55),
    ("Brindlemoor", "LOC", 0.3),
]


class FixedScoreSource:
    """Proposes CANDIDATES, so that each expected count follows from that table."""

    labels = ("LOC", "ORG", "PER")
    characters = False
    max_chunk_tokens = None
    calibration = None

    def find_candidates(self, batch, min_probability):
        words = [batch.get_word(token) for token in range(len(batch.starts))]
        rows = [
            (start, end, self.labels.index(label), score)
            for name, label, score in CANDIDATES
            for start in range(len(words))
            if words[start : (end := start + len(name.split()))] == name.split()
        ]
        return Fragments(*map(np.array, zip(*rows, strict=True))) if rows else Fragments.empty()


def make_recognizer(**options):
    return Recognizer(FixedScoreSource()).with_options(**options)


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "test.conll"
    path.write_text(CORPUS, encoding="utf-8")
    return path


@pytest.fixture
def run_eval(corpus, monkeypatch):
    monkeypatch.setattr(
        "fofe.tagging.recognizer.load", lambda path, **options: make_recognizer(**options)
    )
    return lambda *options: CliRunner().invoke(main, ["eval", "bundled", str(corpus), *options])


def test_scores_per_entity_token_and_fragment(corpus):
    report = evaluate(make_recognizer(), corpus)
    assert (report.precision, report.recall, report.f1) == (40, 40, 40)
    assert report.types == {"LOC": Score(1, 3, 2), "ORG": Score(0, 0, 1), "PER": Score(1, 2, 2)}
    assert report.per_token == Score(correct=3, predicted=5, gold=6)
    assert report.per_fragment == Score(correct=3, predicted=6, gold=5)
    assert report.calibration_error == pytest.approx((0.55 + 0.65 + 0.85 + 2 * 0.05) / 5)


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("probability", [(3, 6)] * 3 + [(2, 5)] * 2 + [(2, 4)] + [(2, 3)] * 2 + [(2, 2)]),
        ("length", [(4, 6)] * 3 + [(3, 5)] * 2 + [(2, 4)] + [(2, 3)] * 2 + [(2, 2)]),
    ],
)
def test_correct_and_predicted_counts_at_each_threshold(corpus, order, expected):
    scores = evaluate(make_recognizer(order=order), corpus).thresholds.values()
    assert [(score.correct, score.predicted) for score in scores] == expected


def test_unseen_names_are_scored_separately(corpus):
    training = Document("Orla\nVenn", [Mention(0, 9, "PER", "Orla\nVenn")])
    report = evaluate(make_recognizer(), corpus, train=[training])
    assert report.seen_and_unseen == {"seen": Score(0, 0, 1), "unseen": Score(2, 5, 4)}


@pytest.mark.parametrize(("raw", "recall"), [(False, 0), (True, 100)])
def test_raw_ignores_the_corpus_tokens(raw, recall):
    document = Document("Tavi's", [Mention(0, 4, "PER", "Tavi")], [(0, 6)], [0])
    assert evaluate(make_recognizer(), [document], raw=raw).recall == recall


def test_types_that_the_corpus_never_annotates_cause_a_warning():
    documents = [Document("Tavi saw Kelderby", [Mention(0, 4, "PER", "Tavi")])]
    with pytest.warns(CorpusWarning, match=r"no mention of 'LOC'.*labels=\['PER'\]"):
        assert evaluate(make_recognizer(), documents).precision == 50
    with warnings.catch_warnings(action="error"):
        assert evaluate(make_recognizer(), documents, labels=["PER"]).precision == 100


def test_predictions_used_as_gold_cause_a_warning(tmp_path):
    document = Document("Tavi", make_recognizer()("Tavi"))
    record = {"text": "Tavi", "spans": [mention._asdict() for mention in document.mentions]}
    (path := tmp_path / "tagged.jsonl").write_text(json.dumps(record), encoding="utf-8")
    for corpus in ([document], path):
        with pytest.warns(CorpusWarning, match="score") as records:
            evaluate(make_recognizer(), corpus)
        assert len(records) == 1


def test_unknown_types_and_unmatchable_mentions_are_missed():
    gold = [Mention(0, 4, "PER", "Tavi"), Mention(5, 8, "PER", "Rus"), Mention(10, 12, "JOB", "MD")]
    report = evaluate(make_recognizer(), [Document("Tavi Rusk MD", gold), Document("")])
    assert report.to_dict()["error_counts"]["missed"] == 2
    assert report.per_token == Score(correct=1, predicted=1, gold=3)


@pytest.mark.parametrize(
    ("documents", "cause"),
    [
        ([], "is empty"),
        ([Document("Nobody")], "no mentions"),
        ([Document("Tavi", [Mention(0, 4, "person", "Tavi")])], "'person'.*'PER'.*type_map"),
    ],
)
def test_a_corpus_without_usable_mentions_is_rejected(documents, cause):
    with pytest.raises(CorpusError, match=cause):
        evaluate(make_recognizer(), documents)


def test_command_prints_json(run_eval, corpus):
    report = json.loads(run_eval("--json", "--train", str(corpus)).stdout)
    assert (report["precision"], report["recall"], report["f1"]) == (40, 40, 40)
    assert report["types"]["PER"]["f1"] == 50
    assert report["unseen"]["gold"] == 0
    assert report["confusion"]["ORG"] == {"ORG": 0, "LOC": 1}
    assert report["interval"]["low"] < 40 < report["interval"]["high"]
    assert [error["kind"] for error in report["errors"]] == list(report["error_counts"])


@pytest.mark.parametrize(
    ("option", "counts"),
    [
        ("--threshold=0.9", (2, 2, 5)),
        ("--labels=PER, ORG", (1, 2, 3)),
        ("--nested", (3, 6, 5)),
        ("--order=length", (3, 5, 5)),
    ],
)
def test_command_options(run_eval, option, counts):
    report = json.loads(run_eval("--json", option).stdout)
    assert (report["correct"], report["predicted"], report["gold"]) == counts


def test_command_shows_errors_in_context(run_eval, corpus):
    assert (
        "Wrong edges: 1\n"
        f"  In the document at {corpus}:1\n"
        "    gold       [Orla Venn PER] left Halvex\n"
        "    predicted  [Orla PER] Venn left Halvex\n"
    ) in run_eval().stdout
    assert "Orla" not in run_eval("--errors", "0").stdout


def test_command_names_the_file_in_one_line(run_eval, corpus):
    result = run_eval("--map", "*=NAME")
    [message] = result.stderr.splitlines()
    assert result.exit_code == 1
    assert message.startswith(f"Error: {corpus}: none of the corpus's types ('NAME')")
