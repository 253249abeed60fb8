"""The matrix product for small layers on a CPU.

Unlike BLAS, it can be called from other kernels without SciPy, starts no threads, adds the
bias in the same pass, and gives a row the same result in any batch.
"""

from typing import Annotated

import numpy as np

from fofe.jit import kernel
from fofe.nn.kernels.simd import SIMD_WIDTH, add_scaled, load, store


@kernel
def multiply(
    x: Annotated[np.ndarray, "rows input_dim"],
    weight: Annotated[np.ndarray, "input_dim output_dim"],
    addend: Annotated[np.ndarray, "rows|1 output_dim"],
    out: Annotated[np.ndarray, "rows output_dim"],
) -> None:
    """out = addend + x @ weight, where `addend` is a bias or `out` itself.

    All arguments but `x` must have contiguous rows. Widths that are multiples of 64 are fastest.
    """
    last, input_dim, output_dim = len(x) - 1, x.shape[1], weight.shape[1]
    # A stride of 0 broadcasts a bias to all rows.
    stride = 0 if len(addend) == 1 else 1
    for column in range(0, output_dim - SIMD_WIDTH + 1, SIMD_WIDTH):
        # Six rows share each load of weights. The last rows are repeated as padding.
        for r0 in range(0, last + 1, 6):
            r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
            r4, r5 = min(r0 + 4, last), min(r0 + 5, last)
            s0, s1 = load(addend, r0 * stride, column), load(addend, r1 * stride, column)
            s2, s3 = load(addend, r2 * stride, column), load(addend, r3 * stride, column)
            s4, s5 = load(addend, r4 * stride, column), load(addend, r5 * stride, column)
            for k in range(input_dim):
                w = load(weight, k, column)
                s0, s1 = add_scaled(x, r0, k, w, s0), add_scaled(x, r1, k, w, s1)
                s2, s3 = add_scaled(x, r2, k, w, s2), add_scaled(x, r3, k, w, s3)
                s4, s5 = add_scaled(x, r4, k, w, s4), add_scaled(x, r5, k, w, s5)
            store(out, r0, column, s0)
            store(out, r1, column, s1)
            store(out, r2, column, s2)
            store(out, r3, column, s3)
            store(out, r4, column, s4)
            store(out, r5, column, s5)

    for column in range(output_dim - output_dim % SIMD_WIDTH, output_dim):
        for row in range(last + 1):
            total = addend[row * stride, column]
            for k in range(input_dim):
                total += x[row, k] * weight[k, column]
            out[row, column] = total


def copy_aligned(array: np.ndarray) -> np.ndarray:
    """Return a float32 copy that starts on a cache line, so that no vector load spans two."""
    buffer = np.empty(array.size + 16, np.float32)
    offset = -buffer.ctypes.data % 64 // 4
    copy = buffer[offset : offset + array.size].reshape(array.shape)
    copy[...] = array
    return copy
