"""A bounded cache of word encodings, which depend on the word alone."""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from fofe.corpora.text.words import Keys, WordIndex, Words

CAPACITY = 2**17 - 1
"""In words. At the default width they take 34 MB."""


class WordCache:
    """Starts with the model's stored words, and is reset to them when it is full."""

    def __init__(self, stored_keys: Keys, stored: Annotated[np.ndarray, "words width"]) -> None:
        self._stored_keys, self._stored = stored_keys, stored
        self._reset(0)

    def _reset(self, min_free_rows: int) -> None:
        self._count = len(self._stored)
        # Without free rows, a model with very many stored words would reset on every call.
        capacity = max(CAPACITY, self._count + max(min_free_rows, CAPACITY // 8))
        self._index = WordIndex.from_keys(self._stored_keys, capacity)
        self.vectors = np.empty((capacity, self._stored.shape[1]), np.float32)
        self.vectors[: self._count] = self._stored

    def get_rows(self, words: Words, encode: Callable[[Words], np.ndarray]) -> np.ndarray:
        """Return each word's row of `vectors`, encoding the words that are not cached."""
        keys, free_row_count = words.compute_keys(), len(self.vectors) - self._count
        if (
            len(keys) > free_row_count
            and len(np.unique(keys[self._index.find(keys) < 0])) > free_row_count
        ):
            self._reset(len(np.unique(keys)))
        rows, new_indices = self._index.add(keys, self._count)
        if len(new_indices):
            self.vectors[self._count : self._count + len(new_indices)] = encode(
                words.take(new_indices)
            )
            self._count += len(new_indices)
        return rows
