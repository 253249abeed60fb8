import json
from pathlib import Path

import pytest

from fofe.corpora.columns.conlleval import read_predictions
from fofe.errors import CorpusError

CASES = Path(__file__).parents[2] / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))


def compute_f1(path, **options):
    gold, predicted = (
        {(number, *span) for number, document in enumerate(side) for span in document.mentions}
        for side in read_predictions(path, **options)
    )
    return round(200 * len(gold & predicted) / (len(gold) + len(predicted) or 1), 2)


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith("score/")])
def test_cases(name):
    expected = EXPECTED[name]
    if "error" in expected:
        with pytest.raises(CorpusError, match=f":{expected['error']['line']}: ") as error:
            read_predictions(CASES / name)
        assert all(word in str(error.value).lower() for word in expected["error"]["names"])
    else:
        assert compute_f1(CASES / name) == expected["f1"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("a O O\nb O O\nc O\nd O\ne B-X\n", 3),
        ("a\tO\tO\nb\tO\t\nc\tB-X\tO\n", 2),
        ("a B-X\nb O\n", 1),
        ("a NN B-X\nb VB O\n", 1),
        ("a B-NP B-X\nb B-VP O\n", 1),
        ("a B-X O\nb O PAD\n", 2),
        ("a B-X O\nb O -\nc O O\n", 2),
        ("a B-PER B-per\n", 1),
    ],
)
def test_missing_and_stray_predictions_are_rejected(tmp_path, text, line):
    (tmp_path / "p").write_bytes(text.encode())
    with pytest.raises(CorpusError, match=f"p:{line}: "):
        read_predictions(tmp_path / "p")


def test_chunks_in_selected_columns(tmp_path):
    (tmp_path / "p").write_bytes(b"a B-NP B-NP 0.9\n\nb I-NP B-NP 0.8\n")
    assert compute_f1(tmp_path / "p", tag_columns=[2, 3]) == 100


@pytest.mark.corpora
@pytest.mark.parametrize(("name", "expected"), [("output.txt", 74.35), ("fofe.testb", 90.99)])
def test_published_scores(data_directory, name, expected):
    assert compute_f1(data_directory / "scorer" / f"{name}.gz") == expected


def test_headings_say_which_column_is_gold(tmp_path):
    (tmp_path / "run.csv").write_bytes(
        b"token,predicted,gold,score\nOslo,O,B-LOC,0.6\nwon,O,O,0.9\n"
    )
    [gold], [predicted] = read_predictions(tmp_path / "run.csv")
    assert ([mention.text for mention in gold.mentions], predicted.mentions) == (["Oslo"], [])
