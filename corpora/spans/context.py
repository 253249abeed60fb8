"""What the dialects share while they read the records of one file."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.corpora.spans.json_fields import JsonObject
from fofe.corpora.spans.offsets import OffsetResolver
from fofe.corpora.text.schemes import Tag, TagParser
from fofe.errors import SourceLocation

LOOKAHEAD_RECORD_COUNT = 200

type Records = Iterable[tuple[SourceLocation, Any]]


class UnannotatedRecord(Exception):
    """A record has no gold mentions. The message completes "skipped a record that ..."."""

    def __init__(self, reason: str = "is not annotated yet") -> None:
        super().__init__(reason)


class FileContext:
    """Iterates over a file's records, and keeps what earlier ones have shown about the file."""

    def __init__(self, records: Records, options: ReadOptions, log: SkippedRecordLog) -> None:
        self._records = iter(records)
        self._lookahead: deque[tuple[SourceLocation, Any]] = deque()
        self._log = log
        self.options = options
        self.location = SourceLocation("")
        self.offset_resolver = OffsetResolver(options.offsets, self.count)
        self.text_key: str | None = None
        self.span_keys: set[str] = set()
        """Keys of no known name under which records have had spans."""
        self.tag_parser = TagParser(options.type_map)
        self.tags: dict[str, Tag | None] = {}
        """The meaning of each tag so far, as the file writes it."""
        self.plain_labels: set[str] = set()
        self.prefixed_labels: set[str] = set()
        self.token_offset_convention: str | None = None

    def __iter__(self) -> Iterator[Any]:
        while item := self._lookahead.popleft() if self._lookahead else next(self._records, None):
            self.location, value = item
            yield value

    def peek_records(self) -> list[JsonObject]:
        """Return the next few records, for a question that the current one leaves open."""
        missing_count = LOOKAHEAD_RECORD_COUNT - len(self._lookahead)
        self._lookahead.extend(islice(self._records, missing_count))
        return [value for _, value in self._lookahead if isinstance(value, dict)]

    def count(self, event: str) -> None:
        """Count a skip, repair or doubt in the current record."""
        self._log.count(event, self.location)
