"""The texts that an external model reads, and the mapping of its offsets back to tokens."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, NamedTuple

import numpy as np

from fofe.corpora.markup.masking import SENTENCE_BREAK
from fofe.corpora.text.token_batch import TokenBatch
from fofe.corpora.unicode_tables import decode_code_points

PerWord = Annotated[np.ndarray, "words"]

_LINE_ENDS = [*map(ord, "\n\v\f\r\x85\u2028"), SENTENCE_BREAK]
_REPLACEMENT_CHARACTER = 0xFFFD


class Segment(NamedTuple):
    """Visible text that no mention leaves: a document's own sentence, or else a paragraph.

    Its words are the document's own tokens, or else fofe's. A mention consists of whole words.
    """

    text: str
    """The words, with one space wherever the document has whitespace between two."""
    word_starts: PerWord
    """Offsets in `text`."""
    word_ends: PerWord
    token_offsets: Annotated[np.ndarray, "words+1"]
    """The index in the batch of each word's first token, then of the token after the last word."""
    is_pretokenized: bool

    def find_words(self, start: int, end: int) -> tuple[int, int]:
        """Return the range of the words that overlap `text[start:end]`."""
        return (
            int(self.word_ends.searchsorted(start, "right")),
            int(self.word_starts.searchsorted(end)),
        )


def iter_segments(batch: TokenBatch) -> Iterator[Segment]:
    """Yield the segments of each of the batch's documents, in order."""
    assert batch.visible_text is not None
    # A lone surrogate has no UTF-8 form, so the libraries' tokenisers reject it.
    is_surrogate = (batch.chars >= 0xD800) & (batch.chars <= 0xDFFF)
    chars = np.where(is_surrogate, _REPLACEMENT_CHARACTER, batch.chars).astype(batch.chars.dtype)
    text = decode_code_points(chars)

    # fofe's other sentence breaks are guesses, and a false one would split a name.
    line_ends = np.flatnonzero(np.isin(chars, _LINE_ENDS))
    line_starts = batch.starts.searchsorted(line_ends)
    sentences = batch.sentence_offsets[:-1]
    documents = batch.document_offsets.searchsorted(sentences, "right") - 1
    is_pretokenized = batch.visible_text.is_verbatim[documents]
    is_break = is_pretokenized | np.isin(sentences, [*line_starts, *batch.document_offsets])
    boundaries = [*sentences[is_break].tolist(), len(batch.starts)]
    for (start, end), flag in zip(pairwise(boundaries), is_pretokenized[is_break], strict=True):
        yield _make_segment(batch, text, start, end, bool(flag))


def _make_segment(
    batch: TokenBatch, text: str, start_token: int, end_token: int, is_pretokenized: bool
) -> Segment:
    starts, ends = batch.starts[start_token:end_token], batch.ends[start_token:end_token]
    has_space = np.append(False, starts[1:] > ends[:-1])
    tokens = zip(starts.tolist(), ends.tolist(), has_space.tolist(), strict=True)
    parts = [f" {text[start:end]}" if space else text[start:end] for start, end, space in tokens]
    token_ends = np.cumsum(ends - starts + has_space)
    token_starts = token_ends - (ends - starts)
    is_boundary = np.concatenate([[True], batch.is_boundary[start_token + 1 : end_token], [True]])
    offsets = np.flatnonzero(is_boundary)
    return Segment(
        "".join(parts),
        token_starts[offsets[:-1]],
        token_ends[offsets[1:] - 1],
        offsets + start_token,
        is_pretokenized,
    )
