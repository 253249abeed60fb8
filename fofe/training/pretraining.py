"""Training in two stages: on model-labelled text, a shard at a time, and then on gold data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fofe.errors import CorpusError, Parameter
from fofe.fragments.examples import AnnotationMask, Examples
from fofe.settings import make_config
from fofe.training.annotation import infer_label_masks, simplify_annotation_mask
from fofe.training.corpus import LabelledCorpus
from fofe.training.data import (
    CorpusCounts,
    Prior,
    TrainingData,
    collect_labels,
    get_hold_out_period,
    infer_max_span_length,
    is_nested,
    prepare_data,
    prepare_dev_data,
    report_partial_annotation,
)
from fofe.training.events import Listener, Notice
from fofe.training.shards import Stage
from fofe.training.spool import Block, Spool
from fofe.training.tuning import MIN_DEV_MENTIONS

SHARD_TOKEN_COUNT = 500_000

_SAMPLE_TOKEN_COUNT = 2_000_000
_GOLD_LEARNING_RATE_FACTOR = 1 / 3
_REPLAY_RATIO = 0.5
"""Model-labelled tokens for each gold token in the gold stage, so that it does not forget."""
_MAX_REPLAY_SAMPLES = 16


def prepare_pretraining(
    spool: Spool,
    gold: LabelledCorpus | None,
    dev: LabelledCorpus | None,
    settings: Mapping[str, Any],
    listener: Listener,
) -> tuple[TrainingData, list[Stage]]:
    """Return the stages, and data whose `train` is the gold text and a sample of the rest."""
    if not spool.labels or not spool.blocks:
        raise CorpusError(t"No mentions are marked in the {Parameter('pretrain')} data.")
    blocks = interleave_files(spool.blocks, make_config(settings).training.seed)
    held_out_blocks = [] if gold or dev else _hold_out_blocks(blocks)
    held_out_set = set(held_out_blocks)
    blocks = [block for block in blocks if block not in held_out_set]
    sample = spool.read_blocks(_take_blocks(blocks, _SAMPLE_TOKEN_COUNT))
    prior = Prior(spool.labels, infer_max_span_length(sample), is_nested(sample), spool.files)
    settings = {"characters": spool.characters, **settings}
    if gold:
        data = prepare_data(gold, dev, settings, prior, listener)
        _check_label_case(data.labels)
        assert data.train.annotation_mask is not None
        label_masks = data.train.annotation_mask.label_masks[-len(spool.files) :]
    else:
        labels = collect_labels(None, dev, spool.labels)
        config = make_config({"longest": prior.max_span_length, "nested": prior.nested, **settings})
        label_masks = infer_label_masks(spool.files, labels)
        report_partial_annotation(spool.files, label_masks, labels, listener)
        data = TrainingData(config, labels, sample, dev=None, gold_counts=CorpusCounts())
        if dev:
            data.dev = prepare_dev_data(dev, labels, config, np.ones(len(labels), np.bool_))

    reader = _ShardReader(spool, blocks, label_masks, data.config.decoding.nested)
    if held_out_blocks:
        data.dev = reader.read_blocks(held_out_blocks)
        listener(Notice(f"Holding out {data.dev.token_count:,} model-labelled tokens as dev data."))
    training = data.config.training
    shard_count = min(len(blocks), math.ceil(_count_tokens(blocks) / SHARD_TOKEN_COUNT))
    read_shard = partial(reader.read_shard, shard_count)
    epochs = training.pretrain_epochs
    stages = [Stage(read_shard, shard_count, shard_count, epochs, name="pretraining")]
    if gold:
        stages.append(_make_gold_stage(reader, data.train, training.epochs))
        data = replace(data, train=Examples.concatenate([data.train, sample]))
    return data, stages


def interleave_files(blocks: Sequence[Block], seed: int) -> list[Block]:
    """Shuffle the blocks so that every slice of the result has each file in proportion."""
    rng = np.random.default_rng(seed)
    block_counts = np.bincount([block.file_index for block in blocks])
    # Each file's blocks take evenly spaced positions between 0 and 1, in random order.
    positions = [(rng.permutation(count) + rng.random()) / count for count in block_counts if count]
    return [blocks[index] for index in np.argsort(np.concatenate(positions))]


@dataclass
class _ShardReader:
    spool: Spool
    blocks: list[Block]
    label_masks: np.ndarray
    """One row for each of the spool's files."""
    nested: bool

    def read_blocks(self, blocks: Sequence[Block]) -> Examples:
        file_indices = np.repeat([b.file_index for b in blocks], [b.token_count for b in blocks])
        mask = AnnotationMask(self.label_masks, file_indices)
        return self.spool.read_blocks(blocks)._replace(annotation_mask=mask)

    def read_shard(self, shard_count: int, index: int) -> Examples:
        start, end = (len(self.blocks) * i // shard_count for i in (index, index + 1))
        return simplify_annotation_mask(self.read_blocks(self.blocks[start:end]), self.nested)


def _make_gold_stage(reader: _ShardReader, gold: Examples, epochs: int) -> Stage:
    """Each epoch has all of the gold data, and another sample of the model-labelled text."""
    sample_count = min(epochs, _MAX_REPLAY_SAMPLES)

    def read_shard(index: int) -> Examples:
        start = len(reader.blocks) * index // sample_count
        blocks = reader.blocks[start:] + reader.blocks[:start]
        replay = reader.read_blocks(_take_blocks(blocks, _REPLAY_RATIO * gold.token_count))
        return simplify_annotation_mask(Examples.concatenate([gold, replay]), reader.nested)

    return Stage(read_shard, sample_count, 1, epochs, _GOLD_LEARNING_RATE_FACTOR, "gold data")


def _count_tokens(blocks: Sequence[Block]) -> int:
    return sum(block.token_count for block in blocks)


def _take_blocks(blocks: list[Block], token_count: float) -> list[Block]:
    """Return the first blocks that together reach `token_count`, or else all."""
    totals = np.cumsum([block.token_count for block in blocks])
    return blocks[: int(totals.searchsorted(token_count)) + 1]


def _hold_out_blocks(blocks: list[Block]) -> list[Block]:
    period = get_hold_out_period(sum(block.mention_count for block in blocks))
    held_out = blocks[: len(blocks) // period]
    return held_out if sum(block.mention_count for block in held_out) >= MIN_DEV_MENTIONS else []


def _check_label_case(labels: Sequence[str]) -> None:
    spellings: dict[str, str] = {}
    for label in labels:
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            raise CorpusError(
                f"The types {other} and {label} differ only in case.",
                hint=t"Merge them with {Parameter('type_map', {label: other})}.",
            )
