"""The word projections (the thesis's section 3.2.2): a row for any word, seen or not."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from fofe.corpora.text.token_batch import TokenBatch
from fofe.corpora.text.words import WRITTEN, Packed, Vocabulary, Words, hash_shape, mix_hash
from fofe.corpora.unicode_tables import load_unicode_tables
from fofe.fragments.examples import get_words
from fofe.jit import kernel
from fofe.models.thesis.features import CASES, SPECIAL_ROW_COUNT, UNKNOWN
from fofe.nn import Array, Rng, SparseParameter, SparseProjection, get_array_module
from fofe.nn.layers import sample_normal
from fofe.settings import ThesisModelConfig
from fofe.vectors.lookup import Lexicon

WordRows = Annotated[np.ndarray, "words width"]


def get_words_by_case(batch: TokenBatch) -> dict[str, Words]:
    return dict(zip(CASES, [get_words(batch), get_words(batch).to_lower_case()], strict=True))


@dataclass
class StartingRows:
    """The embedding initialiser: a word's pretrained vector plus a vector for its shape."""

    lexicon: Lexicon
    config: ThesisModelConfig

    @property
    def width(self) -> int:
        return self.lexicon.dim or self.config.word_width

    def compute_rows(self, words: Words) -> WordRows:
        """Return the vectors at length 1 plus the shapes. A row is 0 if there is neither."""
        if self.lexicon.dim:
            rows = self.lexicon.vectors(words, self.lexicon.ranks(words))
            rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.float32(1e-6))
        else:
            rows = np.zeros((len(words.starts), self.width), np.float32)
        if self.config.shape_weight:
            _add_shapes(words, load_unicode_tables().char_classes, self.config.shape_weight, rows)
        return rows


@kernel
def _add_shapes(words: Words, char_classes: np.ndarray, length: float, rows: WordRows) -> None:
    """Add a random direction for each word's shape, and another for its first character's.

    Tables encode case and digits only weakly, and lack many names. The directions are hashes, so
    that a shape which training never saw has one too.
    """
    step = length / np.sqrt(2 * rows.shape[1])
    for word in range(len(rows)):
        start, end = words.starts[word], words.ends[word]
        for part, part_end in enumerate((end, min(end, start + 1))):
            key = mix_hash(hash_shape(words.chars, start, part_end, char_classes), part)
            for column in range(rows.shape[1]):
                key = mix_hash(key, column)
                rows[word, column] += step if key & np.uint64(1) else -step


@dataclass
class WordProjection:
    """A trained row for each word of the vocabulary. Any other word keeps its starting row."""

    projection: SparseProjection
    vocabulary: Vocabulary
    starting_rows: StartingRows

    @classmethod
    def create(cls, packed: Packed, starting_rows: StartingRows, rng: Rng) -> WordProjection:
        vocabulary, width = Vocabulary(packed, WRITTEN), starting_rows.width
        table = sample_normal(rng, width**-0.5, SPECIAL_ROW_COUNT + vocabulary.size, width)
        if rng is not None:
            rows = starting_rows.compute_rows(Words.unpack(packed))
            np.copyto(table[SPECIAL_ROW_COUNT:], rows, where=rows.any(axis=1, keepdims=True))
        return cls(SparseProjection(SparseParameter(table)), vocabulary, starting_rows)

    def find_rows(self, words: Words) -> np.ndarray:
        word_ids = self.vocabulary.find(words)
        return np.where(word_ids >= 0, word_ids + SPECIAL_ROW_COUNT, UNKNOWN)

    def index_words(self, words: Words) -> tuple[np.ndarray, Annotated[Array, "rows width"]]:
        """Return each word's row, and the frozen rows that are numbered after the trained ones.

        A word outside the vocabulary has its starting row, or UNKNOWN if that is all zeros.
        """
        table, rows = self.projection.table.value, self.find_rows(words)
        unknown_indices = np.flatnonzero(rows == UNKNOWN)
        word_ids, first_indices = words.take(unknown_indices).find_distinct()
        frozen_rows = self.starting_rows.compute_rows(words.take(unknown_indices[first_indices]))
        has_row = frozen_rows.any(axis=1)
        rows[unknown_indices] = np.where(has_row[word_ids], len(table) + word_ids, UNKNOWN)
        return rows, get_array_module(table).asarray(frozen_rows)

    def make_table(self, words: Words) -> Annotated[Array, "special+words width"]:
        """Return the special rows and then a row for each word."""
        trained_rows = self.projection.table.value
        xp = get_array_module(trained_rows)
        rows, frozen_rows = self.index_words(words)
        rows = np.concatenate([np.arange(SPECIAL_ROW_COUNT), rows])
        is_frozen = rows >= len(trained_rows)
        table = trained_rows[xp.asarray(np.where(is_frozen, UNKNOWN, rows))]
        frozen_indices = xp.asarray(rows[is_frozen] - len(trained_rows))
        table[xp.asarray(np.flatnonzero(is_frozen))] = frozen_rows[frozen_indices]
        return table
