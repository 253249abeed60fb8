import gzip

import pytest

from fofe.corpora import lines
from fofe.corpora.lines import read_line_blocks, read_lines, read_text
from fofe.errors import CorpusError, FofeError

TEXT = "å\r\nb\u2028c\x85d\x0c\re\n\n𠮷"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("block_length", [1, 2, 3, 100])
def test_only_lf_crlf_and_cr_end_lines(tmp_path, monkeypatch, encoding, block_length):
    monkeypatch.setattr(lines, "BLOCK_LENGTH", block_length)
    path = tmp_path / "text"
    path.write_bytes(TEXT.encode(encoding))
    assert list(read_lines(path, encoding)) == ["å", "b\u2028c\x85d\x0c", "e", "", "𠮷"]
    assert read_text(path, encoding) == TEXT
    blocks = read_line_blocks(path, encoding)
    assert [line for block in blocks for line in block] == list(read_lines(path, encoding))
    with_ends = ["å\r\n", "b\u2028c\x85d\x0c\r", "e\n", "\n", "𠮷"]
    assert list(read_lines(path, encoding, keep_ends=True)) == with_ends


@pytest.mark.parametrize("ending", [b"\xf1o\n", b"\xc3"])
@pytest.mark.parametrize("read", [read_text, read_lines, read_line_blocks])
def test_an_invalid_byte_is_reported_at_its_line(tmp_path, ending, read):
    (tmp_path / "text").write_bytes(b"word O\r\n" * 100_000 + ending)
    with pytest.raises(CorpusError, match=r"text:100001: .*encoding="):
        list(read(tmp_path / "text"))


@pytest.mark.parametrize("encoding", ["klingon", "hex", ""])
def test_unknown_encoding(tmp_path, encoding):
    with pytest.raises(CorpusError, match="no text encoding"):
        read_text(tmp_path / "text", encoding)


@pytest.mark.parametrize(
    "corrupt", [lambda data: data[:-9], lambda data: data[2:], lambda data: data[:12] + data[20:]]
)
def test_truncated_or_corrupt_gzip(tmp_path, corrupt):
    (tmp_path / "text.gz").write_bytes(corrupt(gzip.compress(str(list(range(999))).encode())))
    with pytest.raises(FofeError, match="gzip"):
        read_text(tmp_path / "text.gz")


def test_gzip_bomb(tmp_path):
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(b"a" * 10_000_000) * 100)
    with pytest.raises(FofeError, match="gzip bomb"):
        read_text(tmp_path / "bomb.gz")


@pytest.mark.parametrize("read", [read_lines, read_line_blocks])
def test_a_line_over_the_limit(tmp_path, monkeypatch, read):
    monkeypatch.setattr(lines, "MAX_LINE_LENGTH", 300_000)
    (tmp_path / "text").write_text("a\n" + "b" * 600_000, "utf-8")
    with pytest.raises(CorpusError, match="text:2: the line is longer"):
        list(read(tmp_path / "text"))
