"""Records with a text and spans that count its characters."""

from bisect import bisect_left
from typing import Any

from fofe.corpora.document import Document
from fofe.corpora.spans.context import FileContext, UnannotatedRecord
from fofe.corpora.spans.json_fields import (
    JsonObject,
    as_list,
    as_string,
    is_span_list,
    parse_offsets,
    parse_spans,
)
from fofe.corpora.spans.raw_spans import RawSpan, matches_text
from fofe.errors import CorpusError, Excerpt, Parameter

SPACY_SPAN_GROUP = "sc"
SPAN_KEYS = frozenset({"spans", "entities", "ents", "label", "labels", "annotations"})
# These have other meanings too, so they count only if they contain spans or nothing.
POSSIBLE_SPAN_KEYS = frozenset(
    {"annotation", "mentions", "entity_mentions", "entity_list", "named_entities", "ner"}
    | {"Entities", "privacy_mask", "textSegmentAnnotations"}
)
# These contain offsets too, but not those of gold mentions.
_OTHER_OFFSET_KEYS = ("tokens", "sentences", "sents", "relations")
_TEXT_KEYS = (
    *("data", "content", "full_text", "sentence", "source_text", "textContent", "Text"),
    *("body", "document", "utterance"),
)
_METADATA_KEYS = (
    *("id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time"),
    *SPAN_KEYS,
)


def matches_any_text(record: JsonObject) -> bool:
    """It has a text, and spans under common key names."""
    if "text" in record:
        return True
    lists = find_span_lists(record).values()
    return any(map(is_span_list, lists)) or (
        [] in lists and not record.keys().isdisjoint(_TEXT_KEYS)
    )


def read_text(record: JsonObject, context: FileContext) -> Document:
    """Return a record's text, under whichever key it is."""
    key = context.options.field or "text"
    if key not in record:
        key = find_text_key(record, _parse_first_spans(record), context)
    return Document(as_string(record[key], repr(key)))


def find_text_key(fields: JsonObject, spans: list[RawSpan], context: FileContext) -> str:
    """Return the key of the text: the one that `spans` quote, or else the only candidate."""
    if (field := context.options.field or "text") in fields:
        return field
    keys = _select_text_keys(fields, spans)
    if len(keys) > 1 and context.text_key in keys:
        return context.text_key
    if len(keys) > 1 and not spans:  # A later record's spans may show which field is annotated.
        for record in context.peek_records():
            if len(keys) > 1 and any(find_span_lists(record).values()):
                keys = _select_text_keys(record, _parse_first_spans(record))
    if context.options.field or len(keys) != 1 or keys[0] not in fields:
        raise make_missing_field_error(field, fields)
    context.text_key = keys[0]
    return keys[0]


def make_missing_field_error(field: str, record: JsonObject) -> CorpusError:
    return CorpusError(
        t"there is no field {field!r}, only {Excerpt(', '.join(record))}.",
        hint=t"Name the text with {Parameter('field')}.",
    )


def find_span_lists(record: JsonObject) -> dict[str, Any]:
    """Return the fields that contain a record's spans, or would if it had any."""
    return {key: value for key, value in record.items() if _is_span_field(key, value)}


def read_spans(record: JsonObject, document: Document, context: FileContext) -> list[RawSpan]:
    """Return a record's spans, under whichever key they are."""
    items = []
    for item in get_span_items(record, context):
        attributes = item if isinstance(item, dict) else {}
        if attributes.get("answer") in ("reject", "ignore"):
            context.count("skipped a span that was not accepted")
            continue
        if attributes.get("score") is not None and "answer" not in record:
            context.count("read a span with a score, which may be a prediction and not gold")
        items.append(item)
    if record.get("_view_id") == "ner":
        context.count("read a yes-or-no answer, whose text may contain other names, unmarked")
    return parse_spans(items, document.text)


def get_span_items(record: JsonObject, context: FileContext) -> list[Any]:
    """Return the spans as the record states them."""
    lists = find_span_lists(record)
    if isinstance(lists.get("spans"), dict):  # spaCy's named groups, beside its `ents`
        groups = lists.pop("spans")
        if any(group for name, group in groups.items() if name != SPACY_SPAN_GROUP):
            context.count(f"left out span groups other than {SPACY_SPAN_GROUP!r}")
        if SPACY_SPAN_GROUP in groups:
            grouped = as_list(groups[SPACY_SPAN_GROUP], "the span group")
            lists["ents"] = as_list(lists.get("ents", []), "'ents'") + grouped
    if len(lists) > 1:  # Beside a list of spans, a label is the whole text's class.
        lists = {key: value for key, value in lists.items() if not _is_class(key, value)} or lists
    keys = [key for key, value in lists.items() if as_list(value, repr(key))]
    if keys and keys[0] not in SPAN_KEYS and keys[0] not in POSSIBLE_SPAN_KEYS:
        keys = list(lists)  # An empty list under a known key contradicts it too.
        context.span_keys.update(keys)
    if len(keys) > 1:
        cause = t"both {Excerpt(keys[0])} and {Excerpt(keys[1])} may contain the gold spans."
        raise CorpusError(cause, hint="Keep one of them.")
    # Prodigy omits the key when the annotator marked nothing.
    is_annotated = lists or record.get("answer") == "accept"
    if not is_annotated and not any(record.get(key) == [] for key in context.span_keys):
        raise UnannotatedRecord
    return lists[keys[0]] if keys else []


def add_tokens(document: Document, record: JsonObject) -> None:
    """Keep the record's tokens if they have offsets, and then its sentences if they do."""
    items = record.get("tokens")
    if not isinstance(items, list) or (items and isinstance(items[0], str)):
        return
    tokens: list[tuple[int, int]] = []
    previous_end, text_length = 0, len(document.text)
    for item in items:
        is_pair = type(item) is list
        if is_pair and len(item) == 2 and type(item[0]) is type(item[1]) is int:
            start, end = item  # The usual case, for speed.
        else:
            start, end = parse_offsets(item)
        if not previous_end <= start < end <= text_length:
            raise CorpusError(
                f"token {len(tokens) + 1} is out of order or outside the text.",
                hint="Correct or remove 'tokens'.",
            )
        previous_end = end
        # spaCy and Prodigy make tokens of extra white space.
        if is_pair or not document.text[start:end].isspace():
            tokens.append((start, end))
    if not tokens and document.text.strip():
        return
    document.tokens = tokens
    if (sentences := record.get("sentences", record.get("sents"))) is not None:
        token_starts = [start for start, _ in tokens]
        starts = [parse_offsets(item)[0] for item in as_list(sentences, "'sentences'")]
        indices = {0} | {bisect_left(token_starts, start) for start in starts}
        document.sentences = sorted(indices - {len(tokens)})


def _is_span_field(key: str, value: Any) -> bool:
    if key in SPAN_KEYS:
        return value is not None
    if not isinstance(value, list) or key in _OTHER_OFFSET_KEYS:
        return False
    if not value:
        return key in POSSIBLE_SPAN_KEYS
    return "pred" not in key.lower() and "suggest" not in key.lower() and is_span_list(value)


def _is_class(key: str, value: Any) -> bool:
    item = value[0] if isinstance(value, list) and value else value
    return key in ("label", "labels") and isinstance(item, str | int)


def _parse_first_spans(record: JsonObject) -> list[RawSpan]:
    lists = [value for value in record.values() if is_span_list(value)]
    return parse_spans(lists[0][:1]) if lists else []


def _select_text_keys(fields: JsonObject, spans: list[RawSpan]) -> list[str]:
    keys = [
        key for key, value in fields.items() if type(value) is str and key not in _METADATA_KEYS
    ]
    known_keys = [key for key in keys if key in _TEXT_KEYS]
    if not spans:
        return known_keys or keys
    # A field of another name is the text only if a span shows it.
    span = spans[0]
    keys = [key for key in keys if matches_text(fields[key], span)] or [
        key for key in keys if span.quote and span.quote in fields[key]
    ]
    if keys and span.quote:
        return [key for key in keys if key in known_keys] or keys
    return known_keys or keys
