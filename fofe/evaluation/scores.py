"""Precision, recall and F1: the one scorer, for the trainer and the commands alike."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence, Set
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from fofe.corpora.document import Mention

MentionKey = tuple[int, int, int, str]
"""A document's index, a start, an end and a label."""


@dataclass(frozen=True)
class Score:
    """Three counts, and the percentages that follow. With nothing to count they are 0."""

    correct: int
    predicted: int
    gold: int

    @property
    def precision(self) -> float:
        """The percentage of predictions that are correct."""
        return _to_percent(self.correct, self.predicted)

    @property
    def recall(self) -> float:
        """The percentage of gold items that are predicted."""
        return _to_percent(self.correct, self.gold)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return _to_percent(2 * self.correct, self.predicted + self.gold)

    def to_dict(self) -> dict[str, Any]:
        """Return the percentages, rounded as conlleval does, and the counts, ready for JSON."""
        return {
            "precision": round(self.precision, 2),
            "recall": round(self.recall, 2),
            "f1": round(self.f1, 2),
            "correct": self.correct,
            "predicted": self.predicted,
            "gold": self.gold,
        }


@dataclass(frozen=True)
class EntityScore(Score):
    """The score over all mentions (the micro average), and that of each type."""

    types: dict[str, Score]

    def to_dict(self) -> dict[str, Any]:
        types = {label: score.to_dict() for label, score in self.types.items()}
        return super().to_dict() | {"types": types}


def _to_percent(count: int, total: int) -> float:
    return 100 * count / total if total else 0.0


def score_sets(gold: Set[Hashable], predicted: Set[Hashable]) -> Score:
    """Score items of any type: a prediction is correct if it equals a gold item."""
    return Score(len(gold & predicted), len(predicted), len(gold))


def score_entities(gold: Set[MentionKey], predicted: Set[MentionKey]) -> EntityScore:
    """Score mentions as conlleval does: both boundaries and the type must be correct."""
    counts = [Counter(map(itemgetter(3), spans)) for spans in (gold & predicted, predicted, gold)]
    labels = sorted(set().union(*counts))
    types = {label: Score(*(count[label] for count in counts)) for label in labels}
    correct_count, predicted_count, gold_count = (count.total() for count in counts)
    return EntityScore(correct_count, predicted_count, gold_count, types)


def score_tokens(
    gold: Set[MentionKey], predicted: Set[MentionKey], tokens: Sequence[Sequence[tuple[int, int]]]
) -> Score:
    """Score the type of each token in a mention, given the token offsets of each document.

    Boundaries do not matter here, so half a name earns half the credit.
    """

    def label_tokens(spans: Set[MentionKey]) -> set[tuple[int, int, str]]:
        return {
            (document, token, label)
            # Going document by document keeps the tokens in the processor's cache.
            for document, start, end, label in sorted(spans, key=itemgetter(0))
            for token in range(
                bisect_right(tokens[document], start, key=itemgetter(1)),
                bisect_left(tokens[document], end, key=itemgetter(0)),
            )
        }

    # Most mentions are on both sides, so their tokens are looked up only once.
    shared = label_tokens(gold & predicted)
    only_gold = label_tokens(gold - predicted) - shared
    only_predicted = label_tokens(predicted - gold) - shared
    remainder = score_sets(only_gold, only_predicted)
    return Score(
        len(shared) + remainder.correct,
        len(shared) + remainder.predicted,
        len(shared) + remainder.gold,
    )


def to_mention_keys(mention_lists: Iterable[Iterable[Mention]]) -> set[MentionKey]:
    """Return what identifies each mention, given the mentions of each document."""
    return {
        (document, mention.start, mention.end, mention.label)
        for document, mentions in enumerate(mention_lists)
        for mention in mentions
    }
