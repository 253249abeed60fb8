import json
import subprocess
import sys
from pathlib import Path

import pytest

from fofe.corpora import formats
from fofe.corpora.format_spec import ContentSample
from fofe.corpora.formats import FORMATS, detect_format, import_function
from fofe.corpora.options import ReadOptions
from fofe.errors import CorpusError

COLUMNS = "EU NNP B-NP B-ORG\nrejects VBZ B-VP O\n"


def detect_name(path, text, **options):
    sample = ContentSample(text.encode(), text, is_complete=True)
    return detect_format(path, sample, ReadOptions(**options)).format.name


@pytest.mark.parametrize("read_mentions", [True, False])
@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("eng.testb", COLUMNS, "conll"),
        ("a.txt", COLUMNS, "conll"),
        ("a.csv", "text,label\nOslo,B-LOC\nis,O\n", "conll"),
        ("a.conll", '{"text": "a"}\n', "jsonl"),
        ("a.jsonl", '[\n{"text": "a"}]', "json"),
        ("a.jsonl.zst", "broken", "jsonl"),
        ("a", 'text,label\nOslo,"[{""start"": 0}]"\n', "csv"),
        ("a", 'body,label\n"Oslo\nis, cold","[[0, 4, ""LOC""]]"\n', "csv"),
    ],
)
def test_every_command_detects_the_same_format(path, text, expected, read_mentions):
    assert detect_name(path, text, read_mentions=read_mentions) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Ada Lovelace",
        "Plan B\n",
        "Boeing B-52\n",
        "My blood type is O\n",
        "Hello, world\nGoodbye, world\n",
        "[1] Ada Lovelace\n[2] Charles Babbage\n",
        "Hello, Ada\nShe said, ['tis so] and left\n",
        'Hello, Ada\nRun this:\nprint(1, ["a"])\nThat is all.\n',
        "From Oslo at 10:30 we left\nfor Paris.\n",
        "| Name | Type |\n|---|---|\n| Ada | person |\n",
    ],
)
def test_prose_is_plain_text(text):
    assert detect_name("a.txt", text, read_mentions=False) == "text"


def test_two_possible_formats_are_an_error():
    row = '{"a": 1}\t1\tOslo\tD:0-3\tNIL\tLOC\tNAM\n'
    with pytest.raises(CorpusError, match="matches both json and tac"):
        detect_name("a", row)


@pytest.mark.parametrize("row", FORMATS.values(), ids=FORMATS)
def test_every_row_names_functions_that_exist(row):
    if dependency := {"parquet": "pyarrow", "pdf": "pypdfium2", "docx": "docx"}.get(row.name):
        pytest.importorskip(dependency)
    for name in filter(None, (row.read, row.write)):
        import_function(name)
    assert row.matches_content is None or row.matches_content.__doc__


NEW_MODULE = """
from fofe import Document, Mention
from fofe.corpora.lines import read_lines

def read(path, options):
    for line in read_lines(path, options.encoding):
        name, text = line.removeprefix("@@").split("|")
        start = text.index(name)
        yield Document(text, [Mention(start, start + len(name), "PER", name)])

def write(documents, stream):
    for document in documents:
        stream.write(f"@@{document.mentions[0].text}|{document.text}\\n")
"""
NEW_ROW = """
    Format("people", (), match_start("@@", "It starts with @@."), "people:read", "people:write"),
"""
# The working directory has the new module, and a copy of formats.py that hides the original.
RUN_COMMANDS = """
import fofe.corpora
fofe.corpora.__path__.insert(0, ".")
from fofe.cli.main import main
for command in ["convert corpus --to spans", "tag corpus --to people"]:
    main(command.split(), standalone_mode=False)
"""


def test_a_new_format_is_one_module_and_one_row(tmp_path):
    table = Path(formats.__file__).read_text("utf-8").replace("_ROWS = (", f"_ROWS = ({NEW_ROW}")
    (tmp_path / "formats.py").write_text(table, "utf-8")
    (tmp_path / "people.py").write_text(NEW_MODULE, "utf-8")
    (tmp_path / "corpus").write_text("@@Ada|Ada Lovelace lived in London.\n", "utf-8")
    output = subprocess.check_output(
        [sys.executable, "-c", RUN_COMMANDS], cwd=tmp_path, encoding="utf-8"
    )
    converted, tagged = output.splitlines()
    assert json.loads(converted) == {
        "text": "Ada Lovelace lived in London.",
        "spans": [{"start": 0, "end": 3, "label": "PER", "text": "Ada"}],
    }
    assert tagged == "@@Ada Lovelace|Ada Lovelace lived in London."
