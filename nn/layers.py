"""Layers. `forward` returns the output and a function from dL/dy to dL/dx.

Call that function before the optimiser changes the weights. `rng` is a generator in training
mode, and None in inference mode.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

import numpy as np

from fofe.nn import operations
from fofe.nn.arrays import Array, SparseRows
from fofe.nn.operations import Inputs, Outputs, PerUnit
from fofe.nn.parameters import Parameter, SparseParameter, Statistic

type Backward = Callable[[Array], Array]
type Rng = np.random.Generator | None


class Layer(Protocol):
    def forward(self, x: Any, rng: Rng = None) -> tuple[Array, Backward]: ...


def sample_normal(rng: Rng, std: float, *shape: int) -> np.ndarray:
    """Return initial weights; zeros without `rng`, for a layer that is about to be loaded."""
    if rng is None:
        return np.zeros(shape, np.float32)
    return rng.standard_normal(shape, np.float32) * np.float32(std)


@dataclass
class Dense:
    """Affine map: y = x W + b."""

    weight: Annotated[Parameter, "input_dim output_dim"]
    bias: Annotated[Parameter, "output_dim"]
    frozen_input: bool = False
    """Nothing before this layer is trained, so dL/dx is not computed."""

    @classmethod
    def create(cls, input_dim: int, output_dim: int, rng: Rng, gain: float = 0.6) -> Dense:
        weight = sample_normal(rng, gain / max(input_dim, 1) ** 0.5, input_dim, output_dim)
        return cls(Parameter(weight), Parameter(np.zeros(output_dim, np.float32)))

    def forward(self, x: Inputs, rng: Rng = None) -> tuple[Outputs, Backward]:
        def backward(d_y: Outputs) -> Inputs:
            operations.affine_backward_weights(d_y, x, self.weight.grad, self.bias.grad)
            if self.frozen_input:
                return None
            return operations.affine_backward_input(d_y, self.weight.value)

        return operations.affine(x, self.weight.value, self.bias.value), backward


@dataclass
class SparseProjection:
    """y = X W for a sparse X, such as a FOFE code. Only the rows of W that X uses are updated."""

    table: Annotated[SparseParameter, "input_dim output_dim"]

    def forward(self, x: SparseRows, rng: Rng = None) -> tuple[Outputs, Backward]:
        x = x.to_device(self.table.value)

        def backward(d_y: Outputs) -> None:
            operations.project_backward(d_y, x, self.table.grad)
            operations.mark_touched_rows(self.table.grad, x, self.table.touched)

        return operations.project(self.table.value, x), backward


@dataclass
class Dropout:
    """While training, zeroes a random fraction of the values and scales up the rest."""

    rate: float

    def forward(self, x: Inputs, rng: Rng = None) -> tuple[Outputs, Backward]:
        if rng is None or not self.rate:
            return x, lambda d_y: d_y
        key = int(rng.random() * 2**32)

        def apply_mask(values: Array) -> Array:
            if values is None:  # The next layer has a frozen input.
                return None
            return operations.dropout(values, self.rate, key, rectify=False)

        return apply_mask(x), apply_mask


@dataclass
class ReLU:
    """y = max(x, 0), with dropout in the same pass: both set some values to 0."""

    dropout: float = 0.0

    def forward(self, x: Inputs, rng: Rng = None) -> tuple[Outputs, Backward]:
        rate, key = (0.0, 0) if rng is None else (self.dropout, int(rng.random() * 2**32))
        y = operations.dropout(x, rate, key, rectify=True)
        return y, lambda d_y: operations.relu_backward(d_y, y, 1 / (1 - rate))


@dataclass
class ReGLU:
    """y = max(a, 0) * b for x = [a, b] (Shazeer, 2020), so one feature gates another."""

    def forward(self, x: Inputs, rng: Rng = None) -> tuple[Outputs, Backward]:
        return operations.reglu(x), lambda d_y: operations.reglu_backward(d_y, x)


@dataclass
class BatchNorm:
    """Standardises each unit: over the batch while training, else by running averages."""

    gain: Parameter
    bias: Parameter
    mean: Statistic
    variance: Statistic
    momentum: float = 0.05
    frozen: bool = False
    """Use the running averages in training mode too, and compute no parameter gradients."""

    @classmethod
    def create(cls, width: int) -> BatchNorm:
        ones, zeros = np.ones(width, np.float32), np.zeros(width, np.float32)
        return cls(
            Parameter(ones), Parameter(zeros), Statistic(zeros.copy()), Statistic(ones.copy())
        )

    def fold_statistics(self) -> tuple[PerUnit, PerUnit]:
        """Return the scale and shift that equal this layer in inference mode."""
        scale = self.gain.value / (self.variance.value + operations.VARIANCE_EPSILON) ** 0.5
        return scale, self.bias.value - self.mean.value * scale

    def forward(self, x: Inputs, rng: Rng = None) -> tuple[Outputs, Backward]:
        if rng is None or self.frozen:
            scale, shift = self.fold_statistics()
            y = x * scale
            y += shift
            return y, lambda d_y: d_y * scale
        gain, bias = self.gain, self.bias
        y, mean, inverse_std = operations.batch_norm(
            x, gain.value, bias.value, self.mean.value, self.variance.value, self.momentum
        )
        return y, lambda d_y: operations.batch_norm_backward(
            d_y, x, mean, inverse_std, gain.value, gain.grad, bias.grad
        )


@dataclass
class Chain:
    """Layers in sequence. Backpropagation is their backward functions in reverse."""

    layers: list[Any]

    def forward(self, x: Any, rng: Rng = None) -> tuple[Outputs, Backward]:
        backwards = []
        for layer in self.layers:
            x, layer_backward = layer.forward(x, rng)
            backwards.append(layer_backward)

        def backward(gradient: Outputs) -> Inputs:
            for layer_backward in reversed(backwards):
                gradient = layer_backward(gradient)
            return gradient

        return x, backward
