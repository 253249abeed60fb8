"""Detecting unannotated texts in tools that export them as texts with no mentions."""

import warnings

from fofe.corpora.document import Document
from fofe.errors import CorpusWarning, SourceLocation

MIN_RUN_LENGTH = 8
MAX_EXPECTED_RUN_COUNT = 0.05


class EmptyRunDetector:
    """Finds the longest run of documents without mentions, and warns if it is improbable."""

    def __init__(self) -> None:
        self._document_count = self._empty_count = self._run_length = self._max_run_length = 0
        self._run_location: SourceLocation | None = None
        self._max_run_location: SourceLocation | None = None

    def add(self, document: Document, location: SourceLocation | None) -> None:
        self._document_count += 1
        if document.mentions:
            self._run_length = 0
            return
        if not self._run_length:
            self._run_location = location
        self._empty_count += 1
        self._run_length += 1
        if self._run_length > self._max_run_length:
            self._max_run_length, self._max_run_location = self._run_length, self._run_location

    def report(self) -> None:
        run_length = self._max_run_length
        # The fraction of empty documents outside the run, with add-one smoothing.
        fraction = (self._empty_count - run_length + 1) / (self._document_count - run_length + 2)
        expected_run_count = self._document_count * fraction**run_length
        if run_length >= MIN_RUN_LENGTH and expected_run_count < MAX_EXPECTED_RUN_COUNT:
            warning = CorpusWarning(
                f"{run_length:,} records in a row have no mentions, and may not be annotated yet.",
                location=self._max_run_location,
                hint="They are read as texts without names: if that is wrong, remove them.",
            )
            warnings.warn(warning, stacklevel=2)
