"""Compressing a table by product quantisation (Jégou, Douze and Schmid, 2011).

Each vector is split into groups of a few numbers. For each group, k-means finds 256 centroids,
and one byte then stores the index of the nearest.
"""

import warnings
from dataclasses import replace
from typing import Annotated

import numpy as np
from scipy.cluster.vq import kmeans2, vq

from fofe.errors import VectorsError
from fofe.vectors.raw import compute_reciprocals
from fofe.vectors.table import VectorTable

CENTROID_COUNT = 256
MAX_SAMPLE_ROWS = 100 * CENTROID_COUNT
ITERATION_COUNT = 20


def compress(table: VectorTable, n_words: int, groups: int) -> VectorTable:
    """Return the table's first `n_words` words at `groups` bytes a row, deterministically."""
    if n_words < 1 or groups < 1 or table.dim % groups:
        raise VectorsError(
            f"cannot keep {n_words} words in {groups} groups.",
            location=table.name,
            hint=f"Keep at least one word, and choose a group count that divides {table.dim}.",
        )
    kept_rows, rows = np.unique(table.rows[:n_words], return_inverse=True)
    sample = table.decode(np.random.default_rng(0).permutation(kept_rows)[:MAX_SAMPLE_ROWS])
    codebook = np.stack([_find_centroids(subvectors) for subvectors in np.hsplit(sample, groups)])

    codes = np.empty((len(kept_rows), groups), np.int8)
    squared_lengths = np.zeros(len(kept_rows), np.float32)
    centroid_squares = np.square(codebook).sum(axis=2)
    for start in range(0, len(kept_rows), MAX_SAMPLE_ROWS):
        chunk = slice(start, start + MAX_SAMPLE_ROWS)
        for group, subvectors in enumerate(np.hsplit(table.decode(kept_rows[chunk]), groups)):
            nearest, _ = vq(subvectors, codebook[group])
            codes[chunk, group] = nearest - 128
            squared_lengths[chunk] += centroid_squares[group, nearest]

    last_byte = np.flatnonzero(table.words == 0)[len(rows) - 1]
    return replace(
        table,
        words=table.words[: last_byte + 1],
        rows=rows.astype(np.int32),
        codes=codes,
        # Centroids are averages, so decoded vectors are too short. This restores length 1.
        scales=compute_reciprocals(np.sqrt(squared_lengths)),
        codebook=codebook,
        piece_scores=table.piece_scores[:n_words],
    )


def _find_centroids(
    subvectors: Annotated[np.ndarray, "rows group_dim"],
) -> Annotated[np.ndarray, "256 group_dim"]:
    initial = np.resize(subvectors, (CENTROID_COUNT, subvectors.shape[1]))  # Repeats few rows.
    with warnings.catch_warnings(action="ignore"):  # An empty cluster only wastes a code.
        centroids, _ = kmeans2(subvectors, initial, ITERATION_COUNT, minit="matrix")
    return centroids
