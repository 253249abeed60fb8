from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fofe.nn import (
    BatchNorm,
    Chain,
    Dense,
    Dropout,
    Parameter,
    ReGLU,
    ReLU,
    SparseParameter,
    SparseProjection,
    SparseRows,
    check_gradients,
    named_parameters,
    partial_cross_entropy,
    softmax,
    softmax_cross_entropy,
)

# Three rows: column 0 twice and column 3, nothing, and column 3 again.
SPARSE = SparseRows(
    np.array([0, 3, 3, 4], np.int32),
    np.array([0, 3, 0, 3], np.int32),
    np.array([1, 0.5, 0.25, 2], np.float32),
)


def make_random(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def make_dense(input_dim=4, output_dim=4):
    return Dense(
        Parameter(make_random(input_dim, output_dim, seed=1)),
        Parameter(make_random(output_dim, seed=2)),
    )


def make_batch_norm():
    norm = BatchNorm.create(4)
    norm.gain.value[:], norm.bias.value[:] = make_random(2, 4, seed=3)
    return norm


def make_projection():
    return SparseProjection(SparseParameter(make_random(5, 4)))


@dataclass
class Loss:
    targets: np.ndarray
    allowed: np.ndarray | None = None

    def forward(self, x, rng=None):
        loss, d_x = partial_cross_entropy(x, self.targets, self.allowed, 0.3)
        return loss, lambda d_loss: d_loss * d_x


@dataclass
class Scale:
    """y = x * factor, with a backward pass that is wrong by the given factors."""

    factor: Parameter
    in_factor: float = 1
    in_input: float = 1

    def forward(self, x, rng=None):
        def backward(d_y):
            self.factor.grad += self.in_factor * (d_y * x).sum(axis=0)
            return self.in_input * d_y * self.factor.value

        return x * self.factor.value, backward


X = make_random(6, 4, seed=4)
ALLOWED = np.array([[1, 0, 0, 0], [1, 1, 1, 1], [1, 0.9, 0, 0.9]] * 2)
CASES = {
    "dense": (make_dense(4, 3), X),
    "one dense used twice": (Chain([make_dense()] * 2), X),
    "sparse projection": (make_projection(), SPARSE),
    "dropout": (Dropout(0.4), X),
    "relu": (ReLU(), X),
    "relu with dropout": (ReLU(0.4), X),
    "batch norm": (make_batch_norm(), X),
    "chain": (
        Chain([make_projection(), make_dense(), make_batch_norm(), ReLU(0.2), make_dense(4, 2)]),
        SPARSE,
    ),
    "loss of hard labels": (Loss(np.eye(4)[[0, 1, 2, 3, 0, 0]]), X),
    "loss of soft labels": (Loss(softmax(make_random(6, 4).astype(float))), X),
    "partial loss of hard labels": (Loss(np.eye(4)[[0, 0, 0, 3, 2, 1]], ALLOWED), X),
    "partial loss of soft labels": (Loss(softmax(make_random(6, 4).astype(float)), ALLOWED), X),
    "reglu": (ReGLU(), X),
}


@pytest.mark.parametrize(("layer", "x"), CASES.values(), ids=CASES)
def test_gradients_match_finite_differences(layer, x):
    check_gradients(layer, x)  # Which raises AssertionError.


@pytest.mark.parametrize("error", [0, -1, 1.01, np.nan])
@pytest.mark.parametrize(("where", "name"), [("in_factor", "factor"), ("in_input", "the input")])
def test_the_check_names_a_wrong_gradient(where, name, error):
    with pytest.raises(AssertionError, match=f"gradient of {name} "):
        check_gradients(Scale(Parameter(make_random(4)), **{where: error}), X)


def test_the_check_passes_a_correct_layer_and_does_not_modify_it():
    layer = Scale(Parameter(make_random(4)))
    check_gradients(layer, X)
    assert_array_equal(layer.factor.value, make_random(4), strict=True)
    assert not layer.factor.grad.any()


def test_dense_is_affine():
    layer = make_dense(4, 3)
    assert_allclose(layer.forward(X)[0], X @ layer.weight.value + layer.bias.value, atol=1e-5)


def test_a_frozen_input_gets_no_gradient_but_the_weights_do():
    layer = make_dense()
    layer.frozen_input = True
    _, backward = Chain([Dropout(0.5), layer]).forward(X, np.random.default_rng(0))
    assert backward(np.ones_like(X)) is None
    assert_allclose(layer.bias.grad, len(X))


def test_a_projection_sums_rows_and_marks_those_that_it_used():
    layer = make_projection()
    table = layer.table.value
    y, backward = layer.forward(SPARSE)
    assert_allclose(y, [1.25 * table[0] + 0.5 * table[3], [0] * 4, 2 * table[3]], atol=1e-6)
    backward(np.ones_like(y))
    assert np.flatnonzero(layer.table.touched).tolist() == [0, 3]


@pytest.mark.parametrize("layer", [Dropout(0.25), ReLU(0.25)])
def test_dropout_keeps_the_mean_resamples_and_is_off_in_inference(layer):
    ones, rng = np.ones((200, 100), np.float32), np.random.default_rng(0)
    first, second = (layer.forward(ones, rng)[0] for _ in range(2))
    assert_allclose(np.unique(first), [0, 1 / 0.75], rtol=1e-6)
    assert (first == 0).mean() == pytest.approx(0.25, abs=0.01)
    assert ((first == 0) & (second == 0)).mean() == pytest.approx(0.25**2, abs=0.01)
    assert_array_equal(layer.forward(ones)[0], ones)


def test_relu_zeroes_negatives():
    assert_array_equal(ReLU().forward(X)[0], np.maximum(X, 0))


def test_batch_norm_standardises_and_its_running_averages_converge():
    norm, x, rng = make_batch_norm(), 3 * make_random(50, 4) + 7, np.random.default_rng(0)
    for _ in range(300):
        training, _ = norm.forward(x, rng)
    assert_allclose(training.mean(axis=0), norm.bias.value, atol=1e-4)
    assert_allclose(training.std(axis=0), abs(norm.gain.value), atol=1e-4)
    assert_allclose(norm.forward(x[:1])[0], training[:1], atol=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_loss_is_minus_log_probability_even_for_huge_logits(dtype):
    logits = np.array([[0, np.log(3)], [1000, 0]], dtype)
    loss, d_logits = softmax_cross_entropy(logits, np.array([[0, 1], [0, 1]], dtype), 0.5)
    assert_allclose(softmax(logits), [[0.25, 0.75], [1, 0]], atol=1e-6)
    assert_allclose(loss, [(1000 - np.log(0.75)) / 2], rtol=1e-6)
    assert_allclose(d_logits, [[0.125, -0.125], [0.5, -0.5]], atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("logits", "target", "allowed", "expected"),
    [
        (np.log([1, 2, 5]), 0, [1, 0, 0], -np.log(1 / 8)),
        (np.log([1, 2, 5]), 0, [1, 1, 0], -np.log(3 / 8)),
        (np.log([1, 2, 5]), 0, [1, 0.5, 0], -np.log(2 / 8)),
        (np.log([1, 2, 5]), 0, [1, 1, 1], 0),
        (np.log([1, 2, 5]), 2, [1, 1, 0], -np.log(5 / 8)),
        ([0, 0, 1000], 0, [1, 1, 0], 1000 - np.log(2)),
    ],
)
def test_the_partial_loss_sums_the_allowed_probabilities(dtype, logits, target, allowed, expected):
    logits, allowed = np.array([logits], dtype), np.array([allowed], dtype)
    loss, d_logits = partial_cross_entropy(logits, np.eye(3, dtype=dtype)[[target]], allowed, 1)
    assert_allclose(loss, [expected], rtol=1e-6, atol=1e-6)
    assert d_logits.dtype == dtype
    assert d_logits.sum() == pytest.approx(0, abs=1e-4)


def test_parameters_are_named_by_their_path():
    names = list(named_parameters(Chain([ReLU(), make_dense()])))
    assert names == ["layers.1.weight", "layers.1.bias"]
