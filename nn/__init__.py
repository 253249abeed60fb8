"""Neural network layers and optimisers for NumPy and CuPy arrays, independent of text."""

from fofe.nn.arrays import Array, SparseRows, get_array_module, to_host
from fofe.nn.checking import check_gradients
from fofe.nn.device import import_cupy
from fofe.nn.kernels import cpu, gpu  # noqa: F401 (importing them registers the kernels)
from fofe.nn.layers import (
    Backward,
    BatchNorm,
    Chain,
    Dense,
    Dropout,
    ReGLU,
    ReLU,
    Rng,
    SparseProjection,
)
from fofe.nn.operations import partial_cross_entropy, softmax, softmax_cross_entropy
from fofe.nn.optimizers import SGD, Adam, Optimizer
from fofe.nn.parameters import Parameter, SparseParameter, named_parameters

__all__ = [
    "SGD",
    "Adam",
    "Array",
    "Backward",
    "BatchNorm",
    "Chain",
    "Dense",
    "Dropout",
    "Optimizer",
    "Parameter",
    "ReGLU",
    "ReLU",
    "Rng",
    "SparseParameter",
    "SparseProjection",
    "SparseRows",
    "check_gradients",
    "get_array_module",
    "import_cupy",
    "named_parameters",
    "partial_cross_entropy",
    "softmax",
    "softmax_cross_entropy",
    "to_host",
]
