"""The trainer's input: shards of examples, of which one at a time is in memory."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from fofe.fragments.examples import Examples
from fofe.models.network import DataLoader, Network

MAX_STEP_SENTENCE_LENGTH = 1000
"""In tokens. A step takes whole sentences, and its memory grows with tokens times types."""


class Stage(NamedTuple):
    """The data of one learning-rate schedule."""

    read_shard: Callable[[int], Examples]
    shard_count: int
    shards_per_epoch: int
    """If that is not all of them, each epoch takes the next ones in rotation."""
    epochs: int
    learning_rate_factor: float = 1.0
    name: str = ""

    @classmethod
    def from_examples(cls, examples: Examples, epochs: int) -> Stage:
        return cls(lambda _: examples, shard_count=1, shards_per_epoch=1, epochs=epochs)

    def get_shard_indices(self, epoch: int) -> list[int]:
        start = epoch * self.shards_per_epoch
        return [(start + offset) % self.shard_count for offset in range(self.shards_per_epoch)]


def make_shard_loader(network: Network[Any], stage: Stage) -> Callable[[int], DataLoader]:
    """Return a function from a shard's index to its data loader, which keeps only the latest."""

    @lru_cache(maxsize=1)
    def load_shard(index: int) -> DataLoader:
        return network.make_data_loader(split_long_sentences(stage.read_shard(index)))

    return load_shard


def split_long_sentences(examples: Examples) -> Examples:
    """Add sentence boundaries about MAX_STEP_SENTENCE_LENGTH tokens apart, outside mentions."""
    offsets, gold = examples.token_batch.sentence_offsets, examples.gold
    long_sentences = np.flatnonzero(np.diff(offsets) > MAX_STEP_SENTENCE_LENGTH)
    if not len(long_sentences):
        return examples
    step = MAX_STEP_SENTENCE_LENGTH
    targets = np.concatenate([np.arange(offsets[s], offsets[s + 1], step) for s in long_sentences])
    # A boundary before token `t` would cut a mention if `t` is one of its later tokens.
    later_tokens = gold._replace(starts=gold.starts + 1)
    allowed = np.flatnonzero(later_tokens.compute_coverage(examples.token_count + 1) == 0)
    offsets = np.union1d(offsets, allowed[np.searchsorted(allowed, targets)])
    return examples._replace(token_batch=examples.token_batch._replace(sentence_offsets=offsets))
