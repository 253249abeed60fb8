"""The arithmetic of the layers, as reference implementations for NumPy and CuPy.

`d_x` is the gradient of the loss with respect to `x`. A parameter's gradient is added to,
because a layer may be used twice in one step. The optimised kernels are in `kernels/`.
"""

from typing import Annotated

import numpy as np

from fofe.nn.arrays import Array, Operation, SparseRows, get_array_module

Inputs = Annotated[Array, "batch input_dim"]
Outputs = Annotated[Array, "batch output_dim"]
Weight = Annotated[Array, "input_dim output_dim"]
PerUnit = Annotated[Array, "output_dim"]
Loss = Annotated[Array, "1"]

VARIANCE_EPSILON = 1e-5


@Operation
def affine(x: Inputs, weight: Weight, bias: PerUnit) -> Outputs:
    return x @ weight + bias


@Operation
def affine_backward_input(d_y: Outputs, weight: Weight) -> Inputs:
    return d_y @ weight.T


@Operation
def affine_backward_weights(d_y: Outputs, x: Inputs, d_weight: Weight, d_bias: PerUnit) -> None:
    d_weight += x.T @ d_y
    d_bias += d_y.sum(axis=0)


@Operation
def project(table: Weight, rows: SparseRows) -> Outputs:
    """Multiply a sparse matrix by the table: each output is a weighted sum of its rows."""
    return rows.to_csr(len(table), table.dtype) @ table


@Operation
def project_backward(d_y: Outputs, rows: SparseRows, d_table: Weight) -> None:
    if len(d_y):
        d_table += rows.to_csr(len(d_table), d_y.dtype).T @ d_y


@Operation
def mark_touched_rows(
    d_table: Weight, rows: SparseRows, touched: Annotated[Array, "input_dim"]
) -> None:
    """Set `touched` for each row of `d_table` that `project_backward` adds to."""
    touched[rows.columns] = True


@Operation
def dropout(x: Outputs, rate: float, key: int, rectify: bool) -> Outputs:
    """Zero a fraction `rate` of the values and scale up the rest; with `rectify`, ReLU too.

    The noise is a hash of the key and the index, so every device computes the same mask, and
    the backward pass can recompute it.
    """
    xp = get_array_module(x)
    noise = xp.arange(x.size, dtype=np.uint32).reshape(x.shape) + np.uint32(key)
    for multiplier in (0x9E3779B1, 0x7FEB352D, 0x846CA68B):
        noise *= np.uint32(multiplier)
        noise ^= noise >> np.uint32(15)
    is_kept = noise >= np.uint32(rate * 2**32)
    y = xp.maximum(x, 0) if rectify else x
    return xp.where(is_kept, y / (1 - rate), 0)


@Operation
def relu_backward(d_y: Outputs, y: Outputs, scale: float) -> Outputs:
    return get_array_module(y).where(y > 0, d_y * scale, 0)


@Operation
def reglu(x: Annotated[Array, "batch 2*output_dim"]) -> Outputs:
    xp = get_array_module(x)
    gates, values = xp.split(x, 2, axis=1)
    return xp.maximum(gates, 0) * values


@Operation
def reglu_backward(d_y: Outputs, x: Annotated[Array, "batch 2*output_dim"]) -> Inputs:
    xp = get_array_module(x)
    gates, values = xp.split(x, 2, axis=1)
    d_gated = xp.where(gates > 0, d_y, 0)
    return xp.concatenate([d_gated * values, d_gated * gates], axis=1)


@Operation
def batch_norm(
    x: Outputs,
    gain: PerUnit,
    bias: PerUnit,
    running_mean: PerUnit,
    running_variance: PerUnit,
    momentum: float,
) -> tuple[Outputs, PerUnit, PerUnit]:
    """Standardise each column over the batch. Return y, the mean and 1 / std."""
    mean, variance = x.mean(axis=0), x.var(axis=0)
    running_mean += momentum * (mean - running_mean)
    running_variance += momentum * (variance - running_variance)
    inverse_std = (variance + VARIANCE_EPSILON) ** -0.5
    return (x - mean) * inverse_std * gain + bias, mean, inverse_std


@Operation
def batch_norm_backward(
    d_y: Outputs,
    x: Outputs,
    mean: PerUnit,
    inverse_std: PerUnit,
    gain: PerUnit,
    d_gain: PerUnit,
    d_bias: PerUnit,
) -> Outputs:
    standardized = (x - mean) * inverse_std
    d_bias_sum, d_gain_sum = d_y.sum(axis=0), (d_y * standardized).sum(axis=0)
    d_bias += d_bias_sum
    d_gain += d_gain_sum
    # y is invariant to shifting or scaling a column of x, so those parts of d_y drop out.
    return gain * inverse_std * (d_y - (d_bias_sum + standardized * d_gain_sum) / len(x))


def softmax(logits: Outputs) -> Outputs:
    exponentials = get_array_module(logits).exp(logits - logits.max(axis=1, keepdims=True))
    return exponentials / exponentials.sum(axis=1, keepdims=True)


def log_softmax(logits: Outputs) -> Outputs:
    xp = get_array_module(logits)
    shifted = logits - logits.max(axis=1, keepdims=True)  # So that exp cannot overflow.
    return shifted - xp.log(xp.exp(shifted).sum(axis=1, keepdims=True))


@Operation
def softmax_cross_entropy(logits: Outputs, targets: Outputs, scale: float) -> tuple[Loss, Outputs]:
    """Return `scale` times the summed loss, and its gradient.

    Each row of `targets` is a distribution over the classes: one-hot for a hard label.
    """
    log_probabilities = log_softmax(logits)
    loss = -(targets * log_probabilities).sum().reshape(1)
    return scale * loss, scale * (get_array_module(logits).exp(log_probabilities) - targets)


def partial_cross_entropy(
    logits: Outputs, targets: Outputs, allowed: Outputs | None, scale: float
) -> tuple[Loss, Outputs]:
    """Like `softmax_cross_entropy`, where the target "class 0" means "any allowed class".

    `allowed` weights each class from 0 to 1, and is positive somewhere in each row. None allows
    only class 0. For each row, with p = softmax(logits):

        loss = -sum(targets[1:] * log(p[1:])) - targets[0] * log(sum(allowed * p))
    """
    if allowed is None:
        return softmax_cross_entropy(logits, targets, scale)
    xp = get_array_module(logits)
    log_p = log_softmax(logits)
    with np.errstate(divide="ignore"):
        log_terms = log_p + xp.log(allowed)
    max_term = log_terms.max(axis=1, keepdims=True)
    log_sum = max_term + xp.log(xp.exp(log_terms - max_term).sum(axis=1, keepdims=True))
    loss = -(targets[:, 1:] * log_p[:, 1:]).sum() - (targets[:, :1] * log_sum).sum()
    # The gradient is that of targets which split targets[0] in proportion to allowed * p.
    split_targets = targets[:, :1] * xp.exp(log_terms - log_sum)
    split_targets[:, 1:] += targets[:, 1:]
    return scale * loss.reshape(1), scale * (xp.exp(log_p) - split_targets)
