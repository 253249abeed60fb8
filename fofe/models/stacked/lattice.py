"""The words around each character, in text that is written without spaces."""

import numpy as np

from fofe.corpora.text.token_batch import TokenBatch
from fofe.corpora.text.words import Words
from fofe.fragments.examples import get_words
from fofe.vectors.lookup import Lexicon

ITSELF, STARTING, ENDING, COVERING = range(4)
ROLE_COUNT = 4
MAX_WORD_LENGTH = 6


def get_token_words(batch: TokenBatch, lexicon: Lexicon, characters: bool) -> Words:
    """Return the words that describe the tokens: each token itself, or for characters four.

    They are the character and the longest table words that start at it, end at it and have it
    inside. Where there is none, the word is empty.
    """
    if not characters:
        return get_words(batch)
    starts = np.repeat(batch.starts[:, None], ROLE_COUNT, axis=1)
    ends = starts.copy()
    ends[:, ITSELF] = batch.ends
    sentence_ends = batch.sentence_offsets[1:].repeat(np.diff(batch.sentence_offsets))
    remaining_counts = sentence_ends - np.arange(len(starts))
    for length in range(2, MAX_WORD_LENGTH + 1):  # Longer words overwrite shorter ones.
        tokens = np.flatnonzero(remaining_counts >= length)
        ngrams = Words(batch.chars, batch.starts[tokens], batch.ends[tokens + length - 1])
        is_known = lexicon.contains(ngrams)
        tokens, matches = tokens[is_known], ngrams.take(is_known)
        for offset, role in enumerate([STARTING, *[COVERING] * (length - 2), ENDING]):
            starts[tokens + offset, role] = matches.starts
            ends[tokens + offset, role] = matches.ends
    return Words(batch.chars, starts.ravel(), ends.ravel())
