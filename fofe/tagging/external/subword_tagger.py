"""Tagging text of any length with a classifier of subwords that reads a limited number."""

from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple, Protocol

import numpy as np

from fofe.tagging.external.segments import Segment
from fofe.tagging.external.tag_set import ScoredSpan, TagSet
from fofe.tagging.external.windows import group_by_length, iter_windows

MAX_WINDOW_LENGTH = 256
"""In subwords. Most models are fine-tuned on sentences, and attention takes quadratic time."""
CONTEXT_FRACTION = 1 / 8
"""The part of a window, on each side, that is only context."""

Probabilities = Annotated[np.ndarray, "subwords classes"]


class Subwords(NamedTuple):
    """Subword `s` is `text[starts[s]:ends[s]]`."""

    ids: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


class SubwordClassifier(Protocol):
    """A tokeniser and a network. Special tokens, such as [CLS], are its own concern."""

    class_names: Sequence[str]
    max_length: int
    """The most subwords in one input."""
    max_batch_size: int
    """The most subwords in one batch, including padding."""

    def tokenize(self, text: str) -> Subwords:
        """Return all the subwords of the text."""

    def predict(self, inputs: Sequence[np.ndarray]) -> list[Probabilities]:
        """Classify each subword of each input, which is an array of ids."""


class SubwordTagger:
    """Gives each word the tag of its first subword, as these models are trained to."""

    def __init__(self, classifier: SubwordClassifier) -> None:
        self._classifier = classifier
        self._tag_set = TagSet(classifier.class_names)
        self.labels = self._tag_set.labels

    def tag_segments(self, segments: Sequence[Segment]) -> Iterator[Iterator[ScoredSpan]]:
        subwords = [self._classifier.tokenize(segment.text) for segment in segments]
        probabilities = self._predict([each.ids for each in subwords])
        return map(self._decode, segments, subwords, probabilities)

    def _predict(self, sequences: Sequence[np.ndarray]) -> list[Probabilities]:
        """Classify every subword of every sequence, in the window that has it in its core."""
        classifier = self._classifier
        max_length = min(classifier.max_length, MAX_WINDOW_LENGTH)
        windows = [
            (index, window)
            for index, ids in enumerate(sequences)
            for window in iter_windows(len(ids), max_length, int(max_length * CONTEXT_FRACTION))
        ]
        inputs = [sequences[index][window.start : window.end] for index, window in windows]
        class_count = len(classifier.class_names)
        results = [np.empty((len(ids), class_count), np.float32) for ids in sequences]
        for batch in group_by_length(list(map(len, inputs)), classifier.max_batch_size):
            outputs = classifier.predict([inputs[input_index] for input_index in batch])
            for input_index, output in zip(batch, outputs, strict=True):
                index, (start, _, core_start, core_end) = windows[input_index]
                results[index][core_start:core_end] = output[core_start - start : core_end - start]
        return results

    def _decode(
        self, segment: Segment, subwords: Subwords, probabilities: Probabilities
    ) -> Iterator[ScoredSpan]:
        first_subwords, start_words, end_words = _align_words(segment, subwords)
        for span in self._tag_set.decode(probabilities[first_subwords]):
            yield span._replace(start=start_words[span.start], end=end_words[span.end - 1])


def _align_words(segment: Segment, subwords: Subwords) -> tuple[np.ndarray, list[int], list[int]]:
    """Return the subwords that are a word's first, and the range of words that each one tags.

    One subword can be the first of several words, as in Chinese. A word that the tokeniser
    deletes, such as a control character, has none.
    """
    first_subwords = subwords.ends.searchsorted(segment.word_starts, "right")
    subword_starts = np.append(subwords.starts, len(segment.text))
    words = np.flatnonzero(subword_starts[first_subwords] < segment.word_ends)
    indices, starts, counts = np.unique(
        first_subwords[words], return_index=True, return_counts=True
    )
    start_words, end_words = words[starts], words[starts + counts - 1] + 1
    # A tokeniser can make the space before a word a subword of its own, which is then its first.
    previous_word_ends = np.append(0, segment.word_ends)[start_words]
    follows_space = (indices > 0) & (subword_starts[indices - 1] >= previous_word_ends)
    return indices - follows_space, start_words.tolist(), end_words.tolist()
