"""Numba kernels. Each fuses the passes of an operation's reference implementation into one."""

import numpy as np

from fofe.jit import kernel
from fofe.nn import operations, optimizers
from fofe.nn.arrays import SparseRows
from fofe.nn.kernels.matmul import multiply
from fofe.nn.kernels.simd import SIMD_WIDTH
from fofe.nn.operations import VARIANCE_EPSILON, Inputs, Outputs, PerUnit, Weight
from fofe.nn.optimizers import BETA1, BETA2, EPSILON, Rows, Touched

f32, u32 = np.float32, np.uint32

_MAX_WEIGHT_SIZE = 400_000  # For larger matrices, BLAS's blocking and threads are faster.
_ROW_BATCH_SIZE = 64  # These rows fit in the L1 cache.
_MIN_MOMENT = 1e-30


def _is_faster_than_blas(weight: Weight) -> bool:
    return weight.size <= _MAX_WEIGHT_SIZE and weight.shape[1] % SIMD_WIDTH == 0


@operations.affine.register_cpu_kernel
def affine(x: Inputs, weight: Weight, bias: PerUnit) -> Outputs:
    if not _is_faster_than_blas(weight):
        return operations.affine.reference(x, weight, bias)
    y = np.empty((len(x), len(bias)), f32)
    multiply(x, weight, bias[None], y)
    return y


@operations.affine_backward_input.register_cpu_kernel
def affine_backward_input(d_y: Outputs, weight: Weight) -> Inputs:
    if not _is_faster_than_blas(weight.T):
        return d_y @ weight.T
    return affine(d_y, np.ascontiguousarray(weight.T), np.zeros(len(weight), f32))


@operations.affine_backward_weights.register_cpu_kernel
def affine_backward_weights(d_y: Outputs, x: Inputs, d_weight: Weight, d_bias: PerUnit) -> None:
    if _is_faster_than_blas(d_weight):
        _add_weight_gradients(np.ascontiguousarray(d_y), x, d_weight, d_bias)
    else:
        operations.affine_backward_weights.reference(d_y, x, d_weight, d_bias)


@kernel
def _add_weight_gradients(d_y: Outputs, x: Inputs, d_weight: Weight, d_bias: PerUnit) -> None:
    for start in range(0, len(x), _ROW_BATCH_SIZE):
        rows = slice(start, start + _ROW_BATCH_SIZE)
        multiply(x[rows].T, d_y[rows], d_weight, d_weight)
    for row in range(len(d_y)):
        for unit in range(len(d_bias)):
            d_bias[unit] += d_y[row, unit]


@operations.project.register_cpu_kernel
@kernel
def project(table: Weight, rows: SparseRows) -> Outputs:
    y = np.zeros((len(rows.starts) - 1, table.shape[1]), f32)
    for row in range(len(y)):
        for k in range(rows.starts[row], rows.starts[row + 1]):
            column, weight = u32(rows.columns[k]), rows.weights[k]
            for unit in range(table.shape[1]):
                y[row, unit] += weight * table[column, unit]
    return y


@operations.project_backward.register_cpu_kernel
@kernel
def project_backward(d_y: Outputs, rows: SparseRows, d_table: Weight) -> None:
    for row in range(len(d_y)):
        for k in range(rows.starts[row], rows.starts[row + 1]):
            column, weight = u32(rows.columns[k]), rows.weights[k]
            for unit in range(d_y.shape[1]):
                d_table[column, unit] += weight * d_y[row, unit]


@operations.dropout.register_cpu_kernel
@kernel
def dropout(x: Outputs, rate: float, key: int, rectify: bool) -> Outputs:
    values, y = x.ravel(), np.empty(x.size, f32)
    limit, scale = u32(rate * 2**32), f32(1 / (1 - rate))
    min_value = f32(0) if rectify else f32(-np.inf)
    for index in range(x.size):
        noise = u32(u32(index + key) * u32(0x9E3779B1))
        noise = u32(u32(noise ^ noise >> u32(15)) * u32(0x7FEB352D))
        noise = u32(u32(noise ^ noise >> u32(15)) * u32(0x846CA68B))
        value = min_value if values[index] < min_value else values[index]
        y[index] = value * (scale if u32(noise ^ noise >> u32(15)) >= limit else f32(0))
    return y.reshape(x.shape)


@operations.relu_backward.register_cpu_kernel
@kernel
def relu_backward(d_y: Outputs, y: Outputs, scale: float) -> Outputs:
    d_x = np.empty(y.shape, f32)
    for row in range(len(y)):
        for unit in range(y.shape[1]):
            d_x[row, unit] = d_y[row, unit] * (f32(scale) if y[row, unit] > 0 else f32(0))
    return d_x


@operations.reglu.register_cpu_kernel
@kernel
def reglu(x: Inputs) -> Outputs:
    half = x.shape[1] // 2
    y = np.empty((len(x), half), f32)
    for row in range(len(x)):
        for unit in range(half):
            gate = f32(0) if x[row, unit] < 0 else x[row, unit]
            y[row, unit] = gate * x[row, np.uint64(half + unit)]
    return y


@operations.reglu_backward.register_cpu_kernel
@kernel
def reglu_backward(d_y: Outputs, x: Inputs) -> Inputs:
    d_x, half = np.empty(x.shape, f32), d_y.shape[1]
    for row in range(len(x)):
        for unit in range(half):
            d_gated = d_y[row, unit] * (f32(1) if x[row, unit] > 0 else f32(0))
            d_x[row, unit] = d_gated * x[row, np.uint64(half + unit)]
        for unit in range(half):
            d_x[row, np.uint64(half + unit)] = d_y[row, unit] * max(x[row, unit], f32(0))
    return d_x


@operations.batch_norm.register_cpu_kernel
@kernel
def batch_norm(
    x: Outputs,
    gain: PerUnit,
    bias: PerUnit,
    running_mean: PerUnit,
    running_variance: PerUnit,
    momentum: float,
) -> tuple[Outputs, PerUnit, PerUnit]:
    row_count, width = x.shape
    mean, variance, inverse_std = np.zeros(width, f32), np.zeros(width, f32), np.zeros(width, f32)
    row_weight = f32(1 / row_count)
    for row in range(row_count):
        for unit in range(width):
            mean[unit] += row_weight * x[row, unit]
    for row in range(row_count):
        for unit in range(width):
            centred = x[row, unit] - mean[unit]
            variance[unit] += row_weight * centred * centred
    for unit in range(width):
        running_mean[unit] += momentum * (mean[unit] - running_mean[unit])
        running_variance[unit] += momentum * (variance[unit] - running_variance[unit])
        inverse_std[unit] = 1 / np.sqrt(variance[unit] + VARIANCE_EPSILON)
    y = np.empty(x.shape, f32)
    for row in range(row_count):
        for unit in range(width):
            y[row, unit] = (x[row, unit] - mean[unit]) * inverse_std[unit] * gain[unit] + bias[unit]
    return y, mean, inverse_std


@operations.batch_norm_backward.register_cpu_kernel
@kernel
def batch_norm_backward(
    d_y: Outputs,
    x: Outputs,
    mean: PerUnit,
    inverse_std: PerUnit,
    gain: PerUnit,
    d_gain: PerUnit,
    d_bias: PerUnit,
) -> Outputs:
    row_count, width = x.shape
    d_bias_sum, d_gain_sum = np.zeros(width, f32), np.zeros(width, f32)
    for row in range(row_count):
        for unit in range(width):
            d_bias_sum[unit] += d_y[row, unit]
            d_gain_sum[unit] += d_y[row, unit] * (x[row, unit] - mean[unit]) * inverse_std[unit]
    for unit in range(width):
        d_bias[unit] += d_bias_sum[unit]
        d_gain[unit] += d_gain_sum[unit]
    d_x, row_weight = np.empty(x.shape, f32), f32(1 / row_count)
    for row in range(row_count):
        for unit in range(width):
            standardized = (x[row, unit] - mean[unit]) * inverse_std[unit]
            common = row_weight * (d_bias_sum[unit] + standardized * d_gain_sum[unit])
            d_x[row, unit] = gain[unit] * inverse_std[unit] * (d_y[row, unit] - common)
    return d_x


@operations.softmax_cross_entropy.register_cpu_kernel
@kernel
def softmax_cross_entropy(
    logits: Outputs, targets: Outputs, scale: float
) -> tuple[np.ndarray, Outputs]:
    loss, d_logits = np.zeros(1, f32), np.empty(logits.shape, f32)
    for row in range(len(logits)):
        max_logit, total = f32(-np.inf), f32(0)
        for label in range(logits.shape[1]):
            max_logit = max(max_logit, logits[row, label])
        for label in range(logits.shape[1]):
            d_logits[row, label] = np.exp(logits[row, label] - max_logit)
            total += d_logits[row, label]
        normalizer = max_logit + np.log(total)
        for label in range(logits.shape[1]):
            loss[0] += scale * targets[row, label] * (normalizer - logits[row, label])
            d_logits[row, label] = scale * (d_logits[row, label] / total - targets[row, label])
    return loss, d_logits


@optimizers.adam_update.register_cpu_kernel
@kernel
def adam_update(
    value: Rows,
    grad: Rows,
    first_moment: Rows,
    second_moment: Rows,
    touched: Touched,
    clip: np.ndarray,
    learning_rate: float,
    decay_factor: float,
) -> None:
    factor = clip[0]
    for row in range(len(value)):
        if touched[row]:
            for unit in range(value.shape[1]):
                gradient = grad[row, unit] * factor
                first = f32(BETA1) * first_moment[row, unit] + f32(1 - BETA1) * gradient
                second = (
                    f32(BETA2) * second_moment[row, unit] + f32(1 - BETA2) * gradient * gradient
                )
                # A dead unit's moment would decay into denormal values, which are slow.
                first_moment[row, unit] = first if abs(first) > f32(_MIN_MOMENT) else f32(0)
                second_moment[row, unit] = second
                direction = first / (np.sqrt(second) + f32(EPSILON))
                value[row, unit] = (
                    f32(decay_factor) * value[row, unit] - f32(learning_rate) * direction
                )
                grad[row, unit] = 0


@optimizers.sgd_update.register_cpu_kernel
@kernel
def sgd_update(value: Rows, grad: Rows, touched: Touched, learning_rate: float) -> None:
    for row in range(len(value)):
        if touched[row]:
            for unit in range(value.shape[1]):
                value[row, unit] -= f32(learning_rate) * grad[row, unit]
                grad[row, unit] = 0


@optimizers.compute_clip_factor.register_cpu_kernel
@kernel
def compute_clip_factor(grad: Rows, max_norm: float) -> np.ndarray:
    total, values = f32(0), grad.ravel()
    for index in range(len(values)):
        total += values[index] * values[index]
    return np.full(1, max_norm / max(np.sqrt(total), max_norm), f32)
