"""Writing tagged documents together with their location and the other fields of their records."""

import csv
import re
import warnings
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import Any, TextIO

from fofe.corpora.document import Document
from fofe.corpora.escaping import escape_control_characters, escape_formulas, to_single_line
from fofe.corpora.json_values import dump_list, to_json
from fofe.corpora.sampling import STANDARD_INPUT_NAME
from fofe.corpora.spans.jsonl import document_to_dict
from fofe.errors import CorpusWarning, Excerpt, SourceLocation
from fofe.storage.files import STANDARD_STREAM

MENTION_COLUMNS = ("file", "line", "id", "start", "end", "label", "text", "score")
OVERFLOW_COLUMN = "other_fields"
HEADER_LOOKAHEAD = 4_000_000
"""Characters of documents and fields that a table buffers, to collect the names of its columns."""

_DOCUMENT_OVERHEAD = 100
# These lists grow with the text, so repeating them in each mention's row would be quadratic.
_ANNOTATION_FIELDS = frozenset(("spans", "fofe_spans", "tokens", "sentences", "ner_tags"))
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")


def get_file_name(location: SourceLocation) -> str:
    """Return the file as the user named it: `-` for standard input."""
    return STANDARD_STREAM if location.file == STANDARD_INPUT_NAME else location.file


def to_result_dict(document: Document) -> dict[str, Any]:
    """Return a record's own fields, followed by its text, its spans and its location."""
    result = document_to_dict(document)
    if location := document.source_location:
        result["file"] = get_file_name(location)
        if location.line is not None:
            result["line"] = location.line
        if location.offset is not None:
            result["offset"] = location.offset
    if document.extra_fields is None:
        return result
    fields = dict(document.extra_fields)
    result.pop("id", None)  # It came from the fields, as the text may have.
    if "text" in fields and (fields["text"] or "") == result["text"]:
        del result["text"]
    for name, value in result.items():
        while name in fields:  # A record's own field is never overwritten.
            name = f"fofe_{name}"
        fields[name] = value
    return fields


def write_json_lines(documents: Iterable[Document], stream: TextIO) -> None:
    """Write one JSON object on each line."""
    for document in documents:
        stream.write(to_json(to_result_dict(document)) + "\n")


def write_json_list(documents: Iterable[Document], stream: TextIO) -> None:
    """Write the objects of `write_json_lines` as one JSON list."""
    dump_list(map(to_result_dict, documents), stream)


def write_table(
    documents: Iterable[Document],
    stream: TextIO,
    delimiter: str,
    header_lookahead: int = HEADER_LOOKAHEAD,
) -> None:
    """Write a row for each mention: `MENTION_COLUMNS`, then the other fields of its record.

    Each field that occurs in the first `header_lookahead` characters of input gets a column.
    Fields that first occur later are written to `OVERFLOW_COLUMN`, as a JSON object.
    """
    documents = iter(documents)
    table = _Table(stream, delimiter)
    buffered: list[Document] = []
    size = 0
    try:
        for document in documents:
            buffered.append(document)
            size += _DOCUMENT_OVERHEAD + len(document.text) + len(str(document.extra_fields))
            if size > header_lookahead:
                break
    finally:  # The documents before an invalid record are written too.
        table.write_header(buffered, is_complete=size <= header_lookahead)
        table.write_rows(buffered)
    buffered.clear()
    table.write_rows(documents)


def _get_other_fields(document: Document) -> dict[str, Any]:
    """Return the record's fields, except for the text, the id and annotations."""
    # The comparison is by identity, because another field may equal a short text.
    fields = {
        name: value
        for name, value in (document.extra_fields or {}).items()
        if value is not document.text
        and not (name in _ANNOTATION_FIELDS and isinstance(value, list))
    }
    if "id" in fields and str(fields["id"]) == document.id:
        del fields["id"]
    return fields


class _Table:
    """A CSV or TSV file with a row for each mention."""

    def __init__(self, stream: TextIO, delimiter: str) -> None:
        self._writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
        self._delimiter = delimiter
        self._field_names: list[str] = []
        self._has_overflow_column = False
        self._has_warned = False
        self._format_name = lru_cache(maxsize=4096)(self._format_line)

    def write_header(self, documents: list[Document], is_complete: bool) -> None:
        """Choose the columns from `documents`, which are the whole input if `is_complete`."""
        names = chain.from_iterable(_get_other_fields(each) for each in documents if each.text)
        self._field_names = list(dict.fromkeys(names))
        has_records = any(document.extra_fields for document in documents)
        self._has_overflow_column = has_records and not is_complete
        overflow_columns = [OVERFLOW_COLUMN] if self._has_overflow_column else []
        used_names = {*MENTION_COLUMNS, *overflow_columns}
        field_columns = []
        for name in self._field_names:
            while name in used_names:
                name = f"record_{name}"
            used_names.add(name)
            field_columns.append(self._format_line(name))
        self._writer.writerow([*MENTION_COLUMNS, *field_columns, *overflow_columns])

    def write_rows(self, documents: Iterable[Document]) -> None:
        for document in documents:
            if not document.mentions:
                continue
            location = document.source_location or SourceLocation("")
            file = self._format_name(get_file_name(location))
            location_cells = file, location.line, document.id and self._format_line(document.id)
            field_cells = self._format_fields(document)
            # A table does not contain the document's text, so its offsets refer to the file.
            offset = location.offset or 0
            for mention in document.mentions:
                start, end, label, _, score = mention
                label, name = self._format_name(label), self._format_name(mention.visible_text)
                mention_cells = offset + start, offset + end, label, name, score
                self._writer.writerow(location_cells + mention_cells + field_cells)

    def _format_fields(self, document: Document) -> tuple[object, ...]:
        fields = _get_other_fields(document)
        values = [fields.pop(name, None) for name in self._field_names]
        if self._has_overflow_column:
            values.append(fields or None)
        elif fields and not self._has_warned:
            self._has_warned = True
            warning = CorpusWarning(
                t"the table has no column for the field {Excerpt(next(iter(fields)))}, "
                t"because its first documents were not records.",
                location=document.source_location,
                hint="Tag the records in a run of their own, or write JSON Lines.",
            )
            warnings.warn(warning, stacklevel=2)
        return tuple(map(self._format_value, values))

    def _format_value(self, value: object) -> object:
        if value is None or type(value) is int:
            return value
        text = value if isinstance(value, str) else to_json(value)
        if text.startswith(("+", "-")) and _NUMBER.fullmatch(text):
            return text
        if self._delimiter == "\t":  # `cut` and `awk` do not understand quoted line breaks.
            return self._format_line(text)
        return escape_formulas(escape_control_characters(text), self._delimiter)

    def _format_line(self, text: str) -> str:
        return escape_formulas(to_single_line(text), self._delimiter)
