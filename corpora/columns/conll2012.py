"""CoNLL-2012 (OntoNotes): brackets open and close mentions, as in `(PERSON*` and `*)`."""

import re
from collections.abc import Iterator

from fofe.corpora.columns.reader import make_document
from fofe.corpora.document import Document
from fofe.corpora.lines import read_lines
from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.corpora.text.schemes import TokenSpan
from fofe.errors import CorpusError, Excerpt, SourceLocation
from fofe.storage.files import PathLike

WORD_COLUMN, TAG_COLUMN = 4, 11

_BRACKETS = re.compile(r"((?:\([^\s()*]+)*)\*?(\)*)")
_DOCUMENT_START = re.compile(r"#\s*begin document\s*\(?([^)]*)\)?;?\s*(?:part (\d+))?")

type Rows = list[tuple[SourceLocation, list[str]]]


def read(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Yield each part from `#begin document` on. Without such marks, each sentence is one."""
    log = SkippedRecordLog(options)
    tag_columns = (options.tag_columns or [TAG_COLUMN]) if options.read_mentions else []
    for document_id, sentences in _read_parts(path, options.encoding):
        words: list[str] = []
        spans: list[TokenSpan] = []
        sentence_starts = []
        for rows in sentences:
            try:
                new_words = _get_cells(rows, options.word_column or WORD_COLUMN)
                for number in tag_columns:
                    spans += _decode_brackets(rows, _get_cells(rows, number), len(words))
            except CorpusError as error:
                spans = [span for span in spans if span.start < len(words)]
                log.reject(error, rows[0][0])
            else:
                sentence_starts.append(len(words))
                words += new_words
        if words:
            document = make_document(words, spans)
            document.sentences, document.id = sentence_starts, document_id
            document.source_location = sentences[0][0][0]
            yield document
    log.report()


def _read_parts(path: PathLike, encoding: str) -> Iterator[tuple[str | None, list[Rows]]]:
    document_id = None
    sentences: list[Rows] = [[]]
    for number, line in enumerate(read_lines(path, encoding), 1):
        mark = _DOCUMENT_START.match(line)
        if line.strip() and not line.startswith("#"):
            cells = re.split("[ \t]+", line.strip(" \t"))
            sentences[-1].append((SourceLocation(str(path), number), cells))
        elif mark or document_id is None:
            yield document_id, list(filter(None, sentences))
            sentences = [[]]
            document_id = mark and "/".join(filter(None, mark.groups()))
        elif not line.strip():
            sentences.append([])
    yield document_id, list(filter(None, sentences))


def _get_cells(rows: Rows, number: int) -> list[str]:
    """Return one column of a sentence. The number of columns varies only between sentences."""
    expected = max(len(rows[0][1]), abs(number))
    for location, cells in rows:
        if len(cells) != expected:
            cause = f"expected {expected} columns, got {len(cells)}."
            raise CorpusError(cause, location=location, hint="Correct the row.")
    return [cells[number - 1 if number > 0 else number] for _, cells in rows]


def _decode_brackets(rows: Rows, cells: list[str], offset: int) -> list[TokenSpan]:
    spans = []
    opened: list[tuple[int, str]] = []
    hint = "Open a mention with (TYPE* and close it with *) in the same sentence."
    for index, cell in enumerate(cells):
        if cell in ("*", "-"):
            continue
        if match := _BRACKETS.fullmatch(cell):
            opened += [(index, label) for label in match[1].split("(")[1:]]
        if not match or len(match[2]) > len(opened):
            cause = t"expected balanced brackets, got {Excerpt(cell)}."
            raise CorpusError(cause, location=rows[index][0], hint=hint)
        for _ in match[2]:
            start, label = opened.pop()
            spans.append(TokenSpan(offset + start, offset + index + 1, label))
    if opened:
        raise CorpusError("the bracket is never closed.", location=rows[opened[0][0]][0], hint=hint)
    return spans
