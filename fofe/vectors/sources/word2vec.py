"""Reading word2vec's text and binary files, fastText's `.vec` and GloVe's text.

Each row is a word and its numbers. All but GloVe's start with a header: the row count and the
dimension.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, count, takewhile
from typing import Annotated, BinaryIO, NamedTuple

import numpy as np

from fofe.errors import Excerpt, SourceLocation, VectorsError
from fofe.storage.files import open_bytes
from fofe.vectors.raw import RawVectors, index_words
from fofe.vectors.table import MAX_DIM

BLOCK_BYTES = 1 << 20
MAX_LINE_BYTES = 1 << 20
MAX_FLOAT32 = float(np.finfo(np.float32).max)

HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t]*(?:\r\n|\r|\n|\Z)")

# Files that are often mistaken for vector files, by their first bytes.
OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive. Extract it, and name a file from it",
    b"\x1f\x8b": "gzipped data. Decompress it, or end its name in .gz",
    b"\x28\xb5\x2f\xfd": "Zstandard data. Decompress it, or end its name in .zst",
    b"\xba\x16\x4f\x2f": "a fastText model. Name its .vec file",
    b"\x80": "a pickle. Export it with gensim's save_word2vec_format",
    b"\x93NUMPY": "a NumPy array without words. Export the vectors as word2vec text",
    b"version https://git-lfs": "a Git LFS pointer. Run `git lfs pull`",
    codecs.BOM_UTF16_LE: "UTF-16 text. Save it as UTF-8",
    codecs.BOM_UTF16_BE: "UTF-16 text. Save it as UTF-8",
}


class Rows(NamedTuple):
    words: list[str]
    vectors: Annotated[np.ndarray, "words dim"]


def read_vector_file(path: str) -> RawVectors:
    """Read a file in any of these formats, detected from its content."""
    first_line = SourceLocation(path, 1)
    with open_bytes(path) as stream:
        blocks = _read_blocks(path, stream)
        prefix = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
        if not prefix.strip():
            raise VectorsError("the file is empty.", location=first_line, hint="Download it again.")
        for signature, description in OTHER_FORMATS.items():
            if prefix.startswith(signature):
                raise VectorsError(f"this is {description}.", location=first_line)
        header = HEADER.match(prefix)
        dim = int(header[2]) if header else len(_parse_trailing_numbers(_get_first_line(prefix)))
        if not 0 < dim <= MAX_DIM:
            raise VectorsError(
                t"expected a word and 1 to {MAX_DIM:,} numbers separated by spaces, "
                t"got {_to_excerpt(_get_first_line(prefix))}.",
                location=first_line,
                hint="Name a word2vec, GloVe or fastText .vec file.",
            )
        body = prefix[header.end() :] if header else prefix
        if header and _is_binary(body, dim):
            parts = _read_binary(path, chain([body], blocks), dim)
        else:
            line_number = len(header[0].splitlines()) + 1 if header else 1
            parts = _read_text(path, chain([body], blocks), dim, line_number)

        # Memory grows with the file's content, never with its header's claim.
        words: list[str] = []
        numbers = bytearray()
        for rows in parts:
            words += rows.words
            numbers += rows.vectors.tobytes()
    if header and int(header[1]) != len(words):
        raise VectorsError(
            f"the header declares {int(header[1]):,} words, but {len(words):,} follow.",
            location=first_line,
            hint="Download the file again, or correct the header.",
        )
    matrix = np.frombuffer(numbers, np.float32).reshape(-1, dim)
    return RawVectors(index_words(zip(words, count())), matrix)


def _read_blocks(path: str, stream: BinaryIO) -> Iterator[bytes]:
    try:
        while block := stream.read(BLOCK_BYTES):
            yield block
    except OSError as error:
        raise VectorsError(f"{error.strerror}.", location=path, hint="Check the file.") from error


def _is_binary(body: bytes, dim: int) -> bool:
    """Return whether raw floats follow the first word, as opposed to decimal numbers."""
    if len(_parse_trailing_numbers(_get_first_line(body))) >= min(dim, 2):
        return False
    first_vector = body.partition(b" ")[2][: 4 * dim]
    return bool(re.search(rb"[^\s -~]", first_vector))


def _read_binary(path: str, blocks: Iterable[bytes], dim: int) -> Iterator[Rows]:
    """Yield rows that are a word, a space, `dim` float32 numbers and an optional newline."""
    row_pattern = re.compile(rb"\n?([^ ]*) (.{%d})" % (4 * dim), re.DOTALL)
    line_number, remainder = 2, b""  # A row counts as a line.
    for block in blocks:
        remainder += block
        words: list[str] = []
        numbers, position = [], 0
        while match := row_pattern.match(remainder, position):
            words.append(_decode_word(match[1], SourceLocation(path, line_number + len(words))))
            numbers.append(match[2])
            position = match.end()
        vectors = np.frombuffer(b"".join(numbers), "<f4").reshape(-1, dim)
        is_finite = np.isfinite(vectors).all(axis=1)
        if not is_finite.all():
            raise _make_range_error(SourceLocation(path, line_number + int(is_finite.argmin())))
        yield Rows(words, vectors)
        line_number, remainder = line_number + len(words), remainder[position:]
        _check_line_length(remainder, SourceLocation(path, line_number))
    if remainder.strip():
        raise VectorsError(
            f"the file ends within a binary row of dimension {dim}.",
            location=SourceLocation(path, line_number),
            hint="Download it again, or correct the header.",
        )


def _read_text(path: str, blocks: Iterable[bytes], dim: int, line_number: int) -> Iterator[Rows]:
    remainder = b""
    for block in chain(blocks, [b"\n"]):
        remainder += block
        # A final carriage return may be half of a CRLF, so it stays in the remainder.
        end = max(remainder.rfind(b"\n"), remainder.rfind(b"\r", 0, -1)) + 1
        lines, remainder = remainder[:end].splitlines(), remainder[end:]
        yield _parse_lines(lines, dim, path, line_number)
        line_number += len(lines)
        _check_line_length(remainder, SourceLocation(path, line_number))


def _parse_lines(lines: list[bytes], dim: int, path: str, line_number: int) -> Rows:
    """Parse all lines in one call or, if any is irregular, each half by itself."""
    rows = [line.split(maxsplit=1) for line in filter(bytes.strip, lines)]
    if not rows:
        return Rows([], np.zeros((0, dim), np.float32))
    with suppress(ValueError):
        words, numbers = zip(*rows, strict=True)
        vectors = np.loadtxt(numbers, np.float32, comments=None, ndmin=2, encoding="ascii")
        if vectors.shape == (len(rows), dim) and np.isfinite(vectors).all():
            return Rows([word.decode() for word in words], vectors)
    if len(lines) == 1:
        return _parse_irregular_line(lines[0], dim, SourceLocation(path, line_number))
    middle = len(lines) // 2
    left = _parse_lines(lines[:middle], dim, path, line_number)
    right = _parse_lines(lines[middle:], dim, path, line_number + middle)
    return Rows(left.words + right.words, np.concatenate([left.vectors, right.vectors]))


def _parse_irregular_line(line: bytes, dim: int, location: SourceLocation) -> Rows:
    """Parse a line whose word is blank or contains spaces, or raise."""
    numbers = _parse_trailing_numbers(line)
    if line[:1].isspace() and len(numbers) == dim - 1:  # The word itself is white space.
        line = b"\0" + line
        numbers = _parse_trailing_numbers(line)
    if not all(abs(number) <= MAX_FLOAT32 for number in numbers[-dim:]):
        raise _make_range_error(location)
    finite_count = sum(abs(number) <= MAX_FLOAT32 for number in numbers)  # "nan" is a word too.
    if finite_count != dim:
        hint = "Download the file again, or correct the line."
        if finite_count > dim:
            hint = "If the word ends in a number, join its parts with _; else correct the line."
        raise VectorsError(
            t"the dimension is {dim}, but {_to_excerpt(line)} is not a word and {dim} numbers.",
            location=location,
            hint=hint,
        )
    word = _decode_word(line.rsplit(maxsplit=dim)[0].strip(), location)
    return Rows([word], np.array([numbers[-dim:]], np.float32))


def _get_first_line(block: bytes) -> bytes:
    return re.split(rb"[\r\n]", block.lstrip(), maxsplit=1)[0]


def _parse_trailing_numbers(line: bytes) -> list[float]:
    """Return the numbers that end a line. The first field is always a word, even "1999"."""
    fields = line.split()[1:]
    return [float(field) for field in takewhile(_is_number, reversed(fields))][::-1]


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _to_excerpt(text: bytes) -> Excerpt:
    return Excerpt(text.decode(errors="replace"))


def _decode_word(word: bytes, location: SourceLocation) -> str:
    try:
        return word.decode()
    except UnicodeDecodeError:
        raise VectorsError(
            t"the word {_to_excerpt(word)} is not UTF-8.",
            location=location,
            hint="Save the vectors as UTF-8.",
        ) from None


def _check_line_length(line: bytes, location: SourceLocation) -> None:
    if len(line) > MAX_LINE_BYTES:
        raise VectorsError(
            f"the line is longer than {MAX_LINE_BYTES:,} bytes.",
            location=location,
            hint="Name a file with one word and its numbers on each line.",
        )


def _make_range_error(location: SourceLocation) -> VectorsError:
    return VectorsError(
        "a number is NaN, infinite or too large.",
        location=location,
        hint="Remove the row, or train the vectors again.",
    )
