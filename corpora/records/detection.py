"""Recognising files of records by their content."""

import csv
import io
import re
from itertools import islice

from fofe.corpora.delimiters import detect_delimiter
from fofe.corpora.format_spec import ContentSample, match_start

_RECORD = r'(\{\s*"[^"\n]*"\s*:|\[\s*"(\\.|[^"\\\n])*+"\s*,\s*\{)'
# A cell that starts a list of spans, tokens or tags.
_LIST_CELL = re.compile(r"""\[\s*(\{\s*["']|[\[(]\s*\d|"[^"]*"[\s,\]]|'[^']*'[\s,\]])""")
_TAG = re.compile(r"(?i)O|OTHER|[BIMELSU]-\S+")
_SAMPLE_ROW_COUNT = 50

MBOX_SEPARATOR = r"From .{1,300}? (Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .{1,20}\d:\d\d"
"""The start of a message. The weekday tells it from prose such as `From Paris at 10:30`."""

matches_json_lines = match_start(
    rf"(?m)\s*+(?=.*[]}}]\s*$){_RECORD}", "The first line is a JSON record."
)
matches_json = match_start(
    rf"\s*+((\[\s*)?{_RECORD}|\[\s*\]\s*\Z)", "It starts with a JSON record or a list of records."
)
matches_mbox = match_start(
    rf"{MBOX_SEPARATOR}[^\r\n]*+(\r\n?|\n)[\w-]+:",
    "It starts with a mailbox's From line and a header field.",
)


def matches_parquet(sample: ContentSample) -> bool:
    """It starts with Parquet's signature."""
    return sample.data.startswith(b"PAR1\x15")


def matches_pdf(sample: ContentSample) -> bool:
    """It starts with PDF's signature."""
    return sample.data.startswith(b"%PDF-")


def matches_docx(sample: ContentSample) -> bool:
    """It is a zip archive with a Word document's files."""
    return sample.data.startswith(b"PK\x03\x04") and b"word/" in sample.data


def matches_csv(sample: ContentSample) -> bool:
    """Below a header, a cell contains a list of spans, tokens or tags."""
    header, *rows = _split_sample(sample)
    full_rows = [row for row in rows if len(row) == len(header)]
    return (
        len(header) > 1
        and 2 * len(full_rows) >= len(rows) - rows.count([])
        and all(len(name) <= 40 and name.count(" ") <= 2 for name in header)
        and any(_LIST_CELL.match(cell) for row in full_rows for cell in row)
    )


def has_text_records(sample: ContentSample, read_mentions: bool) -> bool:
    """Return whether a header names a `text` column whose cells are texts, and not tokens."""
    header, *rows = _split_sample(sample)
    names = [name.strip().lower() for name in header]
    if "text" not in names:
        return False
    index = names.index("text")
    cells = [row[index] for row in rows if len(row) > index]
    if 2 * sum(" " in cell for cell in cells) > len(cells):
        return True
    # Short texts with class labels look like tokens with bare types, but have no outside tag.
    return not read_mentions and not any(_TAG.fullmatch(cell) for row in rows for cell in row)


def _split_sample(sample: ContentSample) -> list[list[str]]:
    """Return the first rows, of which there is at least one."""
    lines = io.StringIO(sample.text.lstrip(), newline="")
    delimiter = detect_delimiter([lines.readline()], lambda cells: len(cells) > 1)
    lines.seek(0)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return list(islice(rows, _SAMPLE_ROW_COUNT)) or [[]]
