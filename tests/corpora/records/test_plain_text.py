import gzip
import io
import tarfile
from compression import zstd

import pytest

from fofe.corpora.records import plain_text
from fofe.errors import CorpusError


def test_a_text_file_is_one_unchanged_document(cases, read_file):
    for path in sorted([*(cases / "text").iterdir(), *(cases / "tag").glob("*.txt")]):
        [document] = read_file(str(path))
        assert document.text == path.read_bytes().decode("utf-8-sig")
        assert document.source_location == (str(path), 1, 0)


def test_a_very_long_file_is_split_between_paragraphs_unless_it_is_markup(monkeypatch, read_file):
    monkeypatch.setattr(plain_text, "MAX_DOCUMENT_LENGTH", 5000)
    monkeypatch.setattr(plain_text, "MAX_PASSAGE_LENGTH", 5000)
    text = "Orla\r\nVenn went to Björkmåla.\r\n\r\n" * 20_000
    documents = read_file("a.txt", text)
    assert "".join(document.text for document in documents) == text
    for document in documents:
        _, line, offset = document.source_location
        assert document.text.startswith("Orla") and len(document.text) <= 5000
        assert text.startswith(document.text, offset)
        assert line == text.count("\n", 0, offset) + 1
    assert len(read_file("a.html", text)) == 1


@pytest.mark.parametrize(("name", "compress"), [("a.gz", gzip.compress), ("a.zst", zstd.compress)])
def test_lines_of_a_compressed_file(read_texts, name, compress):
    texts = read_texts(name, compress(b"one\r\n\r\nthree"), format="lines")
    assert texts == {1: "one", 2: "", 3: "three"}


def test_another_encoding_must_be_named(read_file):
    skipped = []
    assert read_file("a.txt", "ok\nMalmö".encode("latin-1"), skipped) == []
    assert str(skipped[0].error).startswith("a.txt:2: this is not utf-8")
    assert read_file("a.txt", encoding="latin-1")[0].text == "ok\nMalmö"


@pytest.mark.parametrize("format", [None, "text", "lines", "csv", "tsv", "jsonl"])
def test_utf16_without_a_byte_order_mark_is_rejected(read_file, format):
    with pytest.raises(CorpusError, match="a:1: this is not utf-8 text"):
        read_file("a", "Ada in London.\n".encode("utf-16-le"), format=format)


def test_an_archive_is_rejected_but_a_stray_nul_is_not(read_file):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("a.txt"))
    with pytest.raises(CorpusError, match="not utf-8 text"):
        read_file("a.tar", stream.getvalue())
    assert read_file("a.txt", "Ada\0 in London.")[0].text == "Ada\0 in London."


@pytest.mark.parametrize(
    ("name", "markup", "expected"),
    [
        ("a.HTM", "auto", "html"),
        ("a.md", "auto", "markdown"),
        ("a.txt", "auto", None),
        ("a.html", "none", "none"),
        ("a.jsonl", "markdown", "markdown"),
    ],
)
def test_markup_type(read_file, name, markup, expected):
    data = '{"text": "a"}' if name == "a.jsonl" else "a"
    assert read_file(name, data, markup=markup)[0].markup_type == expected


def test_plain_text_has_no_fields(read_file):
    with pytest.raises(CorpusError, match="read as plain text"):
        read_file("a.txt", "a", field="body")


@pytest.mark.parametrize(
    ("format", "data"),
    [
        ("jsonl", b'{"text": "ok"}\n\n{"text": "Malm\xf6"}\n{"text": "\xc3\xb6"}'),
        ("csv", b'text\nok\n"two\nMalm\xf6"\n\xc3\xb6'),
        ("lines", b"ok\n\nMalm\xf6\n\xc3\xb6"),
    ],
)
def test_an_invalid_byte_affects_only_its_record(read_file, format, data):
    skipped = []
    documents = read_file("a", data, skipped, format=format)
    assert (documents[0].text, documents[-1].text) == ("ok", "ö")
    assert [str(record.error)[:27] for record in skipped] == ["a:3: this is not utf-8 text"]
