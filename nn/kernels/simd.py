"""A row of floats that stays in the processor's vector registers, for Numba kernels.

Numba vectorises loops, but keeps their accumulators in memory. A matrix product is only
fast when the sums stay in registers, which requires a value type of its own.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import config, extending, types
from numba.core import cgutils
from numba.extending import models, register_model

intrinsic: Callable[[Any], Callable[..., Any]] = extending.intrinsic

_FEATURES = vars(config)["CPU_FEATURES"]  # Set when Numba is told to compile for another CPU.
if _FEATURES is None:
    _FEATURES = binding.get_host_cpu_features().flatten()

# Six rows of sums and one of weights must fit: 28 of AVX-512's 32 registers, 14 of AVX2's 16.
SIMD_WIDTH = 64 if "+avx512f" in _FEATURES else 16

_VECTOR = ir.VectorType(ir.FloatType(), SIMD_WIDTH)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="SimdVector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_vector_type = _VectorType()


def _get_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return a pointer to `matrix[row, column]`, the first three arguments."""
    array_type = signature.args[0]
    matrix = context.make_array(array_type)(context, builder, arguments[0])
    return cgutils.get_item_pointer(context, builder, array_type, matrix, arguments[1:3])


def _broadcast_scalar(builder: Any, scalar: Any) -> Any:
    vector = builder.insert_element(_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), SIMD_WIDTH)(None))


@intrinsic
def load(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column : column + SIMD_WIDTH]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _get_address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return _vector_type(matrix, types.intp, types.intp), generate


@intrinsic
def store(typing: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """matrix[row, column : column + SIMD_WIDTH] = vector"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _get_address(context, builder, signature, arguments)
        builder.store(arguments[3], builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return types.void(matrix, types.intp, types.intp, _vector_type), generate


@intrinsic
def add_scaled(typing: Any, matrix: Any, row: Any, column: Any, vector: Any, total: Any) -> Any:
    """matrix[row, column] * vector + total"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factor = _broadcast_scalar(
            builder, builder.load(_get_address(context, builder, signature, arguments))
        )
        product = builder.fmul(factor, arguments[3], flags=["contract"])
        return builder.fadd(product, arguments[4], flags=["contract"])

    return _vector_type(matrix, types.intp, types.intp, _vector_type, _vector_type), generate
