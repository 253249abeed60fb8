import gzip
import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fofe.errors import FofeError, VectorsError
from fofe.vectors.sources import word2vec
from fofe.vectors.sources.word2vec import read_vector_file

CASES = Path(__file__).parents[1] / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))

ROWS = "färja 0.5 -0.25 1\nhamn 1.25e-01 .75 -2.\n"
VECTORS = {"färja": [0.5, -0.25, 1], "hamn": [0.125, 0.75, -2]}


def to_binary(vectors, end=b"\n"):
    rows = [word.encode() + b" " + np.float32(row).tobytes() + end for word, row in vectors.items()]
    return b"%d 3\n" % len(rows) + b"".join(rows)


def to_dict(raw):
    return {word: raw.matrix[row].tolist() for word, row in raw.word_rows.items()}


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="v.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return to_dict(read_vector_file(str(tmp_path / name)))

    return write_and_read


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith("vectors/")])
def test_cases(name):
    expected = EXPECTED[name]
    if error := expected.get("error"):
        with pytest.raises(VectorsError) as caught:
            read_vector_file(str(CASES / name))
        location, message = str(caught.value).split(": ", 1)
        assert location == f"{CASES / name}:{error['line']}"
        assert all(word in message for word in error["names"])
        return
    raw = read_vector_file(str(CASES / name))
    assert (len(raw.word_rows), raw.matrix.shape[1]) == (expected["words"], expected["dim"])
    assert expected["probe"].items() <= to_dict(raw).items()


@pytest.mark.parametrize("header", ["", "2 3\n"])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", "   "),
        lambda text: text.replace("\n", " \t\n"),
        lambda text: "  " + text.replace("\n", "\n  "),
        lambda text: "\n" + text.replace("\n", "\n \n\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace("ä", "a\u0308"),
        lambda text: text.replace("e-01", "E-1").replace(" 0.5", " +0.5"),
    ],
)
def test_ways_of_saving_the_same_text(read, header, change):
    assert read(change(header + ROWS)) == VECTORS


@pytest.mark.parametrize("end", [b"\n", b""])
def test_binary_is_detected_by_content(read, end):
    assert read(to_binary(VECTORS, end), "v.txt") == VECTORS
    assert read(gzip.compress(to_binary(VECTORS, end)), "v.bin.gz") == VECTORS
    assert read("2 3\n" + ROWS, "v.bin") == VECTORS


def test_blocks_may_end_anywhere(read, monkeypatch):
    vectors = {f"wörd{i}": [i + 0.5, 0.25, -1] for i in range(30)}
    text = "".join(f"{word} {row[0]} 0.25 -1\r\n" for word, row in vectors.items())
    for size in range(30, 60):
        monkeypatch.setattr(word2vec, "BLOCK_BYTES", size)
        assert read(text) == read("30 3\r\n" + text) == read(to_binary(vectors)) == vectors
        with pytest.raises(VectorsError, match=":32: the dimension"):
            read("31 3\r\n" + text + "last 1\r\n")


def test_odd_words(read):
    text = "a 1 2\n  3 4\n\u00a0 5 6\nx\u2028y 7 8\nnul\0 9 9\n1 1/2 0 1\nto nan 1 0\n"
    assert list(read(text)) == ["a", "\u00a0", "x\u2028y", "1 1/2", "to nan"]


def test_composed_and_decomposed_forms_are_one_word(read):
    assert read("e\u0301 1 2\n\u00e9 3 4\n") == {"é": [1, 2]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", ":1: the file is empty"),
        ("Ada B-PER\n", ":1: expected a word"),
        ("a,0.5,1\n", ":1: expected a word"),
        ("a 0,5 1,5\n", ":1: expected a word"),
        ("5 0\n", ":1: expected a word"),
        ("1 1000000000\na 1\n", ":1: expected a word"),
        ("1000000000 3\n" + ROWS, ":1: the header declares 1,000,000,000 words, but 2"),
        ("1 3\n" + ROWS, ":1: the header declares 1 words, but 2"),
        ("2 4\n" + ROWS, ":2: the dimension is 4"),
        ("2 2\n" + ROWS, ":2: the dimension is 2"),
        ("\n2 3\n\n" + ROWS + "a 1 2\n", ":6: the dimension is 3"),
        (ROWS + "a 1 2 3 4\n", ":3: the dimension is 3"),
        (ROWS + "1 2 3\n", ":3: the dimension is 3"),
        (ROWS + "a\n", ":3: the dimension is 3"),
        *[(f"{ROWS}a 1 {x} 3\n", ":3: the dimension") for x in ["-", ".", "1e", "1-2", "1.2.3"]],
        *[(f"{ROWS}a 1 2 {x}\n", ":3: a number is NaN") for x in ["nan", "-inf", "1e39", "1e999"]],
        ("a NaN 1\n", ":1: a number is NaN"),
        (ROWS + "\0" * 100, ":3: the dimension"),
        (("a 1 2 3\n" + ROWS).encode("latin-1"), ":2: the word 'f\ufffdrja' is not UTF-8"),
        (ROWS.encode("utf-16"), ":1: this is UTF-16"),
        (gzip.compress(ROWS.encode(), mtime=0), ":1: this is gzipped"),
        (b"PK\x03\x04", ":1: this is a zip"),
        (b"\xba\x16\x4f\x2f\x0c", ":1: this is a fastText model"),
        (to_binary(VECTORS)[:-3], ":3: the file ends within a binary row"),
        (to_binary({**VECTORS, "x": [1, np.inf, 0]}), ":4: a number is NaN"),
        (to_binary(VECTORS).replace(b"hamn", b"ham\xc3"), ":3: the word"),
    ],
)
def test_invalid_files_are_rejected(read, content, message):
    with pytest.raises(VectorsError, match=re.escape("v.txt" + message)) as caught:
        read(content)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("prefix", [ROWS.encode(), to_binary(VECTORS)])
def test_an_endless_line(read, prefix):
    with pytest.raises(VectorsError, match="the line is longer"):
        read(prefix + b"x" * 3_000_000)


def test_a_gzip_bomb(read):
    with pytest.raises(FofeError, match="decompresses to over"):
        read(gzip.compress(ROWS.encode()) + gzip.compress(b"\n" * 1_000_000) * 1000, "v.gz")


@pytest.mark.parametrize("corrupt", [lambda x: x[:-9], lambda x: x[3:], lambda x: x[:12] + x[16:]])
def test_corrupt_gzip(read, corrupt):
    with pytest.raises(FofeError, match="truncated or corrupt"):
        read(corrupt(gzip.compress(ROWS.encode())), "v.gz")


def test_a_missing_file(tmp_path):
    with pytest.raises(FofeError, match="No such file"):
        read_vector_file(str(tmp_path / "absent.vec"))


@given(
    st.lists(st.floats(width=32, min_value=-(2.0**126), max_value=2.0**126), min_size=1),
    st.sampled_from(["{!r}", "{:.9g}", "{:.5f}", "{:.18E}", "{:.40f}"]),
    st.sampled_from(["word", "two words"]),
)
def test_numbers_are_parsed_as_python_parses_them(read, numbers, number_format, word):
    fields = [number_format.format(number) for number in numbers]
    assert read(" ".join([word, *fields])) == {word: np.float32([*map(float, fields)]).tolist()}
