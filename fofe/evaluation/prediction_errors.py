"""Classify a model's errors into four types, and count which labels it confuses."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from fofe.corpora.document import Document, Mention
from fofe.evaluation.scores import EntityScore

NO_MENTION = "O"
CONTEXT_LENGTH = 30


class ErrorType(StrEnum):
    WRONG_TYPE = "wrong type"
    WRONG_BOUNDARIES = "wrong edges"
    MISSED = "missed"
    SPURIOUS = "spurious"


@dataclass(frozen=True)
class PredictionError:
    """One difference between gold and predictions. A name split in two is one error."""

    error_type: ErrorType
    document: Document
    gold: Sequence[Mention]
    predicted: Sequence[Mention]

    def get_context_window(self) -> slice:
        """Return the range of the document's text that contains the mentions and some context."""
        mentions = [*self.gold, *self.predicted]
        start = min(mention.start for mention in mentions) - CONTEXT_LENGTH
        end = max(mention.end for mention in mentions) + CONTEXT_LENGTH
        return slice(max(start, 0), end)

    def to_dict(self) -> dict[str, Any]:
        location = self.document.source_location
        return {
            "kind": self.error_type.value,
            "source": None if location is None else str(location),
            "context": self.document.text[self.get_context_window()],
            "gold": [mention._asdict() for mention in self.gold],
            "predicted": [mention._asdict() for mention in self.predicted],
        }


def find_errors(document: Document, predicted: Sequence[Mention]) -> Iterator[PredictionError]:
    """Yield errors that together contain each false positive and false negative once."""
    false_positives: defaultdict[tuple[int, int], list[Mention]] = defaultdict(list)
    for mention in _subtract_mentions(predicted, document.mentions):
        false_positives[mention.start, mention.end].append(mention)

    unpaired_gold = set()
    for mention in _subtract_mentions(document.mentions, predicted):
        if same_span := false_positives.get((mention.start, mention.end)):
            yield PredictionError(ErrorType.WRONG_TYPE, document, [mention], [same_span.pop()])
        else:
            unpaired_gold.add(mention)

    unpaired_predicted = [mention for mentions in false_positives.values() for mention in mentions]
    for group in _group_overlapping([*unpaired_gold, *unpaired_predicted]):
        gold = [mention for mention in group if mention in unpaired_gold]
        wrong = [mention for mention in group if mention not in unpaired_gold]
        if gold and wrong:
            yield PredictionError(ErrorType.WRONG_BOUNDARIES, document, gold, wrong)
            continue
        for mention in gold:
            yield PredictionError(ErrorType.MISSED, document, [mention], [])
        for mention in wrong:
            yield PredictionError(ErrorType.SPURIOUS, document, [], [mention])


def count_confusions(
    score: EntityScore, errors: Iterable[PredictionError]
) -> dict[str, Counter[str]]:
    """Count mentions as `counts[gold type][predicted type]`.

    Where the other side has no mention with the same boundaries, its type is O. So a row
    sums to the type's gold mentions, and a column to its predictions.
    """
    counts: dict[str, Counter[str]] = {label: Counter() for label in [*score.types, NO_MENTION]}
    for label, type_score in score.types.items():
        counts[label][label] = type_score.correct
    for error in errors:
        if error.error_type is ErrorType.WRONG_TYPE:
            counts[error.gold[0].label][error.predicted[0].label] += 1
        else:
            for mention in error.gold:
                counts[mention.label][NO_MENTION] += 1
            counts[NO_MENTION].update(mention.label for mention in error.predicted)
    return counts


def _subtract_mentions(mentions: Iterable[Mention], others: Iterable[Mention]) -> list[Mention]:
    """Return, once each, the mentions whose boundaries and type are not among `others`."""
    remaining = {(mention.start, mention.end, mention.label): mention for mention in mentions}
    for other in others:
        remaining.pop((other.start, other.end, other.label), None)
    return list(remaining.values())


def _group_overlapping(mentions: Iterable[Mention]) -> list[list[Mention]]:
    """Group the mentions that overlap, directly or transitively."""
    groups: list[list[Mention]] = []
    group_end = 0
    for mention in sorted(mentions):
        if mention.start >= group_end:
            groups.append([])
        groups[-1].append(mention)
        group_end = max(group_end, mention.end)
    return groups
