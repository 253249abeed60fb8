"""Validated access to the parts of a JSON record, under the names that tools give them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from fofe.corpora.spans.raw_spans import RawSpan
from fofe.errors import CorpusError, Excerpt

type JsonObject = dict[str, Any]

# Key names are compared in lower case and without separators, so `start_offset` is `startOffset`.
# Where `start_char` is present, spaCy's `start` counts tokens, so it is tried late.
_OFFSET_KEYS = (
    *((f"start{noun}", f"end{noun}") for noun in ("offset", "char", "position", "pos")),
    *((f"start{noun}", f"end{noun}") for noun in ("index", "idx", "")),
    ("charstart", "charend"),
    ("beginoffset", "endoffset"),
    ("begin", "end"),
    ("offset", "length"),
    ("start", "length"),
)
_OFFSET_PAIR_KEYS = ("charspan", "span", "offset", "offsets", "pos", "position")
_LABEL_KEYS = (
    *("label", "labels", "entitytype", "type", "tag", "category", "entitygroup", "displayname"),
    *("class", "entity"),
)
_QUOTE_KEYS = ("text", "entityvalue")
# These contain the mention's text in some files, and a canonical name or an id in others.
_POSSIBLE_QUOTE_KEYS = ("value", "entity", "word", "mention", "name", "surface", "span")
_QUOTE_SEARCH_DISTANCE = 2000
_MAX_OFFSET = 10**12
_SURROGATE = re.compile("[\ud800-\udfff]")


class _SpanKeys(NamedTuple):
    """The keys of a span object, as the file spells them."""

    offsets: tuple[str, ...]
    is_length: bool
    labels: list[str]
    quotes: list[str]
    possible_quotes: list[str]
    has_attributes: bool
    """Whether the span has a common shape, to which tools add keys of any meaning."""


def describe_value(value: Any) -> Excerpt | str:
    """Return a value for an error message. Only its type is shown, unless it is a string."""
    if isinstance(value, str):
        return Excerpt(value)
    names = {dict: "an object", list: "a list", bool: "a Boolean", type(None): "null"}
    return names.get(type(value), "a number")


def as_string(value: Any, name: str) -> str:
    """Return a value that must be valid Unicode text."""
    if not isinstance(value, str):
        raise _make_type_error(value, name, "a string")
    if not value.isascii() and (surrogate := _SURROGATE.search(value)):
        raise CorpusError(
            f"{name} contains half of a UTF-16 pair at offset {surrogate.start()}.",
            hint="Restore the character or replace it with another.",
        )
    return value


def as_list(value: Any, name: str) -> list[Any]:
    """Return a value that must be a list."""
    if not isinstance(value, list):
        raise _make_type_error(value, name, "a list")
    return value


def as_object(value: Any, name: str) -> JsonObject:
    """Return a value that must be an object."""
    if not isinstance(value, dict):
        raise _make_type_error(value, name, "an object")
    return value


def has_shape(value: Any, shape: Any) -> bool:
    """Return whether a value is like an example, except for having more keys or list items.

    A type stands for its instances, a tuple lists alternatives, and `key: ...` allows any value.
    """
    if isinstance(shape, type):
        return isinstance(value, shape)
    if isinstance(shape, tuple):
        return any(has_shape(value, alternative) for alternative in shape)
    if isinstance(shape, list) and isinstance(value, list) and shape and value:
        return has_shape(value[0], shape[0])
    if isinstance(shape, dict) and isinstance(value, dict):
        return shape.keys() <= value.keys() and all(
            part is ... or has_shape(value[key], part) for key, part in shape.items()
        )
    return bool(value == shape)


def is_span_list(value: Any) -> bool:
    """Return whether a value is a list that starts with a labelled span."""
    match value:
        case [[int(), int(), str(), *_], *_] | [[str(), int(), int(), *_], *_]:
            return True
        case [dict(item), *_]:
            names = " ".join(item).lower()
            return bool(
                re.search("start|begin|offset|span", names)
                and re.search("label|type|tag|entity|category|display", names)
            )
    return False


def parse_offsets(value: Any) -> tuple[int, int]:
    """Return the start and end of `[start, end, ...]` or of an object with offsets."""
    if isinstance(value, list) and len(value) >= 2:
        return _as_offset(value[0]), _as_offset(value[1])
    if not isinstance(value, dict):
        cause = t"{describe_value(value)} is no span."
        raise CorpusError(cause, hint="Write [start, end, label].")
    keys = _find_span_keys(tuple(value))
    match keys.offsets:
        case [start_key, end_key]:
            start, end = _as_offset(value[start_key]), _as_offset(value[end_key])
            return start, start + end if keys.is_length else end
        case [pair_key] if isinstance(pair := value[pair_key], list) and len(pair) == 2:
            return parse_offsets(pair)
    raise CorpusError(
        t"a span has the unknown keys {Excerpt(', '.join(value))}.",
        hint="Name them 'start', 'end' and 'label'.",
    )


def parse_spans(items: Iterable[Any], text: str = "") -> list[RawSpan]:
    """Return the spans of lists or objects. `text` tells a quote from a label."""
    return [span for item in items for span in _parse_span(item, text)]


def _parse_span(value: Any, text: str) -> list[RawSpan]:
    """Return a span for each of the value's labels."""
    if isinstance(value, list):
        is_label_first = len(value) >= 3 and isinstance(value[0], str) and type(value[2]) is int
        start, end = parse_offsets(value[1:] if is_label_first else value)
        candidates = [value[0], *value[3:4]] if is_label_first else value[2:4]
        quote = None
    else:
        start, end = parse_offsets(value)
        keys = _find_span_keys(tuple(value))
        candidates = [value[key] for key in keys.labels if value[key] is not None]
        quote = _find_quote(value, keys, text, start, end)
    if len(candidates) > 1 and isinstance(candidates[1], str) and candidates[0] == text[start:end]:
        del candidates[0]
    if not candidates or candidates[0] == []:
        cause = f"the span at offsets {start}-{end} has no 'label'."
        raise CorpusError(cause, hint="Give its type that key.")
    spans = []
    for label in candidates[0] if isinstance(candidates[0], list) else candidates[:1]:
        if isinstance(label, int):
            cause = "a span's label is an integer, not a name."
            raise CorpusError(cause, hint="Export the labels as text.")
        spans.append(RawSpan(start, end, as_string(label, "a span's label"), quote))
    return spans


def _find_quote(span: JsonObject, keys: _SpanKeys, text: str, start: int, end: int) -> str | None:
    for key in keys.quotes:
        if span[key] is not None:
            return as_string(span[key], "a span's text")
    for key in keys.possible_quotes:
        window = max(0, start - _QUOTE_SEARCH_DISTANCE), start + _QUOTE_SEARCH_DISTANCE
        quote = span[key]
        if isinstance(quote, str) and quote and text.find(quote, *window) >= 0:
            has_span_length = len(quote) - (end - start) in (0, 1)
            return quote if has_span_length or not keys.has_attributes else None
    return None


@lru_cache(maxsize=256)
def _find_span_keys(keys: tuple[str, ...]) -> _SpanKeys:
    spellings = {re.sub(r"[\W_]", "", key.lower()): key for key in keys}

    def select_keys(names: tuple[str, ...]) -> list[str]:
        return [spellings[name] for name in names if name in spellings]

    pair = next((pair for pair in _OFFSET_KEYS if spellings.keys() >= set(pair)), ())
    offsets = select_keys(pair) or select_keys(_OFFSET_PAIR_KEYS)[:1]
    labels = select_keys(_LABEL_KEYS)
    has_attributes = labels[:1] in (["label"], ["labels"], ["entity"])
    possible_quotes = [key for key in select_keys(_POSSIBLE_QUOTE_KEYS) if key not in labels[:1]]
    return _SpanKeys(
        tuple(offsets),
        "length" in pair,
        labels,
        select_keys(_QUOTE_KEYS),
        possible_quotes,
        has_attributes,
    )


def _as_offset(value: Any) -> int:
    # `type` rather than `isinstance` excludes true and false.
    if type(value) is int and -_MAX_OFFSET < value < _MAX_OFFSET:
        return value
    # Data frames write 3 as 3.0, and Google's exports as "3".
    if isinstance(value, float | str) and re.fullmatch(r"[0-9]{1,12}(\.0+)?", str(value)):
        return int(float(value))
    raise CorpusError(
        "a span's offset is not an integer of up to 12 digits.", hint="Give a count of characters."
    )


def _make_type_error(value: Any, name: str, expected: str) -> CorpusError:
    cause = t"{name} is {describe_value(value)}, not {expected}."
    return CorpusError(cause, hint="Correct the record.")
