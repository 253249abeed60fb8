"""A source's size, and a word's vector as the source stores it."""

import math
import unicodedata
from typing import NamedTuple

import numpy as np

from fofe.errors import Excerpt, VectorsError
from fofe.vectors.sources import load_table, read_source


class Summary(NamedTuple):
    words: int
    dim: int
    vector: list[float] | None


def summarise_source(source: str, word: str | None) -> Summary:
    """Count a source's words and, if `word` is given, find the vector of that exact spelling."""
    if word is None:
        table = load_table(source)
        return Summary(len(table.rows), table.dim, None)
    raw = read_source(source)  # The cache contains only centred, rounded vectors.
    normalized_word = unicodedata.normalize("NFC", word)
    if raw.pieces:
        from fofe.vectors.lookup import find_word_rows

        rows = find_word_rows(load_table(source), normalized_word)
    else:
        rows = [raw.word_rows[normalized_word]] if normalized_word in raw.word_rows else []
    if not rows:
        raise VectorsError(
            t"there is no vector for {Excerpt(word)}.", location=source, hint="Check the spelling."
        )
    vector = raw.matrix[rows].sum(axis=0, dtype=np.float64) / math.sqrt(len(rows))
    return Summary(len(raw.word_rows), raw.matrix.shape[1], vector.tolist())
