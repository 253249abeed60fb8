"""Small case-insensitive sets of ASCII words that kernels can use as constants."""

import numpy as np

from fofe.corpora.unicode_tables import CodePoints
from fofe.jit import inlined

_MAX_WORD_LENGTH = 12
_BASE = 131
_KEY_MASK = 2**55 - 1  # Keeps the next multiplication within 64 bits.
_LOWER_CASE_BIT = 0x20


def make_word_set(words: str) -> np.ndarray:
    """Return the keys of the space-separated `words`."""
    keys = []
    for word in words.split():
        key = 0
        for char in word:
            key = (key * _BASE + (ord(char) | _LOWER_CASE_BIT)) & _KEY_MASK
        keys.append(key)
    return np.array(keys, np.int64)


@inlined
def is_in_set(word_set: np.ndarray, chars: CodePoints, start: int, end: int) -> bool:
    """Return whether `chars[start:end]`, in any case, is in `word_set`."""
    if end - start > _MAX_WORD_LENGTH:
        return False
    key = 0
    for index in range(start, end):
        if chars[index] >= 0x80:
            return False
        key = (key * _BASE + (chars[index] | _LOWER_CASE_BIT)) & _KEY_MASK
    for word_key in word_set:  # noqa: SIM110 (Numba has no generators in `any`)
        if word_key == key:
            return True
    return False


SENTENCE_OPENERS = make_word_set(
    "the this that these those there it its he she we they you his her our their but and however "
    "in on at after before when while if what then for with"
)
"""Common first words of English sentences, which do not continue a name."""
