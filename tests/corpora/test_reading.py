import gc
import gzip
import io
import json

import pytest

from fofe.corpora.document import Document, Mention
from fofe.corpora.options import ReadOptions
from fofe.corpora.reading import as_documents, read_corpus, read_documents
from fofe.errors import CorpusError, CorpusWarning, FofeError


def get_labels(documents):
    return [mention.label for document in documents for mention in document.mentions]


def test_a_users_reader_gets_sorting_and_type_maps():
    def reader(path, options):
        yield Document("ab", [Mention(0, 1, options.encoding, "a"), Mention(0, 2, "x", "ab")])

    documents = read_corpus("any", format=reader, encoding="latin-1", type_map={"x": "Y"})
    assert get_labels(documents) == ["Y", "latin-1"]


@pytest.mark.parametrize(
    ("type_map", "expected"),
    [
        ({"person": "PER"}, ["PER", "place", "inst"]),
        ({"person": "PER", "*": "MISC"}, ["PER", "MISC", "MISC"]),
        ({"place": "O"}, ["person", "inst"]),
    ],
)
def test_type_maps(cases, type_map, expected):
    assert (
        get_labels(read_corpus(cases / "corpus/suc_13_columns.conll", type_map=type_map))
        == expected
    )


@pytest.mark.parametrize("format", ["colnl", "no_such_module:read", "os:no_such_name", "os:sep"])
def test_unknown_formats(cases, format):
    with pytest.raises(CorpusError, match=format):
        read_corpus(cases / "corpus/crlf_tabs.tsv", format=format)


def test_a_missing_file_leaves_gc_enabled(tmp_path):
    with pytest.raises(FofeError, match="No such file"):
        read_corpus(tmp_path / "missing")
    assert gc.isenabled()


def test_paths_and_documents_together(cases, tmp_path):
    plain, compressed = cases / "corpus/crlf_tabs.tsv", tmp_path / "copy.gz"
    compressed.write_bytes(gzip.compress(plain.read_bytes()))
    documents = as_documents(str(plain))
    assert as_documents([compressed, *documents]) == documents * 2


def test_types_that_differ_in_case_between_files(cases):
    paths = [cases / "corpus/crlf_tabs.tsv", cases / "corpus/lowercase_tags.conll"]
    with pytest.raises(CorpusError, match=r"lowercase_tags.conll:1: .*type_map="):
        as_documents(paths)
    assert set(get_labels(as_documents(paths, type_map={"per": "PER", "org": "ORG"}))) == {
        "PER",
        "ORG",
        "LOC",
    }


def test_a_type_map_key_that_matches_nothing_warns(cases):
    with pytest.warns(CorpusWarning, match="'PERR'.*LOC, ORG, PER") as warnings:
        read_corpus(cases / "corpus/crlf_tabs.tsv", type_map={"PERR": "O", "LOC": "O", "*": "X"})
    assert len(warnings) == 1


def test_skipped_records_warn(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(b'{"text": "a", "spans": []}\n{\n{\n')
    with pytest.warns(CorpusWarning, match=r"a.jsonl:2: skipped .*\(2 in all\)"):
        assert len(read_corpus(tmp_path / "a.jsonl", skip_bad_rows=True)) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "the corpus is empty"),
        ({"format": "lines"}, "has no annotations"),
        ({"delimiter": ",,"}, "delimiter must be"),
        ({"offsets": "bytes"}, "offsets must be one of"),
    ],
)
def test_invalid_input(tmp_path, options, message):
    (tmp_path / "a.jsonl").touch()
    with pytest.raises(CorpusError, match=message):
        read_corpus(tmp_path / "a.jsonl", **options)


@pytest.mark.parametrize("read_mentions", [True, False])
@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "Oslo", "a.ann": "T1\tLOC 0 4\tOslo", "b.txt": "Ada", "b.ann": "", "x.conf": ""},
        {"a.conll": "Oslo B-LOC\n", "b.jsonl": '{"text": "Ada", "spans": []}'},
    ],
    ids=["brat", "mixed"],
)
def test_a_directory_gives_the_same_texts_with_and_without_mentions(tmp_path, files, read_mentions):
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    documents = read_documents(tmp_path, ReadOptions(read_mentions=read_mentions))
    assert [document.text for document in documents] == ["Oslo", "Ada"]


@pytest.mark.parametrize("format", [None, "jsonl", "lines"])
def test_a_live_stream_is_not_read_ahead(monkeypatch, format):
    pending_lines = [json.dumps({"text": f"line {number}"}) + "\n" for number in range(3)]

    class LiveStream(io.BytesIO):
        def read1(self, size=-1):
            return pending_lines.pop(0).encode()

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(LiveStream(), "utf-8"))
    documents = read_documents("-", ReadOptions(format=format, read_mentions=False))
    assert "line 0" in next(documents).text
    assert len(pending_lines) == 2


def test_a_type_map_applies_to_copies_of_documents():
    labels = ["person", "LOC", "DATE", "DRUG"]
    mentions = [Mention(index, index + 1, label, "a") for index, label in enumerate(labels)]
    document = Document("aaaa", mentions)
    type_map = {"person": "PER", "place": "LOC", "DATE": "O", "*": "MISC"}
    [mapped] = as_documents([document], type_map=type_map)
    assert [mention.label for mention in mapped.mentions] == ["PER", "LOC", "MISC"]
    assert [mention.label for mention in document.mentions] == labels


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (("Oslo", {"entities": [(0, 4, "LOC")]}), "item 0 of the corpus is a tuple"),
        (Document("Oslo", [(0, 4, "LOC")]), "not a fofe.Mention"),
        (Document("Oslo", [Mention(0, 4, 1, "Oslo")]), "string label"),
        (Document("Oslo", [Mention(0, 9, "LOC", "Oslo")]), "outside its text of 4 characters"),
    ],
)
def test_invalid_documents_are_rejected(part, message):
    with pytest.raises(CorpusError, match=message):
        as_documents([part])


@pytest.mark.parametrize(
    "options", [{"label_names": "O,B-PER"}, {"tag_columns": 2}, {"type_map": {"PER": None}}]
)
def test_an_option_of_the_wrong_type_is_rejected(options):
    with pytest.raises(CorpusError, match=f"{next(iter(options))} must"):
        ReadOptions(**options)
