import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fofe.nn import SGD, Adam, Parameter, SparseParameter
from fofe.nn.optimizers import compute_clip_factor
from fofe.nn.parameters import Statistic
from fofe.nn.schedules import decay_each_epoch, warm_up_then_linear

for_both_dtypes = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def compute_adamw(value, gradients, rate, decay=0.0):
    """Loshchilov and Hutter's algorithm, written out."""
    first_moment = second_moment = 0
    for step, gradient in enumerate(gradients, 1):
        first_moment = 0.9 * first_moment + 0.1 * gradient
        second_moment = 0.999 * second_moment + 0.001 * gradient**2
        direction = (
            first_moment / (1 - 0.9**step) / (np.sqrt(second_moment / (1 - 0.999**step)) + 1e-8)
        )
        value = value - rate * (direction + decay * value)
    return value


@for_both_dtypes
@pytest.mark.parametrize("decay", [0, 0.3])
def test_adam_follows_the_reference(dtype, decay):
    rng = np.random.default_rng(0)
    # A start and five gradients each. The first is wider than a row of the packed buffer.
    histories = [rng.standard_normal((6, *shape)) for shape in [(30, 10), (7,)]]
    parameters = [Parameter(history[0].astype(dtype)) for history in histories]
    adam = Adam(parameters, decay)
    for step in range(1, 6):
        for parameter, history in zip(parameters, histories, strict=True):
            parameter.grad += history[step]
        adam.step(0.1, step)
    for parameter, (start, *gradients) in zip(parameters, histories, strict=True):
        # Epsilon stands before the bias correction in ours, which shows only in tiny gradients.
        assert_allclose(parameter.value, compute_adamw(start, gradients, 0.1, decay), atol=1e-4)
        assert not parameter.grad.any()


@for_both_dtypes
def test_weight_decay_bypasses_the_moments_and_the_statistics(dtype):
    weight, statistic = Parameter(np.full(3, 2, dtype)), Statistic(np.full(3, 2, dtype))
    adam = Adam([weight, statistic], weight_decay=0.5)
    adam.step(0.1, 1)
    assert_allclose(weight.value, 1.9, rtol=1e-6)
    assert_array_equal(statistic.value, 2)
    assert [moment.any() for moment in adam.get_state()] == [False, False]


@for_both_dtypes
def test_adam_moves_only_the_rows_that_a_step_used(dtype):
    table = SparseParameter(np.ones((3, 2), dtype))
    adam = Adam([table], weight_decay=0.5)
    table.grad[1], table.touched[1] = [4, -4], True
    adam.step(0.1, 1)
    adam.step(0.1, 2)  # Neither momentum nor decay reaches a row that is not used.
    assert_allclose(table.value, [[1, 1], [0.85, 1.05], [1, 1]], rtol=1e-5)
    assert not table.grad.any() and not table.touched.any()


@for_both_dtypes
def test_sgd_steps_against_the_gradient(dtype):
    bias, table = Parameter(np.ones(2, dtype)), SparseParameter(np.ones((2, 2), dtype))
    sgd = SGD([bias, table], lr_multiplier=0.5)
    bias.grad[:] = table.grad[1] = [2, -4]
    table.touched[1] = True
    sgd.step(0.1, 1)
    assert_allclose(bias.value, [0.9, 1.2], rtol=1e-6)
    assert_allclose(table.value, [[1, 1], [0.9, 1.2]], rtol=1e-6)
    assert not (bias.grad.any() or table.grad.any() or table.touched.any())


@for_both_dtypes
@pytest.mark.parametrize(("scale", "factor"), [(0, 1), (0.1, 1), (1, 0.4)])
def test_only_a_long_gradient_is_clipped(dtype, scale, factor):
    assert_allclose(
        compute_clip_factor(scale * np.array([[3, 4]], dtype), 2.0), [factor], rtol=1e-6
    )


@for_both_dtypes
def test_adam_clips_by_the_norm_of_all_dense_gradients(dtype):
    first, second = Parameter(np.zeros(1, dtype)), Parameter(np.zeros(1, dtype))
    table = SparseParameter(np.zeros((1, 1), dtype))
    parameters = [first, second, table]
    adam, gradients = Adam(parameters, max_norm=1), np.array([[30, 40, 100], [-0.3, -0.4, -1]])
    for step, row in enumerate(gradients, 1):
        for parameter, gradient in zip(parameters, row, strict=True):
            parameter.grad += gradient
        table.touched[0] = True
        adam.step(0.1, step)
    expected = compute_adamw(0, [gradients[0] / 50, gradients[1]], 0.1)
    assert_allclose([parameter.value.item() for parameter in parameters], expected, rtol=1e-4)


def test_the_rate_warms_up_and_then_falls_to_zero():
    factors = [warm_up_then_linear(progress, 0.2) for progress in (0, 0.1, 0.2, 0.6, 1)]
    assert factors == pytest.approx([0, 0.5, 1, 0.5, 0])


def test_the_rate_decays_by_the_same_factor_each_epoch():
    factors = [decay_each_epoch(epoch, 5, 1 / 16) for epoch in range(5)]
    assert factors == pytest.approx([1, 1 / 2, 1 / 4, 1 / 8, 1 / 16])
    assert decay_each_epoch(0, 1, 1 / 16) == 1
