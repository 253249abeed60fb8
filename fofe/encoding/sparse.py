"""The FOFE code of a sequence, as a sparse vector over its vocabulary.

    z[0] = 0
    z[n] = alpha * z[n - 1] + e[n]          (the thesis's equation 2.1)

where e[n] is the one-hot vector of symbol n. Unrolled, the symbol k steps before the last one
has weight alpha**k, which is how the kernel builds it.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

from fofe.errors import Parameter, SettingsError
from fofe.jit import kernel
from fofe.nn import SparseRows

MIN_WEIGHT = 1e-37
"""About the smallest normal float32."""

FORWARD, BACKWARD = 1, -1
"""Reading directions. The symbol that is read last weighs most."""


class Runs(NamedTuple):
    """Ranges of a sequence, one for each item, and how to encode them."""

    starts: np.ndarray
    ends: np.ndarray
    direction: int
    alpha: float


def cutoff(alpha: float) -> int:
    """Return the maximum context length, after which weights underflow float32 (equation 3.1)."""
    if not 0 <= alpha < 1:
        raise SettingsError(t"{Parameter('alpha')} must be in [0, 1), got {alpha}.")
    return max(1, int(math.log(MIN_WEIGHT) / math.log(alpha))) if alpha else 1


def encode(
    symbols: Sequence[int], symbol_count: int, alpha: float, direction: int = FORWARD
) -> Annotated[Any, "1 symbol_count"]:
    """Return the code of one sequence of symbol ids, as a float64 SciPy CSR matrix."""
    cutoff(alpha)  # Validates alpha.
    if direction not in (FORWARD, BACKWARD):
        raise SettingsError(f"direction must be FORWARD or BACKWARD, got {direction!r}.")
    ids = np.array(symbols, np.int64)
    if (invalid := ids[(ids < 0) | (ids >= symbol_count)]).size:
        raise SettingsError(f"symbols must be in [0, {symbol_count}), got {invalid[0]}.")
    runs = Runs(np.array([0]), np.array([len(ids)]), direction, alpha)
    rows = encode_runs(ids.astype(np.uint32), symbol_count, [runs], np.float64)
    return rows.to_csr(symbol_count, np.float64)


def encode_runs(
    symbols: np.ndarray, modulus: int, features: Sequence[Runs], dtype: Any = np.float32
) -> Annotated[SparseRows, "items*features modulus"]:
    """Return a code for each item and feature, item by item. Alpha 1 gives a bag of symbols.

    Symbols are taken modulo `modulus`, as the thesis does with characters.
    """
    starts, ends, directions, alphas = (np.array(part) for part in zip(*features, strict=True))
    limits = np.array([cutoff(alpha) if alpha < 1 else len(symbols) for alpha in alphas])
    lengths = np.minimum(ends - starts, limits[:, None])
    last_indices = np.where(directions[:, None] == FORWARD, ends - 1, starts)
    weights = np.empty(lengths.sum(), dtype)
    row_starts, columns = _fill_rows(
        symbols, modulus, last_indices, lengths, directions, alphas.astype(float), weights
    )
    return SparseRows(row_starts, columns, weights)


@kernel
def _fill_rows(
    symbols: np.ndarray,
    modulus: int,
    last_indices: Annotated[np.ndarray, "features items"],
    lengths: Annotated[np.ndarray, "features items"],
    directions: np.ndarray,
    alphas: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    feature_count, item_count = last_indices.shape
    row_starts, columns = (
        np.empty(last_indices.size + 1, np.int32),
        np.empty(len(weights), np.int32),
    )
    count = row_starts[0] = 0
    for item in range(item_count):
        for feature in range(feature_count):
            weight = 1.0
            for k in range(lengths[feature, item]):
                symbol = symbols[last_indices[feature, item] - k * directions[feature]]
                columns[count] = symbol if symbol < modulus else symbol % modulus
                weights[count] = weight
                weight *= alphas[feature]
                count += 1
            row_starts[item * feature_count + feature + 1] = count
    return row_starts, columns


def decode(code: np.ndarray, alpha: float) -> list[int]:
    """Recover the sequence from its dense float64 code, which is unique for 0 < alpha <= 0.5.

    All earlier symbols together weigh less than 1, so the last symbol has the largest entry.
    Subtract its 1 and divide by alpha: that is the code of the rest. Each division magnifies
    rounding errors, so decoding is exact while alpha**length >= 2**-40.
    """
    if not 0 < alpha <= 0.5:
        raise SettingsError(
            t"{Parameter('alpha')} must be in (0, 0.5] for codes to be unique, got {alpha}."
        )
    code = np.array(code, np.float64).ravel()
    symbols: list[int] = []
    while code.max(initial=0) > 0.5 and len(symbols) < cutoff(alpha):
        symbols.append(int(code.argmax()))
        code[symbols[-1]] -= 1
        code /= alpha
    return symbols[::-1]
