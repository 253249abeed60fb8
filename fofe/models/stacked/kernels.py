"""The stacked model from word encodings to scored fragments, without returning to Python."""

from typing import Annotated, NamedTuple

import numpy as np

from fofe.encoding.scan import LEFT, RIGHT, WORD, Contexts, SentenceOffsets, Vectors, scan
from fofe.encoding.sparse import BACKWARD, FORWARD
from fofe.fragments import NEGLIGIBLE_PROBABILITY, NONE
from fofe.jit import inlined, kernel
from fofe.nn.kernels.cpu import reglu
from fofe.nn.kernels.matmul import multiply

f32 = np.float32
_TOKEN_BATCH_SIZE = 256  # These go through all layers together, within the CPU cache.

Candidates = list[tuple[int, int, int, float]]


class Affine(NamedTuple):
    weight: Annotated[np.ndarray, "input_dim output_dim"]
    bias: Annotated[np.ndarray, "1 output_dim"]


class Weights(NamedTuple):
    alphas: np.ndarray
    gains: np.ndarray
    scales: Annotated[np.ndarray, "blocks+1 width"]
    """With `shifts`, each batch norm in inference mode."""
    shifts: np.ndarray
    hidden: tuple[Affine, ...]
    updates: tuple[Affine, ...]
    ungated_block_count: int
    gate: Annotated[np.ndarray, "3*width"]
    gate_offset: float
    """A token passes if `context @ gate + gate_offset >= 0`."""
    first_token: Affine
    last_token: Affine
    every_token: Affine
    lengths: Annotated[np.ndarray, "max_span_length hidden"]
    classes: Annotated[np.ndarray, "classes hidden"]
    class_biases: np.ndarray


@kernel
def score_sentences(
    vectors: np.ndarray,
    rows: np.ndarray,
    sentence_offsets: SentenceOffsets,
    weights: Weights,
    min_probability: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the fields of `Fragments`. Token t's encoding is `vectors[rows[t]]`."""
    candidates = [(0, 0, 0, 0.0) for _ in range(0)]  # Numba infers an empty list's type from this.
    start = 0  # The sentences `start` up to `end` are one batch.
    while start < len(sentence_offsets) - 1:
        end = start + 1
        while (
            end < len(sentence_offsets) - 1
            and sentence_offsets[end + 1] - sentence_offsets[start] <= _TOKEN_BATCH_SIZE
        ):
            end += 1
        offset = sentence_offsets[start]
        x = _take_rows(vectors, rows[offset : sentence_offsets[end]], 0, vectors.shape[1])
        batch_offsets = np.empty(end - start + 1, np.int64)
        for k in range(len(batch_offsets)):
            batch_offsets[k] = sentence_offsets[start + k] - offset
        context, passed = _run_blocks(x, batch_offsets, weights)
        _score_spans(context, passed, batch_offsets, weights, min_probability, offset, candidates)
        start = end

    integers, scores = np.empty((3, len(candidates)), np.int64), np.empty(len(candidates))
    for k in range(len(candidates)):
        integers[0, k], integers[1, k], integers[2, k], scores[k] = candidates[k]
    return integers[0], integers[1], integers[2], scores


@inlined
def _allocate_aligned(row_count: int, width: int) -> np.ndarray:
    """Like `np.empty`, but starting on a cache line."""
    buffer = np.empty(row_count * width + 16, f32)
    offset = (64 - int(buffer.ctypes.data % 64)) // 4
    return buffer[offset : offset + row_count * width].reshape(row_count, width)


@kernel
def _take_rows(matrix: np.ndarray, rows: np.ndarray, start_column: int, width: int) -> np.ndarray:
    taken = _allocate_aligned(len(rows), width)
    for row in range(len(rows)):
        source = rows[row]
        for k in range(width):
            taken[row, k] = matrix[source, np.uint64(start_column + k)]
    return taken


@inlined
def _apply_affine(layer: Affine, x: np.ndarray) -> np.ndarray:
    y = _allocate_aligned(len(x), layer.weight.shape[1])
    multiply(x, layer.weight, layer.bias, y)
    return y


@inlined
def _run_blocks(
    x: Vectors, sentence_offsets: SentenceOffsets, weights: Weights
) -> tuple[np.ndarray, np.ndarray]:
    """Return every token's final [left, word, right], and the tokens that passed the gate."""
    token_count, width = x.shape
    flat = _allocate_aligned(token_count, 3 * width)
    context: Contexts = flat.reshape(token_count, 3, width)
    scales, shifts = weights.scales, weights.shifts
    passed = np.arange(token_count)
    for depth in range(len(scales)):
        for t in range(token_count):
            for k in range(width):
                context[t, WORD, k] = x[t, k] * scales[depth, k] + shifts[depth, k]
        scan(context, WORD, LEFT, FORWARD, sentence_offsets, weights.alphas, weights.gains)
        scan(context, WORD, RIGHT, BACKWARD, sentence_offsets, weights.alphas, weights.gains)
        if depth == weights.ungated_block_count:
            passed = _find_passing_tokens(flat, weights.gate, -weights.gate_offset)
        if depth < len(weights.hidden):
            rows = (
                flat if len(passed) == token_count else _take_rows(flat, passed, 0, flat.shape[1])
            )
            hidden = reglu(_apply_affine(weights.hidden[depth], rows))
            update = _apply_affine(weights.updates[depth], hidden)
            for row, token in enumerate(passed):
                for k in range(width):
                    x[token, k] += update[row, k]
    return flat, passed


@inlined
def _find_passing_tokens(context: np.ndarray, weight: np.ndarray, min_logit: float) -> np.ndarray:
    passed, count = np.empty(len(context), np.int64), 0
    for t in range(len(context)):
        logit = f32(0)
        for k in range(len(weight)):
            logit += context[t, k] * weight[k]
        if logit >= min_logit:
            passed[count] = t
            count += 1
    return passed[:count]


@inlined
def _score_spans(
    context: np.ndarray,
    passed: np.ndarray,
    sentence_offsets: SentenceOffsets,
    weights: Weights,
    min_probability: float,
    offset: int,
    candidates: Candidates,
) -> None:
    """Classify each span of tokens that all passed, as `SpanClassifier` does."""
    width, lengths, classes = context.shape[1] // 3, weights.lengths, weights.classes
    first_terms = _apply_affine(
        weights.first_token, _take_rows(context, passed, LEFT * width, 2 * width)
    )
    last_terms = _apply_affine(
        weights.last_token, _take_rows(context, passed, WORD * width, 2 * width)
    )
    token_terms = _apply_affine(
        weights.every_token, _take_rows(context, passed, WORD * width, width)
    )
    hidden_size, biases = lengths.shape[1], weights.class_biases
    total, hidden = np.empty(hidden_size, f32), np.empty(hidden_size, f32)
    logits, min_log_probability = np.empty(len(classes), f32), np.log(min_probability)
    sentence = 0
    for i in range(len(passed)):
        start = passed[i]
        while sentence_offsets[sentence + 1] <= start:
            sentence += 1
        for k in range(hidden_size):
            total[k] = 0
        for length_index in range(
            min(len(lengths), len(passed) - i, sentence_offsets[sentence + 1] - start)
        ):
            j = i + length_index
            if passed[j] != start + length_index:
                break
            sum_scale = f32(1 / np.sqrt(length_index + 1))
            for k in range(hidden_size):
                total[k] += token_terms[j, k]
                summed = (
                    first_terms[i, k]
                    + last_terms[j, k]
                    + sum_scale * total[k]
                    + lengths[length_index, k]
                )
                hidden[k] = max(summed, f32(0))
            best = f32(-np.inf)
            for c in range(len(classes)):
                logit = biases[c]
                for k in range(hidden_size):
                    logit += hidden[k] * classes[c, k]
                logits[c] = logit
                best = best if c == NONE else max(best, logit)
            if best - logits[NONE] >= min_log_probability:  # Else every label is less likely.
                _append_candidates(
                    logits,
                    min_probability,
                    offset + start,
                    offset + start + length_index + 1,
                    candidates,
                )


@inlined
def _append_candidates(
    logits: np.ndarray, min_probability: float, start: int, end: int, candidates: Candidates
) -> None:
    max_logit, total, best = f32(-np.inf), 0.0, 0.0
    for c in range(len(logits)):
        max_logit = max(max_logit, logits[c])
    for c in range(len(logits)):
        logits[c] = np.exp(logits[c] - max_logit)
        total += logits[c]
        best = best if c == NONE else max(best, logits[c])
    for c in range(NONE + 1, len(logits)):
        probability = logits[c] / total
        if probability >= min_probability and (
            probability >= NEGLIGIBLE_PROBABILITY or logits[c] == best
        ):
            candidates.append((start, end, c - 1, probability))
