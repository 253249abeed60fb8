"""Decoding and encoding JSON so that every value survives a round trip."""

import json
import re
from collections.abc import Iterable
from typing import Any, TextIO

import orjson

# Some programs end a line at U+0085 or U+2028, and UTF-8 cannot encode a lone surrogate.
_ESCAPED_IN_OUTPUT = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class RawNumber(float):
    """A number that a float would not write back as it was read, such as 1e400 or 1.10."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


def _parse_float(text: str) -> float:
    value = float(text)
    return value if orjson.dumps(value).decode() == text else RawNumber(text)


DECODER = json.JSONDecoder(parse_float=_parse_float, parse_constant=RawNumber)


def to_json(value: Any) -> str:
    """Return one line of JSON that is readable in any language and safe to write as UTF-8."""
    try:
        line = orjson.dumps(value, default=lambda number: orjson.Fragment(number.text)).decode()
    except TypeError:
        line = _encode_value(value)
    if line.isascii():
        return line
    return _ESCAPED_IN_OUTPUT.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def dump_list(values: Iterable[Any], stream: TextIO) -> None:
    """Write the values as one JSON list, without keeping them in memory."""
    stream.write("[")
    for index, value in enumerate(values):
        stream.write((",\n" if index else "\n") + to_json(value))
    stream.write("\n]\n")


def _encode_value(value: Any) -> str:
    """Encode what orjson rejects: lone surrogates, and integers of over 64 bits."""
    match value:
        case dict():
            items = (f"{to_json(str(key))}:{to_json(item)}" for key, item in value.items())
            return f"{{{','.join(items)}}}"
        case list() | tuple():
            return f"[{','.join(map(to_json, value))}]"
    return json.dumps(value, ensure_ascii=False)
