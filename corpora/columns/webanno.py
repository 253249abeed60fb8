"""WebAnno TSV 3, as WebAnno and INCEpTION export it.

A row is `1-2  5-9  Venn` and then a column for each feature of each layer in the header. `[n]`
joins the rows of one annotation, a bar separates stacked ones, and a row such as `1-2.1` is a
part of the token above it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from fofe.corpora.columns.reader import make_document
from fofe.corpora.document import Document, Mention
from fofe.corpora.lines import read_lines
from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.errors import CorpusError, Excerpt, Parameter, SourceLocation
from fofe.storage.files import PathLike

_ROW = re.compile(r"(\d+)-\d+(\.\d+)?\t(\d{1,15})-(\d{1,15})\t")
_ANNOTATION = re.compile(r"((?:\\.|[^\\|\[])+)(\[\d+\])?")
_ESCAPE = re.compile(r"\\(.)")
_TYPE_FEATURE = re.compile(r"(?i)value|label|tag|(.*_?)?(type|class|category)")
_FIRST_FEATURE_COLUMN = 3

type TagColumns = dict[int, str | None]
"""The index of each column of types, with the type of a layer that has no features."""


@dataclass
class _Text:
    """The tokens and annotations of one document so far. Offsets are into its joined words."""

    location: SourceLocation
    layers: list[list[str]] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    sentence_starts: dict[str, int] = field(default_factory=dict)
    spans: dict[object, tuple[int, int, str]] = field(default_factory=dict)
    length: int = 0
    source_offset: int = 0
    """Where the last token starts in the original text, in UTF-16 code units."""

    def add_row(self, row: re.Match[str], word: str) -> tuple[int, int]:
        """Add a token, and return its offsets, or those of a part of the last token."""
        if row[2] and self.words:
            token = self.words[-1].encode("utf-16-le")
            prefix = token[: 2 * (int(row[3]) - self.source_offset)].decode("utf-16-le", "ignore")
            start = self.length - 1 - len(self.words[-1]) + len(prefix)
            return start, min(start + len(word), self.length - 1)
        self.sentence_starts.setdefault(row[1], len(self.words))
        self.words.append(word)
        self.source_offset = int(row[3])
        self.length += len(word) + 1
        return self.length - 1 - len(word), self.length - 1

    def to_document(self) -> Document:
        document = make_document(self.words, [])
        document.mentions = [
            Mention(start, end, label, document.text[start:end])
            for start, end, label in dict.fromkeys(self.spans.values())
            if start < end
        ]
        document.sentences = list(self.sentence_starts.values())
        document.source_location = self.location
        return document


def read(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Yield one document for each `#FORMAT` line."""
    log = SkippedRecordLog(options)
    text = _Text(SourceLocation(str(path), 1))
    columns: TagColumns = {}
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        location = SourceLocation(str(path), number)
        if line.lstrip("\ufeff").startswith("#FORMAT="):
            if text.words:
                yield text.to_document()
            text = _Text(location)
        elif line.startswith("#T_SP="):
            text.layers.append(line.removeprefix("#T_SP=").strip().split("|"))
        elif line.strip() and not line.startswith("#"):
            if options.read_mentions and not text.words:
                columns = _find_tag_columns(text, options.tag_columns)
            row, cells = _ROW.match(line), line.split("\t")
            if not row or not cells[2] or max(columns, default=0) >= len(cells):
                cause = (
                    t"expected a number, offsets, a token and its features, got {Excerpt(line)}."
                )
                log.reject(CorpusError(cause), location, line)
                continue
            start, end = text.add_row(row, _ESCAPE.sub(r"\1", cells[2]))
            for index, layer_name in columns.items():
                for value, span_id in _ANNOTATION.findall(cells[index]):
                    label = layer_name if value == "*" else _ESCAPE.sub(r"\1", value)
                    if label is None:
                        log.count("skipped a token's annotation that has no type", location)
                    elif value != "_":
                        key = (index, span_id or (number, value))
                        first_start, last_end, _ = text.spans.get(key, (start, end, label))
                        text.spans[key] = min(start, first_start), max(end, last_end), label
    if text.words:
        yield text.to_document()
    log.report()


def _find_tag_columns(text: _Text, numbers: Sequence[int]) -> TagColumns:
    """Return the requested columns, else NamedEntity's value, else the only custom layer's type."""
    names: dict[int, str] = {}
    featureless: TagColumns = {}
    candidates = []
    for layer, *features in text.layers:
        layer_name = layer.rpartition(".")[2]
        indices = dict(enumerate(features or [""], _FIRST_FEATURE_COLUMN + len(names)))
        names |= {
            index: f"{layer_name}.{feature}".rstrip(".") for index, feature in indices.items()
        }
        featureless |= {index: layer_name for index, feature in indices.items() if not feature}
        if layer_name == "NamedEntity" or "dkpro" not in layer:
            typed = [index for index in indices if _TYPE_FEATURE.fullmatch(indices[index])]
            candidates += typed or [index for index in indices if indices[index] != "identifier"]
    selected = [number - 1 for number in numbers]
    selected = selected or [index for index in candidates if names[index] == "NamedEntity.value"]
    if not selected and (len(candidates) == 1 or set(candidates) <= featureless.keys()):
        selected = candidates
    if not selected or not set(selected) <= names.keys():
        choices = ", ".join(f"{index + 1} is {name}" for index, name in names.items()) or "none"
        raise CorpusError(
            t"it is not clear which column has the entity types: {Excerpt(choices)}.",
            location=text.location,
            hint=t"Choose with {Parameter('tag_columns')}.",
        )
    return {index: featureless.get(index) for index in selected}
