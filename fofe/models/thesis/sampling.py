"""Negative sampling (the thesis's section 3.3.3), since nearly all fragments are no mention."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from fofe.fragments import Fragments, make_class_targets
from fofe.fragments.examples import Examples, concatenate_ranges
from fofe.settings import ThesisConfig

MENTION, OVERLAPPING, DISJOINT = range(3)
"""The pools of fragments, by their relation to the gold mentions."""


class Pool(NamedTuple):
    """Fragments in narrow types, since there are up to 64 per token."""

    starts: Annotated[np.ndarray, "int32"]
    lengths: Annotated[np.ndarray, "uint8"]
    sample_size: int


@dataclass
class Sampler:
    """Samples all mentions and, for each, 6 fragments that overlap one and 3 that do not."""

    pools: list[Pool]
    gold: Fragments
    negative_length_exponent: float
    """Most long fragments are easy negatives, so short ones are more informative."""

    @classmethod
    def from_examples(cls, examples: Examples, config: ThesisConfig) -> Sampler:
        gold, offsets = examples.gold, examples.token_batch.sentence_offsets
        token_count, sentence_ends = examples.token_count, offsets[1:].repeat(np.diff(offsets))
        lengths = np.arange(1, config.model.max_span_length + 1, dtype=np.uint8)
        starts_by_pool: list[list[np.ndarray]] = [[], [], []]
        for length in lengths.tolist():
            starts = np.flatnonzero(np.arange(token_count) + length <= sentence_ends)
            overlaps = gold.find_overlaps(starts, starts + length, token_count)
            pool_indices = np.where(overlaps, OVERLAPPING, DISJOINT)
            pool_indices[np.isin(starts, gold.starts[gold.ends - gold.starts == length])] = MENTION
            for pool_index, parts in enumerate(starts_by_pool):
                parts.append(starts[pool_indices == pool_index].astype(np.int32))

        training, mention_count = config.training, sum(map(len, starts_by_pool[MENTION]))
        ratios = [1, training.overlapping_negative_ratio, training.disjoint_negative_ratio]
        pools = []
        for parts, ratio in zip(starts_by_pool, ratios, strict=True):
            counts = [len(part) for part in parts]
            sample_size = min(sum(counts), round(ratio * mention_count))
            pools.append(Pool(np.concatenate(parts), lengths.repeat(counts), sample_size))
        return cls(pools, gold, training.negative_length_exponent)

    @property
    def size(self) -> int:
        return sum(pool.sample_size for pool in self.pools)

    def sample_spans(self, rng: np.random.Generator) -> Annotated[np.ndarray, "size 2"]:
        """Return the start and end of each of one epoch's fragments, shuffled."""
        spans = np.concatenate([self._sample_pool(pool, rng) for pool in self.pools])
        return spans[rng.permutation(len(spans))]

    def _sample_pool(self, pool: Pool, rng: np.random.Generator) -> np.ndarray:
        """Weighted sampling without replacement: take the smallest keys of Exp(1) / weight."""
        if not pool.sample_size:
            return np.zeros((0, 2), np.int64)
        keys = rng.standard_exponential(len(pool.starts), np.float32)
        keys *= pool.lengths ** np.float32(self.negative_length_exponent)
        indices = np.sort(np.argpartition(keys, pool.sample_size - 1)[: pool.sample_size])
        starts = pool.starts[indices].astype(np.int64)
        return np.stack([starts, starts + pool.lengths[indices]], axis=1)

    def make_targets(
        self, starts: np.ndarray, ends: np.ndarray, class_count: int
    ) -> Annotated[np.ndarray, "spans classes"]:
        """Return the target distributions of spans in any order."""
        low, high = np.searchsorted(self.gold.starts, [starts, starts + 1])
        mentions = self.gold.take(concatenate_ranges(low, high))  # Those that start with a span.
        span_indices = np.arange(len(starts)).repeat(high - low)
        span_indices[mentions.ends != ends[span_indices]] = -1
        return make_class_targets(len(starts), span_indices, mentions, class_count)
