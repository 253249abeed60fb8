"""The output formats of a job: its own, which keep a record's fields, and the corpus formats."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TextIO

from fofe.corpora.document import Document
from fofe.corpora.formats import FORMATS, WRITE_FORMATS
from fofe.corpora.labels import normalize_mentions
from fofe.corpora.records import writers
from fofe.corpora.writing import Writer, find_writer
from fofe.errors import CorpusError, Parameter
from fofe.storage.files import get_suffix
from fofe.views import html, terminal

DEFAULT_FORMAT = "jsonl"
TABLE_DELIMITERS = {"tsv": "\t", "csv": ","}
RESULT_WRITERS: dict[str, Writer] = {
    "jsonl": writers.write_json_lines,
    "json": writers.write_json_list,
    "html": html.write_page,
    "terminal": terminal.write_documents,
}
OUTPUT_FORMATS = tuple(dict.fromkeys([*RESULT_WRITERS, *TABLE_DELIMITERS, *WRITE_FORMATS]))

# JSON Lines in a file with one of these extensions would look like a corrupt file.
_UNWRITABLE_SUFFIXES = (".parquet", ".xlsx", ".xls", ".pdf", ".docx", ".eml", ".mbox", ".ann")


def get_output_format(path: str) -> str:
    """Return the format that the file extension names, or else JSON Lines."""
    suffix = get_suffix(path)
    if suffix in _UNWRITABLE_SUFFIXES:
        raise CorpusError(
            f"cannot write a {suffix} file.",
            location=path,
            hint="Use the file extension .jsonl, .json, .csv or .tsv.",
        )
    name = suffix.removeprefix(".")
    return name if name in OUTPUT_FORMATS else DEFAULT_FORMAT


@dataclass(frozen=True)
class OutputConfig:
    """How to write tagged documents. It can be sent to a worker."""

    format: str = DEFAULT_FORMAT
    type_map: Mapping[str, str] = field(default_factory=dict)
    """New names for the predicted types, as in `ReadOptions`."""

    @property
    def writes_directory(self) -> bool:
        return self.format in FORMATS and FORMATS[self.format].writes_directory

    def write(
        self, documents: Iterable[Document], target: TextIO | str, is_live: bool = False
    ) -> None:
        """Write to a stream, or to a path if `writes_directory`, one document at a time.

        A table buffers its first documents to choose its columns, unless `is_live`.
        """
        current = Document("")

        def iter_documents() -> Iterator[Document]:
            nonlocal current
            for current in documents:
                if self.type_map:
                    normalize_mentions([current], self.type_map)
                yield current

        try:
            self._find_writer(is_live)(iter_documents(), target)
        except UnicodeEncodeError as error:
            raise CorpusError(
                f"the text contains the lone surrogate {error.object[error.start]!a}, "
                f"which the format {self.format} cannot store.",
                location=current.source_location,
                hint=t"Correct the text, or pass {Parameter('to', DEFAULT_FORMAT)}.",
            ) from error

    def _find_writer(self, is_live: bool) -> Writer:
        if self.format in TABLE_DELIMITERS:
            return partial(
                writers.write_table,
                delimiter=TABLE_DELIMITERS[self.format],
                header_lookahead=0 if is_live else writers.HEADER_LOOKAHEAD,
            )
        return RESULT_WRITERS.get(self.format) or find_writer(self.format)
