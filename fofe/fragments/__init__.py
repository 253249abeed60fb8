"""Fragments: the spans of a sentence that a network classifies, as arrays of token indices."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from fofe.jit import kernel

MAX_SPAN_LENGTH = 64
NONE = 0
"""The class of a fragment that is no mention. Label `k` is class `k + 1`."""
NEGLIGIBLE_PROBABILITY = 0.01
"""Below this probability, only a span's likeliest label is worth keeping."""


class Fragments(NamedTuple):
    """Tokens `starts[f]` up to `ends[f]` have label `labels[f]` with probability `scores[f]`.

    Gold mentions, pseudo-labels, candidates and decoded mentions all take this form.
    """

    starts: np.ndarray
    ends: np.ndarray
    labels: np.ndarray
    scores: np.ndarray

    @classmethod
    def empty(cls) -> Fragments:
        return cls(*(np.zeros(0, dtype) for dtype in (np.int64, np.int64, np.int64, np.float64)))

    @classmethod
    def from_probabilities(
        cls,
        starts: np.ndarray,
        ends: np.ndarray,
        probabilities: Annotated[np.ndarray, "spans classes"],
        min_probability: float,
    ) -> Fragments:
        """Keep each label of each span whose probability reaches `min_probability`."""
        label_probabilities = probabilities[:, NONE + 1 :]
        cutoffs = np.minimum(label_probabilities.max(axis=1, keepdims=True), NEGLIGIBLE_PROBABILITY)
        spans, labels = np.nonzero(label_probabilities >= np.maximum(cutoffs, min_probability))
        scores = label_probabilities[spans, labels].astype(np.float64)
        return cls(starts[spans], ends[spans], labels, scores)

    @classmethod
    def concatenate(cls, parts: Sequence[Fragments]) -> Fragments:
        return cls(*map(np.concatenate, zip(cls.empty(), *parts, strict=True)))

    def take(self, selection: np.ndarray | slice) -> Fragments:
        return Fragments(*(array[selection] for array in self))

    def shift(self, offset: np.ndarray | int) -> Fragments:
        return self._replace(starts=self.starts + offset, ends=self.ends + offset)

    def identities(self) -> list[tuple[int, int, int]]:
        """Return each fragment as a tuple of start, end and label."""
        return list(
            zip(self.starts.tolist(), self.ends.tolist(), self.labels.tolist(), strict=True)
        )

    def compute_coverage(self, token_count: int) -> Annotated[np.ndarray, "tokens"]:
        """Return the probability that each token is inside a mention."""
        opened = np.bincount(self.starts, self.scores, token_count + 1)
        closed = np.bincount(self.ends, self.scores, token_count + 1)
        return np.cumsum(opened - closed)[:-1].round(6).clip(0, 1)

    def find_overlaps(self, starts: np.ndarray, ends: np.ndarray, token_count: int) -> np.ndarray:
        """Return whether each span has a token that is more likely than not inside a fragment."""
        covered_counts = np.concatenate([[0], np.cumsum(self.compute_coverage(token_count) > 0.5)])
        return covered_counts[ends] > covered_counts[starts]


@kernel
def all_spans(
    allowed: Annotated[np.ndarray, "tokens"], sentences: np.ndarray, longest: int
) -> tuple[np.ndarray, np.ndarray]:
    """Slide windows of 1 to `longest` allowed tokens over each sentence, by start then end."""
    counts = np.zeros(len(allowed), np.int64)  # The number of spans that start at each token.
    for sentence in range(len(sentences) - 1):
        run_length = 0
        for token in range(sentences[sentence + 1] - 1, sentences[sentence] - 1, -1):
            run_length = counts[token] = min(run_length + 1, longest) if allowed[token] else 0
    starts, ends = np.empty(counts.sum(), np.int64), np.empty(counts.sum(), np.int64)
    span = 0
    for token in range(len(counts)):
        for length in range(1, counts[token] + 1):
            starts[span], ends[span] = token, token + length
            span += 1
    return starts, ends


def find_span_indices(starts: np.ndarray, ends: np.ndarray, mentions: Fragments) -> np.ndarray:
    """Return each mention's index among spans that are sorted by start then end, or -1."""
    span_keys = starts << 32 | ends
    mention_keys = mentions.starts << 32 | mentions.ends
    indices = np.searchsorted(span_keys, mention_keys)
    return np.where(np.append(span_keys, -1)[indices] == mention_keys, indices, -1)


def make_class_targets(
    span_count: int, span_indices: np.ndarray, mentions: Fragments, class_count: int
) -> Annotated[np.ndarray, "spans classes"]:
    """Return each span's target distribution. NONE gets the probability that no label has."""
    targets = np.zeros((span_count, class_count), np.float32)
    targets[:, NONE] = 1
    is_span = span_indices >= 0
    rows = span_indices[is_span]
    np.add.at(targets, (rows, mentions.labels[is_span] + 1), mentions.scores[is_span])
    label_totals = targets[rows, NONE + 1 :].sum(axis=1)
    targets[rows, NONE] = np.maximum(1 - label_totals, 0)
    targets[rows] /= np.maximum(label_totals, 1)[:, None]  # One span may have two gold labels.
    return targets
