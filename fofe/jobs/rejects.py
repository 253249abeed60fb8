"""Reporting the invalid records that a job skips."""

import json
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TextIO

from fofe.corpora.json_values import to_json
from fofe.corpora.options import SkippedRecord
from fofe.corpora.records.writers import get_file_name
from fofe.errors import CorpusError, CorpusWarning, Diagnostic, FofeError
from fofe.storage.files import check_output

_ENTRY_KEYS = ["file", "line", "error", "record"]


class RejectsReport:
    """Lists skipped records in `stream` as JSON Lines, or without a stream warns of each."""

    def __init__(self, stream: TextIO | None, format_error: Callable[[Diagnostic], str]) -> None:
        self._stream = stream
        self._format_error = format_error
        self._first_error: CorpusError | None = None
        self.skipped_count = 0

    def add_record(self, record: SkippedRecord) -> None:
        location, error, content = record
        self.skipped_count += 1
        self._first_error = self._first_error or error
        if self._stream is None:
            warning = CorpusWarning(error.cause, location=error.location, hint=error.hint)
            warnings.warn(warning, stacklevel=2)
            return
        entry = {
            "file": get_file_name(location),
            "line": location.line or 1,
            "error": self._format_error(error),
            "record": content,
        }
        self._stream.write(to_json(entry) + "\n")

    def check_any_valid(self, document_count: int) -> None:
        """Raise if every record was skipped, as happens with the wrong field or encoding."""
        if self._first_error and not document_count:
            raise CorpusError(
                t"{self._first_error} No record could be read, of {self.skipped_count:,}."
            )


def check_rejects_path(path: Path, inputs: Iterable[str]) -> None:
    """Raise if writing the rejects to `path` would fail or replace another type of file."""
    check_output(path, inputs)
    if path.exists() and not is_rejects_file(path):
        raise FofeError(
            "the list of skipped records would replace this file, which is no such list.",
            location=path,
            hint="Move the file, or choose another output.",
        )


def is_rejects_file(path: Path) -> bool:
    """Return whether `path` is a file that a `RejectsReport` wrote, which may be empty."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        first_line = stream.readline()
    try:
        return not first_line or list(json.loads(first_line)) == _ENTRY_KEYS
    except ValueError, TypeError, RecursionError:
        return False
