"""The uncertainty of a corpus's F1, and the calibration error of mention scores."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence, Set
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from fofe.corpora.document import Document
from fofe.evaluation.scores import MentionKey

RESAMPLE_COUNT = 2000
SEED = 0
MIN_DOCUMENT_COUNT = 30
CALIBRATION_BIN_COUNT = 10


class Interval(NamedTuple):
    """A 95% interval of F1, in percent."""

    low: float
    high: float
    resampled: str
    """Either "documents" or "sentences"."""


def bootstrap_f1(
    gold: Set[MentionKey], predicted: Set[MentionKey], documents: Sequence[Document]
) -> Interval:
    """Return the range of F1 over resamples, with replacement, of the tokenised documents.

    Errors repeat within a document, so whole documents are sampled if there are enough.
    """
    by_document = len(documents) >= MIN_DOCUMENT_COUNT
    boundaries = [
        [] if by_document else _get_sentence_boundaries(document) for document in documents
    ]
    unit_offsets = [0, *accumulate(len(offsets) + 1 for offsets in boundaries)]
    unit_count = unit_offsets[-1]

    def count_per_unit(spans: Set[MentionKey]) -> np.ndarray:
        units = [
            unit_offsets[index] + bisect_right(boundaries[index], start)
            for index, start, *_ in spans
        ]
        return np.bincount(np.array(units, dtype=np.int64), minlength=unit_count)

    # F1 = 2 correct / (gold + predicted), so those two counts summarise a unit.
    units = np.column_stack(
        [count_per_unit(gold & predicted), count_per_unit(gold) + count_per_unit(predicted)]
    )
    # Sampling each distinct pair's frequency is equivalent to sampling units, and much faster.
    pairs, frequencies = np.unique(units, axis=0, return_counts=True)
    resamples = np.random.default_rng(SEED).multinomial(
        unit_count, frequencies / unit_count, RESAMPLE_COUNT
    )
    correct, total = (resamples @ pairs).T
    low, high = np.percentile(200 * correct / np.maximum(total, 1), [2.5, 97.5])
    return Interval(float(low), float(high), "documents" if by_document else "sentences")


def _get_sentence_boundaries(document: Document) -> list[int]:
    """Return the offsets at which the second and later sentences start."""
    if not document.tokens or not document.sentences:
        return []
    return [document.tokens[token][0] for token in document.sentences[1:]]


def compute_calibration_error(outcomes: Iterable[tuple[float, bool]]) -> float:
    """Return the expected calibration error, given each (score, is_correct).

    Scores are put into equal bins. Each bin adds, weighted by its fraction of the mentions,

        |mean score - fraction that is correct|
    """
    bin_errors = [0.0] * CALIBRATION_BIN_COUNT
    count = 0
    for score, is_correct in outcomes:
        bin_errors[min(int(score * CALIBRATION_BIN_COUNT), CALIBRATION_BIN_COUNT - 1)] += (
            score - is_correct
        )
        count += 1
    return sum(map(abs, bin_errors)) / count if count else 0.0
