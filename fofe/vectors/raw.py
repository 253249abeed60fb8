"""Word vectors as their source stores them, and how they become a table."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from fofe.errors import VectorsError
from fofe.vectors.table import VectorTable

CHUNK_ROWS = 1024
"""Rows processed at a time, so that no second copy of a large matrix is ever made."""


@dataclass
class RawVectors:
    """What each reader returns. The last four fields are those of `VectorTable`."""

    word_rows: dict[str, int]
    """Each word's row of the matrix, frequent words first."""
    matrix: Annotated[np.ndarray, "rows dim"]
    pieces: bool = False
    piece_scores: list[float] = field(default_factory=list)
    uncased: bool = False
    strips_accents: bool = False


def index_words(words_and_rows: Iterable[tuple[str, int]]) -> dict[str, int]:
    """Map each word, in its composed form (NFC), to the first row given for it."""
    word_rows: dict[str, int] = {}
    for word, row in words_and_rows:
        if word and "\0" not in word:  # In a table, a zero byte ends a word.
            word_rows.setdefault(unicodedata.normalize("NFC", word), row)
    return word_rows


def build_table(name: str, raw: RawVectors) -> VectorTable:
    """Centre the vectors, scale them to length 1 and round them to bytes."""
    if not raw.word_rows:
        raise VectorsError("there are no words in it.", location=name, hint="Name other vectors.")
    rows = np.fromiter(raw.word_rows.values(), np.int32)
    mean = _compute_row_mean(raw.matrix, np.unique(rows))
    codes = np.empty(raw.matrix.shape, np.int8)
    scales = np.empty(len(codes), np.float32)
    for start in range(0, len(codes), CHUNK_ROWS):
        chunk = slice(start, start + CHUNK_ROWS)
        if not np.isfinite(raw.matrix[chunk]).all():
            raise VectorsError(
                "some numbers are not finite.", location=name, hint="Download the vectors again."
            )
        centred = raw.matrix[chunk] - mean
        # The largest number of each row becomes 127, which uses a byte's whole range.
        rounded = np.rint(centred * 127 * compute_reciprocals(np.abs(centred).max(axis=1))[:, None])
        codes[chunk] = rounded
        scales[chunk] = compute_reciprocals(np.linalg.norm(rounded, axis=1))
    return VectorTable(
        name=name,
        words=np.frombuffer(("\0".join(raw.word_rows) + "\0").encode(), np.uint8),
        rows=rows,
        codes=codes,
        scales=scales,
        pieces=raw.pieces,
        piece_scores=np.array(raw.piece_scores, np.float32),
        uncased=raw.uncased,
        strips_accents=raw.strips_accents,
    )


def compute_reciprocals(values: np.ndarray) -> np.ndarray:
    """Return 1 / values, but 0 for 0: a zero vector stays zero."""
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


def _compute_row_mean(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    total = np.zeros(matrix.shape[1])
    for start in range(0, len(rows), CHUNK_ROWS):
        total += matrix[rows[start : start + CHUNK_ROWS]].sum(axis=0, dtype=np.float64)
    return total / len(rows)
