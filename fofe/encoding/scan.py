"""FOFE over dense word vectors: the left and right context of every token.

    left[t]  = alpha * left[t - 1]  + x[t - 1]
    right[t] = alpha * right[t + 1] + x[t + 1]

Both are 0 at a sentence boundary. FOFE is linear, so encoding projected words equals projecting
the sparse code. As matrices, left = W @ x and right = W.T @ x, where W holds the decay weights.
Hence the backward pass of each direction is the other direction.
"""

from itertools import pairwise
from types import ModuleType
from typing import Annotated, NamedTuple

import numpy as np

from fofe.encoding.sparse import BACKWARD, FORWARD
from fofe.jit import kernel
from fofe.nn import Array, get_array_module
from fofe.nn.arrays import Operation
from fofe.nn.kernels.gpu import allocate, launch, to_contiguous

Vectors = Annotated[Array, "tokens width"]
Contexts = Annotated[Array, "tokens 3 width"]
SentenceOffsets = Annotated[Array, "sentences+1"]
PerChannel = Annotated[Array, "width"]

LEFT, WORD, RIGHT = range(3)
"""The middle axis of `Contexts`."""


class FofeParameters(NamedTuple):
    """The arguments of `contexts` that follow the vectors."""

    sentence_offsets: SentenceOffsets
    alphas: PerChannel
    gains: PerChannel

    def to_device(self, xp: ModuleType) -> FofeParameters:
        return FofeParameters(*map(xp.asarray, self))


def compute_left_codes(
    x: Vectors, sentence_offsets: SentenceOffsets, alphas: PerChannel
) -> Vectors:
    left = get_array_module(x).zeros_like(x)
    for start, end in pairwise(sentence_offsets.tolist()):
        for t in range(start + 1, end):
            left[t] = alphas * left[t - 1] + x[t - 1]
    return left


def compute_right_codes(
    x: Vectors, sentence_offsets: SentenceOffsets, alphas: PerChannel
) -> Vectors:
    right = get_array_module(x).zeros_like(x)
    for start, end in pairwise(sentence_offsets.tolist()):
        for t in reversed(range(start, end - 1)):
            right[t] = alphas * right[t + 1] + x[t + 1]
    return right


@Operation
def contexts(
    x: Vectors, sentence_offsets: SentenceOffsets, alphas: PerChannel, gains: PerChannel
) -> Contexts:
    """Return [left code, word, right code] for each token, the codes scaled by `gains`."""
    left = compute_left_codes(x, sentence_offsets, alphas)
    right = compute_right_codes(x, sentence_offsets, alphas)
    return get_array_module(x).stack([gains * left, x, gains * right], axis=1)


@Operation
def contexts_backward(
    d_y: Contexts, sentence_offsets: SentenceOffsets, alphas: PerChannel, gains: PerChannel
) -> Vectors:
    # A word is in the left context of the tokens to its right, and vice versa.
    from_left = compute_right_codes(d_y[:, LEFT], sentence_offsets, alphas)
    from_right = compute_left_codes(d_y[:, RIGHT], sentence_offsets, alphas)
    return d_y[:, WORD] + gains * (from_left + from_right)


@kernel
def scan(
    rows: Contexts,
    source: int,
    target: int,
    direction: int,
    sentence_offsets: SentenceOffsets,
    alphas: PerChannel,
    gains: PerChannel,
) -> None:
    """Write the code of `rows[:, source]` before each token to `rows[:, target]`."""
    code = np.empty(len(alphas), rows.dtype)
    for sentence in range(len(sentence_offsets) - 1):
        start, end = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        for k in range(len(code)):
            code[k] = 0
        for step in range(end - start):
            t = start + step if direction == FORWARD else end - 1 - step
            for k in range(len(code)):
                word = rows[t, source, k]
                rows[t, target, k] = gains[k] * code[k]
                code[k] = alphas[k] * code[k] + word


@contexts.register_cpu_kernel
def _compute_contexts_on_cpu(
    x: Vectors, sentence_offsets: SentenceOffsets, alphas: PerChannel, gains: PerChannel
) -> Contexts:
    y = np.empty((len(x), 3, x.shape[1]), x.dtype)
    y[:, WORD] = x
    scan(y, WORD, LEFT, FORWARD, sentence_offsets, alphas, gains)
    scan(y, WORD, RIGHT, BACKWARD, sentence_offsets, alphas, gains)
    return y


@contexts_backward.register_cpu_kernel
def _backpropagate_contexts_on_cpu(
    d_y: Contexts, sentence_offsets: SentenceOffsets, alphas: PerChannel, gains: PerChannel
) -> Vectors:
    parts = np.empty((len(d_y), 3, d_y.shape[2]), d_y.dtype)
    parts[:] = d_y
    scan(parts, LEFT, LEFT, BACKWARD, sentence_offsets, alphas, gains)
    scan(parts, RIGHT, RIGHT, FORWARD, sentence_offsets, alphas, gains)
    return parts[:, LEFT] + parts[:, WORD] + parts[:, RIGHT]


def _launch(
    name: str, x: Array, sentence_offsets: SentenceOffsets, out: Array, *per_channel: Array
) -> Array:
    width = x.shape[-1]
    arrays = sentence_offsets, *per_channel, to_contiguous(x), out
    launch(name, (len(sentence_offsets) - 1) * width, width, *arrays, package="fofe.encoding")
    return out


@contexts.register_gpu_kernel
def _compute_contexts_on_gpu(
    x: Vectors, sentence_offsets: SentenceOffsets, alphas: PerChannel, gains: PerChannel
) -> Contexts:
    return _launch("contexts", x, sentence_offsets, allocate(len(x), 3, x.shape[1]), alphas, gains)


@contexts_backward.register_gpu_kernel
def _backpropagate_contexts_on_gpu(
    d_y: Contexts, sentence_offsets: SentenceOffsets, alphas: PerChannel, gains: PerChannel
) -> Vectors:
    d_x = allocate(len(d_y), d_y.shape[2])
    return _launch("contexts_backward", d_y, sentence_offsets, d_x, alphas, gains)
