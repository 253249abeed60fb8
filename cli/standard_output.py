"""What every command prints with: results go to standard output, messages to standard error."""

import codecs
import io
import os
import sys
from collections.abc import Buffer, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from typing import BinaryIO, TextIO, cast

import click

from fofe.corpora.escaping import escape_control_characters
from fofe.errors import FofeError
from fofe.storage.files import STANDARD_STREAM, PathLike, write_text_atomically
from fofe.views.terminal import escape_except_colours, remove_colours


def print_result(text: str, *, styled: bool = False) -> None:
    """Print `text` and a newline on standard output.

    Pass `styled` for a view that has colour codes and has escaped the user's data. The colours
    are removed unless standard output is a terminal and NO_COLOR is unset.
    """
    if styled and (os.environ.get("NO_COLOR") or not sys.stdout.isatty()):
        text = remove_colours(text)
    with open_output(styled=styled) as stream:
        # A file name that is not UTF-8 contains lone surrogates.
        stream.write(text.encode(errors="backslashreplace").decode() + "\n")


def print_message(message: str) -> None:
    """Print a line on standard error, above any progress bar, with control characters escaped."""
    with _hide_progress_bars():
        click.echo(escape_control_characters(message), err=True)


@contextmanager
def open_output(path: PathLike | None = None, *, styled: bool = False) -> Iterator[TextIO]:
    """Open a file for an atomic write, or standard output for None and `-`. Both are UTF-8.

    If the output is a terminal, control characters are escaped, except colour codes if `styled`.
    If it is a pipe and its reader exits, as `head` does, the `with` block ends without an error.
    """
    with suppress(BrokenPipeError), ExitStack() as stack:
        if path is None or str(path) == STANDARD_STREAM:
            stream = stack.enter_context(_open_standard_output())
        else:
            stream = stack.enter_context(write_text_atomically(path))
        if stream.isatty():
            escaper = cast(BinaryIO, _TerminalEscaper(stream.buffer, styled))
            stream = io.TextIOWrapper(escaper, "utf-8", newline="", line_buffering=True)
            stack.enter_context(stream)
        yield stream


def flush_or_discard_standard_output() -> None:
    """Discard what cannot be written. Python flushes on exit, and would print a second error."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _open_standard_output() -> Iterator[TextIO]:
    stream = cast(io.TextIOWrapper, sys.stdout)
    stream.reconfigure(encoding="utf-8", errors="strict", newline="")
    try:
        yield stream
        stream.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FofeError(
            f"cannot write the output: {error.strerror}.", location="<stdout>"
        ) from error
    finally:
        flush_or_discard_standard_output()


def _hide_progress_bars() -> AbstractContextManager[None]:
    if not sys.stderr.isatty():  # There are no bars, and tqdm is slow to import.
        return nullcontext()
    from tqdm import tqdm

    return tqdm.external_write_mode(file=sys.stderr)


class _TerminalEscaper(io.RawIOBase):
    """Escapes control characters. It takes bytes, because spaCy's format is binary."""

    def __init__(self, terminal: BinaryIO, styled: bool) -> None:
        self._terminal = terminal
        self._escape = escape_except_colours if styled else escape_control_characters
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def writable(self) -> bool:
        return True

    def write(self, data: Buffer) -> int:
        content = bytes(data)
        self._terminal.write(self._escape(self._decoder.decode(content)).encode())
        self._terminal.flush()
        return len(content)
