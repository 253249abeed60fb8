"""Aligning tokens with mentions, for formats that store both."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from fofe.corpora.document import Document
from fofe.corpora.text.schemes import TokenSpan
from fofe.corpora.text.token_spans import ensure_tokens, find_covering_span
from fofe.errors import CorpusError


class Alignment(NamedTuple):
    """A document's tokens and sentences, and its mentions as spans of those tokens."""

    tokens: list[tuple[int, int]]
    sentences: list[int]
    spans: list[TokenSpan]


def split_tokens_at_mentions(document: Document) -> Document:
    """Split the document's own tokens wherever a mention starts or ends inside one."""
    if not document.tokens:
        return document
    boundaries = sorted({offset for mention in document.mentions for offset in mention[:2]})
    tokens: list[tuple[int, int]] = []
    new_indices = []
    for start, end in document.tokens:
        new_indices.append(len(tokens))
        if cuts := boundaries[bisect_right(boundaries, start) : bisect_left(boundaries, end)]:
            pieces = pairwise([start, *cuts, end])
            tokens += [(a, b) for a, b in pieces if not document.text[a:b].isspace()]
        else:
            tokens.append((start, end))
    sentences = document.sentences and [new_indices[index] for index in document.sentences]
    return replace(document, tokens=tokens, sentences=sentences)


def align_tokens(document: Document) -> Alignment:
    """Tokenise a document if it needs it, and find the tokens of each mention."""
    document = split_tokens_at_mentions(ensure_tokens(document))
    spans = [find_covering_span(document, mention) for mention in document.mentions]
    if any(span.start == span.end for span in spans):
        raise CorpusError(
            "a mention contains no token.",
            location=document.source_location,
            hint="Write the spans format instead.",
        )
    return Alignment(document.tokens or [], document.sentences or [], spans)
