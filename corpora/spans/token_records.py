"""Records with a list of tokens, and either a tag for each or spans that count them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import accumulate, chain, pairwise
from typing import Any

from fofe.corpora.document import Document
from fofe.corpora.spans.context import FileContext, UnannotatedRecord
from fofe.corpora.spans.json_fields import (
    JsonObject,
    as_list,
    as_object,
    as_string,
    has_shape,
    is_span_list,
    parse_spans,
)
from fofe.corpora.spans.offsets import CODE_POINTS
from fofe.corpora.spans.raw_spans import RawSpan, matches_quote, matches_text
from fofe.corpora.spans.tags import parse_tag_list
from fofe.corpora.spans.text_records import find_span_lists, get_span_items
from fofe.corpora.text.schemes import decode_spans, looks_like_tag
from fofe.errors import CorpusError, Excerpt, Parameter

SENTENCE_KEYS = ("sentences", "sents")
TOKEN_KEYS = ("tokens", "tokenized_text", "words", "token", *SENTENCE_KEYS, "sentence", "text")
TAG_KEYS = ("ner_tags", "tags", "labels", "ner", "ner_tag", "ner_labels", "label", "stanford_ner")
_CHARACTER_UNITS = ("code-points", "utf-16", "utf-8")
# With an inclusive end, a one-token mention has start == end, and this many spans contain one.
_MIN_EXCLUSIVE_SPAN_COUNT = 20


def matches_tags(record: JsonObject) -> bool:
    """It has a list of tokens and a list of tags, as Hugging Face's rows do."""
    if "ner_tags" in record and "tokens" in record and "text" not in record:
        return True
    if not (sentences := _find_sentences(record)):
        return False
    match _get_tags(record):
        case [str() | int(), *_] as tags if len(tags) == sum(map(len, sentences)):
            return "text" not in record or "spans" not in record
    has_text = isinstance(record.get("text"), str)
    return "ner_tags" in record or ("tokens" in record and not (has_text or _has_spans(record)))


def matches_spert(record: JsonObject) -> bool:
    """It has SpERT's `tokens`, and `entities` with `type`, `start` and `end`."""
    return "text" not in record["entities"][0]  # A quote would show how they count.


def matches_token_spans(record: JsonObject) -> bool:
    """It has a list of tokens, and spans that count them."""
    if not (sentences := _find_sentences(record)):
        return False
    if not isinstance(text := record.get("text"), str):
        return _has_spans(record)
    spans = _parse_valid_spans(record)
    is_in_range = all(span.end <= sum(map(len, sentences)) for span in spans)
    return is_in_range and not all(matches_text(text, span) for span in spans)


def has_tokens(record: JsonObject) -> bool:
    """Return whether a record has a list of tokens, and not just keywords beside topics."""
    tags = _get_tags(record) if "words" in record and "ner_tags" not in record else []
    are_topics = has_shape(tags, [str]) and not any(looks_like_tag(str(tag)) for tag in tags)
    return not are_topics and bool(_find_sentences(record))


def read_tokens(record: JsonObject, context: FileContext) -> Document:
    """Return the text of a record's tokens."""
    sentences = _find_sentences(record) or [as_list(record.get("tokens"), "'tokens'")]
    return _join_tokens(sentences, record.get(context.options.field or "text"))


def read_spacy_v2_tokens(record: JsonObject, context: FileContext) -> Document:
    return _join_tokens(_get_spacy_v2_attribute(record, "orth"), record.get("raw"))


def read_tags(record: JsonObject, document: Document, context: FileContext) -> list[RawSpan]:
    if not any(key in record for key in TAG_KEYS):
        raise CorpusError(
            t"the record has no tags, only {Excerpt(', '.join(record))}.",
            hint="Name them 'ner_tags'.",
        )
    if (tags := _get_tags(record)) is None:
        raise UnannotatedRecord
    # One row does not show whether OTHER is a type or the outside tag.
    later_rows = [] if context.tags else map(_get_tags, context.peek_records())
    later_tags = [tag for row in later_rows if isinstance(row, list) for tag in row]
    meanings = parse_tag_list(as_list(tags, "the list of tags"), context, later_tags)
    if len(meanings) != len(document.tokens or []):
        cause = f"{len(document.tokens or [])} tokens have {len(meanings)} tags."
        raise CorpusError(cause, hint="Give each token one tag.")
    return _to_character_spans(decode_spans(meanings, set(document.sentences or [])), document)


def read_spacy_v2_tags(
    record: JsonObject, document: Document, context: FileContext
) -> list[RawSpan]:
    tags = list(chain.from_iterable(_get_spacy_v2_attribute(record, "ner")))
    if any(tag in (None, "", "-") for tag in tags):
        raise UnannotatedRecord("has tokens whose annotation is missing")
    return _to_character_spans(decode_spans(parse_tag_list(tags, context)), document)


def read_indexed_spans(
    record: JsonObject, document: Document, context: FileContext, key: str, end: str
) -> list[RawSpan]:
    """Return the spans under `key`. They count tokens, with an inclusive or exclusive `end`."""
    if record[key] is None:
        raise UnannotatedRecord
    if context.options.offsets in ("inclusive", "exclusive"):
        end = context.options.offsets
    spans = parse_spans(as_list(record[key], repr(key)))
    return _to_character_spans(spans, document, end == "inclusive")


def read_dygie_spans(record: JsonObject, document: Document, context: FileContext) -> list[RawSpan]:
    # The indices count from the start of the document, not of the sentence.
    items = [item for items in record["ner"] for item in as_list(items, "an item of 'ner'")]
    return read_indexed_spans({"ner": items}, document, context, "ner", "inclusive")


def read_docred_spans(
    record: JsonObject, document: Document, context: FileContext
) -> list[RawSpan]:
    spans = []
    sentence_starts = document.sentences or []
    for entity in as_list(record["vertexSet"], "'vertexSet'"):
        for item in as_list(entity, "an entity"):
            index = as_object(item, "a mention").get("sent_id")
            if type(index) is not int or not 0 <= index < len(sentence_starts):
                cause = "a mention's 'sent_id' is not the index of a sentence."
                raise CorpusError(cause, hint="Correct the record.")
            shift = sentence_starts[index]
            for start, end, label, _ in parse_spans([item]):
                spans.append((start + shift, end + shift, label))
    return _to_character_spans(spans, document)


def read_token_spans(record: JsonObject, document: Document, context: FileContext) -> list[RawSpan]:
    """Return the spans of a record that does not say how they count."""
    spans = parse_spans(get_span_items(record, context))
    convention: str | None = context.options.offsets
    if spans and convention == "auto":
        convention = context.token_offset_convention or _infer_convention(record, spans, context)
        context.token_offset_convention = convention
    if convention in _CHARACTER_UNITS:
        return context.offset_resolver.resolve(document.text, spans, CODE_POINTS)
    return _to_character_spans(spans, document, convention == "inclusive")


def _infer_convention(record: JsonObject, spans: list[RawSpan], context: FileContext) -> str:
    """Return the value of `offsets` that the spans of this record and the next ones require."""
    words = list(chain.from_iterable(_find_sentences(record)))
    start, end, _, quote = spans[0]
    for convention, token_end in [("exclusive", end), ("inclusive", end + 1)]:
        if quote and matches_quote("".join(map(str, words[start:token_end])), quote):
            return convention
    evidence, span_count = set(), 0
    for other in [record, *context.peek_records()]:
        token_count = sum(map(len, _find_sentences(other)))
        for span in _parse_valid_spans(other):
            span_count += 1
            if span.end > token_count:
                evidence.add("code-points")
            elif span.start == span.end:
                evidence.add("inclusive")
            elif span.end == token_count:
                evidence.add("exclusive")
    if "code-points" in evidence and "inclusive" not in evidence:
        return "code-points"
    if len(evidence) == 1:
        return evidence.pop()
    if not evidence and span_count >= _MIN_EXCLUSIVE_SPAN_COUNT:
        return "exclusive"
    raise CorpusError(
        "the spans seem to count tokens, but their end may be exclusive or inclusive.",
        hint=t"Pass {Parameter('offsets', 'exclusive')} or {Parameter('offsets', 'inclusive')}, "
        t"or {Parameter('offsets', 'code-points')} if they count characters.",
    )


def _find_sentences(record: JsonObject) -> list[list[Any]]:
    """Return a record's tokens by sentence, or an empty list if it has none."""
    for key in TOKEN_KEYS:
        if type(value := record.get(key)) is list and value:
            if isinstance(value[0], str) and key not in SENTENCE_KEYS:
                return [value]
            if isinstance(value[0], list) and value[0] and isinstance(value[0][0], str):
                return [item if isinstance(item, list) else [item] for item in value]
    return []


def _get_tags(record: JsonObject) -> Any:
    tags = next((record[key] for key in TAG_KEYS if key in record), None)
    match tags:
        case [[str() | int() as tag, *rest], *_] if all(type(other) is type(tag) for other in rest):
            return [tag for item in tags for tag in (item if isinstance(item, list) else [item])]
    return tags


def _has_spans(record: JsonObject) -> bool:
    return any(value == [] or is_span_list(value) for value in find_span_lists(record).values())


def _get_spacy_v2_attribute(record: JsonObject, name: str) -> list[list[Any]]:
    return [
        [
            as_object(token, "a token").get(name)
            for token in as_list(as_object(sentence, "a sentence").get("tokens"), "'tokens'")
        ]
        for sentence in record["sentences"]
    ]


def _parse_valid_spans(record: JsonObject) -> list[RawSpan]:
    """Return the spans as evidence. An invalid one is reported when its record is read."""
    spans = []
    for items in filter(is_span_list, find_span_lists(record).values()):
        with suppress(CorpusError):
            spans += parse_spans(items)
    return spans


def _join_tokens(sentences: Sequence[Sequence[Any]], text: Any) -> Document:
    """Return the tokens as they lie in `text`, or else joined by spaces. Blank ones are kept."""
    words = list(chain.from_iterable(sentences))
    try:
        joined = as_string(" ".join(words), "a token")
    except TypeError:
        raise CorpusError("a token is not a string.", hint="Correct the record.") from None
    sentence_starts = list(accumulate(map(len, sentences[:-1]), initial=0))
    if isinstance(text, str) and (tokens := _locate_tokens(words, text)):
        return Document(as_string(text, "the text"), [], tokens, sentence_starts)
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    tokens = [(start, next_start - 1) for start, next_start in pairwise(starts)]
    return Document(joined, [], tokens, sentence_starts)


def _locate_tokens(words: Sequence[str], text: str) -> list[tuple[int, int]] | None:
    """Return the offsets of the words, or None unless they and white space make up the text."""
    tokens, end = [], 0
    for word in map(str.strip, words):
        start = text.find(word, end)
        if start < 0 or text[end:start].strip():
            return None
        end = start + len(word)
        tokens.append((start, end))
    return None if text[end:].strip() else tokens


def _to_character_spans(
    spans: Iterable[tuple[Any, ...]], document: Document, is_end_inclusive: bool = False
) -> list[RawSpan]:
    """Convert each start and end from tokens to characters, and keep the label and any quote."""
    tokens = document.tokens or []
    character_spans = []
    for start, end, *attributes in spans:
        end += is_end_inclusive
        if not 0 <= start < end <= len(tokens):
            raise CorpusError(
                f"token offsets {start}-{end} (end exclusive) mark none of {len(tokens)} tokens.",
                hint=t"Correct them, or say how the end counts with {Parameter('offsets')}.",
            )
        character_spans.append(RawSpan(tokens[start][0], tokens[end - 1][1], *attributes))
    return character_spans
