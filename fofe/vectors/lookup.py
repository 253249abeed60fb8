"""Finding the vectors of many words at once, in one table or several."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Annotated

import numpy as np

from fofe.corpora.text.words import CAPITALISED, LOWER_CASE, WRITTEN, WordIndex, Words, pack_words
from fofe.corpora.unicode_tables import UPPER, get_char_class, load_unicode_tables
from fofe.jit import kernel
from fofe.vectors.pieces import split_into_pieces, strip_accents
from fofe.vectors.table import VectorTable

Ranks = Annotated[np.ndarray, "tables forms words"]
"""The index of each form of a word in each table (frequent words first), or -1."""

FORMS = (WRITTEN, CAPITALISED, LOWER_CASE)


class Lexicon:
    """Frozen tables, indexed. A word is looked up as written, capitalised, then in lower case."""

    def __init__(self, tables: Sequence[VectorTable]) -> None:
        self.tables = list(tables)
        self.dim = sum(table.dim for table in tables)
        boundaries = accumulate((table.dim for table in tables), initial=0)
        self.columns = [slice(*pair) for pair in pairwise(boundaries)]
        self._indexes = [
            WordIndex.from_keys(Words.unpack(table.words).compute_keys()) for table in tables
        ]

    def ranks(self, words: Words) -> Ranks:
        keys = np.concatenate([words.compute_keys(form) for form in FORMS])
        ranks = np.array([index.find(keys) for index in self._indexes], np.int64)
        return ranks.reshape(len(self.tables), len(FORMS), len(words.starts))

    def contains(self, words: Words) -> np.ndarray:
        """Return whether any table contains each word whole and as written."""
        keys = words.compute_keys()
        is_known = np.zeros(len(keys), np.bool_)
        for index in self._indexes:
            is_known |= index.find(keys) >= 0
        return is_known

    def vectors(self, words: Words, ranks: Ranks) -> Annotated[np.ndarray, "words dim"]:
        """Return the tables' vectors concatenated, each of length about 1, or 0 if unknown."""
        vectors = np.zeros((len(words.starts), self.dim), np.float32)
        for table_index, table in enumerate(self.tables):
            column = self.columns[table_index].start
            counts, rows = self.rows(table_index, words, ranks[table_index])
            _sum_rows(counts, rows, table.codes, table.scales, table.codebook, vectors, column)
        return vectors

    def rows(
        self, table_index: int, words: Words, ranks: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return how many rows of one table make up each word, and all those rows."""
        table = self.tables[table_index]
        if table.pieces:
            words = strip_accents(words) if table.strips_accents else words
            counts, positions = split_into_pieces(
                words,
                self._indexes[table_index],
                table.piece_scores,
                table.uncased,
                load_unicode_tables(),
            )
            return counts, table.rows[positions]
        positions = _choose_forms(words, ranks, load_unicode_tables().char_classes)
        return (positions >= 0).astype(np.int64), table.rows[positions[positions >= 0]]


def find_word_rows(table: VectorTable, word: str) -> list[int]:
    """Return the rows that make up one word."""
    lexicon, words = Lexicon([table]), Words.unpack(pack_words([word]))
    return lexicon.rows(0, words, lexicon.ranks(words)[0])[1].tolist()


@kernel
def _choose_forms(words: Words, ranks: np.ndarray, char_classes: np.ndarray) -> np.ndarray:
    """Take the first form that the table has, but for a word in capitals the commonest.

    That restores a headline's case: JAPAN is Japan, WINS is wins, and NATO stays.
    """
    best_ranks = np.full(len(words.starts), -1)
    for word in range(len(best_ranks)):
        start, end = words.starts[word], words.ends[word]
        is_upper_case = (
            end - start > 2 and get_char_class(char_classes, words.chars[start]) == UPPER
        )
        is_upper_case = (
            is_upper_case and get_char_class(char_classes, words.chars[end - 1]) == UPPER
        )
        for rank in ranks[:, word]:
            if best_ranks[word] < 0 or (is_upper_case and 0 <= rank < best_ranks[word]):
                best_ranks[word] = rank
    return best_ranks


@kernel
def _sum_rows(
    counts: np.ndarray,
    rows: np.ndarray,
    codes: np.ndarray,
    scales: np.ndarray,
    codebook: np.ndarray,
    vectors: np.ndarray,
    column: int,
) -> None:
    """Add up each word's rows, over the square root of their count, from `column` on."""
    group_count, group_dim = codes.shape[1], codebook.shape[2]
    row_start = 0
    for word in range(len(counts)):
        vector = vectors[word, column:]
        for row in rows[row_start : row_start + counts[word]]:
            scale = np.float32(scales[row] / np.sqrt(counts[word]))
            if group_dim == 0:
                for k in range(group_count):
                    vector[k] += scale * np.float32(codes[row, k])
            for group in range(group_count if group_dim else 0):
                entry = np.uint8(codes[row, group] + 128)
                for k in range(group_dim):
                    vector[np.uint32(group * group_dim + k)] += scale * codebook[group, entry, k]
        row_start += counts[word]
