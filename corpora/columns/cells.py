"""Splitting the lines of a column file into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fofe.corpora.delimiters import detect_delimiter, split_line
from fofe.corpora.text.schemes import find_outside_tags, looks_like_tag

MAX_COLUMNS = 1000
# Only these separate columns. A no-break space, for example, is part of its token.
BLANKS = " \t"
# How a spreadsheet saves a token that contains a quote or a comma, even between tabs.
QUOTED_TOKEN = re.compile(r'"[^",;]*(?:""|[,;])(?:[^"]|"")*"')


class RowFormat(NamedTuple):
    """The shape of a file's typical row."""

    delimiter: str | None
    """None means tabs or spaces, without quoting."""
    width: int
    filled_width: int
    """The width without the empty cells at the end."""
    tag_start: int
    """The index of the first tag."""

    def split_row(self, line: str) -> list[str] | None:
        """Return a row's cells, or None if it is not clear which column each is in."""
        cells = split_cells(line, self.delimiter)
        filled = strip_empty_cells(cells)
        if len(cells) == self.width or len(filled) == self.filled_width:
            return filled
        # A row may have fewer or more layers of tags, and between tabs any cells after its first.
        are_tags = [looks_like_tag(cell) for cell in filled[self.tag_start :]]
        if are_tags and are_tags[0] and (all(are_tags) or line.count("\t") == len(cells) - 1):
            return filled
        repairs = [list(filter(None, cells)), _split_at_blanks(line)]
        if line[0] in BLANKS and looks_like_tag(cells[-1]):  # The word is white space.
            repairs.append(["", *cells])
        repaired = (cells for cells in repairs if len(cells) == self.filled_width)
        return None if self.delimiter else next(repaired, None)

    def split_regular_rows(self, lines: Sequence[str]) -> list[list[str]] | None:
        """Return the columns if every line has `width` cells, in a few calls for all the lines."""
        separator = self.delimiter or ("\t" if "\t" in lines[0].strip(BLANKS) else " ")
        text = f"{separator}\n{separator}".join(lines)
        if (self.delimiter and '"' in text) or (separator == " " and "\t" in text):
            return None
        cells = text.split(separator)
        if separator == " " and not all(cells):
            cells = list(filter(None, cells))
        # The line ends are a column of their own, which shows whether all rows are aligned.
        step = self.width + 1
        line_ends = cells[self.width :: step]
        if len(cells) + 1 != step * len(lines) or line_ends.count("\n") != len(line_ends):
            return None
        columns = [cells[index::step] for index in range(self.width)]
        return columns if separator == " " else [_clean_cells(column) for column in columns]


def detect_row_format(lines: Sequence[str], delimiter: str | None = None) -> RowFormat:
    """Return the most frequent shape among some rows."""
    delimiter = delimiter or _choose_delimiter(lines)
    rows = [split_cells(line, delimiter) for line in lines]
    rows = [cells for cells in rows if len(strip_empty_cells(cells)) > 1] or rows
    filled = list(map(strip_empty_cells, rows))
    tag_start = _find_mode(map(_find_tag_start, filled))
    return RowFormat(delimiter, _find_mode(map(len, rows)), _find_mode(map(len, filled)), tag_start)


def _choose_delimiter(lines: Sequence[str]) -> str | None:
    """Return a spreadsheet's delimiter if it shows more tags than tabs and spaces do."""
    has_quoted_cells = any(line.endswith('"') for line in lines)
    delimiter = detect_delimiter(lines, has_tag, ",;|\t " if has_quoted_cells else ",;|")
    count, plain_count = (
        sum(has_tag(split_cells(line, candidate)) for line in lines)
        for candidate in (delimiter, None)
    )
    # `Oslo, B-LOC` splits at its space too, but would leave a comma on every word.
    wins_tie = count > 2 and delimiter not in BLANKS and not any("\t" in line for line in lines)
    return delimiter if count > plain_count or (count == plain_count and wins_tie) else None


def has_tag(cells: Sequence[str]) -> bool:
    """Return whether the cells contain a tag and something else."""
    is_tagged = any(map(looks_like_tag, cells)) or bool(find_outside_tags(cells[-1:]))
    return is_tagged and len(cells) - cells.count("") > 1


def split_cells(line: str, delimiter: str | None) -> list[str]:
    """Return a line's cells. Without a `delimiter`, cells between tabs may contain spaces."""
    if delimiter is None:
        has_tabs = "\t" in line.strip(BLANKS)
        return _clean_cells(line.split("\t")) if has_tabs else _split_at_blanks(line)
    if '"' in line and len(line) < csv.field_size_limit():
        return split_line(line, delimiter)
    return [cell.strip(BLANKS) for cell in line.split(delimiter)]


def _split_at_blanks(line: str) -> list[str]:
    cells = list(filter(None, line.replace("\t", " ").split(" ")))
    # Label Studio leaves the spaces in a type: `Orla -X- _ B-First name`.
    if cells[1:3] == ["-X-", "_"] and cells[4:] and not any(map(looks_like_tag, cells[4:])):
        return [*cells[:3], " ".join(cells[3:])]
    return cells


def _clean_cells(cells: list[str]) -> list[str]:
    text = "".join(cells)
    if " " in text or "\t" in text:
        cells = [cell.strip(BLANKS) for cell in cells]
    if '"' in text:
        cells = [
            cell[1:-1].replace('""', '"') if '"' in cell and QUOTED_TOKEN.fullmatch(cell) else cell
            for cell in cells
        ]
    return cells


def strip_empty_cells(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def _find_tag_start(cells: Sequence[str]) -> int:
    indices = (i for i, cell in enumerate(cells) if i and cell != "0" and looks_like_tag(cell))
    return next(indices, MAX_COLUMNS)


def _find_mode(values: Iterable[int]) -> int:
    return Counter(values).most_common(1)[0][0]
