"""Tokens as Python objects, for users and for writers. Models read `TokenBatch` instead."""

import re
from bisect import bisect_right
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from fofe.corpora.document import Document
from fofe.corpora.text.token_batch import TokenBatch, make_token_batch

_NON_SPACE = re.compile(r"\S+")


class Token(NamedTuple):
    """A word or symbol at `text[start:end]`."""

    start: int
    end: int
    text: str


def tokenize(text: str, markup: str | None = None) -> list[Token]:
    """Split a text into tokens by the models' rules. Each Chinese character is one.

    By default the tokens cover all of `text`. With `markup` (`auto`, `none`, `html` or
    `markdown`), they cover only its visible text, which is what a recogniser reads.
    """
    batch = make_token_batch([Document(text, markup_type=markup)], literal=markup is None)
    return [Token(start, end, text[start:end]) for start, end in _get_token_spans(batch)]


def split_sentences(text: str) -> list[list[str]]:
    """Return the words of each sentence, as they are written."""
    batch = make_token_batch([Document(text)], literal=True)
    words = [text[start:end] for start, end in _get_token_spans(batch)]
    return [words[start:end] for start, end in pairwise(batch.sentence_offsets.tolist())]


def with_tokens(document: Document) -> Document:
    """Fill in the tokens and sentences that a document lacks, so that its mentions fit them.

    A writer must not lose text on a guess, so only markup that `markup_type` declares is left out.
    """
    if document.tokens is not None and document.sentences is not None:
        return document
    has_markup = document.markup_type in ("html", "markdown")
    batch = make_token_batch([document], fit_mentions=True, literal=not has_markup)
    tokens = document.tokens
    if tokens is None and not has_markup:
        sentences = batch.sentence_offsets[:-1].tolist()
        return replace(document, tokens=_get_token_spans(batch), sentences=sentences)
    if tokens is None:
        # A tag or a line end inside a word may contain spaces, which no token format allows.
        tokens = [
            match.span()
            for start, end in _get_token_spans(batch)
            for match in _NON_SPACE.finditer(document.text, start, end)
        ]
    token_ends = [end for _, end in tokens]
    sentence_starts = batch.text_starts[batch.sentence_offsets[1:-1]].tolist()
    sentences = {0, *(bisect_right(token_ends, start) for start in sentence_starts)}
    return replace(document, tokens=tokens, sentences=sorted(sentences - {len(tokens)}))


def _get_token_spans(batch: TokenBatch) -> list[tuple[int, int]]:
    return list(zip(batch.text_starts.tolist(), batch.text_ends.tolist(), strict=True))
