"""Finding the records inside an export's outer object, and the lists inside a table's cells."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from fofe.corpora.spans.context import Records
from fofe.corpora.spans.json_fields import JsonObject, is_span_list
from fofe.corpora.spans.text_records import POSSIBLE_SPAN_KEYS, SPAN_KEYS, find_span_lists
from fofe.corpora.spans.token_records import TAG_KEYS, TOKEN_KEYS

_LIST_KEYS = {*SPAN_KEYS, *POSSIBLE_SPAN_KEYS, *TAG_KEYS, *TOKEN_KEYS} - {"text", "sentence"}
_RECORD_LIST_KEYS = ("examples", "utterances", "documents", "records", "rows", "items", "data")
_LIST_START = re.compile(r"\s*+\[")
_SCALAR = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++""")
_NUMPY_ARRAY = re.compile(rf"\[(?:\s*+(?:{_SCALAR.pattern}))++\]")
_PYTHON_LIST = re.compile(r"""\[[\[({'"]""")


def unwrap_records(values: Records, field: str | None) -> Records:
    """Yield the records of each value. Those of a wrapper all have the wrapper's location."""
    for location, value in values:
        if type(value) is dict and (field or "text") in value:
            yield location, value
        else:
            for record in _find_records(value):
                yield location, _merge_pair(record)


def decode_cells(record: JsonObject) -> JsonObject:
    """Return the record with each list that was written as a string, as in CSV, decoded."""
    decoded = record
    for key, cell in record.items():
        if type(cell) is str and key != "text" and _LIST_START.match(cell):
            value = _decode_list(cell.strip())
            if value is not None and (key in _LIST_KEYS or not value or is_span_list(value)):
                decoded = decoded | {key: value}
        elif cell == "" and key in _LIST_KEYS:
            decoded = decoded | {key: None}
    return decoded


def _find_records(value: Any) -> list[Any]:
    match value:
        case {"rasa_nlu_data": dict(data)}:
            lists = [data[key] for key in data if key.endswith("_examples")]
            # Rasa omits `entities` from an example that has none.
            return [
                example | {"entities": example.get("entities") or []}
                if isinstance(example, dict)
                else example
                for examples in lists
                for example in (examples if isinstance(examples, list) else [examples])
            ]
        case {"annotations": list(pairs)} if "classes" in value or _starts_with_pair(pairs):
            # NER Annotator writes null for a text that was skipped.
            return [pair for pair in pairs if pair is not None]
        case {"paragraphs": [{"sentences": _}, *_] as paragraphs}:  # spaCy 2
            return list(paragraphs)
        case {"intents": dict(intents)}:  # Snips
            return [record for intent in intents.values() for record in _find_records(intent)]
        case dict() if (records := _find_record_list(value)) and not find_span_lists(value):
            return records
    return [value]


def _find_record_list(wrapper: JsonObject) -> list[Any] | None:
    """Return the list of records, if that is the only list or has a usual name."""
    for key in wrapper if len(wrapper) == 1 else _RECORD_LIST_KEYS:
        match wrapper.get(key):
            case [dict(record), *_] as records if not is_span_list(records):
                # A record's lists are its annotations. Snips' text segments have none.
                if any(isinstance(field, list) for field in record.values()):
                    return list(records)
            case list(records) if _starts_with_pair(records):
                return records
    return None


def _starts_with_pair(items: list[Any]) -> bool:
    return bool(items) and _merge_pair(items[0]) is not items[0]


def _merge_pair(value: Any) -> Any:
    match value:
        case [str(text), dict(annotations)]:  # spaCy's [text, {"entities": ...}]
            return annotations | {"text": text}
    return value


def _decode_list(cell: str) -> list[Any] | None:
    """Decode JSON, or what pandas writes: Python's notation for a list, NumPy's for an array."""
    with suppress(ValueError, RecursionError):
        return list(json.loads(cell))
    if _NUMPY_ARRAY.fullmatch(cell):  # It has no commas, so Python would concatenate the strings.
        cell = f"[{','.join(_SCALAR.findall(cell))}]"
    elif not _PYTHON_LIST.match(cell):
        return None
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return list(json.loads(json.dumps(ast.literal_eval(cell))))  # Tuples become lists.
    return None
