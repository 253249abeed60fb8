"""Checking a hand-written backward pass against finite differences."""

from copy import deepcopy
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from fofe.nn.layers import Layer
from fofe.nn.parameters import Statistic, move_to_device, named_parameters

_STEP = 1e-8  # Small enough that it rarely crosses the point where a ReLU is not differentiable.


def check_gradients(layer: Layer, x: Any, tolerance: float = 1e-5, directions: int = 3) -> None:
    """Raise AssertionError, naming the parameter or the input whose gradient is wrong.

    A float64 copy of the layer runs in training mode, with the same noise each time. For a
    random direction v, the gradient must predict the slope that a small step shows:

        gradient . v  =  (loss(w + h v) - loss(w - h v)) / 2h
    """
    if not is_dataclass(layer):
        raise TypeError("layer must be a dataclass, so that its parameters can be found.")
    layer = deepcopy(layer)
    move_to_device(layer, np, np.float64)
    differentiable_input = isinstance(x, np.ndarray) and x.dtype.kind == "f"
    if differentiable_input:
        x = x.astype(np.float64)
    rng = np.random.default_rng(0)
    y, backward = layer.forward(x, np.random.default_rng(1))
    d_y = rng.standard_normal(y.shape)  # The loss is sum(d_y * y).
    d_x = backward(d_y.copy())

    def compute_loss(value: np.ndarray, change: np.ndarray) -> float:
        original = value.copy()
        value += change
        loss = float((layer.forward(x, np.random.default_rng(1))[0] * d_y).sum())
        value[...] = original
        return loss

    checked = {
        name: (parameter.value, parameter.grad)
        for name, parameter in named_parameters(layer).items()
        if not isinstance(parameter, Statistic)
    }
    if differentiable_input and not getattr(layer, "frozen_input", False):
        checked["the input"] = (x, np.nan if d_x is None else d_x)
    for name, (value, gradient) in checked.items():
        for _ in range(directions):
            step = _STEP * rng.standard_normal(value.shape)
            measured = (compute_loss(value, step) - compute_loss(value, -step)) / (2 * _STEP)
            predicted = float((gradient * step).sum()) / _STEP
            if not abs(measured - predicted) <= tolerance * max(1, abs(measured)):
                raise AssertionError(
                    f"The gradient of {name} gives a slope of {predicted:.6g}, "
                    f"but finite differences give {measured:.6g}."
                )
