"""Writing our JSON Lines, and its variants for doccano, spaCy, Prodigy and Hugging Face."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, TextIO

from fofe.corpora.document import Document, Mention
from fofe.corpora.json_values import to_json
from fofe.corpora.spans.offsets import UNIT_KEY, to_utf16_offsets
from fofe.corpora.text.alignment import align_tokens
from fofe.corpora.text.schemes import IOB2, encode_spans
from fofe.corpora.text.token_spans import ensure_tokens
from fofe.errors import CorpusError


def mentions_to_dicts(mentions: Iterable[Mention]) -> list[dict[str, Any]]:
    """Return mentions as they are written under "spans". Only a prediction has a score."""
    spans = []
    for mention in mentions:
        start, end, label, text, score = mention
        span = {"start": start, "end": end, "label": label, "text": text}
        if score is not None:
            span["score"] = score
        if (visible_text := mention.visible_text) != text:
            span["visible_text"] = visible_text
        spans.append(span)
    return spans


def document_to_dict(document: Document) -> dict[str, Any]:
    """Return a document as one JSON object, with its id, tokens and sentences if it has any."""
    record: dict[str, Any] = {"text": document.text, "spans": mentions_to_dicts(document.mentions)}
    if document.id is not None:
        record["id"] = document.id
    if (tokens := document.tokens) is not None:
        record["tokens"] = tokens
        if document.sentences is not None:
            boundaries = pairwise([*document.sentences, len(tokens)])
            record["sentences"] = [
                (tokens[start][0], tokens[end - 1][1]) for start, end in boundaries
            ]
    return record


def get_meta_field(document: Document) -> dict[str, Any]:
    """Return the id and the record's other scalars under "meta", which annotation tools keep."""
    fields = {
        name: value
        for name, value in (document.extra_fields or {}).items()
        if not isinstance(value, list | dict) and value != document.text
    }
    if document.id is not None:
        fields.setdefault("id", document.id)
    return {"meta": fields} if fields else {}


def write(documents: Iterable[Document], stream: TextIO) -> None:
    """Write `{"text", "spans": [{"start", "end", "label", "text"}]}` a line."""
    for document in documents:
        stream.write(to_json(document_to_dict(document)) + "\n")


def write_with_tokens(documents: Iterable[Document], stream: TextIO) -> None:
    """Write as `write` does, but tokenise each document that has no tokens."""
    write(map(ensure_tokens, documents), stream)


def write_doccano(documents: Iterable[Document], stream: TextIO) -> None:
    """Write `{"text", "label": [[start, end, label]]}` a line, in doccano's UTF-16 units."""
    for document in documents:
        triples = to_utf16_offsets(document.text, document.mentions)
        record: dict[str, Any] = {"text": document.text, "label": triples}
        # Other files of this shape count code points. doccano keeps the key as metadata.
        if triples != [mention[:3] for mention in document.mentions]:
            record[UNIT_KEY] = "utf-16"
        stream.write(to_json(record | get_meta_field(document)) + "\n")


def write_spacy(documents: Iterable[Document], stream: TextIO) -> None:
    """Write `[text, {"entities": [[start, end, label]]}]` a line."""
    for document in documents:
        triples = [mention[:3] for mention in document.mentions]
        stream.write(to_json([document.text, {"entities": triples}]) + "\n")


def write_prodigy(documents: Iterable[Document], stream: TextIO) -> None:
    """Write tasks with their tokens, since Prodigy rejects a span that splits one of its own."""
    for document in documents:
        tokens, _, token_spans = align_tokens(document)
        text, spans = document.text, mentions_to_dicts(document.mentions)
        for span, token_span in zip(spans, token_spans, strict=True):
            span |= {"token_start": token_span.start, "token_end": token_span.end - 1}
        token_dicts = [
            {"text": text[start:end], "start": start, "end": end, "id": index}
            | {"ws": text[end : end + 1].isspace()}
            for index, (start, end) in enumerate(tokens)
        ]
        task = {"text": text, "spans": spans, "tokens": token_dicts}
        stream.write(to_json(task | get_meta_field(document)) + "\n")


def write_hugging_face(documents: Iterable[Document], stream: TextIO) -> None:
    """Write `{"tokens", "ner_tags"}` for each sentence, with IOB2 tags as strings."""
    for document in documents:
        tokens, sentences, spans = align_tokens(document)
        if any(left.end > right.start for left, right in pairwise(spans)):
            raise CorpusError(
                "mentions overlap, and this format has one tag per token.",
                location=document.source_location,
                hint="Write jsonl or layers instead.",
            )
        words = [document.text[start:end] for start, end in tokens]
        tags = encode_spans(spans, len(words), IOB2)
        # A mention that crosses a sentence boundary keeps the two sentences in one row.
        row_starts = [index for index in sentences if not tags[index].startswith("I-")]
        for start, end in pairwise([*row_starts, len(words)]):
            stream.write(to_json({"tokens": words[start:end], "ner_tags": tags[start:end]}) + "\n")
