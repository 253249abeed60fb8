"""Every tagging case, through the command line, with the bundled model."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from fofe.cli.main import main
from fofe.corpora.document import Document
from fofe.corpora.text.token_batch import make_token_batch

CASES = Path(__file__).parents[2] / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith("tag/")])
def test_tag_finds_the_expected_mentions(name):
    case = EXPECTED[name]
    result = CliRunner().invoke(main, ["tag", str(CASES / name), *case.get("args", [])])
    assert result.exit_code == 0, result.stderr
    record = json.loads(result.stdout)
    assert record["text"] == (CASES / name).read_bytes().decode("utf-8")
    spans = [[span["start"], span["end"], span["label"]] for span in record["spans"]]
    assert [span for span in case["found"] if span not in spans] == []
    for start, end in case.get("absent", []):
        assert [span for span in spans if span[0] < end and start < span[1]] == []


@pytest.mark.parametrize(
    ("text", "sentence_count"), [("RT @helen: Good news", 1), ("Oslo @helen Good news", 3)]
)
def test_a_retweet_stays_one_sentence(text, sentence_count):
    assert len(make_token_batch([Document(text)]).sentence_offsets) - 1 == sentence_count
