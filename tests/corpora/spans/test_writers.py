import json
import subprocess
import sys
import zlib
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fofe.corpora.document import Document, Mention
from fofe.corpora.json_values import to_json
from fofe.corpora.reading import read_corpus
from fofe.corpora.spans.jsonl import document_to_dict
from fofe.corpora.text.tokens import with_tokens
from fofe.corpora.writing import write_corpus
from fofe.errors import CorpusError, CorpusWarning

WORDS = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=5)
GAPS = st.sampled_from([" ", "  ", "\n", "\r\n\r\n", "\t", ". ", "\u2028", "\xa0 "])
LABELS = st.sampled_from(["PER", "work-of-art", "Ö.NAM"])
NESTED = Document(
    "Bank of Oslo", [Mention(0, 12, "ORG", "Bank of Oslo"), Mention(8, 12, "LOC", "Oslo")]
)


@st.composite
def documents(draw, overlapping=True):
    text, offsets = draw(st.sampled_from(["", " "])), []
    for word in draw(st.lists(WORDS, max_size=8)):
        offsets.append((len(text), len(text) + len(word)))
        text += word + draw(GAPS)
    offset_pairs = set()
    for index in range(len(offsets)):
        for length in draw(st.lists(st.integers(1, 3), max_size=2)):
            start, end = offsets[index][0], offsets[index : index + length][-1][1]
            if overlapping or all(other_end <= start for _, other_end in offset_pairs):
                offset_pairs.add((start, end))
    ordered = sorted(offset_pairs, key=lambda pair: (pair[0], -pair[1]))
    return Document(text, [Mention(a, b, draw(LABELS), text[a:b]) for a, b in ordered])


def get_contents(corpus):
    return [(document.text, document.mentions) for document in corpus]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("written") / "corpus"


@pytest.mark.parametrize("format", ["jsonl", "spans", "doccano", "prodigy", "spacy-json", "spacy"])
@settings(max_examples=40)
@given(corpus=st.lists(documents(), min_size=1, max_size=3))
def test_writers_read_back_the_same(path, format, corpus):
    if format == "spacy":
        pytest.importorskip("spacy")
        path = path.with_suffix(".spacy")
    write_corpus(corpus, path, format)
    assert get_contents(read_corpus(path)) == get_contents(corpus)


@pytest.mark.parametrize("text", ["🎉 Orla won", "🎉去Orla很大", "🎉🎉Orla"])
@pytest.mark.filterwarnings("error")
def test_doccano_offsets_count_utf16_units_and_read_back(path, text):
    start = text.index("Orla")
    document = Document(text, [Mention(start, start + 4, "PER", "Orla")])
    write_corpus([document], path, "doccano")
    shift = text.count("🎉")
    assert json.loads(path.read_bytes())["label"] == [[start + shift, start + shift + 4, "PER"]]
    assert read_corpus(path) == [document]


@pytest.mark.filterwarnings("ignore::fofe.errors.CorpusWarning")
def test_doccano_files_in_code_points_and_in_utf16_units_can_be_concatenated(path):
    document = Document("🎉北京很大", [Mention(1, 3, "LOC", "北京")])  # Both units fit.
    write_corpus([document], path, "doccano")
    in_code_points = json.dumps({"text": document.text, "label": [[1, 3, "LOC"]]})
    path.write_bytes(path.read_bytes() + in_code_points.encode())
    assert read_corpus(path) == [document, document]


@given(documents(), st.none() | st.text())
def test_jsonl_keeps_tokens_sentences_and_id(path, document, name):
    document.id = name
    write_corpus([document], path)
    assert read_corpus(path) == [with_tokens(document)]


@given(documents())
@pytest.mark.filterwarnings("ignore::fofe.errors.CorpusWarning")
def test_label_studio_pre_labels_become_gold_only_once_accepted(path, document):
    write_corpus([document, document], path, "label-studio")
    with pytest.raises(CorpusError, match="every record was skipped"):
        read_corpus(path)
    tasks = json.loads(path.read_bytes())
    path.write_text(json.dumps([task | {"annotations": task["predictions"]} for task in tasks]))
    assert read_corpus(path) == [document, document]


@given(documents(overlapping=False))
def test_hugging_face_rows_keep_every_mention(path, document):
    def remove_spaces(corpus):
        return [("".join(m.text.split()), m.label) for each in corpus for m in each.mentions]

    write_corpus([Document("Rain."), document], path, "hf")
    assert remove_spaces(read_corpus(path)) == remove_spaces([document])


def test_hugging_face_rows_reject_nested_mentions(path):
    with pytest.raises(CorpusError, match="overlap"):
        write_corpus([NESTED], path, "hf")


@given(st.text(st.characters(categories=["Cc", "Zl", "Zp", "L"])))
def test_a_json_line_is_one_line_of_utf8(text):
    line = to_json(text + "\ud800")
    assert len(line.encode().decode().splitlines()) == 1
    assert json.loads(line) == text + "\ud800"


def test_only_predictions_have_scores():
    span = {"start": 0, "end": 4, "label": "LOC", "text": "Oslo"}
    document = Document("Oslo", [Mention(**span), Mention(**span, score=0.0)])
    assert document_to_dict(document) == {"text": "Oslo", "spans": [span, span | {"score": 0.0}]}


def test_json_lines_need_no_numpy():
    code = "import sys, fofe.corpora.spans.jsonl; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_spacys_own_documents(tmp_path, get_warnings):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.tokenizer.Tokenizer(spacy.vocab.Vocab())
    labelled, empty, unseen = nlp("Bank of Oslo"), nlp("It  rained."), nlp("Tavi won.")
    labelled.set_ents([labelled.char_span(0, 12, "ORG")])
    labelled.spans["sc"] = [labelled.char_span(8, 12, "LOC")]
    empty.set_ents([])
    spacy.tokens.DocBin(docs=[labelled, empty, unseen]).to_disk(tmp_path / "train.spacy")
    (tmp_path / "train.json").write_text(json.dumps([labelled.to_json(), empty.to_json()]))

    corpus = read_corpus(tmp_path / "train.spacy")
    assert get_contents(corpus) == [*get_contents([NESTED]), ("It  rained.", [])]
    assert corpus[1].tokens == [(0, 2), (4, 11)]
    assert "train.spacy:3: skipped" in get_warnings()[0]
    assert read_corpus(tmp_path / "train.json") == corpus


@pytest.mark.parametrize("size", [0, 10, 20_000_000])
def test_a_foreign_spacy_file_is_rejected(tmp_path, size):
    pytest.importorskip("spacy")
    (tmp_path / "a.spacy").write_bytes(zlib.compress(bytes(size)))
    with pytest.raises(CorpusError, match=r"not a complete \.spacy file"):
        read_corpus(tmp_path / "a.spacy")


def test_spacy_documents_with_missing_annotation_are_skipped(tmp_path):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.tokenizer.Tokenizer(spacy.vocab.Vocab())
    complete, partial = nlp("Tavi won"), nlp("Bob flew to Oslo")
    complete.set_ents([complete.char_span(0, 4, "PER")])
    partial.set_ents([partial.char_span(0, 3, "PER")], default="missing")
    path = tmp_path / "a.spacy"
    spacy.tokens.DocBin(docs=[complete, partial]).to_disk(path)
    with pytest.warns(CorpusWarning, match="spacy:2: skipped .* missing"):
        assert [document.text for document in read_corpus(path)] == ["Tavi won"]
    assert len(read_corpus(path, read_mentions=False)) == 2


@settings(max_examples=40)
@given(corpus=st.lists(documents(), min_size=1, max_size=3))
def test_brat_round_trip(tmp_path_factory, corpus):
    directory = tmp_path_factory.mktemp("brat") / "new"
    write_corpus(corpus, directory, "brat")
    assert get_contents(read_corpus(directory)) == get_contents(corpus)


def test_brat_splits_a_mention_at_line_ends_and_renames_spaced_types(tmp_path):
    document = Document("Port \r\nAnsel", [Mention(0, 12, "sea port", "Port \r\nAnsel")], id="a")
    with pytest.warns(CorpusWarning, match="'sea port' has underscores"):
        write_corpus([document], tmp_path, "brat")
    assert (tmp_path / "a.ann").read_bytes() == b"T1\tsea_port 0 4;7 12\tPort Ansel\n"
    assert (tmp_path / "a.txt").read_bytes() == b"Port \r\nAnsel"


def test_brat_file_names_are_safe_and_unique(tmp_path):
    ids = ["../up", "a", "A", "a", "a~2", "nul", "_SUCCESS", None, "é" * 300]
    write_corpus([replace(NESTED, id=name) for name in ids], tmp_path, "brat")
    expected = {
        "doc-.._up",
        "a",
        "A~2",
        "a~3",
        "a_2",
        "doc-nul",
        "doc-_SUCCESS",
        "000008",
        "é" * 50,
    }
    assert {document.id for document in read_corpus(tmp_path)} == expected


def test_brat_replaces_no_file_and_leaves_none_after_an_error(tmp_path):
    with pytest.raises(CorpusError, match="half of a UTF-16 pair"):
        write_corpus([NESTED, Document("\ud800")], tmp_path, "brat")
    assert not list(tmp_path.iterdir())
    (tmp_path / "000001.txt").write_bytes(b"mine")
    with pytest.raises(CorpusError, match="already contains"):
        write_corpus([NESTED], tmp_path, "brat")
    assert (tmp_path / "000001.txt").read_bytes() == b"mine"
