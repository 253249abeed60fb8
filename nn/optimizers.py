"""Adam with decoupled weight decay, SGD, and gradient clipping."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple, Protocol

from fofe.nn.arrays import Array, Operation, get_array_module
from fofe.nn.parameters import Parameter, SparseParameter, Statistic

Rows = Annotated[Array, "rows width"]
Touched = Annotated[Array, "rows"]

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
_BUFFER_WIDTH = 256


class Optimizer(Protocol):
    def step(self, rate: float, step: int) -> None:
        """Apply the gradients at the learning rate `rate`, and clear them. `step` counts from 1."""

    def get_state(self) -> list[Array]:
        """Return the arrays that a checkpoint must contain to resume exactly."""


@Operation
def adam_update(
    value: Rows,
    grad: Rows,
    first_moment: Rows,
    second_moment: Rows,
    touched: Touched,
    clip: Annotated[Array, "1"],
    learning_rate: float,
    decay_factor: float,
) -> None:
    """Update the touched rows. The weight decay, `decay_factor`, bypasses the moments."""
    gradient = grad[touched] * clip
    first_moment[touched] = BETA1 * first_moment[touched] + (1 - BETA1) * gradient
    second_moment[touched] = BETA2 * second_moment[touched] + (1 - BETA2) * gradient**2
    direction = first_moment[touched] / (second_moment[touched] ** 0.5 + EPSILON)
    value[touched] = decay_factor * value[touched] - learning_rate * direction
    grad[touched] = 0


@Operation
def sgd_update(value: Rows, grad: Rows, touched: Touched, learning_rate: float) -> None:
    value[touched] -= learning_rate * grad[touched]
    grad[touched] = 0


@Operation
def compute_clip_factor(grad: Rows, max_norm: float) -> Annotated[Array, "1"]:
    """Return the factor that clips the gradient to `max_norm`, without waiting for a GPU."""
    xp = get_array_module(grad)
    return max_norm / xp.maximum(xp.sqrt((grad * grad).sum()), max_norm).reshape(1)


class _Moments(NamedTuple):
    first: Rows
    second: Rows


@dataclass
class _Buffers:
    """Parameters as a few large matrices, since a GPU's cost is per kernel launch."""

    dense: SparseParameter
    sparse: list[SparseParameter]

    @classmethod
    def from_parameters(cls, parameters: Iterable[Parameter]) -> _Buffers:
        """Make each dense parameter a view of one flat buffer."""
        trained = [p for p in parameters if not isinstance(p, Statistic)]
        dense = [p for p in trained if not isinstance(p, SparseParameter)]
        row_counts = [math.ceil(p.value.size / _BUFFER_WIDTH) for p in dense]
        xp, dtype = get_array_module(trained[0].value), trained[0].value.dtype
        buffer = SparseParameter(xp.zeros((sum(row_counts), _BUFFER_WIDTH), dtype))
        buffer.touched[:] = True
        start = 0
        for parameter, row_count in zip(dense, row_counts, strict=True):
            value, end = parameter.value, start + parameter.value.size
            parameter.value = buffer.value.ravel()[start:end].reshape(value.shape)
            parameter.grad = buffer.grad.ravel()[start:end].reshape(value.shape)
            parameter.value[...] = value
            start += row_count * _BUFFER_WIDTH
        return cls(buffer, [p for p in trained if isinstance(p, SparseParameter)])

    def get_all(self) -> list[SparseParameter]:
        return [self.dense, *self.sparse]

    def clear_touched_rows(self) -> None:
        for table in self.sparse:
            table.touched.fill(False)


@dataclass
class Adam:
    """Adam (Kingma and Ba) with decoupled weight decay (Loshchilov and Hutter).

    The clipping norm is that of the dense gradients; the tables' are scaled with them.
    """

    parameters: list[Parameter]
    weight_decay: float = 0.0
    max_norm: float | None = None
    _moments: list[_Moments] = field(init=False)

    def __post_init__(self) -> None:
        self._buffers = _Buffers.from_parameters(self.parameters)
        grads = [table.grad for table in self._buffers.get_all()]
        xp = get_array_module(grads[0])
        self._moments = [_Moments(xp.zeros_like(grad), xp.zeros_like(grad)) for grad in grads]
        self._unclipped = xp.ones(1, grads[0].dtype)

    def step(self, rate: float, step: int) -> None:
        dense = self._buffers.dense
        clip = compute_clip_factor(dense.grad, self.max_norm) if self.max_norm else self._unclipped
        # Bias correction, since the moments start at zero.
        corrected_rate = rate * (1 - BETA2**step) ** 0.5 / (1 - BETA1**step)
        decay_factor = 1 - rate * self.weight_decay
        for table, moments in zip(self._buffers.get_all(), self._moments, strict=True):
            adam_update(
                table.value, table.grad, *moments, table.touched, clip, corrected_rate, decay_factor
            )
        self._buffers.clear_touched_rows()

    def get_state(self) -> list[Array]:
        return [moment for pair in self._moments for moment in pair]


@dataclass
class SGD:
    """Gradient descent, at `lr_multiplier` times the learning rate."""

    parameters: list[Parameter]
    lr_multiplier: float = 1.0

    def __post_init__(self) -> None:
        self._buffers = _Buffers.from_parameters(self.parameters)

    def step(self, rate: float, step: int) -> None:
        for table in self._buffers.get_all():
            if table.value.size:
                sgd_update(table.value, table.grad, table.touched, rate * self.lr_multiplier)
        self._buffers.clear_touched_rows()

    def get_state(self) -> list[Array]:
        return []
