"""JSON Lines, JSON lists and indented JSON objects, one value at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TextIO

from fofe.corpora import lines
from fofe.corpora.document import Document
from fofe.corpora.json_values import DECODER
from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.corpora.spans.context import Records
from fofe.corpora.spans.documents import make_documents
from fofe.errors import CorpusError, Parameter, SourceLocation
from fofe.storage.files import PathLike

MAX_DEPTH = 100
"""Of a record to tag. Python can decode deeper JSON than it can later pickle or write."""

_NEXT_VALUE = re.compile(r"[^\s,]")
# A list that starts with a string is one of spaCy's [text, annotations] pairs.
_LIST_OF_RECORDS = re.compile(r'\[\s*+(?!")')
_MULTILINE_START = re.compile(r"\[\s*+([\[\]{]|\Z)|\{\Z|.*[\]}],\Z")
_WHOLE_RECORD = re.compile(r"\{.*\}\s*")
_LOOKAHEAD_LENGTH = 1 << 12


def read(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Yield the documents of a file in any of the three layouts."""
    log = SkippedRecordLog(options)
    return make_documents(path, _iter_values(path, options, log), options, log)


def _iter_values(path: PathLike, options: ReadOptions, log: SkippedRecordLog) -> Records:
    """Choose the layout by the first lines, and pass them on, since a pipe is read only once."""
    with lines.open_text(path, options.encoding) as stream:
        file, start = str(path), 1
        while (head := stream.readline(lines.BLOCK_LENGTH)).isspace():
            start += 1
        is_multiline = bool(_MULTILINE_START.match(head.strip()))
        if not is_multiline and not head.endswith("\n"):
            head += next(lines.iter_lines(stream, file, start=start), "")
        if not is_multiline and (last_character := head.rstrip()[-1:]) in (",", "[", "{"):
            # The first record continues, unless it is truncated and a whole record follows.
            second_line = next(lines.iter_lines(stream, file, start=start + 1), "")
            may_be_item = last_character == "[" and not options.skip_bad_rows
            is_multiline = may_be_item or not _WHOLE_RECORD.fullmatch(second_line)
            head += second_line
        if is_multiline:
            yield from _iter_multiline_values(head, stream, SourceLocation(file, start), options)
        else:
            first_lines = head.removesuffix("\n").split("\n")
            other_lines = lines.iter_lines(stream, file, "\n", start + len(first_lines))
            numbered_lines = enumerate(chain(first_lines, other_lines), start)
            yield from _iter_line_values(numbered_lines, file, options, log)


def _iter_line_values(
    numbered_lines: Iterable[tuple[int, str]],
    file: str,
    options: ReadOptions,
    log: SkippedRecordLog,
) -> Records:
    for line_number, line in numbered_lines:
        # A byte order mark is where two files were concatenated.
        if not (text := line.removeprefix("\ufeff").strip()):
            continue
        location = SourceLocation(file, line_number)
        if not lines.is_text(line):
            log.reject(lines.make_encoding_error(options.encoding), location, line)
            continue
        try:
            value, end = DECODER.raw_decode(text)
            if end < len(text):
                raise json.JSONDecodeError("Extra data", text, end)
            if not options.read_mentions and text.count("[") + text.count("{") > MAX_DEPTH:
                _check_depth(value)
        except (ValueError, RecursionError) as error:
            log.reject(_make_json_error(error), location, line)
        else:
            yield location, value


def _iter_multiline_values(
    text: str, stream: TextIO, location: SourceLocation, options: ReadOptions
) -> Records:
    """Decode the items of lists, and values outside lists, from a sliding window of text."""
    file, line_number = location.file, location.line or 1
    if not lines.is_text(text):
        raise lines.make_encoding_error(options.encoding, location)
    blocks = lines.iter_blocks(stream, file, line_number + text.count("\n"))
    position, is_in_list, is_at_end, required_length = 0, False, False, _LOOKAHEAD_LENGTH
    while True:
        if not is_at_end and len(text) - position < required_length:
            parts = [text[position:]]
            while not is_at_end and sum(map(len, parts)) < required_length:
                parts.append(next(blocks, ""))
                is_at_end = not parts[-1]
            text, position = "".join(parts), 0
        match = _NEXT_VALUE.search(text, position)
        start = match.start() if match else len(text)
        line_number += text.count("\n", position, start)
        position = start
        if not is_at_end and len(text) - start < _LOOKAHEAD_LENGTH:
            continue
        if not match:
            break
        if text[start] == "]" if is_in_list else _LIST_OF_RECORDS.match(text, start):
            is_in_list, position = not is_in_list, start + 1
            continue
        try:
            value, position = DECODER.raw_decode(text, start)
            if not options.read_mentions:
                _check_depth(value)
        except (ValueError, RecursionError) as error:
            error_position = getattr(error, "pos", start)
            is_truncated = (
                "Unterminated" in str(error) or len(text) - error_position < _LOOKAHEAD_LENGTH
            )
            if is_truncated and not is_at_end:
                required_length = 2 * (len(text) - start)  # Doubling keeps the time linear.
                continue
            location = SourceLocation(file, line_number + text.count("\n", start, error_position))
            raise _make_json_error(error, location) from error
        yield SourceLocation(file, line_number), value
        line_number += text.count("\n", start, position)
        required_length = _LOOKAHEAD_LENGTH
    if is_in_list:
        location, hint = SourceLocation(file, line_number), "Export the file again."
        raise CorpusError("the JSON list is never closed.", location=location, hint=hint)


def _check_depth(value: Any, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            if isinstance(item, dict | list):
                _check_depth(item, depth + 1)


def _make_json_error(error: Exception, location: SourceLocation | None = None) -> CorpusError:
    if isinstance(error, json.JSONDecodeError):
        column = "" if location else f" at column {error.colno}"  # A window starts anywhere.
        return CorpusError(
            f"this is not JSON{column}: {error.msg.removesuffix(' at')}.",
            location=location,
            hint=t"Correct it, or name the file's format with {Parameter('format')}.",
        )
    is_too_deep = isinstance(error, RecursionError)
    cause = "the JSON is nested too deeply." if is_too_deep else "a number has too many digits."
    return CorpusError(cause, location=location, hint="Correct or remove the record.")
