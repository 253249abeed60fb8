"""Many documents as one set of flat arrays, which is what the models read."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import Annotated, NamedTuple

import numpy as np

from fofe.corpora.document import Document
from fofe.corpora.markup.visible_text import VisibleText, extract_visible_text
from fofe.corpora.text.sentences import find_sentence_starts
from fofe.corpora.text.tokenizer import find_tokens
from fofe.corpora.unicode_tables import CodePoints, decode_code_points, load_unicode_tables
from fofe.errors import CorpusError

PerToken = Annotated[np.ndarray, "tokens"]
type Region = tuple[int, int]
"""A span of text that no token may cross."""


class TokenBatch(NamedTuple):
    """Token `t` is the word `chars[starts[t]:ends[t]]`."""

    chars: CodePoints
    """The visible text, with accents composed and typographic quotes made plain."""
    starts: PerToken
    ends: PerToken
    sentence_offsets: Annotated[np.ndarray, "sentences+1"]
    """Each sentence's first token, then the number of tokens."""
    document_offsets: Annotated[np.ndarray, "documents+1"]
    is_boundary: Annotated[np.ndarray, "tokens+1"]
    """Whether a mention may start or end before this token: not inside a document's own token."""
    text_starts: PerToken
    """Offsets in the documents' original texts, concatenated."""
    text_ends: PerToken
    text_offsets: Annotated[np.ndarray, "documents+1"]
    """Where each document starts in that concatenation."""
    visible_text: VisibleText | None = None

    def is_aligned(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Return whether each span of tokens starts and ends where a mention may."""
        return self.is_boundary[starts] & self.is_boundary[ends]

    def find_visible_names(self, starts: np.ndarray, ends: np.ndarray) -> dict[int, str]:
        """Return the visible name, by index, of each token span that is written differently."""
        if self.visible_text is None or not len(starts):
            return {}
        return self.visible_text.find_changed_spans(
            self.text_starts[starts], self.text_ends[ends - 1]
        )

    def find_text_ends(self, tokens: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Return the original end offset of the first `lengths` characters of each token."""
        if self.visible_text is None:
            return self.text_starts[tokens] + lengths
        ends = self.visible_text.to_visible(self.text_ends[tokens])
        starts = ends - (self.ends[tokens] - self.starts[tokens])
        return self.visible_text.to_original(starts, starts + lengths)[1]

    def get_word(self, token: int) -> str:
        return decode_code_points(self.chars[self.starts[token] : self.ends[token]])


def make_token_batch(
    documents: Sequence[Document],
    characters: bool = False,
    fit_mentions: bool = False,
    literal: bool = False,
) -> TokenBatch:
    """Tokenise the documents' visible text, within their own tokens and sentences if any.

    With `characters`, each character is a token. With `fit_mentions`, no token crosses a gold
    mention's boundary and no sentence break that we find splits a mention. That is for training:
    in an evaluation it would leak the answers. With `literal`, markup is tokenised too.
    """
    tables = load_unicode_tables()
    text = extract_visible_text(documents, literal)
    text_offsets = text.original_boundaries
    constrained = [
        index
        for index, document in enumerate(documents)
        if document.tokens is not None or (fit_mentions and document.mentions)
    ]
    if constrained:
        own_tokens = _get_own_tokens(documents, text)
        regions, first_regions = _find_regions(documents, own_tokens, text_offsets, fit_mentions)
        regions = text.to_visible(regions)
    else:
        regions = text.boundaries.repeat(2)[1:-1].reshape(-1, 2)

    chars = text.make_tokenizer_input()
    starts, ends, first_tokens = find_tokens(
        chars, text.boundaries, regions, characters, tables.char_classes, tables.plain
    )
    text_starts, text_ends = text.to_original(starts, ends)
    document_offsets = first_tokens[first_regions] if constrained else first_tokens
    is_sentence_start = find_sentence_starts(
        chars, starts, ends, document_offsets, tables.char_classes
    )

    is_boundary = np.ones(len(starts) + 1, np.bool_)
    for index in constrained:
        document, offset = documents[index], text_offsets[index]
        start, end = document_offsets[index : index + 2]
        if own_tokens[index] is not None and not characters:
            is_boundary[start:end] = False
            is_boundary[first_tokens[first_regions[index] : first_regions[index + 1]]] = True
        if text.is_verbatim[index]:
            is_sentence_start[start + 1 : end] = False
        else:
            is_sentence_start[start + 1 : end] &= is_boundary[start + 1 : end]
            for mention in document.mentions if fit_mentions else ():
                start_token, end_token = text_starts.searchsorted(offset + mention[:2])
                is_sentence_start[start_token + 1 : end_token] = False
        if document.tokens and document.sentences:
            sentence_starts = [document.tokens[token][0] + offset for token in document.sentences]
            is_sentence_start[text_starts.searchsorted(sentence_starts)] = True

    if characters:  # Remove the gaps, so that a run of tokens can be read as a word.
        chars = chars[starts]
        starts = np.arange(len(chars))
        ends = starts + 1
    return TokenBatch(
        chars=chars,
        starts=starts,
        ends=ends,
        sentence_offsets=is_sentence_start.nonzero()[0],
        document_offsets=document_offsets,
        is_boundary=is_boundary,
        text_starts=text_starts,
        text_ends=text_ends,
        text_offsets=text_offsets,
        visible_text=text,
    )


def _get_own_tokens(documents: Sequence[Document], text: VisibleText) -> list[list[Region] | None]:
    """Return each document's own tokens, unless they are tokens of text that is partly hidden."""
    own_tokens = []
    is_shortened = (
        np.diff(text.boundaries) < np.diff(text.original_boundaries)
    ) & ~text.is_verbatim
    for document, has_hidden_text in zip(documents, is_shortened.tolist(), strict=True):
        if document.tokens is not None:
            _validate_tokens(document, document.tokens)
        own_tokens.append(None if has_hidden_text else document.tokens)
    return own_tokens


def _find_regions(
    documents: Sequence[Document],
    own_tokens: list[list[Region] | None],
    text_offsets: np.ndarray,
    fit_mentions: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Return all regions in original offsets, and the index of each document's first."""
    document_regions = []
    for document, tokens in zip(documents, own_tokens, strict=True):
        regions = [(0, len(document.text))] if tokens is None else tokens
        document_regions.append(_split_at_mentions(regions, document) if fit_mentions else regions)
    counts = [len(regions) for regions in document_regions]
    offsets = np.fromiter(chain.from_iterable(chain.from_iterable(document_regions)), np.int64)
    return (
        offsets.reshape(-1, 2) + np.repeat(text_offsets[:-1], counts)[:, None],
        np.array([0, *accumulate(counts)]),
    )


def _split_at_mentions(regions: list[Region], document: Document) -> list[Region]:
    boundaries = {offset for mention in document.mentions for offset in mention[:2]}
    if boundaries:
        boundaries.difference_update(chain.from_iterable(regions))
    if not boundaries:
        return regions
    cuts = sorted(boundaries)
    return [
        part
        for start, end in regions
        for part in pairwise([start, *cuts[bisect(cuts, start) : bisect(cuts, end)], end])
    ]


def _validate_tokens(document: Document, tokens: list[Region]) -> None:
    """Kernels do not check bounds, so the caller's offsets are checked here."""
    offsets = [0, *chain.from_iterable(tokens), len(document.text)]
    sentences = document.sentences or [0]
    has_valid_sentences = 0 <= min(sentences) <= max(sentences) < max(len(tokens), 1)
    if offsets != sorted(offsets) or not has_valid_sentences:
        raise CorpusError(
            "a document's tokens overlap or lie outside its text, or a sentence has no token.",
            location=document.source_location,
            hint="Give offsets in order, in code points.",
        )
