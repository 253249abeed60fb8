"""Mentions as spans of their document's tokens."""

from bisect import bisect_left, bisect_right
from operator import itemgetter

from fofe.corpora.document import Document, Mention
from fofe.corpora.text.schemes import TokenSpan

_GET_START = itemgetter(0)


def ensure_tokens(document: Document) -> Document:
    """Return the document with tokens and sentences, loading Numba only if it lacks them."""
    if document.tokens is not None and document.sentences is not None:
        return document
    from fofe.corpora.text.tokens import with_tokens

    return with_tokens(document)


def find_covering_span(document: Document, mention: Mention) -> TokenSpan:
    """Return the span of every token that the mention touches."""
    tokens = document.tokens or []
    start = bisect_left(tokens, mention.start, key=_GET_START)
    if start and tokens[start - 1][1] > mention.start:
        start -= 1
    end = start
    while end < len(tokens) and tokens[end][0] < mention.end:
        end += 1
    return TokenSpan(start, end, mention.label)


def cuts_token(document: Document, mention: Mention, span: TokenSpan) -> bool:
    """Return whether the mention starts or ends inside a token, or outside all tokens."""
    tokens = document.tokens or []
    return (
        span.start == span.end
        or tokens[span.start][0] != mention.start
        or tokens[span.end - 1][1] != mention.end
    )


def crosses_sentence(document: Document, span: TokenSpan) -> bool:
    """Return whether a sentence starts inside the span."""
    sentences = document.sentences or []
    return bisect_right(sentences, span.start) < bisect_left(sentences, span.end)
