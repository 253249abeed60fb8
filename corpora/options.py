"""The options that every reader takes."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from fofe.corpora.document import MARKUP_TYPES, Document
from fofe.corpora.format_spec import Detection
from fofe.errors import CorpusError, Parameter, SourceLocation
from fofe.storage.files import DEFAULT_ENCODING, PathLike

OFFSET_UNITS = ("auto", "code-points", "utf-16", "utf-8", "inclusive", "exclusive")

type Reader = Callable[[PathLike, ReadOptions], Iterable[Document]]


class SkippedRecord(NamedTuple):
    """An invalid record, with as much of its content as could be read."""

    location: SourceLocation
    error: CorpusError
    content: Any = None


@dataclasses.dataclass(frozen=True)
class ReadOptions:
    """How to read a file. Each reader uses the options that apply to its format."""

    format: str | Reader | None = None
    """A format's name, a reader, or a reader's `module:function`. If None, it is detected."""
    encoding: str = DEFAULT_ENCODING
    word_column: int | None = None
    """Counted from 1, or from -1 at the end of a row."""
    tag_columns: Sequence[int] = ()
    """One for each layer of mentions, counted as `word_column` is."""
    type_map: Mapping[str, str] = dataclasses.field(default_factory=dict)
    """New names for types. The key `*` stands for all others, and the name `O` drops a type."""
    skip_bad_rows: bool = False
    source: PathLike | None = None
    """The directory of texts that a table of offsets points into."""
    label_names: Sequence[str] = ()
    """What the integer tags 0, 1, 2, ... stand for."""
    on_ill_formed_tag: Callable[[SourceLocation], object] | None = None
    """Receives the location of each tag that breaks its scheme."""
    field: str | None = None
    """The field or column that contains the text, if not the format's own."""
    read_mentions: bool = True
    """If False, as for tagging, annotations are neither required nor validated."""
    on_skipped_record: Callable[[SkippedRecord], object] | None = None
    """Receives each invalid record that `skip_bad_rows` skips."""
    on_format_detected: Callable[[Detection], object] | None = None
    delimiter: str | None = None
    """The character between a row's cells. If None, it is detected."""
    offsets: str = "auto"
    """How span formats count offsets: one of `OFFSET_UNITS`."""
    markup: str = "auto"
    """One of `MARKUP_TYPES`. With `auto`, the file extension or the text decides."""
    model_types: Sequence[str] = ()
    """In an evaluation, the model's types. `type_map` may name one that the corpus lacks."""

    def __post_init__(self) -> None:
        for name, choices in (("offsets", OFFSET_UNITS), ("markup", MARKUP_TYPES)):
            if (value := getattr(self, name)) not in choices:
                expected = ", ".join(choices)
                raise CorpusError(t"{Parameter(name)} must be one of {expected}, got {value!r}.")
        for name in ("tag_columns", "label_names"):
            if isinstance(value := getattr(self, name), str | int):
                raise CorpusError(t"{Parameter(name)} must be a list, got {value!r}.")
        if self.type_map and not all(isinstance(name, str) for name in self.type_map.values()):
            hint = "To drop a type, map it to 'O'."
            raise CorpusError(t"{Parameter('type_map')} must map to strings.", hint=hint)
        if self.delimiter in ("tab", "\\t"):  # A tab is hard to type in a shell.
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise CorpusError(
                t"{Parameter('delimiter')} must be `tab` or one character other than a quote or "
                t"a line ending, got {self.delimiter!r}."
            )


class ReadKeywords(TypedDict, total=False):
    """The fields of `ReadOptions` that `read_corpus` documents, for type checkers."""

    format: str | Reader | None
    encoding: str
    word_column: int | None
    tag_columns: Sequence[int]
    type_map: Mapping[str, str]
    skip_bad_rows: bool
    source: PathLike | None
    label_names: Sequence[str]
    field: str | None
    delimiter: str | None
    offsets: str
    markup: str
