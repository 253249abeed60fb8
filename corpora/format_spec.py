"""What describes a file format: one row of the table in `formats.py`."""

import re
from collections.abc import Callable
from typing import NamedTuple


class ContentSample(NamedTuple):
    """The start of a file, for format detection."""

    data: bytes
    text: str
    """`data` decoded, with replacement characters for invalid bytes."""
    is_complete: bool
    """Whether this is the whole file. If not, the last line may be truncated."""


class Format(NamedTuple):
    """A format or a dialect. `read` and `write` are `module:function`, imported when needed."""

    name: str
    suffixes: tuple[str, ...] = ()
    """File extensions, before any `.gz` or `.zst`."""
    matches_content: Callable[[ContentSample], bool] | None = None
    """Its docstring's first line is shown as the reason for the choice."""
    read: str | None = None
    """`read(path, options) -> Iterable[Document]`."""
    write: str | None = None
    """`write(documents, stream)`, or `write(documents, directory)`."""
    writes_directory: bool = False
    is_annotated: bool = True
    """If False, its files can be tagged, but are no corpus."""
    reads_pipes: bool = False
    """Whether `read` opens its input once, with `lines.open_text`. Otherwise a pipe is spooled."""


class Detection(NamedTuple):
    """The format of a file, and the reason for choosing it."""

    format: Format
    reason: str


def match_start(pattern: str, reason: str) -> Callable[[ContentSample], bool]:
    """Return a `matches_content` for files that start with a regular expression."""

    def matches_content(sample: ContentSample) -> bool:
        return re.match(pattern, sample.text) is not None

    matches_content.__doc__ = reason
    return matches_content
