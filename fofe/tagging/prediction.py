"""Inference from tokens to spans, shared by tagging, `explain` and threshold tuning."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fofe.corpora.text.token_batch import TokenBatch
from fofe.decoding import DecodingOptions, decode
from fofe.decoding.document_consistency import (
    MIN_POOLED_PROBABILITY,
    has_poolable_document,
    pool_probabilities,
)
from fofe.fragments import Fragments
from fofe.tagging.sources import CandidateSource, merge_labels

type Chunk = tuple[int, int]
"""The index of a first sentence, and of the sentence after the last."""
type MapChunks = Callable[[Callable[[Chunk], Fragments], Iterable[Chunk]], Iterator[Fragments]]


class Prediction(NamedTuple):
    """Spans of a token batch. Label indices refer to `merge_labels(sources)`."""

    candidates: Fragments
    """Every span that reaches the threshold."""
    mentions: Fragments
    """The candidates that the decoder keeps, sorted by start, longer first."""


def predict_spans(
    sources: Sequence[CandidateSource],
    batch: TokenBatch,
    options: DecodingOptions,
    map_chunks: MapChunks = map,
) -> Prediction:
    """Collect every source's candidates in the batch's whole documents, then decode them.

    Pass an executor's `map` as `map_chunks` to score the chunks of a long batch in parallel.
    """
    per_source = [_find_candidates(source, batch, options, map_chunks) for source in sources]
    candidates = per_source[0] if len(sources) == 1 else _merge_candidates(sources, per_source)
    mentions = decode(candidates, options.order, options.nested, options.min_confident_score)
    return Prediction(candidates, mentions)


def _find_candidates(
    source: CandidateSource, batch: TokenBatch, options: DecodingOptions, map_chunks: MapChunks
) -> Fragments:
    """Score, pool within documents, calibrate, and apply the threshold."""
    calibration = source.calibration
    min_probability = calibration.invert(options.threshold) if calibration else options.threshold
    if calibration and options.document_pooling and has_poolable_document(batch):
        spans = _score_batch(
            source, batch, min(min_probability, MIN_POOLED_PROBABILITY), map_chunks
        )
        spans = spans.take(batch.is_aligned(spans.starts, spans.ends))
        spans = pool_probabilities(spans, batch, source.labels, source.characters)
    else:
        spans = _score_batch(source, batch, min_probability, map_chunks)
    if calibration:
        spans = Fragments(spans.starts, spans.ends, spans.labels, calibration.apply(spans.scores))
    return spans.take(
        batch.is_aligned(spans.starts, spans.ends) & (spans.scores >= options.threshold)
    )


def _merge_candidates(
    sources: Sequence[CandidateSource], per_source: Sequence[Fragments]
) -> Fragments:
    """Concatenate the sources' candidates, with label indices into their merged labels."""
    label_indices = {label: index for index, label in enumerate(merge_labels(sources))}
    relabelled = []
    for source, candidates in zip(sources, per_source, strict=True):
        index_map = np.array([label_indices[label] for label in source.labels], np.int64)
        relabelled.append(candidates._replace(labels=index_map[candidates.labels]))
    return Fragments.concatenate(relabelled)


def _score_batch(
    source: CandidateSource, batch: TokenBatch, min_probability: float, map_chunks: MapChunks
) -> Fragments:
    """Return a source's candidates. Chunking bounds the memory that its activations take."""
    max_tokens = source.max_chunk_tokens
    if max_tokens is None or len(batch.starts) <= max_tokens:
        return source.find_candidates(batch, min_probability)

    def score_chunk(chunk: Chunk) -> Fragments:
        candidates = source.find_candidates(_slice_sentences(batch, *chunk), min_probability)
        return candidates.shift(batch.sentence_offsets[chunk[0]])

    token_limits = [*range(0, len(batch.starts), max_tokens), len(batch.starts)]
    boundaries = np.unique(batch.sentence_offsets.searchsorted(token_limits))
    return Fragments.concatenate(list(map_chunks(score_chunk, pairwise(boundaries.tolist()))))


def _slice_sentences(batch: TokenBatch, start_sentence: int, end_sentence: int) -> TokenBatch:
    """Return these sentences as a batch of their own, whose tokens are indexed from 0."""
    start, end = batch.sentence_offsets[[start_sentence, end_sentence]]
    starts, ends = batch.starts[start:end], batch.ends[start:end]
    char_start = starts.min()
    return batch._replace(
        chars=batch.chars[char_start : ends.max()],
        starts=starts - char_start,
        ends=ends - char_start,
        sentence_offsets=batch.sentence_offsets[start_sentence : end_sentence + 1] - start,
        document_offsets=batch.document_offsets.clip(start, end) - start,
        is_boundary=batch.is_boundary[start : end + 1],
        text_starts=batch.text_starts[start:end],
        text_ends=batch.text_ends[start:end],
    )
