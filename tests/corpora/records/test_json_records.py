import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fofe.corpora import lines
from fofe.corpora.json_values import to_json
from fofe.corpora.records import json_records
from fofe.errors import CorpusError


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "cut', "not JSON"),
        ('{"text": "a"} {"text": "b"}', "not JSON"),
        ('{"body": "x"}', "'body'"),
        ('{"text": 3}', "not a string"),
        ("[" * 1_000_000, "nested too deeply"),
        ('{"text": "", "a": ' + "[" * 500 + "]" * 500 + "}", "nested too deeply"),
    ],
    ids=range(6),
)
def test_reading_continues_after_an_invalid_line(read_texts, line, cause):
    skipped = []
    texts = read_texts("a.jsonl", f'{{"text": "a"}}\n\n{line}\n{{"text": null}}', skipped)
    assert texts == {1: "a", 4: ""}
    [record] = skipped
    assert str(record.error).startswith("a.jsonl:3: ") and cause in str(record.error)


@pytest.mark.parametrize("line", ['{"text": "a",', '{"text": "a", "b": [', '{"a": {', "[1, 2]"])
def test_an_invalid_first_line_is_skipped_too(read_texts, line):
    skipped = []
    assert read_texts("a.jsonl", line + '\n{"text": "b"}\n', skipped) == {2: "b"}
    assert len(skipped) == 1


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (json.dumps([{"text": "a"}, {"text": "b"}], indent=1), {2: "a", 5: "b"}),
        ('\r\n[\r\n{"text": "a"},\r\n{"text": "b"}]', {3: "a", 4: "b"}),
        ('{"text": "a"},\n{"text": "b"},\n', {1: "a", 2: "b"}),
        ('{"id": 1,\n "text": "a"}\n{"id": 2,\n "text": "b"}', {1: "a", 3: "b"}),
        ('{\n"text": "a"\n}', {1: "a"}),
        ('{"text": "a"}\n\ufeff{"text": "b"}', {1: "a", 2: "b"}),
        ("[]", {}),
    ],
)
def test_layouts(read_texts, data, expected):
    assert read_texts("a", data) == expected


@given(st.lists(st.text(), max_size=6), st.sampled_from([None, 1]), st.integers(2, 40))
def test_a_list_is_read_across_any_block_boundary(read_file, texts, indent, block_length):
    records = [{"text": text, "number": -1.5e-7, "flag": False} for text in texts]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "BLOCK_LENGTH", block_length)
        patch.setattr(json_records, "_LOOKAHEAD_LENGTH", 16)
        documents = read_file("a.json", json.dumps(records, indent=indent), format="json")
    assert [document.extra_fields for document in documents] == records


def test_a_list_on_one_line_has_no_length_limit(read_file, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_LENGTH", 1000)
    assert len(read_file("a.json", json.dumps([{"text": "a" * 100}] * 5000))) == 5000


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'[\n{"text": "a"},\n{"text":\n oops}]', "a.json:4: this is not JSON"),
        (b'[\n{"text": "a"},\n', "a.json:3: the JSON list is never closed"),
        (b'[\n{"text": "a"},\n{"text": "\xf6"}]', "a.json:3: this is not utf-8"),
    ],
)
def test_a_broken_list_is_never_skipped(read_file, data, message):
    with pytest.raises(CorpusError, match=message):
        read_file("a.json", data, [])


@pytest.mark.parametrize(
    "value",
    [
        "[1e400,12345678901234567.89,1.10,1E2,0.5,1e-05,NaN,-Infinity,null]",
        '{"\\ud800":[123456789012345678901234567890,1e400],"b":"\\udc00"}',
    ],
)
def test_other_fields_are_written_back_unchanged(read_file, value):
    line = f'{{"text":"Oslo","v":{value}}}'
    [document] = read_file("a.jsonl", line)
    assert to_json(pickle.loads(pickle.dumps(document.extra_fields))) == line


def test_partition_directories_become_fields(read_file):
    name = "a=1/ds/city=S%C3%A3o Paulo/day=__HIVE_DEFAULT_PARTITION__/id=7/x.jsonl"
    [document] = read_file(name, '{"text": "a", "id": 1}')
    assert document.extra_fields == {"text": "a", "id": 1, "city": "São Paulo", "day": None}
