"""Arrays on either device, and operations that have an optimised kernel for each."""

from collections.abc import Callable
from functools import update_wrapper
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

type Array = Any
"""A NumPy or CuPy array."""


def is_on_gpu(array: Array) -> bool:
    return type(array) is not np.ndarray and hasattr(type(array), "__cuda_array_interface__")


def get_array_module(array: Array) -> ModuleType:
    """Return `numpy` or `cupy`, whichever made the array."""
    return import_module("cupy") if is_on_gpu(array) else np


def to_host(array: Array) -> np.ndarray:
    """Return the array in main memory. For a CuPy array, this waits for the GPU."""
    return array.get() if is_on_gpu(array) else array


class SparseRows(NamedTuple):
    """A CSR matrix: row `r` has `weights[k]` in column `columns[k]`, for k in `starts[r:r+2]`.

    A column may occur twice in a row, and then its weights add up.
    """

    starts: Array
    columns: Array
    weights: Array

    @classmethod
    def one_hot(cls, columns: np.ndarray) -> SparseRows:
        """Return the matrix M for which `M @ x` is `x[columns]`."""
        row_count = len(columns)
        starts = np.arange(row_count + 1, dtype=np.int32)
        return cls(starts, columns.astype(np.int32), np.ones(row_count, np.float32))

    def select_columns(self, start: int, end: int) -> SparseRows:
        """Return `matrix[:, start:end]` of a matrix in main memory."""
        entries = np.flatnonzero((self.columns >= start) & (self.columns < end))
        starts = np.searchsorted(entries, self.starts).astype(np.int32)
        return SparseRows(starts, self.columns[entries] - start, self.weights[entries])

    def to_device(self, array: Array) -> SparseRows:
        """Return this matrix on the device of `array`."""
        return SparseRows(*map(get_array_module(array).asarray, self))

    def to_csr(self, column_count: int, dtype: Any = np.float32) -> Any:
        """Return SciPy's CSR matrix, or CuPy's."""
        sparse = import_module("cupyx.scipy.sparse" if is_on_gpu(self.starts) else "scipy.sparse")
        parts = (self.weights.astype(dtype), self.columns, self.starts)
        matrix = sparse.csr_matrix(parts, shape=(len(self.starts) - 1, column_count), copy=True)
        matrix.sum_duplicates()
        return matrix


class Operation[**Arguments, Result]:
    """A reference implementation in array code, for which optimised kernels may be registered.

    The reference implementation is the definition. A kernel runs instead when the first argument
    is a non-empty float32 array on the kernel's device. Tests check that their results are equal.
    """

    def __init__(self, reference: Callable[Arguments, Result]) -> None:
        update_wrapper(self, reference)
        self.reference = self.cpu_kernel = self.gpu_kernel = reference

    def register_cpu_kernel(
        self, kernel: Callable[Arguments, Result]
    ) -> Callable[Arguments, Result]:
        self.cpu_kernel = kernel
        return kernel

    def register_gpu_kernel(
        self, kernel: Callable[Arguments, Result]
    ) -> Callable[Arguments, Result]:
        self.gpu_kernel = kernel
        return kernel

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        x: Array = args[0]
        if x.dtype != np.float32 or not x.size:
            return self.reference(*args, **kwargs)
        kernel = self.gpu_kernel if is_on_gpu(x) else self.cpu_kernel
        return kernel(*args, **kwargs)
