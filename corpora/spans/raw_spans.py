"""Validating spans against their text, for every format that stores offsets."""

import re
import unicodedata
from typing import NamedTuple

from fofe.corpora.document import Mention
from fofe.errors import CorpusError, Excerpt

MAX_MENTION_LENGTH = 20_000
"""In characters. Each mention copies its text, so a small file could otherwise fill memory."""

# NFC normalisation takes quadratic time on a long run of combining marks.
_MAX_NORMALIZED_LENGTH = 1000
# Label Studio writes a line end as a backslash and a letter.
_WHITE_SPACE = re.compile(r"\s+|\\[nr]")
_OFFSET_HINT = "Count code points from 0, not bytes or UTF-16 units, and CRLF as two."


class RawSpan(NamedTuple):
    """A mention as a file states it, not yet validated."""

    start: int
    end: int
    label: str
    quote: str | None = None
    """The file's own copy of the mention's text, if it has one."""


def to_mention(text: str, span: RawSpan, trim: bool = True) -> Mention:
    """Return the mention that a span points to, by default without surrounding white space."""
    start, end, label, quote = span
    if not 0 <= start < end <= len(text):
        cause = f"offsets {start}-{end} mark no part of a {len(text)}-character text."
        raise CorpusError(cause, hint=_OFFSET_HINT)
    if end - start > MAX_MENTION_LENGTH:
        cause = f"offsets {start}-{end} span over {MAX_MENTION_LENGTH:,} characters."
        raise CorpusError(cause, hint="Shorten the span.")
    substring = text[start:end]
    if quote is not None and not matches_quote(substring, quote):
        raise CorpusError(
            t"offsets {start}-{end} give {Excerpt(substring)}, "
            t"but the span's own text is {Excerpt(quote)}.",
            hint=_OFFSET_HINT,
        )
    trimmed = substring.strip() if trim else substring
    if not trimmed:
        cause = f"offsets {start}-{end} mark only white space."
        raise CorpusError(cause, hint="Correct or remove the span.")
    if not label.strip():
        cause = f"the span at offsets {start}-{end} has an empty label."
        raise CorpusError(cause, hint="Name its type.")
    start += substring.index(trimmed)
    return Mention(start, start + len(trimmed), label.strip(), trimmed)


def matches_quote(substring: str, quote: str) -> bool:
    """Compare the two, ignoring white space and normalisation form, which tools change."""
    return substring == quote or _normalize_quote(substring) == _normalize_quote(quote)


def matches_text(text: str, span: RawSpan) -> bool:
    """Return whether a span gives its quote or, if it has none, lies on word boundaries."""
    start, end, _, quote = span
    if not 0 <= start < end <= min(len(text), start + MAX_MENTION_LENGTH):
        return False
    if quote is not None:
        return matches_quote(text[start:end], quote)
    return not (text[start].isspace() or text[end - 1].isspace() or splits_word(text, span))


def splits_word(text: str, span: RawSpan) -> bool:
    """Return whether a span starts or ends inside a word, as miscounted spans do."""
    return _is_inside_word(text, span.start) or _is_inside_word(text, span.end)


def _normalize_quote(text: str) -> str:
    text = _WHITE_SPACE.sub("", text)
    return unicodedata.normalize("NFC", text) if len(text) < _MAX_NORMALIZED_LENGTH else text


def _is_inside_word(text: str, offset: int) -> bool:
    pair = text[offset - 1 : offset + 1]
    # Wide scripts such as Chinese have no spaces, so a name may start anywhere in them.
    return len(pair) == 2 and pair.isalnum() and "W" not in map(unicodedata.east_asian_width, pair)
