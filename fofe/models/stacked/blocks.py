"""The residual FOFE block, which is the stacked model's only source of word order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from fofe.encoding.scan import FofeParameters, Vectors, contexts, contexts_backward
from fofe.nn import Array, Backward, BatchNorm, Chain, Rng, SparseRows, get_array_module
from fofe.nn.operations import project, project_backward

ALPHAS = (0.0, 0.4, 0.7, 0.9)
"""Each applies to a quarter of the channels. At 0 the code is the adjacent token alone."""

FlatContexts = Annotated[Array, "tokens 3*width"]


class BlockState(NamedTuple):
    """The input and output of a block, or their gradients."""

    tokens: Vectors
    contexts: FlatContexts


def compute_decay_factors(width: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each channel's alpha, and the gain that gives its code the variance of a word."""
    alphas = np.array(ALPHAS, np.float32)[np.arange(width) * len(ALPHAS) // width]
    return alphas, np.sqrt(1 - alphas**2)


def forward_contexts(
    norm: BatchNorm, x: Vectors, fofe_parameters: FofeParameters, rng: Rng
) -> tuple[FlatContexts, Backward]:
    """Normalise the tokens, and concatenate each with the FOFE codes to its left and right."""
    normalized, norm_backward = norm.forward(x, rng)

    def backward(d_y: FlatContexts) -> Vectors:
        return norm_backward(contexts_backward(d_y.reshape(len(x), 3, -1), *fofe_parameters))

    return contexts(normalized, *fofe_parameters).reshape(len(x), -1), backward


@dataclass
class Block:
    """tokens += update(contexts), and then the contexts are recomputed from the new tokens."""

    update: Chain
    norm: BatchNorm
    fofe_parameters: FofeParameters
    selection: SparseRows | None
    """A one-hot row for each token to update. None for all."""

    def forward(
        self, x: BlockState, rng: Rng = None
    ) -> tuple[BlockState, Callable[[BlockState], BlockState]]:
        selected, select_backward = select_rows(x.contexts, self.selection)
        update, update_backward = self.update.forward(selected, rng)
        if self.selection is None:
            tokens = x.tokens + update
        else:
            tokens = x.tokens.copy()
            project_backward(update, self.selection, tokens)  # tokens[selection] += update
        new_contexts, scan_backward = forward_contexts(self.norm, tokens, self.fofe_parameters, rng)

        def backward(d_y: BlockState) -> BlockState:
            d_tokens = scan_backward(d_y.contexts) + d_y.tokens
            d_update, _ = select_rows(d_tokens, self.selection)
            return BlockState(d_tokens, select_backward(update_backward(d_update)))

        return BlockState(tokens, new_contexts), backward


def select_rows(x: Array, selection: SparseRows | None) -> tuple[Array, Backward]:
    """Return `selection @ x`, or all of x for None, and the backward function."""
    if selection is None:
        return x, lambda d_y: d_y

    def backward(d_y: Array) -> Array:
        d_x = get_array_module(x).zeros(x.shape, x.dtype)
        project_backward(d_y, selection, d_x)
        return d_x

    return project(x, selection), backward
