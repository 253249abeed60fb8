"""Reading gazetteers, which map names to labels, from files and mappings."""

import csv
import os
import re
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from fofe.corpora.delimiters import detect_delimiter
from fofe.corpora.labels import fold_label
from fofe.corpora.lines import read_lines
from fofe.errors import (
    CorpusError,
    CorpusWarning,
    Excerpt,
    Parameter,
    SettingsError,
    SourceLocation,
)
from fofe.storage.files import DEFAULT_ENCODING, PathLike

type GazetteerInput = PathLike | Mapping[str, str]
"""A gazetteer file, or each name's label."""

DELIMITERS = ",\t;"
NAME_HEADINGS = {"name", "text", "entity", "mention", "term", "phrase", "pattern"}
LABEL_HEADINGS = {"label", "type", "tag", "category", "class", "kind"}
OTHER_HEADINGS = {"", "id", "index", "no", "code", "notes", "comment", "description", "source"}

_IDENTIFIER = re.compile(r"[A-Za-z]{0,8}[:_-]?\d[\d.-]*")  # 17, 0.9, Q42, MESH:1241
_HEADER_HINT = "Start the file with a header that names the two columns, such as name,label."


class Row(NamedTuple):
    location: SourceLocation
    line: str
    cells: list[str]


class Columns(NamedTuple):
    name: int
    label: int


def load_gazetteers(
    gazetteers: GazetteerInput | Sequence[GazetteerInput], encoding: str, labels: Collection[str]
) -> dict[str, str]:
    """Return each name's label, from one gazetteer or a list. `labels` are the model's."""
    entries: dict[str, str] = {}
    for gazetteer in gazetteers if isinstance(gazetteers, list | tuple) else [gazetteers]:
        if isinstance(gazetteer, str | os.PathLike):
            for name, label in read_gazetteer(gazetteer, encoding, labels).items():
                _add_entry(entries, name, label, gazetteer)
        elif isinstance(gazetteer, Mapping):
            for name, label in gazetteer.items():
                _check_entry(name, label)
                _add_entry(entries, name, label, None)
        else:
            raise SettingsError(
                t"{Parameter('gazetteer')} must be a path, a mapping from names to labels, or a "
                t"list of those, got {type(gazetteer).__name__}."
            )
    _warn_of_similar_labels(entries.values(), labels)
    return entries


def read_gazetteer(
    path: PathLike, encoding: str = DEFAULT_ENCODING, labels: Collection[str] = ()
) -> dict[str, str]:
    """Return each name's label. Extra columns or another column order need a header.

    The model's `labels` help to detect a file that lacks one.
    """
    rows = _read_rows(path, encoding)
    header = _parse_header(rows, labels) if rows else None
    columns, column_count = (header, len(rows.pop(0).cells)) if header else (Columns(0, 1), 2)
    if not rows:
        raise CorpusError(
            "the gazetteer has no names.",
            location=SourceLocation(str(path), 1),
            hint="Write one on each line, as in Oslo,LOC.",
        )
    pairs = [_get_name_and_label(row, columns, column_count) for row in rows]
    if not header:
        _check_default_columns(pairs, labels, rows[0].location)
    entries: dict[str, str] = {}
    for row, (name, label) in zip(rows, pairs, strict=True):
        _add_entry(entries, name, label, row.location)
    return entries


def make_conflict_error(name: str, labels: tuple[str, str], location: object) -> CorpusError:
    return CorpusError(
        t"the gazetteer name {Excerpt(name)} has two labels, "
        t"{Excerpt(labels[0])} and {Excerpt(labels[1])}.",
        location=location,
        hint="Keep one, or remove the name so that the model decides from its context.",
    )


def _warn_of_similar_labels(labels: Iterable[str], model_labels: Collection[str]) -> None:
    spellings = {fold_label(label): label for label in model_labels}
    for label in dict.fromkeys(labels):
        earlier = spellings.setdefault(fold_label(label), label)
        if earlier != label and label not in model_labels:
            warning = CorpusWarning(
                t"the gazetteer label {Excerpt(label)} differs from {Excerpt(earlier)} only in "
                t"case or form, and is a separate type.",
                hint="Spell both the same to merge them.",
            )
            warnings.warn(warning, stacklevel=2)


def _add_entry(entries: dict[str, str], name: str, label: str, location: object) -> None:
    if entries.setdefault(name, label) != label:
        raise make_conflict_error(name, (entries[name], label), location)


def _check_entry(name: object, label: object) -> None:
    if not isinstance(name, str) or not isinstance(label, str) or not label.strip():
        raise SettingsError(
            t"{Parameter('gazetteer')} must map strings to non-empty strings, "
            t"got the entry {Excerpt(f'{name!r}: {label!r}')}."
        )


def _read_rows(path: PathLike, encoding: str) -> list[Row]:
    """Return the rows that are neither blank nor comments."""
    rows, delimiter = [], ""
    for line_number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip(DELIMITERS + ' "') or line.startswith(("# ", "sep=")):
            continue
        location = SourceLocation(str(path), line_number)
        if not delimiter:
            if line.startswith(('{"', "[{", '["')):
                hint = "Write rows such as Oslo,LOC."
                raise CorpusError(
                    "expected delimited rows, got JSON.", location=location, hint=hint
                )
            delimiter = detect_delimiter([line], _is_split_completely, DELIMITERS)
        rows.append(Row(location, line, _split_line(line, delimiter)))
    return rows


def _is_split_completely(cells: list[str]) -> bool:
    """A name often contains commas, but a label contains no tab or semicolon."""
    return len(cells) > 1 and not set(cells[-1]).intersection("\t;")


def _split_line(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:  # The quotes are part of the name, as in "Tiny" Tim.
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]


def _get_name_and_label(row: Row, columns: Columns, column_count: int) -> tuple[str, str]:
    cells = row.cells + [""] * column_count
    if not cells[columns.name] or not cells[columns.label] or any(cells[column_count:]):
        raise CorpusError(
            t"expected a name and a label, got {Excerpt(row.line)}.",
            location=row.location,
            hint="Use the same delimiter (tab, comma or semicolon) on every row, and quote a name "
            "that contains it. Extra columns need a header, such as id,name,label.",
        )
    return cells[columns.name], cells[columns.label]


def _parse_header(rows: list[Row], labels: Collection[str]) -> Columns | None:
    """Return the columns that the first row names, or None if that row is an entry."""
    location, line, cells = rows[0]
    headings = [_split_heading(cell) for cell in cells]
    if not _is_header(headings, rows, labels):
        return None
    label_columns = [index for index, words in enumerate(headings) if _is_label_heading(words)]
    if not label_columns:
        cause = t"the header {Excerpt(line)} has no label column."
        raise CorpusError(cause, location=location, hint=_HEADER_HINT)
    label_column = headings.index(["label"]) if ["label"] in headings else label_columns[0]
    others = {index: words for index, words in enumerate(headings) if index not in label_columns}
    # The most specific evidence first: `name`, then `drug_name`, then the only column left.
    name_columns = (
        [index for index, words in others.items() if " ".join(words) in NAME_HEADINGS][:1]
        or [index for index, words in others.items() if words[-1] in NAME_HEADINGS]
        or [index for index, words in others.items() if words[-1] not in OTHER_HEADINGS]
    )
    if len(name_columns) != 1:
        cause = t"the header {Excerpt(line)} does not identify the name column."
        raise CorpusError(cause, location=location, hint=_HEADER_HINT)
    return Columns(name_columns[0], label_column)


def _is_header(headings: list[list[str]], rows: list[Row], labels: Collection[str]) -> bool:
    cells = rows[0].cells
    if len(cells) < 2:
        return False
    if any(cells[2:]):
        return any(_is_label_heading(words) or words[-1] in NAME_HEADINGS for words in headings)
    first, second = headings[:2]
    other_labels = {row.cells[1] for row in rows if len(row.cells) > 1 and row.cells != cells}
    if cells[1] in labels or cells[1] in other_labels:  # An entry, such as `Class,ORG`.
        return False
    if cells[1].isupper() and not cells[0].isupper():  # An entry, such as `Type A,BLOOD_TYPE`.
        return " ".join(first) in NAME_HEADINGS and _is_label_heading(second)
    # A heading in any language stands out among labels in capitals, as in `Substanz,Klasse`.
    is_outlier = len(rows) > 2 and all(map(str.isupper, other_labels)) and not cells[1].isupper()
    return (
        is_outlier
        or _is_label_heading(second)
        or " ".join(first) in NAME_HEADINGS | LABEL_HEADINGS
        or second[-1] in {"id", "name"}
    )


def _split_heading(heading: str) -> list[str]:
    """Split `drug_name`, `drugName` or `Drug Name` into at least one lower-case word."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return re.findall(r"[^\W_]+", spaced.lower()) or [""]


def _is_label_heading(words: list[str]) -> bool:
    """Match `label`, `entity type` and `class name`."""
    return words[-1] in LABEL_HEADINGS or (words[0] in LABEL_HEADINGS and words[1:] == ["name"])


def _check_default_columns(
    pairs: list[tuple[str, str]], model_labels: Collection[str], location: SourceLocation
) -> None:
    """Raise if the columns of a file without a header seem not to be name, then label."""
    names, labels = map(set, zip(*pairs, strict=True))
    if not labels.isdisjoint(model_labels):
        return
    if all(map(_IDENTIFIER.fullmatch, labels)) and len(labels) == len(pairs):
        cause = "the second column seems to contain identifiers, not labels."
    elif not names.isdisjoint(model_labels) or len(names) < len(labels):
        cause = "the labels seem to come before the names."
    elif all(map(str.isdecimal, names)) and not any(map(str.isupper, labels)):
        cause = "the first column seems to contain row numbers, not names."
    else:
        if all(map(str.isupper, names)) and not any(map(str.isupper, labels)):
            cause = "only the first column is in upper case, but it is read as the names."
            warnings.warn(CorpusWarning(cause, location=location, hint=_HEADER_HINT), stacklevel=2)
        return
    raise CorpusError(cause, location=location, hint=_HEADER_HINT)
