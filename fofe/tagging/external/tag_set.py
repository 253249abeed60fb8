"""From a token classifier's probabilities to scored spans, in BIO, BIOES, BILOU or IO."""

from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

import numpy as np

from fofe.corpora.text.schemes import TagParser, decode_spans
from fofe.errors import Excerpt, ModelError

_PREFIXES = "BIES"


class ScoredSpan(NamedTuple):
    start: int
    end: int
    label_index: int
    score: float


class TagSet:
    """The meaning of each output class of a token classifier."""

    def __init__(self, names: Sequence[str]) -> None:
        tags = TagParser().parse(dict.fromkeys(names, 1))
        # The classes that are not tags, such as [PAD], count as outside.
        self._tags = [tags.get(name) for name in names]
        self.labels = tuple(dict.fromkeys(tag.label for tag in self._tags if tag))
        if not self.labels or None not in tags.values():
            raise ModelError(
                t"expected the tags of named entities, such as O and B-PER, "
                t"got {Excerpt(', '.join(names))}.",
                hint="Name a model that is fine-tuned for them, or set id2label in config.json.",
            )
        self._is_tag = np.zeros((len(names), len(self.labels), len(_PREFIXES)))
        for index, tag in enumerate(self._tags):
            if tag:
                self._is_tag[index, self.labels.index(tag.label), _PREFIXES.index(tag.prefix)] = 1

    def decode(self, probabilities: Annotated[np.ndarray, "words classes"]) -> Iterator[ScoredSpan]:
        """Yield the mentions that each word's most probable tag gives, with their probabilities."""
        tags = [self._tags[index] for index in probabilities.argmax(axis=1).tolist()]
        padded = np.pad(probabilities, [(1, 1), (0, 0)])
        for start, end, label in decode_spans(tags):
            label_index = self.labels.index(label)
            prefix_probabilities = padded[start : end + 2] @ self._is_tag[:, label_index]
            yield ScoredSpan(start, end, label_index, _compute_probability(prefix_probabilities))


def _compute_probability(prefix_probabilities: Annotated[np.ndarray, "words+2 prefixes"]) -> float:
    """Return the probability that tags drawn independently give exactly this mention.

    The rows are the word before it, its own words, and the word after it.
    """
    begin, inside, end, single = prefix_probabilities.T
    # I and E open a mention too, unless the previous word leaves one open.
    is_previous_closed = 1 - begin[0] - inside[0]
    is_not_continued = 1 - inside[-1] - end[-1]
    opens = begin[1] + inside[1] * is_previous_closed
    if len(prefix_probabilities) == 3:
        return float(opens * is_not_continued + single[1] + end[1] * is_previous_closed)
    return float(opens * inside[2:-2].prod() * (inside[-2] * is_not_continued + end[-2]))
