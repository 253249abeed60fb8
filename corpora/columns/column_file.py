"""From a column file's lines to blocks of rows. The first block decides how to split a line."""

import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import compress, count, pairwise, zip_longest

from fofe.corpora.columns.cells import (
    BLANKS,
    MAX_COLUMNS,
    detect_row_format,
    has_tag,
    split_cells,
    strip_empty_cells,
)
from fofe.corpora.columns.row_block import RowBlock
from fofe.corpora.lines import is_text, make_encoding_error, read_line_blocks
from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.corpora.text.schemes import parse_tag
from fofe.errors import CorpusError, CorpusWarning, Excerpt, Message, Parameter, SourceLocation
from fofe.storage.files import PathLike

SAMPLE_ROW_COUNT = 200
MAX_TITLE_ROWS = 5

DOCUMENT_MARK = re.compile(
    r"""(?i)"?(?:-DOCSTART-(?:$|[ \t,;|"])|# ?(?:newdoc\b(?: id)?|(?:\w+:)?document_id(?= *=))"""
    r"(?: *= ?(?P<id>[^\t]*))?)"
)
METADATA = re.compile(r'"?#(?: ?newpar\b| [\w.:-]+ *=| ?[\w.:-]+ = )')
WORD_HEADING = re.compile(r"(?i)(word|token|form|text|char|character|ord|palabra|wort|mot)s?")
TAG_HEADING = re.compile(
    r"(?i)(.*[ _.:-])?(tagg?|label|ner?|entity|entities|type|class|bio|iob2?|layer|gold|pred|"
    r"predicted|prediction|annotation|etiqueta|etikett)s?[ _]?\d*|NE-[A-Z-]+"
)


def read_row_blocks(
    path: PathLike, options: ReadOptions, log: SkippedRecordLog
) -> Iterator[RowBlock]:
    """Yield a file's rows. A block can end inside a sentence."""
    column_file, first_line = None, 1
    for lines in read_line_blocks(path, options.encoding):
        if column_file is None and any(map(is_content, lines)):
            if not is_text(next(filter(is_content, lines))):
                raise make_encoding_error(options.encoding, SourceLocation(str(path), first_line))
            column_file = ColumnFile(str(path), lines, first_line, options, log)
        if column_file:
            yield column_file.parse_lines(lines, first_line)
        first_line += len(lines)


def is_content(line: str) -> bool:
    """Return whether a line is not blank, not a document mark and not metadata."""
    line = line.lstrip(BLANKS + "\ufeff")
    return bool(line) and not DOCUMENT_MARK.match(line) and not METADATA.match(line)


def sample_rows(lines: Sequence[str]) -> list[str]:
    """Return evenly spaced lines that are probably rows."""
    step = 1 + len(lines) // (2 * SAMPLE_ROW_COUNT)
    rows = list(filter(is_content, lines[::step]))
    rows = [line[:10_000] for line in rows or filter(is_content, lines)]
    return [line for line in rows if line[0] != "#"] or rows


class ColumnFile:
    """The delimiter, header and sentence ids of one file, and the state between its blocks."""

    def __init__(
        self,
        file: str,
        lines: Sequence[str],
        first_line: int,
        options: ReadOptions,
        log: SkippedRecordLog,
    ) -> None:
        self._file, self._options, self._log = file, options, log
        self._sentence_line = first_line
        """A row on this line would be the first of its sentence."""
        self._format = detect_row_format(sample_rows(lines), options.delimiter)
        numbered = enumerate(lines[: 2 * SAMPLE_ROW_COUNT], first_line)
        rows = {n: self._split(line) for n, line in numbered if is_content(line)}
        rows = {n: strip_empty_cells(cells) for n, cells in rows.items() if any(cells)}
        if self._format.width > MAX_COLUMNS:
            raise make_format_error(SourceLocation(file, first_line))
        self._has_tags = any(map(has_tag, rows.values())) or not options.read_mentions
        self._header_line = self._find_header(rows)
        self._header = lines[self._header_line - first_line] if self._header_line else None
        self._headings = rows.get(self._header_line, [])
        # A single cell above every sentence is its id, and not a word that lacks a tag.
        previous_lines = pairwise([-1, *(n for n in rows if n > self._header_line)])
        starts = [n for previous, n in previous_lines if n > previous + 1]
        self._has_ids = self._format.filled_width > 1 and all(_is_id(rows[n]) for n in starts)
        if self._has_ids and len(starts) == 1:
            self._warn(
                t"{Excerpt(''.join(rows[starts[0]]))} has no tag, and is read as an id.", starts[0]
            )

    def parse_lines(self, lines: list[str], first_line: int) -> RowBlock:
        """Return the rows and marks of the next lines. `first_line` is the number of the first."""
        block = RowBlock(self._file, self._headings)
        is_row = [True] * len(lines)
        # For speed, examine only the lines that start as something other than a row can.
        initials = f'{BLANKS}#-"\ufeff{self._format.delimiter or ""}{(self._header or "")[:1]}'
        indices = [index for index, line in enumerate(lines) if not line or line[0] in initials]
        examines_all = self._has_ids or first_line < self._header_line
        block.sentence_marks[self._sentence_line] = None
        for index in range(len(lines)) if examines_all else indices:
            if lines[index]:
                if first_line + index == self._sentence_line:  # Two files may be joined here.
                    lines[index] = lines[index].removeprefix("\ufeff")
                is_row[index] = not self._parse_mark(block, lines[index], first_line + index)
            else:
                is_row[index] = False
                self._sentence_line = first_line + index + 1
                block.sentence_marks[self._sentence_line] = None
        block.line_numbers = list(compress(count(first_line), is_row))
        if rows := list(compress(lines, is_row)):
            self._split_rows(block, rows)
        return block

    def _parse_mark(self, block: RowBlock, line: str, number: int) -> bool:
        """Return whether a line is not a row, and add the mark that it is to the block."""
        starts_sentence = number == self._sentence_line
        if mark := DOCUMENT_MARK.match(line.lstrip(BLANKS + "\ufeff")):
            block.document_marks[number] = (mark["id"] or "").strip(' ,;"') or None
        if mark or not (line.strip(BLANKS + '",;|') or any(self._split(line))):
            block.sentence_marks[number] = None
            self._sentence_line = number + 1
            return True
        is_header = number <= self._header_line or line == self._header
        if is_header or METADATA.match(line) or (starts_sentence and self._is_comment(line)):
            self._sentence_line += starts_sentence
            return True
        if starts_sentence and self._has_ids and _is_id(cells := self._split(line)):
            block.sentence_marks[number + 1] = "".join(cells)
            return True
        return False

    def _is_comment(self, line: str) -> bool:
        """Return whether a line above a sentence is a comment, and not a token such as `#news`."""
        if not line.startswith(("#", '"# ')):
            return False
        cells, width = self._split(line), self._format.width
        if re.match(r"#\w[^=]*$", line):
            return len(cells) > width and not has_tag(cells)
        if len(cells) == width:
            return not has_tag(cells) and not cells[-1].isupper() and not line.startswith("#\t")
        is_prose = len(cells) > width and "\t" not in line
        return is_prose or not has_tag([cell for cell in cells if cell not in ("0", "-")])

    def _find_header(self, rows: dict[int, list[str]]) -> int:
        """Return the line of the headings, which may follow a title, or 0."""
        is_prefixed = any(parse_tag(cell) for cells in rows.values() for cell in cells[1:])
        for index, (number, cells) in enumerate(list(rows.items())[: MAX_TITLE_ROWS + 1]):
            if has_tag(cells):
                break
            names_words = any(map(WORD_HEADING.fullmatch, cells))
            names_tags = any(map(TAG_HEADING.fullmatch, cells if names_words else cells[1:]))
            # Where types have no prefix, `Motown LABEL` is a row, and `Text LABEL` may be one.
            is_type = not is_prefixed and cells[-1].isupper() and not cells[0].isupper()
            recurs = any(other[-1] == cells[-1] and other != cells for other in rows.values())
            is_first = index == 0 and not is_type and not cells[0].startswith("#")
            if names_tags and not recurs and (names_words or is_first):
                if index:
                    self._warn(f"skipped the lines above the headings ({index} in all).", min(rows))
                if is_type or not names_words:
                    self._warn(t"{Excerpt(' '.join(cells))} is read as headings.", number)
                return number
        return 0

    def _split_rows(self, block: RowBlock, lines: list[str]) -> None:
        if columns := self._format.split_regular_rows(lines):
            block.columns = columns
            return
        rows = {line: self._format.split_row(line) for line in set(lines)}
        causes: dict[int, Message] = {}
        for row, line in enumerate(lines):
            if (cells := rows[line]) is None or len(cells) > MAX_COLUMNS:
                cells = self._split(line)
                # Without tags, a row only has to show which cell is its word.
                is_clear = "\t" in line or (len(cells) < self._format.width and not has_tag(cells))
                if self._options.read_mentions or not is_clear or len(cells) > MAX_COLUMNS:
                    expected = self._format.filled_width
                    causes[row] = t"expected {expected} columns, got {len(cells)}: {Excerpt(line)}."
                else:
                    rows[line] = cells
        if causes and not self._has_tags and not self._options.tag_columns:
            raise make_format_error(block.get_location(0))
        cell_rows = ([line] if n in causes else rows[line] or [] for n, line in enumerate(lines))
        block.columns = list(map(list, zip_longest(*cell_rows, fillvalue="")))
        block.reject_rows(causes, self._log)

    def _split(self, line: str) -> list[str]:
        return split_cells(line, self._format.delimiter)

    def _warn(self, cause: Message, line: int) -> None:
        warnings.warn(CorpusWarning(cause, location=SourceLocation(self._file, line)), stacklevel=2)


def make_format_error(location: SourceLocation) -> CorpusError:
    return CorpusError(
        "found no columns of words and tags.",
        location=location,
        hint=t"Give each token a line, such as 'Oslo B-LOC'. Or name the column of tags with "
        t"{Parameter('tag_columns')}, or another format with {Parameter('format')}.",
    )


def _is_id(cells: list[str]) -> bool:
    return len(cells) - cells.count("") == 1
