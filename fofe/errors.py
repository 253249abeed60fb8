"""Errors and warnings that the user can act on. Each reads `FILE:LINE: cause. Hint.`

The cause and the hint may be template strings. A `Parameter` in one is formatted by the caller's
interface, as a keyword argument or a command-line flag, and an `Excerpt` of the user's data can
be omitted:

>>> error = CorpusError(
...     t"expected a token and a tag, got {Excerpt('Oslo')}.",
...     location=SourceLocation("train.conll", 42),
...     hint=t"Fix it, or pass {Parameter('skip_bad_rows', True)}.",
... )
>>> print(error)
train.conll:42: expected a token and a tag, got 'Oslo'. Fix it, or pass skip_bad_rows=True.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from string.templatelib import Template, convert
from types import ModuleType
from typing import NamedTuple

MAX_EXCERPT_LENGTH = 60

type Message = str | Template


class SourceLocation(NamedTuple):
    """A position in an input file."""

    file: str
    line: int | None = None
    """Counted from 1. In a file without lines, such as Parquet, the row."""
    offset: int | None = None
    """In code points from the start of a plain text file."""

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class Parameter(NamedTuple):
    """A keyword argument of the Python API, and optionally a value to suggest for it."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value!r}"


class Excerpt(NamedTuple):
    """Part of the user's data. It is formatted as a quoted and truncated string."""

    text: str

    def __str__(self) -> str:
        ellipsis = "..." if len(self.text) > MAX_EXCERPT_LENGTH else ""
        return repr(self.text[:MAX_EXCERPT_LENGTH] + ellipsis)


class Diagnostic(Exception):
    """The parts of an error or a warning. `cause` and `hint` each end with a full stop."""

    def __init__(self, cause: Message, *, location: object = None, hint: Message = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.location = location
        """A `SourceLocation` or a path."""
        self.hint = hint

    def format(
        self,
        format_parameter: Callable[[Parameter], str] = str,
        format_excerpt: Callable[[Excerpt], str] = str,
    ) -> str:
        """Return the message, with parameters and excerpts as the given functions format them."""

        def format_value(value: object) -> object:
            if isinstance(value, Parameter):
                return format_parameter(value)
            if isinstance(value, Excerpt):
                return format_excerpt(value)
            if isinstance(value, Diagnostic):
                return value.format(format_parameter, format_excerpt)
            return format_message(value) if isinstance(value, Template) else value

        def format_message(message: Message) -> str:
            if isinstance(message, str):
                return message
            return "".join(
                part
                if isinstance(part, str)
                else format(convert(format_value(part.value), part.conversion), part.format_spec)
                for part in message
            )

        prefix = f"{self.location}: " if self.location else ""
        return f"{prefix}{format_message(self.cause)} {format_message(self.hint)}".rstrip()

    def __str__(self) -> str:
        return self.format()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.format()!r})"


class FofeError(Diagnostic, ValueError):
    """Invalid input or settings, as opposed to a bug."""


class CorpusError(FofeError):
    """A corpus or text file cannot be read or written."""


class VectorsError(FofeError):
    """Word vectors cannot be read, downloaded or used."""


class ModelError(FofeError):
    """A model file or checkpoint cannot be loaded."""


class SettingsError(FofeError):
    """A setting is unknown or out of range."""


class DeviceError(FofeError):
    """The requested device cannot be used."""


class TrainingError(FofeError):
    """Training cannot start or continue."""


class FofeWarning(Diagnostic, UserWarning):
    """The call succeeded, but its result may not be what the caller expects."""


class CorpusWarning(FofeWarning):
    """Records were skipped or repaired, or the annotations look wrong."""


class TrainingWarning(FofeWarning):
    """Training continues with less data, or on another device, than requested."""


class LanguageWarning(FofeWarning):
    """The text is not in the model's language."""


@contextmanager
def unwrap_keyboard_interrupt() -> Iterator[None]:
    """Raise Ctrl-C as KeyboardInterrupt. Within a kernel, Numba wraps it in SystemErrors."""
    try:
        yield
    except SystemError as error:
        cause = error.__cause__
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or raise an error with its install command."""
    try:
        return import_module(module)
    except ImportError as error:
        raise FofeError(
            f"{module} is not installed.",
            hint=f"In fofe's source directory, run: pip install '.[{extra}]'",
        ) from error
