"""Accounting for the records of a file, so that none is left out in silence."""

import warnings
from collections import Counter

from fofe.corpora.options import ReadOptions, SkippedRecord
from fofe.errors import CorpusError, CorpusWarning, Parameter, SourceLocation


class SkippedRecordLog:
    """Raises for an invalid record or skips it, as the options say, and reports the counts."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._counts: Counter[str] = Counter()
        self._first_locations: dict[str, SourceLocation] = {}

    def reject(self, error: CorpusError, location: SourceLocation, content: object = None) -> None:
        """Raise `error` at `location`, unless `skip_bad_rows` is set."""
        error.location = error.location or location
        if not self._options.skip_bad_rows:
            hint, parameter = error.hint, Parameter("skip_bad_rows", True)
            if str(parameter) not in str(error):
                error.hint = t"{hint}{' ' if hint else ''}To skip such records, pass {parameter}."
            raise error
        if self._options.on_skipped_record:
            self._options.on_skipped_record(SkippedRecord(location, error, content))
        else:
            self.count("skipped a record that cannot be read", location)

    def count(self, event: str, location: SourceLocation) -> None:
        """Count a skip or a repair that the user should know of."""
        self._counts[event] += 1
        self._first_locations.setdefault(event, location)

    def report(self) -> None:
        """Warn once of each type of event, with its count and its first location."""
        for event, count in self._counts.items():
            location = self._first_locations[event]
            warning = CorpusWarning(f"{event} ({count:,} in all).", location=location)
            warnings.warn(warning, stacklevel=2)
