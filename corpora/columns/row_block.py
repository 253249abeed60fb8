"""Consecutive rows of a column file, stored column by column."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import compress, repeat, zip_longest

from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.errors import CorpusError, Message, SourceLocation

type Marks = dict[int, str | None]
"""The lines at or after which a sentence or a document starts, each with its id if it has one."""


@dataclass
class RowBlock:
    """Rows, without the lines that only separate, name or comment on them."""

    file: str
    headings: list[str]
    line_numbers: list[int] = field(default_factory=list)
    columns: list[list[str]] = field(default_factory=list)
    """A row that lacks a column has an empty cell in it."""
    sentence_marks: Marks = field(default_factory=dict)
    document_marks: Marks = field(default_factory=dict)

    def get_location(self, row: int) -> SourceLocation:
        return SourceLocation(self.file, self.line_numbers[row])

    def make_error(self, cause: Message, hint: Message, row: int = 0) -> CorpusError:
        return CorpusError(cause, location=self.get_location(row), hint=hint)

    def find_marked_rows(self, marks: Marks) -> dict[int, str | None]:
        """Return the row that follows each mark, in order, with the mark's id."""
        lines = sorted(marks)
        starts = map(bisect_left, repeat(self.line_numbers), lines)
        rows = dict(zip(starts, map(marks.get, lines), strict=True))
        rows.pop(len(self.line_numbers), None)
        return rows

    def drop_rows(self, rows: Collection[int]) -> None:
        if rows:
            is_kept = [row not in rows for row in range(len(self.line_numbers))]
            self.columns = [list(compress(column, is_kept)) for column in self.columns]
            self.line_numbers = list(compress(self.line_numbers, is_kept))

    def reject_rows(self, causes: dict[int, Message], log: SkippedRecordLog) -> None:
        """Raise for the first of some invalid rows, or drop them all if the options allow it."""
        for row in sorted(causes):
            cells = [column[row] for column in self.columns]
            log.reject(CorpusError(causes[row]), self.get_location(row), cells)
        self.drop_rows(causes)

    def extend(self, other: RowBlock) -> None:
        """Append the rows that follow."""
        self.columns += [[""] * len(self.line_numbers) for _ in other.columns[len(self.columns) :]]
        for column, cells in zip_longest(self.columns, other.columns):
            column += cells or [""] * len(other.line_numbers)
        self.line_numbers += other.line_numbers
        self.sentence_marks |= other.sentence_marks
        self.document_marks |= other.document_marks

    def slice_lines(self, start: float, end: float) -> RowBlock:
        """Return the rows and marks from line `start` up to line `end`."""
        rows = slice(bisect_left(self.line_numbers, start), bisect_left(self.line_numbers, end))
        return replace(
            self,
            line_numbers=self.line_numbers[rows],
            columns=[column[rows] for column in self.columns],
            sentence_marks={n: name for n, name in self.sentence_marks.items() if start <= n < end},
            document_marks={n: name for n, name in self.document_marks.items() if start <= n < end},
        )


def align_to_documents(first: RowBlock, blocks: Iterable[RowBlock]) -> Iterator[RowBlock]:
    """Yield the same rows in blocks of whole documents."""
    pending = first
    for block in blocks:
        line = max(pending.document_marks or pending.sentence_marks)
        if pending.line_numbers and pending.line_numbers[0] < line:
            yield pending.slice_lines(0, line)
            pending = pending.slice_lines(line, float("inf"))
        pending.extend(block)
    if pending.line_numbers:
        yield pending
