"""Detecting the delimiter of a table. `csv.Sniffer` is no use, since it may choose a letter."""

import csv
from collections.abc import Callable, Sequence

# Spreadsheets save "CSV" with semicolons wherever the decimal mark is a comma.
DELIMITERS = "\t,;|"
_MAX_SAMPLE_LINE_LENGTH = 100_000


def detect_delimiter(
    lines: Sequence[str],
    is_valid_row: Callable[[list[str]], bool],
    candidates: str = DELIMITERS,
) -> str:
    """Return the candidate that gives the most valid rows, then the most cells, then the first."""

    def score_delimiter(delimiter: str) -> tuple[int, int]:
        rows = [split_line(line[:_MAX_SAMPLE_LINE_LENGTH], delimiter) for line in lines]
        return sum(map(is_valid_row, rows)), sum(map(len, rows))

    return max(candidates, key=score_delimiter)


def split_line(line: str, delimiter: str) -> list[str]:
    """Return the cells of one line, without their quotes and surrounding spaces."""
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip(" \t") for cell in cells]
