"""The arrays that a layer learns, and how to find them all in a network."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from types import ModuleType
from typing import Any

import numpy as np

from fofe.nn.arrays import Array, get_array_module, to_host


class Parameter:
    """A value, and the gradient that backward passes accumulate for it."""

    def __init__(self, value: Array) -> None:
        self.reset(value)

    def reset(self, value: Array) -> None:
        """Set the value, which may have another dtype or device, and clear the gradient."""
        self.value = value
        self.grad = get_array_module(value).zeros(value.shape, value.dtype)


class SparseParameter(Parameter):
    """A matrix of which one step uses few rows. Optimisers update only those."""

    def reset(self, value: Array) -> None:
        super().reset(value)
        self.touched = get_array_module(value).zeros(len(value), bool)


class Statistic(Parameter):
    """A running average: saved with the weights, but not trained by gradients."""


def named_parameters(layer: Any) -> dict[str, Parameter]:
    return find_all(layer, Parameter)


def find_all[Node](root: Any, node_type: type[Node]) -> dict[str, Node]:
    """Return every node of that type, by its path."""
    return {path: node for path, node in iter_nodes(root) if isinstance(node, node_type)}


def iter_nodes(node: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Traverse dataclass fields and lists, and yield each node with a path like `blocks.0.bias`."""
    yield path, node
    children: Iterable[tuple[object, Any]] = ()
    if isinstance(node, list):
        children = enumerate(node)
    elif is_dataclass(node):
        children = ((field.name, getattr(node, field.name)) for field in fields(node))
    for key, child in children:
        yield from iter_nodes(child, f"{path}.{key}" if path else str(key))


def get_layer_types(root: Any) -> dict[str, str]:
    """Return the class name of everything below `root` that has a `forward` method, by path."""
    nodes = iter_nodes(root)
    return {path: type(node).__name__ for path, node in nodes if path and hasattr(node, "forward")}


def move_to_device(layer: Any, xp: ModuleType, dtype: Any = np.float32) -> None:
    """Move all parameters to NumPy or CuPy."""
    for parameter in named_parameters(layer).values():
        parameter.reset(xp.asarray(to_host(parameter.value), dtype=dtype))


def copy_weights(layer: Any) -> dict[str, np.ndarray]:
    """Return a copy of every value, in main memory."""
    return {name: to_host(p.value).copy() for name, p in named_parameters(layer).items()}


def set_weights(layer: Any, weights: dict[str, np.ndarray]) -> None:
    """Assign the result of `copy_weights` to the existing arrays."""
    for name, parameter in named_parameters(layer).items():
        parameter.value[...] = get_array_module(parameter.value).asarray(weights[name])
