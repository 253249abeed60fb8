"""The stacked model's context-independent features of a word."""

from typing import Annotated, NamedTuple

import numpy as np

from fofe.corpora.text.words import (
    CAPITALISED,
    LOWER_CASE,
    SEED,
    Vocabulary,
    Words,
    hash_shape,
    mix_hash,
)
from fofe.corpora.unicode_tables import UnicodeTables, load_unicode_tables, map_code_point
from fofe.encoding.sparse import BACKWARD, FORWARD, Runs, encode_runs
from fofe.jit import kernel
from fofe.nn import SparseRows
from fofe.vectors.lookup import Lexicon, Ranks

CHARACTER_ALPHA = 0.6
CHARACTER_BUCKETS = 512
HASH_BUCKETS = 8192
"""Rows for shapes and affixes. The vocabulary's rows follow them in the same table."""

SHAPE, PREFIXES, SUFFIXES, IDENTITY = range(4)
GROUP_COUNT = 4
_AFFIX_LENGTHS = (2, 3, 4)
_SHAPE_BUCKETS = 2048  # Separate from the affixes, so that no affix collides with a shape.


class WordFeatures(NamedTuple):
    vectors: Annotated[np.ndarray, "words dim"]
    characters: Annotated[SparseRows, "words*2 buckets"]
    """FOFE of the characters, forwards and backwards."""
    hashed: Annotated[SparseRows, "words*groups buckets+vocabulary"]


class WordDropout(NamedTuple):
    """Dropout probabilities that simulate out-of-vocabulary words during training."""

    feature_rate: float
    """For a word's prefixes, its suffixes and its identity, independently."""
    vector_rate: float
    """For its vector in each pretrained table."""
    rng: np.random.Generator


def extract_word_features(
    words: Words, lexicon: Lexicon, vocabulary: Vocabulary, dropout: WordDropout | None = None
) -> WordFeatures:
    ranks, word_count = lexicon.ranks(words), len(words.starts)
    vectors, is_kept = lexicon.vectors(words, ranks), np.ones((word_count, GROUP_COUNT), np.bool_)
    if dropout:
        samples = dropout.rng.random((word_count, GROUP_COUNT - PREFIXES))
        is_kept[:, PREFIXES:] = samples >= dropout.feature_rate
        for columns in lexicon.columns:
            vectors[dropout.rng.random(word_count) < dropout.vector_rate, columns] = 0
    spellings = [
        Runs(words.starts, words.ends, direction, CHARACTER_ALPHA)
        for direction in (FORWARD, BACKWARD)
    ]
    row_starts, rows = _hash_features(
        words, ranks, vocabulary.find(words), is_kept, load_unicode_tables()
    )
    return WordFeatures(
        vectors,
        encode_runs(words.chars, CHARACTER_BUCKETS, spellings),
        SparseRows(row_starts, rows, np.ones(len(rows), np.float32)),
    )


@kernel
def _hash_features(
    words: Words, ranks: Ranks, ids: np.ndarray, is_kept: np.ndarray, unicode_tables: UnicodeTables
) -> tuple[np.ndarray, np.ndarray]:
    """Return the row starts and columns of each word's four groups of features."""
    chars, char_classes, lower = words.chars, unicode_tables.char_classes, unicode_tables.lower
    row_starts = np.zeros(len(ids) * GROUP_COUNT + 1, np.int32)
    columns = np.empty(len(ids) * (3 + len(ranks) + 2 * len(_AFFIX_LENGTHS)), np.int32)
    count = 0
    for word in range(len(ids)):
        start, end = words.starts[word], words.ends[word]

        columns[count] = hash_shape(chars, start, end, char_classes) % np.uint64(_SHAPE_BUCKETS)
        columns[count + 1] = min(end - start, 15)
        count += 2
        # The ranks of `Smith` and `smith` distinguish a name from a word, whatever its case here.
        for table in range(len(ranks)):
            key = mix_hash(SEED, -1 - table)
            for form in (CAPITALISED, LOWER_CASE):
                key = mix_hash(key, int(np.log(ranks[table, form, word] + 1.5) + 1))
            columns[count] = key % np.uint64(_SHAPE_BUCKETS)
            count += 1
        row_starts[word * GROUP_COUNT + SHAPE + 1] = count

        for group in (PREFIXES, SUFFIXES):
            key = mix_hash(SEED, group)
            for k in range(min(end - start, _AFFIX_LENGTHS[-1]) if is_kept[word, group] else 0):
                key = mix_hash(
                    key,
                    map_code_point(lower, chars[start + k if group == PREFIXES else end - 1 - k]),
                )
                if k + 1 >= _AFFIX_LENGTHS[0]:
                    columns[count] = _SHAPE_BUCKETS + int(
                        key % np.uint64(HASH_BUCKETS - _SHAPE_BUCKETS)
                    )
                    count += 1
            row_starts[word * GROUP_COUNT + group + 1] = count

        if ids[word] >= 0 and is_kept[word, IDENTITY]:
            columns[count] = HASH_BUCKETS + ids[word]
            count += 1
        row_starts[word * GROUP_COUNT + IDENTITY + 1] = count
    return row_starts, columns[:count]
