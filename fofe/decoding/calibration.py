"""Platt scaling: makes a score the probability that the mention is correct."""

import math
from typing import NamedTuple

import numpy as np

_MAX_PROBABILITY = 1 - 1e-7  # The largest value below 1 that float32 represents, roughly.
_MAX_EXPONENT = 700  # `math.exp` overflows above 709.
_INVERSION_MARGIN = 0.999
_L2_PENALTY = 2.0  # Pulls the fit towards the identity, which matters when errors are few.
_NEWTON_STEP_COUNT = 60
_MIN_SLOPE = 0.1


class Calibration(NamedTuple):
    """score = sigmoid(slope * logit(probability) + shift), which preserves the order of scores."""

    slope: float = 1.0
    shift: float = 0.0

    def apply(self, probabilities: np.ndarray) -> np.ndarray:
        return _MAX_PROBABILITY / (1 + np.exp(-self.slope * _logit(probabilities) - self.shift))

    def invert(self, score: float) -> float:
        """Return a slight underestimate of the probability that `apply` maps to `score`."""
        if score <= 0:
            return 0.0
        logit = math.log(score / max(1 - score, 1 - _MAX_PROBABILITY))
        exponent = min((self.shift - logit) / self.slope, _MAX_EXPONENT)
        return _INVERSION_MARGIN / (1 + math.exp(exponent))

    @classmethod
    def fit(cls, probabilities: np.ndarray, is_correct: np.ndarray) -> Calibration:
        """Fit a logistic regression by Newton's method, with half steps for stability."""
        inputs = np.stack([_logit(probabilities), np.ones(len(is_correct))], axis=1)
        identity = np.array(cls())
        weights = np.zeros(2)
        for _ in range(_NEWTON_STEP_COUNT):
            scores = 1 / (1 + np.exp(-inputs @ weights))
            gradient = inputs.T @ (scores - is_correct) + _L2_PENALTY * (weights - identity)
            hessian = inputs.T * (scores * (1 - scores)) @ inputs + _L2_PENALTY * np.eye(2)
            weights -= 0.5 * np.linalg.solve(hessian, gradient)
        slope, shift = weights.tolist()
        return cls(slope, shift) if slope > _MIN_SLOPE else cls()


def _logit(probabilities: np.ndarray) -> np.ndarray:
    clipped = np.minimum(np.maximum(probabilities, 1 - _MAX_PROBABILITY), _MAX_PROBABILITY)
    return np.log(clipped / (1 - clipped))
