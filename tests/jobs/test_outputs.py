import io
import json

import pytest

from fofe.corpora.document import Document, Mention
from fofe.errors import FofeError, SourceLocation
from fofe.jobs.outputs import OutputConfig


def format_document(text, format):
    mention = Mention(0, len(text), "ORG", text, 0.5)
    document = Document(text, [mention], source_location=SourceLocation("a.txt", 3))
    stream = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="")
    OutputConfig(format).write([document], stream)
    stream.seek(0)
    return stream.read()


@pytest.mark.parametrize("format", ["jsonl", "json", "tsv", "csv", "html", "terminal"])
def test_control_characters_are_escaped(format, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    output = format_document("Oslo\x1b[2J\x9b", format)
    assert "Oslo" in output and "\x1b" not in output and "\x9b" not in output


def test_a_lone_surrogate_is_kept_or_explained():
    assert json.loads(format_document("Oslo\ud83d", "jsonl"))["text"] == "Oslo\ud83d"
    with pytest.raises(FofeError, match=r"a\.txt:3: .*lone surrogate"):
        format_document("Oslo\ud83d", "conll")
