"""Streaming text from a plain or compressed file, or from standard input."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, TextIO

from fofe.errors import CorpusError, Parameter, SourceLocation
from fofe.storage.files import DEFAULT_ENCODING, PathLike, open_bytes

BLOCK_LENGTH = 1 << 18
MAX_LINE_LENGTH = 50_000_000


def read_lines(
    path: PathLike,
    encoding: str = DEFAULT_ENCODING,
    *,
    keep_ends: bool = False,
    errors: str = "strict",
) -> Iterator[str]:
    """Yield each line. Only LF, CRLF and CR end one.

    With `errors="surrogateescape"`, an invalid byte affects only its own line: see `is_text`.
    """
    with open_text(path, encoding, errors, newline="" if keep_ends else None) as stream:
        yield from iter_lines(stream, path, "" if keep_ends else "\n")


def read_line_blocks(path: PathLike, encoding: str = DEFAULT_ENCODING) -> Iterator[list[str]]:
    """Yield the lines of `read_lines` in lists, which is faster where lines are short."""
    with open_text(path, encoding) as stream:
        line_number = 1
        while block := stream.read(BLOCK_LENGTH):
            if not block.endswith("\n"):
                block += next(iter_lines(stream, path, start=line_number + block.count("\n")), "")
            _check_block(block, stream, path, line_number)
            lines = block.removesuffix("\n").split("\n")
            line_number += len(lines)
            yield lines


def read_text(path: PathLike, encoding: str = DEFAULT_ENCODING) -> str:
    """Return the whole text with its line endings unchanged, so that offsets stay valid."""
    return "".join(read_blocks(path, encoding))


def read_blocks(path: PathLike, encoding: str = DEFAULT_ENCODING) -> Iterator[str]:
    """Yield the text in blocks, with its line endings unchanged."""
    with open_text(path, encoding, newline="") as stream:
        yield from iter_blocks(stream, path)


@contextmanager
def open_text(
    path: PathLike, encoding: str, errors: str = "surrogateescape", newline: str | None = None
) -> Iterator[TextIO]:
    """Open a file for decoding. `path` may also be a pipe that is already open."""
    check_encoding(encoding)
    source: Any = nullcontext(path) if isinstance(path, io.IOBase) else open_bytes(path)
    with source as binary_stream:
        stream = io.TextIOWrapper(binary_stream, encoding, errors, newline)
        try:
            yield stream
        except UnicodeError as error:
            raise make_encoding_error(encoding, SourceLocation(str(path), 1)) from error
        except OSError as error:
            raise CorpusError(f"{error.strerror}.", location=path, hint="Check it.") from error
        finally:
            if not stream.closed:
                stream.detach()  # Standard input must stay open.


def iter_lines(stream: TextIO, path: PathLike, ending: str = "", start: int = 1) -> Iterator[str]:
    """Yield the remaining lines without `ending`. The first has the line number `start`."""
    line_number = start - 1
    lines = iter(partial(stream.readline, MAX_LINE_LENGTH + 2), "")
    try:
        for line_number, line in enumerate(lines, start):
            if len(line) > MAX_LINE_LENGTH + 1:
                raise CorpusError(
                    f"the line is longer than {MAX_LINE_LENGTH:,} characters.",
                    location=SourceLocation(str(path), line_number),
                    hint="Split it into shorter ones.",
                )
            yield line.removesuffix(ending)
    except UnicodeDecodeError as error:
        valid_text = error.object[: error.start].decode(stream.encoding, "replace")
        location = SourceLocation(str(path), line_number + 1 + count_line_endings(valid_text))
        raise make_encoding_error(stream.encoding, location) from error


def iter_blocks(stream: TextIO, path: PathLike, line_number: int = 1) -> Iterator[str]:
    """Yield the remaining text in blocks, or raise at the line of an invalid byte."""
    while block := stream.read(BLOCK_LENGTH):
        if block.endswith("\r"):  # Keep CRLF in one block.
            block += stream.readline(BLOCK_LENGTH)
        _check_block(block, stream, path, line_number)
        line_number += count_line_endings(block)
        yield block


def _check_block(block: str, stream: TextIO, path: PathLike, line_number: int) -> None:
    if (index := _find_invalid_byte(block)) is not None:
        line_number += count_line_endings(block[:index])
        raise make_encoding_error(stream.encoding, SourceLocation(str(path), line_number))


def _find_invalid_byte(text: str) -> int | None:
    """Return the index of the first byte that `errors="surrogateescape"` could not decode."""
    try:
        if not text.isascii():
            text.encode()
    except UnicodeEncodeError as error:
        return error.start
    return None


def is_text(text: str) -> bool:
    """Return False for invalid bytes, and for the NULs of a binary file or undeclared UTF-16."""
    # Text that was extracted from PDF has an occasional NUL.
    if "\0" in text and (text == "\0" or text.count("\0") > 1 + len(text) // 100):
        return False
    return text.isascii() or _find_invalid_byte(text) is None


def make_encoding_error(encoding: str, location: SourceLocation | None = None) -> CorpusError:
    latin, utf16 = Parameter("encoding", "latin-1"), Parameter("encoding", "utf-16-le")
    return CorpusError(
        f"this is not {encoding.removesuffix('-sig')} text.",
        location=location,
        hint=t"If it is text, name its encoding, as in {latin} or {utf16}.",
    )


def check_encoding(encoding: str) -> None:
    try:
        b"a".decode(encoding, "replace")  # Also rejects codecs that are not for text, such as hex.
    except (LookupError, ValueError) as error:
        raise CorpusError(
            f"there is no text encoding called {encoding!r}.",
            hint=t"Set {Parameter('encoding')} to a name such as utf-8, utf-16 or latin-1.",
        ) from error


def count_line_endings(text: str) -> int:
    if "\r" not in text:
        return text.count("\n")
    return text.count("\n") + text.count("\r") - text.count("\r\n")
