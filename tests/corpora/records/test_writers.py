import csv
import io
import json

import pytest

from fofe.corpora.document import Document, Mention
from fofe.corpora.records.writers import to_result_dict, write_json_list, write_table
from fofe.errors import CorpusWarning, SourceLocation


def make_document(text="Oslo", fields=None, offset=None, id=None):
    mentions = [Mention(0, len(text), "LOC", text, 0.5)] if text else []
    location = SourceLocation("a.jsonl", 2, offset)
    return Document(text, mentions, id=id, source_location=location, extra_fields=fields)


def format_table(documents, delimiter=",", **options):
    stream = io.StringIO()
    write_table(documents, stream, delimiter, **options)
    return stream.getvalue()


def get_rows(documents, delimiter=",", **options):
    table = format_table(documents, delimiter, **options)
    return list(csv.DictReader(io.StringIO(table), delimiter=delimiter))


def test_no_field_is_overwritten():
    fields = {"spans": 1, "fofe_spans": None, "body": "", "text": "other", "id": 7, "line": 0}
    assert list(to_result_dict(make_document("", fields, id="7")).items()) == [
        *fields.items(),
        ("fofe_text", ""),
        ("fofe_fofe_spans", []),
        ("file", "a.jsonl"),
        ("fofe_line", 2),
    ]


def test_a_null_text_stays_null():
    result = to_result_dict(make_document("", {"text": None}))
    assert result == {"text": None, "spans": [], "file": "a.jsonl", "line": 2}


def test_extracted_text_is_written_beside_its_fields():
    result = to_result_dict(make_document("Oslo", {"page": 3}))
    assert (result["page"], result["text"]) == (3, "Oslo")


@pytest.mark.parametrize("count", [0, 1, 2])
def test_a_json_list_is_valid_json(count):
    stream = io.StringIO()
    write_json_list([make_document()] * count, stream)
    assert json.loads(stream.getvalue()) == [to_result_dict(make_document())] * count


@pytest.mark.parametrize(
    ("text", "cell"),
    [*((f"{c}SUM(1)", f"'{c}SUM(1)") for c in "=+-@"), ("\t=1", "'=1"), ('"A"\r\n\tB', '"A" B')],
)
def test_a_mention_is_one_line_and_no_formula(text, cell):
    [row] = get_rows([make_document(text, offset=100)], "\t")
    assert (row["text"], row["file"], row["line"], row["start"]) == (cell, "a.jsonl", "2", "100")


@pytest.mark.parametrize("written_delimiter", ",\t")
@pytest.mark.parametrize("read_delimiter", ",;\t")
@pytest.mark.parametrize("text", ["a;=2+2;", "a,=2+2,", "a\t@b", "a\n=1", 'a;"=2+2";', "=1"])
def test_no_delimiter_reveals_a_formula(text, written_delimiter, read_delimiter):
    table = format_table([make_document(text, {text: text + "."}, id=text)], written_delimiter)
    cells = [
        cell for row in csv.reader(io.StringIO(table), delimiter=read_delimiter) for cell in row
    ]
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]


def test_a_table_has_a_column_for_each_other_field():
    text = "Oslo"
    first = {"id": 7, "body": text, "label": "news", "longitude": "-0.12", "tokens": [text]}
    second = {"body": text, "tags": ["a"], "title": "Two\nlines", "city": "Os" + text[2:]}
    rows = get_rows([make_document(text, first, id="7"), make_document(text, second)])
    mention = {"file": "a.jsonl", "line": "2", "start": "0", "end": "4", "label": "LOC"}
    empty = dict.fromkeys(("id", "record_label", "longitude", "tags", "title", "city"), "")
    base = mention | {"text": "Oslo", "score": "0.5"} | empty
    assert rows == [
        base | {"id": "7", "record_label": "news", "longitude": "-0.12"},
        base | {"tags": '["a"]', "title": "Two\nlines", "city": "Oslo"},
    ]


def test_a_field_that_first_occurs_after_the_header_is_kept():
    documents = [make_document(fields={"a": 1}), make_document(fields={"a": 2, "b": 3})]
    rows = get_rows(documents, header_lookahead=0)
    assert [(row["a"], row["other_fields"]) for row in rows] == [("1", ""), ("2", '{"b":3}')]


def test_records_after_a_header_for_plain_text_get_a_warning():
    with pytest.warns(CorpusWarning, match="no column for the field 'a'"):
        rows = get_rows([make_document(), make_document(fields={"a": 1})], header_lookahead=0)
    assert len(rows) == 2
