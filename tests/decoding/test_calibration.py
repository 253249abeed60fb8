import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from fofe.decoding.calibration import Calibration

calibrations = st.builds(Calibration, st.floats(0.1, 3), st.floats(-3, 3))


def test_the_default_changes_nothing():
    probabilities = np.linspace(0, 1, 11)
    assert_allclose(Calibration().apply(probabilities), probabilities, atol=1e-6)


def test_slope_and_shift_act_on_the_odds():
    odds = 2 * 3**2
    assert Calibration(2, np.log(2)).apply(np.array(0.75)) == pytest.approx(odds / (1 + odds))


@given(calibrations)
def test_scores_keep_their_order_and_stay_under_one(calibration):
    scores = calibration.apply(np.linspace(0, 1, 101))
    assert (np.diff(scores) > 0).all()
    assert scores[0] > 0 and scores[-1] < 1


@given(calibrations, st.floats(0.001, 0.95))
def test_invert_underestimates_so_that_no_candidate_is_lost(calibration, probability):
    score = float(calibration.apply(np.array(probability)))
    assert 0.99 * probability <= calibration.invert(score) <= probability


def test_the_extreme_thresholds_can_be_inverted():
    assert Calibration(0.5, 1).invert(0) == 0
    assert Calibration(0.11, 1).invert(1e-300) < 1e-300
    assert 0.99 < Calibration(0.5, 1).invert(1) < 1


@pytest.mark.parametrize("expected", [Calibration(), Calibration(0.5, -1), Calibration(2, 0.5)])
def test_fitting_finds_the_true_parameters(expected):
    rng = np.random.default_rng(0)
    probabilities = rng.beta(0.6, 0.3, 20_000)
    is_correct = rng.random(len(probabilities)) < expected.apply(probabilities)
    assert Calibration.fit(probabilities, is_correct) == pytest.approx(expected, abs=0.1)


def test_fitting_without_errors_gives_bounded_parameters():
    slope, shift = Calibration.fit(np.linspace(0.5, 1, 200), np.ones(200, bool))
    assert 1 <= slope < 5 and 0 < shift < 5


def test_data_that_would_reverse_the_order_or_no_data_changes_nothing():
    probabilities = np.linspace(0.01, 0.99, 500)
    assert Calibration.fit(probabilities, probabilities < 0.5) == Calibration()
    assert Calibration.fit(np.zeros(0), np.zeros(0, bool)) == pytest.approx(Calibration())
