"""Converting offsets to code points with an exclusive end, however a tool counted them."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fofe.corpora.document import Mention
from fofe.corpora.spans.raw_spans import RawSpan, matches_text
from fofe.errors import CorpusError, Parameter

UNIT_KEY = "offset_unit"
"""The key under which a record can state that it counts `utf-16` units."""

_SURROGATE_PAIR = re.compile("[\U00010000-\U0010ffff]")
# The characters that take more than one unit, their codec, and the size of a unit in bytes.
_MULTI_UNIT_CHARACTERS = {
    "utf-16": (_SURROGATE_PAIR, "utf-16-le", 2),
    "utf-8": (re.compile("[^\0-\x7f]"), "utf-8", 1),
}
_INVALID_OFFSET = -1


class OffsetConvention(NamedTuple):
    """How a file counts."""

    unit: str = "code-points"
    is_end_inclusive: bool = False

    def __str__(self) -> str:
        name = "code points" if self.unit == "code-points" else f"{self.unit.upper()} units"
        return f"{name} with an inclusive end" if self.is_end_inclusive else name

    def override(self, option: str) -> OffsetConvention:
        """Return the convention as `ReadOptions.offsets` modifies it."""
        if option in ("inclusive", "exclusive"):
            return self._replace(is_end_inclusive=option == "inclusive")
        return self if option == "auto" else self._replace(unit=option)


CODE_POINTS = OffsetConvention()
INCLUSIVE = OffsetConvention(is_end_inclusive=True)
UTF16 = OffsetConvention("utf-16")
UTF8 = OffsetConvention("utf-8")


def convert_offsets(
    text: str, spans: Sequence[RawSpan], convention: OffsetConvention
) -> list[RawSpan]:
    """Return the spans in code points, with exclusive ends."""
    if convention.is_end_inclusive:
        spans = [span._replace(end=span.end + 1) for span in spans]
    if convention.unit == "code-points" or text.isascii():
        return list(spans)
    pattern, codec, unit_size = _MULTI_UNIT_CHARACTERS[convention.unit]
    # unit_starts[i] is where multi-unit character i starts, in units. shifts[i] is how many
    # more units than code points precede it.
    unit_starts, shifts = [], [0]
    for match in pattern.finditer(text):
        unit_starts.append(match.start() + shifts[-1])
        shifts.append(shifts[-1] + len(match[0].encode(codec, "replace")) // unit_size - 1)

    def convert_offset(offset: int) -> int:
        count = bisect_left(unit_starts, offset)
        if count and offset - unit_starts[count - 1] <= shifts[count] - shifts[count - 1]:
            return _INVALID_OFFSET  # It lies inside a character.
        return offset - shifts[count]

    return [
        RawSpan(convert_offset(start), convert_offset(end), label, quote)
        for start, end, label, quote in spans
    ]


def to_utf16_offsets(text: str, mentions: Sequence[Mention]) -> list[tuple[int, int, str]]:
    """Return each mention's start, end and label, counting as JavaScript does."""
    pairs = [] if text.isascii() else [match.start() for match in _SURROGATE_PAIR.finditer(text)]
    return [
        (start + bisect_left(pairs, start), end + bisect_left(pairs, end), label)
        for start, end, label, _, _ in mentions
    ]


class OffsetResolver:
    """Chooses the convention for each record of one file, unless `option` names it."""

    def __init__(self, option: str, count_event: Callable[[str], None]) -> None:
        self._option = option
        self._count_event = count_event
        self._confirmed: OffsetConvention | None = None
        """The convention of the last record that only one convention matched."""
        self._assumed_unit: str | None = None
        """The unit of an earlier record that two units matched."""
        self._has_non_ascii_match = False
        self.has_match = False
        """Whether any record's spans have matched their text."""

    def resolve(
        self, text: str, spans: list[RawSpan], default: OffsetConvention, is_strict: bool = False
    ) -> list[RawSpan]:
        """Return the spans in code points, and count any doubt or correction.

        A strict format specifies its convention, so spans that match only another are an error.
        """
        if not spans or self._option != "auto":
            return convert_offsets(text, spans, default.override(self._option))
        expected = default if is_strict else self._confirmed or default
        converted = convert_offsets(text, spans, expected)
        rival = expected.override("code-points" if expected.unit == "utf-16" else "utf-16")
        rival_spans = convert_offsets(text, spans, rival)
        if _match_all(text, converted):
            self.has_match = True
            self._has_non_ascii_match |= not text[: converted[0].end].isascii()
            if is_strict or self._confirmed or rival_spans == converted:
                return converted
            if _match_all(text, rival_spans):
                self._assumed_unit = expected.unit
                self._count_event(f"read offsets as {expected}, though they also fit as {rival}")
            else:
                self._confirmed = expected
            return converted

        # Without quotes, a span may match by chance, so earlier records rule conventions out.
        is_quoted = all(span.quote is not None for span in spans)
        candidates = [default, rival]
        if is_quoted or not self._has_non_ascii_match:
            candidates.append(UTF8)
        # One name may well end a letter before its word does, as in a genitive.
        if is_quoted or (not self.has_match and len(spans) > 1):
            candidates += [CODE_POINTS, INCLUSIVE]
        for convention in candidates:
            if _match_all(text, convert_offsets(text, spans, convention)):
                break
        else:
            return converted  # Validation reports what is wrong with them.

        if is_strict or (convention.is_end_inclusive != default.is_end_inclusive and not is_quoted):
            value = "inclusive" if convention == INCLUSIVE else convention.unit
            raise CorpusError(
                f"the offsets match the text only as {convention}.",
                hint=t"If the file counts so, pass {Parameter('offsets', value)}; "
                t"if not, correct them or pass {Parameter('offsets', default.unit)}.",
            )
        if convention == rival and self._assumed_unit == expected.unit:
            raise CorpusError(
                f"offsets match only as {convention}, but earlier ones were read as {expected}.",
                hint=t"Pass {Parameter('offsets', convention.unit)}.",
            )
        # In a file that has matched otherwise, one miscounted record says nothing of the next.
        if convention in (default, rival) or not self.has_match:
            self._confirmed = convention
        self.has_match = True
        if convention != default:
            self._count_event(f"found that offsets count {convention}")
        return convert_offsets(text, spans, convention)


def _match_all(text: str, spans: Sequence[RawSpan]) -> bool:
    return all(matches_text(text, span) for span in spans)
