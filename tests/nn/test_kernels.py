"""Each operation's kernels run, and return and modify what its reference implementation does."""

import pkgutil
from importlib import import_module
from unittest.mock import Mock, patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fofe.nn import SparseRows, import_cupy, to_host
from fofe.nn.arrays import Operation

ARGUMENT_TYPES = {
    "affine": "x weight unit",
    "affine_backward_input": "y weight",
    "affine_backward_weights": "y x weight unit",
    "project": "weight sparse",
    "project_backward": "y sparse weight",
    "mark_touched_rows": "weight sparse touched",
    "dropout": "y rate key flag",
    "relu_backward": "y y rate",
    "reglu": "halves",
    "reglu_backward": "y halves",
    "batch_norm": "y unit unit unit unit rate",
    "batch_norm_backward": "y y unit unit unit unit unit",
    "softmax_cross_entropy": "y distribution rate",
    "adam_update": "weight weight weight positive touched clip rate rate",
    "sgd_update": "weight weight touched rate",
    "compute_clip_factor": "weight rate",
    "contexts": "y sentences alphas unit",
    "contexts_backward": "contexts sentences alphas unit",
}
WITHOUT_KERNEL = {"cpu_kernel": {"mark_touched_rows"}, "gpu_kernel": {"compute_clip_factor"}}


def find_operations():
    operations = {}
    for package in map(import_module, ["fofe.nn", "fofe.encoding", "fofe.models"]):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            values = vars(import_module(module.name)).values()
            operations |= {v.__name__: v for v in values if isinstance(v, Operation)}
    return operations


OPERATIONS = find_operations()
KERNELS = [
    pytest.param(name, attribute, marks=[pytest.mark.gpu] if attribute == "gpu_kernel" else [])
    for attribute, exceptions in WITHOUT_KERNEL.items()
    for name in sorted(OPERATIONS.keys() - exceptions)
]


def make_argument(argument_type, row_count, input_dim, output_dim, rng):
    shapes = {
        "x": (row_count, input_dim),
        "y": (row_count, output_dim),
        "halves": (row_count, 2 * output_dim),
        "weight": (input_dim, output_dim),
        "unit": (output_dim,),
        "contexts": (row_count, 3, output_dim),
    }
    if argument_type in shapes:
        return rng.standard_normal(shapes[argument_type], np.float32)
    counts = rng.integers(0, 4, row_count)
    return {
        "sparse": SparseRows(
            np.cumsum([0, *counts]).astype(np.int32),
            rng.integers(0, input_dim, counts.sum()).astype(np.int32),
            rng.random(counts.sum(), np.float32),
        ),
        "touched": rng.random(input_dim) < 0.5,
        "positive": rng.random((input_dim, output_dim), np.float32) + 0.1,
        "distribution": rng.dirichlet(np.ones(output_dim), row_count).astype(np.float32),
        "clip": rng.random(1, np.float32),
        "sentences": np.unique([0, *rng.integers(0, row_count, 3), row_count]),
        "alphas": rng.choice(np.float32([0, 0.4, 0.9]), output_dim),
        "rate": rng.uniform(0.05, 0.9),
        "key": int(rng.integers(2**32)),
        "flag": bool(rng.integers(2)),
    }[argument_type]


def copy_to_device(xp, argument):
    if isinstance(argument, SparseRows):
        return SparseRows(*map(xp.array, argument))
    return xp.array(argument) if isinstance(argument, np.ndarray) else argument


def call_on_copies(function, xp, arguments):
    """Return the results, followed by the arguments as they are after the call."""
    arguments = [copy_to_device(xp, argument) for argument in arguments]
    results = function(*arguments)
    values = [*(results if isinstance(results, tuple) else [results]), *arguments]
    return [to_host(array) for array in values if hasattr(array, "shape")]


def test_every_operation_has_test_arguments():
    assert OPERATIONS.keys() == ARGUMENT_TYPES.keys()


@pytest.mark.parametrize("attribute", WITHOUT_KERNEL)
def test_every_operation_has_a_kernel_or_is_listed_as_an_exception(attribute):
    names = {name for name, op in OPERATIONS.items() if getattr(op, attribute) is op.reference}
    assert names == WITHOUT_KERNEL[attribute]


@pytest.mark.parametrize(("name", "attribute"), KERNELS)
@settings(max_examples=25)
@given(
    row_count=st.integers(3, 140),
    input_dim=st.sampled_from([1, 5, 64, 70]),
    output_dim=st.sampled_from([1, 3, 64, 128]),
    seed=st.integers(0, 1000),
)
def test_the_kernel_equals_the_reference(name, attribute, row_count, input_dim, output_dim, seed):
    operation, rng = OPERATIONS[name], np.random.default_rng(seed)
    xp = import_cupy() if attribute == "gpu_kernel" else np
    arguments = [
        make_argument(argument_type, row_count, input_dim, output_dim, rng)
        for argument_type in ARGUMENT_TYPES[name].split()
    ]
    expected = call_on_copies(operation.reference, np, arguments)
    with patch.object(operation, attribute, Mock(side_effect=getattr(operation, attribute))) as spy:
        results = [call_on_copies(operation, xp, arguments)]
    spy.assert_called_once()
    if xp is not np:
        results.append(call_on_copies(operation.reference, xp, arguments))
    for result in results:
        for actual_array, expected_array in zip(result, expected, strict=True):
            np.testing.assert_allclose(actual_array, expected_array, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", ["affine", "affine_backward_input", "affine_backward_weights"])
def test_small_products_use_the_simd_kernel_and_not_blas(name):
    """These three choose by shape, so equal results alone would not show that it ran."""
    cpu, rng = import_module("fofe.nn.kernels.cpu"), np.random.default_rng(0)
    arguments = [make_argument(t, 7, 64, 64, rng) for t in ARGUMENT_TYPES[name].split()]
    compiled = "_add_weight_gradients" if name == "affine_backward_weights" else "multiply"
    with patch.object(cpu, compiled) as spy:
        OPERATIONS[name](*arguments)
    spy.assert_called_once()
