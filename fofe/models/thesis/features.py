"""The thesis's 14 features of a fragment (its section 3.3), as sparse FOFE codes."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from fofe.corpora.text.token_batch import TokenBatch
from fofe.encoding.sparse import BACKWARD, FORWARD, Runs, encode_runs
from fofe.fragments.examples import concatenate_ranges
from fofe.nn import SparseRows
from fofe.settings import CHARACTER_FEATURES, WORD_FEATURES, ThesisModelConfig

UNKNOWN, SENTENCE_START, SENTENCE_END = range(3)
SPECIAL_ROW_COUNT = 3
"""The first rows of a word projection. The words' rows follow."""

ALPHABET = 128
"""Code points are taken modulo this. Initials have rows of their own, after the characters'."""

CASES = ("cased", "lower")


class Sequences(NamedTuple):
    """Sentences as the sequences of symbols that the features are codes of."""

    words: dict[str, np.ndarray]
    """For each case, the projection rows of: start, a sentence's words, end, start, ..."""
    word_indices: Annotated[np.ndarray, "tokens"]
    """Each token's index in those sequences."""
    sentence_starts: Annotated[np.ndarray, "tokens"]
    """With `sentence_ends`, the range of each token's sentence in those sequences."""
    sentence_ends: Annotated[np.ndarray, "tokens"]
    characters: np.ndarray
    """Every word's characters and a space, and then every word's initial."""
    character_offsets: Annotated[np.ndarray, "tokens+1"]

    @classmethod
    def from_batch(cls, batch: TokenBatch, rows: dict[str, np.ndarray]) -> Sequences:
        """`rows` gives each token's row in each of the two word projections."""
        boundaries = batch.sentence_offsets + 2 * np.arange(len(batch.sentence_offsets))
        starts, ends, lengths = boundaries[:-1], boundaries[1:], np.diff(batch.sentence_offsets)
        word_indices = concatenate_ranges(starts + 1, ends - 1)
        words = {case: np.empty(boundaries[-1], np.uint32) for case in CASES}
        for case, sequence in words.items():
            sequence[starts], sequence[ends - 1] = SENTENCE_START, SENTENCE_END
            sequence[word_indices] = rows[case]

        offsets = np.concatenate([[0], np.cumsum(batch.ends - batch.starts + 1)])
        spellings = np.full(offsets[-1], ord(" "), np.uint32)
        letters = batch.chars[concatenate_ranges(batch.starts, batch.ends)]
        spellings[concatenate_ranges(offsets[:-1], offsets[1:] - 1)] = letters % ALPHABET
        initials = spellings[offsets[:-1]] + np.uint32(ALPHABET)
        characters = np.concatenate([spellings, initials])
        return cls(
            words, word_indices, starts.repeat(lengths), ends.repeat(lengths), characters, offsets
        )

    def hide_words(self, rate: float, rng: np.random.Generator) -> Sequences:
        """Apply word dropout: replace a fraction `rate` of the words with UNKNOWN.

        They keep their characters, so the network learns to use spelling and context, as it must
        for a new name.
        """
        dropped_indices = self.word_indices[rng.random(len(self.word_indices)) < rate]
        words = {case: rows.copy() for case, rows in self.words.items()}
        for rows in words.values():
            rows[dropped_indices] = UNKNOWN
        return self._replace(words=words)

    def word_runs(self, starts: np.ndarray, ends: np.ndarray, alpha: float) -> dict[str, Runs]:
        """Return the range that each word feature encodes. Contexts are read towards the span."""
        span_starts, span_ends = self.word_indices[starts], self.word_indices[ends - 1] + 1
        sentence_starts, sentence_ends = self.sentence_starts[starts], self.sentence_ends[starts]
        return {
            "bag": Runs(span_starts, span_ends, FORWARD, 1.0),
            "left": Runs(sentence_starts, span_starts, FORWARD, alpha),
            "left_with": Runs(sentence_starts, span_ends, FORWARD, alpha),
            "right": Runs(span_ends, sentence_ends, BACKWARD, alpha),
            "right_with": Runs(span_starts, sentence_ends, BACKWARD, alpha),
        }

    def character_runs(self, starts: np.ndarray, ends: np.ndarray, alpha: float) -> dict[str, Runs]:
        offsets = self.character_offsets
        spelling = offsets[starts], offsets[ends] - 1
        initials = offsets[-1] + starts, offsets[-1] + ends
        return {
            "characters_left": Runs(*spelling, FORWARD, alpha),
            "characters_right": Runs(*spelling, BACKWARD, alpha),
            "initials_left": Runs(*initials, FORWARD, alpha),
            "initials_right": Runs(*initials, BACKWARD, alpha),
        }


def feature_groups(config: ThesisModelConfig) -> dict[str, list[str]]:
    """Return the enabled features, in the input's order, by the projection that they share."""
    enabled = config.get_features()
    groups = {
        case: [name for name in WORD_FEATURES if f"{case}_{name}" in enabled] for case in CASES
    }
    groups["characters"] = [name for name in CHARACTER_FEATURES if name in enabled]
    return {group: names for group, names in groups.items() if names}


def encode_fragments(
    sequences: Sequences,
    starts: np.ndarray,
    ends: np.ndarray,
    groups: dict[str, list[str]],
    config: ThesisModelConfig,
) -> dict[str, Annotated[SparseRows, "fragments*features rows"]]:
    """Return the codes of these groups of features."""
    runs = sequences.word_runs(starts, ends, config.word_alpha)
    runs |= sequences.character_runs(starts, ends, config.character_alpha)
    symbols = sequences.words | {"characters": sequences.characters}
    return {group: encode_features(symbols[group], runs, names) for group, names in groups.items()}


def encode_features(symbols: np.ndarray, runs: dict[str, Runs], names: Sequence[str]) -> SparseRows:
    return encode_runs(symbols, 2**32, [runs[name] for name in names])
