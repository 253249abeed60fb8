"""Masking Markdown (CommonMark with GitHub's extensions), with pulldown-cmark's source ranges."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pyromark

from fofe.corpora.markup.masking import COLLAPSED_SPACE, HIDDEN, SENTENCE_BREAK, make_mask

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
)
_INLINE_TAGS = frozenset(["Emphasis", "Strong", "Strikethrough", "Link", "Image"])
_TEXT_EVENTS = frozenset(["Text", "Html", "InlineHtml"])
_LABEL = re.compile(rb"[> ]*[*_]*[A-Z][\w ]{0,30}[*_]*:[*_]*\s")
_LONE_CARRIAGE_RETURN = re.compile(rb"\r(?!\n)")
_WHITESPACE = re.compile(rb"\s")


class _Segment(NamedTuple):
    """A range of UTF-8 bytes that is visible, or that is replaced with `replacement`."""

    start: int
    end: int
    replacement: int | None = None


def mask_markdown(text: str, is_detected: bool = False) -> str:
    """Return `text` with its Markdown syntax, link targets and code masked. HTML is kept.

    With `is_detected`, the text may be plain text with a little Markdown in it. Then indented
    text and `quoted phrases` stay visible, and line ends are left to the layout rules.
    """
    data = text.encode("utf-8", "replace")  # A lone surrogate becomes one `?`.
    data = _LONE_CARRIAGE_RETURN.sub(b"\n", data)  # pulldown-cmark ends no code fence at one.
    parts, position = [], 0
    for start, end, replacement in _find_segments(data, is_detected):
        if start < position:
            continue
        gap, content = data[position:start].decode(), data[start:end].decode()
        parts.append(make_mask(len(gap)))
        parts.append(content if replacement is None else make_mask(len(content), replacement))
        position = end
    return "".join(parts).ljust(len(text), chr(HIDDEN))


def _find_segments(data: bytes, is_detected: bool) -> Iterator[_Segment]:
    """Yield the ranges that affect the visible text, in order."""
    hidden_end = 0  # The end of the current image or code block.
    text_end = 0
    is_break_pending = has_link = False
    for event, byte_range in pyromark.events_with_range(data.decode(), options=_OPTIONS):
        start, end = byte_range["start"], byte_range["end"]
        event_type, content = _unpack_variant(event)
        if event_type in ("Start", "End"):
            tag, attributes = _unpack_variant(content)
            is_break_pending |= tag not in _INLINE_TAGS
            has_link |= tag == "Link"
            if tag == "Image" or (
                tag == "CodeBlock" and not (is_detected and attributes == "Indented")
            ):
                hidden_end = max(hidden_end, end)
            continue
        if start < hidden_end:
            continue
        if is_break_pending and text_end < start:
            yield _Segment(text_end, start, SENTENCE_BREAK)
        is_break_pending, text_end = False, end

        if event_type in _TEXT_EVENTS:
            yield _Segment(start, end)
        elif event_type == "SoftBreak":
            # Link targets make a wrapped line look too short to the layout rules.
            is_wrapped = (has_link or not is_detected) and not _LABEL.match(data, end)
            yield _Segment(start, end, COLLAPSED_SPACE if is_wrapped else None)
            has_link = False
        elif event_type == "Code" and is_detected and _WHITESPACE.search(data, start, end):
            yield _Segment(start, end)
        elif event_type == "Code":
            # The words on its two sides must not join into one name.
            is_before_name = data[end : end + 2].lstrip()[:1].isupper()
            yield _Segment(start, end, SENTENCE_BREAK if is_before_name else COLLAPSED_SPACE)
        elif event_type in ("HardBreak", "Rule"):
            yield _Segment(start, end, SENTENCE_BREAK)


def _unpack_variant(variant: object) -> tuple[str, object]:
    """Return the name and content of a Rust enum value: a string, or a dict with one item."""
    return next(iter(variant.items())) if isinstance(variant, dict) else (str(variant), None)
