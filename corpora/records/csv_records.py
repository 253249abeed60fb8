"""CSV and TSV files with a header, and a record in each row."""

import csv
import re
import reprlib
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import batched, chain
from typing import IO

from fofe.corpora.delimiters import detect_delimiter
from fofe.corpora.document import Document
from fofe.corpora.lines import MAX_LINE_LENGTH, is_text, make_encoding_error, read_lines
from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.corpora.spans.context import Records
from fofe.corpora.spans.documents import make_documents
from fofe.errors import CorpusError, Parameter, SourceLocation
from fofe.storage.files import PathLike

type Rows = Iterator[tuple[SourceLocation, list[str]]]

# A blank line, or the hint that some exports leave for Excel.
_ABOVE_HEADER = re.compile(r"(sep=.)?\s*")
_LINE_BATCH_SIZE = 64


def read(path: PathLike, options: ReadOptions, delimiters: str = ",;\t|") -> Iterator[Document]:
    """Yield the documents of the rows. The header decides among `delimiters`."""
    csv.field_size_limit(MAX_LINE_LENGTH)
    lines = read_lines(path, options.encoding, keep_ends=True, errors="surrogateescape")
    candidates = (item for item in enumerate(lines, 1) if not _ABOVE_HEADER.fullmatch(item[1]))
    line_number, header = next(candidates, (1, ""))
    location = SourceLocation(str(path), line_number)
    if not header:
        return
    if not is_text(header):
        raise make_encoding_error(options.encoding, location)

    field = "text" if options.field is None else options.field
    delimiter = options.delimiter or detect_delimiter(
        [header], lambda names: _find_column(field, names) is not None, delimiters
    )
    if delimiter == "\t":
        rows = _split_tsv(chain([header], lines), location, header.count("\t"))
    else:
        rows = _split_csv(chain([header], lines), location, delimiter, f"{delimiter} " in header)
    names = _make_unique_names(next(rows)[1])
    column = _find_column(field, names)
    if column is None and options.field is not None:
        raise CorpusError(
            f"there is no field {field!r}, only {reprlib.repr(names)}.",
            location=location,
            hint=t"Name the text with {Parameter('field')}. The header must come first.",
        )
    if column not in (None, field):
        options = replace(options, field=column)
    log = SkippedRecordLog(options)
    yield from make_documents(path, _make_records(rows, names, options, log), options, log)


def read_tsv(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    return read(path, options, "\t,;|")


def _make_records(
    rows: Rows, names: list[str], options: ReadOptions, log: SkippedRecordLog
) -> Records:
    for location, cells in rows:
        if len(cells) <= 1 and (not cells or cells[0].isspace()):
            continue
        if not is_text("".join(cells)):
            log.reject(make_encoding_error(options.encoding), location, cells)
        elif len(cells) < len(names) or any(cells[len(names) :]):
            cause = f"the row has {len(cells)} cells and the header {len(names)}."
            hint = "Complete the row, or quote each cell that contains the delimiter."
            log.reject(CorpusError(cause, hint=hint), location, cells)
        else:
            yield location, dict(zip(names, cells, strict=False))


def _split_csv(
    lines: Iterable[str], start: SourceLocation, delimiter: str, skip_spaces: bool = False
) -> Rows:
    """Yield the cells of each row, with its first line. A quoted cell may span several lines."""
    # Unless it is strict, a quote that is never closed silently consumes the following rows.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=skip_spaces, strict=True)
    location, first_line = start, start.line or 1
    try:
        for cells in reader:
            yield location, cells
            location = SourceLocation(start.file, first_line + reader.line_num)
    except csv.Error as error:
        raise CorpusError(
            f"the row's quotes do not pair up ({error}).",
            location=location,
            hint="Quote the whole cell, and double the quotes inside it.",
        ) from error


def _split_tsv(lines: Iterator[str], start: SourceLocation, tab_count: int) -> Rows:
    """Spreadsheets quote TSV cells and most programs do not. Decide once for the whole file."""
    for line_number, line in enumerate(lines, start.line or 1):
        location = SourceLocation(start.file, line_number)
        if line.startswith('"') or '\t"' in line:
            break
        yield location, _split_at_tabs(line)  # Both readings agree so far.
    else:
        return
    # The remaining lines are read twice, and they may come from a pipe.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="surrogatepass", newline="") as copy:
        copy.writelines(map("".join, batched(chain([line], lines), _LINE_BATCH_SIZE, strict=False)))
        is_quoted = _is_quoted_tsv(copy, tab_count, location)
        copy.seek(0)
        if is_quoted:
            yield from _split_csv(copy, location, "\t")
        else:
            for number, line in enumerate(copy, line_number):
                yield SourceLocation(start.file, number), _split_at_tabs(line)


def _split_at_tabs(line: str) -> list[str]:
    return text.split("\t") if (text := line.rstrip("\r\n")) else []


def _is_quoted_tsv(stream: IO[str], tab_count: int, location: SourceLocation) -> bool:
    """Return whether all quotes pair up, and no pair encloses lines that are rows themselves."""
    stream.seek(0)
    reader = csv.reader(stream, delimiter="\t", strict=True)
    line_count, is_ambiguous = 0, False
    try:
        for cells in reader:
            if reader.line_num > line_count + 1:
                row_lines = filter(None, re.split("[\r\n]", "\t".join(cells)))
                is_ambiguous |= all(line.count("\t") >= tab_count for line in row_lines)
            line_count = reader.line_num
    except csv.Error:
        return False
    if is_ambiguous and tab_count == 0:
        csv_format, lines_format = Parameter("format", "csv"), Parameter("format", "lines")
        raise CorpusError(
            "a pair of quotes spans several lines, which may be one cell or several rows.",
            location=location,
            hint=t"Pass {csv_format} for one cell, or {lines_format} for several rows.",
        )
    return not is_ambiguous


def _make_unique_names(header: list[str]) -> list[str]:
    """Number the columns whose heading is blank, and prefix or number repeated headings."""
    names: dict[str, None] = {}
    for number, heading in enumerate(header, 1):
        name = heading.strip() or f"column_{number}"
        if name in names:
            name = f"fofe_{name}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


def _find_column(field: str, names: list[str]) -> str | None:
    """Return the field's heading, ignoring case if there is no exact match."""
    matches = [name for name in names if name.lower() == field.lower()]
    return field if field in matches else next(iter(matches), None)
