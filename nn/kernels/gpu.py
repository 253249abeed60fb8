"""Launchers of the CUDA kernels in `kernels.cu`.

At these sizes a GPU waits for Python, so the cost is the number of calls. Each operation is
one launch, or one launch and a cuBLAS product. CuPy is imported at the first launch.
"""

import math
from functools import cache
from importlib import import_module, resources
from typing import Any

import numpy as np

from fofe.nn import operations, optimizers
from fofe.nn.arrays import Array, SparseRows
from fofe.nn.operations import VARIANCE_EPSILON, Inputs, Outputs, PerUnit, Weight
from fofe.nn.optimizers import BETA1, BETA2, EPSILON, Rows, Touched

_BLOCK_SIZE, _WARP_SIZE = 128, 32
_SCALARS = np.array([0, 1], np.float32)  # cuBLAS takes its factors by address.
_ZERO, _ONE = _SCALARS.ctypes.data, _SCALARS.ctypes.data + _SCALARS.itemsize


@cache
def _get_cupy() -> Any:
    return import_module("cupy")


@cache
def _compile_module(package: str) -> Any:
    return _get_cupy().RawModule(code=(resources.files(package) / "kernels.cu").read_text("utf-8"))


@cache
def _get_kernel(package: str, name: str) -> Any:
    return _compile_module(package).get_function(name)


def launch(name: str, thread_count: int, *arguments: Any, package: str = "fofe.nn.kernels") -> None:
    """Run a kernel of the package's `kernels.cu`. Python numbers arrive as 64 bits."""
    if thread_count:
        grid = (math.ceil(thread_count / _BLOCK_SIZE),)
        _get_kernel(package, name)(grid, (_BLOCK_SIZE,), (thread_count, *arguments))


def allocate(*shape: int) -> Array:
    return _get_cupy().ndarray(shape, np.float32)


def to_contiguous(array: Array) -> Array:
    return array if array.flags.c_contiguous else _get_cupy().ascontiguousarray(array)


def _multiply(
    a: Array, transpose_a: bool, b: Array, transpose_b: bool, beta: int, out: Array
) -> None:
    """out = a @ b + beta * out, without CuPy's checks. `beta` is the address of 0 or 1."""
    a, b = to_contiguous(a), to_contiguous(b)
    # cuBLAS reads matrices by column, so it sees each one transposed: out.T = b.T @ a.T.
    cuda = _get_cupy().cuda
    cuda.cublas.sgemm(
        *(cuda.get_cublas_handle(), int(transpose_b), int(transpose_a)),
        *(out.shape[1], len(out), a.shape[0 if transpose_a else 1]),
        *(_ONE, b.data.ptr, b.shape[1], a.data.ptr, a.shape[1], beta, out.data.ptr, out.shape[1]),
    )


@operations.affine.register_gpu_kernel
def affine(x: Inputs, weight: Weight, bias: PerUnit) -> Outputs:
    y = allocate(len(x), len(bias))
    launch("repeat_rows", y.size, len(bias), bias, y)
    _multiply(x, False, weight, False, _ONE, y)
    return y


@operations.affine_backward_input.register_gpu_kernel
def affine_backward_input(d_y: Outputs, weight: Weight) -> Inputs:
    d_x = allocate(len(d_y), len(weight))
    _multiply(d_y, False, weight, True, _ZERO, d_x)
    return d_x


@operations.affine_backward_weights.register_gpu_kernel
def affine_backward_weights(d_y: Outputs, x: Inputs, d_weight: Weight, d_bias: PerUnit) -> None:
    d_y = to_contiguous(d_y)
    if x.size:
        _multiply(x, True, d_y, False, _ONE, d_weight)
    launch("add_column_sums", _WARP_SIZE * len(d_bias), *d_y.shape, d_y, d_bias)


@operations.project.register_gpu_kernel
def project(table: Weight, rows: SparseRows) -> Outputs:
    y = allocate(len(rows.starts) - 1, table.shape[1])
    launch("project", y.size, y.shape[1], *rows, to_contiguous(table), y)
    return y


@operations.project_backward.register_gpu_kernel
def project_backward(d_y: Outputs, rows: SparseRows, d_table: Weight) -> None:
    launch("project_backward", d_y.size, d_y.shape[1], *rows, to_contiguous(d_y), d_table)


@operations.mark_touched_rows.register_gpu_kernel
def mark_touched_rows(d_table: Weight, rows: SparseRows, touched: Touched) -> None:
    launch("mark_touched_rows", len(rows.columns), rows.columns, touched)


@operations.dropout.register_gpu_kernel
def dropout(x: Outputs, rate: float, key: int, rectify: bool) -> Outputs:
    y = allocate(*x.shape)
    launch("dropout", x.size, to_contiguous(x), float(rate), key, int(rectify), y)
    return y


@operations.relu_backward.register_gpu_kernel
def relu_backward(d_y: Outputs, y: Outputs, scale: float) -> Outputs:
    d_x = allocate(*y.shape)
    launch("relu_backward", y.size, to_contiguous(d_y), y, float(scale), d_x)
    return d_x


@operations.reglu.register_gpu_kernel
def reglu(x: Inputs) -> Outputs:
    y = allocate(len(x), x.shape[1] // 2)
    launch("reglu", y.size, y.shape[1], to_contiguous(x), y)
    return y


@operations.reglu_backward.register_gpu_kernel
def reglu_backward(d_y: Outputs, x: Inputs) -> Inputs:
    d_x = allocate(*x.shape)
    launch("reglu_backward", d_y.size, d_y.shape[1], to_contiguous(d_y), to_contiguous(x), d_x)
    return d_x


@operations.batch_norm.register_gpu_kernel
def batch_norm(
    x: Outputs,
    gain: PerUnit,
    bias: PerUnit,
    running_mean: PerUnit,
    running_variance: PerUnit,
    momentum: float,
) -> tuple[Outputs, PerUnit, PerUnit]:
    results = allocate(*x.shape), allocate(len(gain)), allocate(len(gain))
    inputs = to_contiguous(x), gain, bias, running_mean, running_variance, float(momentum)
    launch("batch_norm", _WARP_SIZE * len(gain), *x.shape, *inputs, VARIANCE_EPSILON, *results)
    return results


@operations.batch_norm_backward.register_gpu_kernel
def batch_norm_backward(
    d_y: Outputs,
    x: Outputs,
    mean: PerUnit,
    inverse_std: PerUnit,
    gain: PerUnit,
    d_gain: PerUnit,
    d_bias: PerUnit,
) -> Outputs:
    d_x = allocate(*x.shape)
    inputs = to_contiguous(d_y), to_contiguous(x), mean, inverse_std, gain
    launch("batch_norm_backward", _WARP_SIZE * len(gain), *x.shape, *inputs, d_gain, d_bias, d_x)
    return d_x


@operations.softmax_cross_entropy.register_gpu_kernel
def softmax_cross_entropy(logits: Outputs, targets: Outputs, scale: float) -> tuple[Array, Outputs]:
    loss, d_logits = _get_cupy().zeros(1, np.float32), allocate(*logits.shape)
    inputs = to_contiguous(logits), to_contiguous(targets), float(scale)
    launch("softmax_cross_entropy", *logits.shape, *inputs, loss, d_logits)
    return loss, d_logits


@optimizers.adam_update.register_gpu_kernel
def adam_update(
    value: Rows,
    grad: Rows,
    first_moment: Rows,
    second_moment: Rows,
    touched: Touched,
    clip: Array,
    learning_rate: float,
    decay_factor: float,
) -> None:
    arrays = value, grad, first_moment, second_moment, touched, clip
    scalars = float(learning_rate), float(decay_factor), BETA1, BETA2, EPSILON
    launch("adam_update", value.size, value.shape[1], *arrays, *scalars)


@optimizers.sgd_update.register_gpu_kernel
def sgd_update(value: Rows, grad: Rows, touched: Touched, learning_rate: float) -> None:
    launch(
        "sgd_update",
        _WARP_SIZE * len(value),
        value.shape[1],
        value,
        grad,
        touched,
        float(learning_rate),
    )
