"""The table of dialects: how each tool or corpus lays out a JSON record.

Each record's own content selects its dialect. A new dialect is one row of `DIALECTS`.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from fofe.corpora.document import Document
from fofe.corpora.spans import label_studio, nested_records, text_records, token_records
from fofe.corpora.spans.context import FileContext
from fofe.corpora.spans.json_fields import JsonObject, has_shape
from fofe.corpora.spans.offsets import CODE_POINTS, INCLUSIVE, UTF16, OffsetConvention
from fofe.corpora.spans.raw_spans import RawSpan
from fofe.corpora.spans.wrappers import decode_cells

type SpanReader = Callable[[JsonObject, Document, FileContext], list[RawSpan]]


class Dialect(NamedTuple):
    """One tool's or corpus's layout of a record."""

    name: str
    shapes: Sequence[JsonObject]
    """A record must be like one of these examples: see `has_shape`."""
    read_spans: SpanReader = text_records.read_spans
    read_text: Callable[[JsonObject, FileContext], Document] = text_records.read_text
    offsets: OffsetConvention | None = CODE_POINTS
    """How its spans usually count. None if `read_spans` computes the offsets itself."""
    is_strict: bool = False
    """Whether the format specifies `offsets`, so that any other convention is an error."""
    excluded_key: str | None = None
    """A record with this key is in another dialect."""
    matches_content: Callable[[JsonObject], bool] | None = None
    """Tests what a shape cannot express. Its docstring is shown as the reason for the choice."""


_make_token_dialect = partial(Dialect, read_text=token_records.read_tokens, offsets=None)

ANY_RECORD: list[JsonObject] = [{}]
HEURISTIC = Dialect("text-spans", ANY_RECORD, matches_content=text_records.matches_any_text)

DIALECTS = (
    Dialect(
        "label-studio",
        [{"data": dict}],
        label_studio.read_task_spans,
        label_studio.read_task_text,
        excluded_key="text",
    ),
    Dialect(
        "label-studio-min",
        [{"annotation_id": ...}],
        label_studio.read_flat_spans,
        excluded_key="annotation",
    ),
    Dialect(
        "dataturks",
        [{"content": str, "annotation": (None, [], [{"points": ...}])}],
        nested_records.read_dataturks_spans,
        offsets=INCLUSIVE,
    ),
    Dialect(
        "cluener",
        [{"text": ..., "label": dict}],
        nested_records.read_cluener_spans,
        offsets=INCLUSIVE,
        excluded_key="spans",
    ),
    Dialect(
        "ground-truth",
        [{"source": ...}],
        nested_records.read_ground_truth_spans,
        nested_records.read_ground_truth_text,
        matches_content=nested_records.matches_ground_truth,
    ),
    Dialect(
        "snips",
        [{"data": [{"text": str}]}],
        nested_records.read_snips_spans,
        nested_records.read_snips_text,
        offsets=None,
        excluded_key="text",
        matches_content=nested_records.matches_snips,
    ),
    _make_token_dialect(
        "spacy-v2",
        [{"sentences": [{"tokens": ([], [{"orth": ...}])}]}],
        token_records.read_spacy_v2_tags,
        read_text=token_records.read_spacy_v2_tokens,
    ),
    _make_token_dialect(
        "gliner",
        [{"tokenized_text": ..., "ner": ...}],
        partial(token_records.read_indexed_spans, key="ner", end="inclusive"),
    ),
    _make_token_dialect(
        "dygie", [{"sentences": [[str]], "ner": [([], [list])]}], token_records.read_dygie_spans
    ),
    _make_token_dialect(
        "docred", [{"sents": ..., "vertexSet": ...}], token_records.read_docred_spans
    ),
    _make_token_dialect(
        "spert",
        [{"tokens": ..., "entities": [{"type": ..., "start": ..., "end": ...}]}],
        partial(token_records.read_indexed_spans, key="entities", end="exclusive"),
        excluded_key="text",
        matches_content=token_records.matches_spert,
    ),
    _make_token_dialect(
        "hf", ANY_RECORD, token_records.read_tags, matches_content=token_records.matches_tags
    ),
    # Beside a list of tokens, spans of any name may count either tokens or characters.
    _make_token_dialect(
        "token-spans",
        ANY_RECORD,
        token_records.read_token_spans,
        matches_content=token_records.matches_token_spans,
    ),
    Dialect(
        "prodigy",
        [{"text": ..., "answer": ("accept", "reject", "ignore")}]
        + [{"text": ..., key: ...} for key in ("_task_hash", "_input_hash")],
        is_strict=True,
    ),
    Dialect("spans", [{"text": ..., "spans": ...}, {"text": ..., "ents": ...}], is_strict=True),
    Dialect(
        "doccano",
        [{"id": ..., key: [list]} for key in ("label", "labels")]
        + [{"id": ..., key: [{"start_offset": ...}]} for key in ("entities", "annotations")]
        + [{"Comments": ...}],
        offsets=UTF16,
    ),
    Dialect("spacy-json", [{"text": ..., key: [list]} for key in ("entities", "label", "labels")]),
    Dialect("rasa", [{"text": ..., "entities": [{"entity": ..., "value": ..., "start": ...}]}]),
    Dialect(
        "luis", [{"entities": [{"entity": ..., "startPos": ..., "endPos": ...}]}], offsets=INCLUSIVE
    ),
    HEURISTIC,
)


def find_dialect(record: JsonObject) -> Dialect | None:
    """Return the first dialect that matches a record whose cells are decoded."""
    for dialect, shape in _get_candidates(tuple(record)):
        if has_shape(record, shape) and (
            not dialect.matches_content or dialect.matches_content(record)
        ):
            return dialect
    return None


def detect_dialect(record: JsonObject | None) -> Dialect | None:
    """Return the dialect of a document's `extra_fields`."""
    return find_dialect(decode_cells(record)) if record else None


def get_reason(dialect: Dialect, record: JsonObject) -> str:
    """Return why `detect_dialect` chose the dialect."""
    if dialect.matches_content:
        return dialect.matches_content.__doc__ or ""
    shape = next(shape for shape in dialect.shapes if has_shape(decode_cells(record), shape))
    example = re.sub(r"<class '(\w+)'>", r"\1", repr(shape)).replace("Ellipsis", "...")
    return f"It has the shape {example}."


@lru_cache(maxsize=256)  # The records of a file mostly have the same keys.
def _get_candidates(keys: tuple[str, ...]) -> list[tuple[Dialect, JsonObject]]:
    return [
        (dialect, shape)
        for dialect in DIALECTS
        for shape in dialect.shapes
        if dialect.excluded_key not in keys and all(key in keys for key in shape)
    ]
