"""What dev data selects: the threshold, by grid search, and the calibration."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fofe.decoding import DecodingOptions, select_mentions
from fofe.decoding.calibration import Calibration
from fofe.evaluation.scores import Score
from fofe.fragments import NEGLIGIBLE_PROBABILITY, Fragments
from fofe.fragments.examples import Examples
from fofe.models.model import Model
from fofe.tagging.prediction import Prediction, predict_spans
from fofe.tagging.sources import NetworkSource

MIN_DEV_MENTIONS = 100
"""With fewer, the best epoch or threshold on dev data is mostly noise."""

_PROBABILITY_GRID = np.arange(1, 19) / 20


class Tuning(NamedTuple):
    threshold: float
    """For calibrated scores."""
    calibration: Calibration
    score: Score


def is_reliable(dev: Examples | None) -> bool:
    return dev is not None and dev.mention_count >= MIN_DEV_MENTIONS


def predict_uncalibrated(
    model: Model, examples: Examples, min_probability: float, document_pooling: bool = False
) -> Prediction:
    """Tag the examples as a recogniser would, with raw probabilities as scores."""
    source = NetworkSource(replace(model, calibration=Calibration()))
    options = _make_options(model, min_probability)._replace(document_pooling=document_pooling)
    return predict_spans([source], examples.token_batch, options)


def tune(model: Model, dev: Examples, tunes_threshold: bool = True) -> Tuning:
    """Return the best threshold and calibration, or else the model's, and the score with them."""
    decoding, gold = model.network.config.decoding, set(dev.gold.identities())
    calibration, threshold = model.calibration, model.threshold
    min_probability = min(_PROBABILITY_GRID[0], calibration.invert(threshold))
    predict = partial(predict_uncalibrated, model, dev, document_pooling=decoding.document_pooling)
    candidates = predict(min_probability).candidates

    def check_mentions(probability: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the probability of each mention at this threshold, and whether it is correct."""
        mentions = select_mentions(candidates, _make_options(model, probability))
        mentions = _drop_unannotated(mentions, dev)
        return mentions.scores, np.array([key in gold for key in mentions.identities()], bool)

    def compute_score(is_correct: np.ndarray) -> Score:
        return Score(int(is_correct.sum()), len(is_correct), dev.mention_count)

    if tunes_threshold and is_reliable(dev):
        scores, is_correct = check_mentions(_PROBABILITY_GRID[0])
        calibration = Calibration.fit(scores, is_correct)
        f1_scores = []
        for probability in _PROBABILITY_GRID:
            if decoding.order == "length":  # Then the threshold changes which spans win.
                scores, is_correct = check_mentions(probability)
            f1_scores.append(compute_score(is_correct[scores >= probability]).f1)
        # The curve is flat and noisy near its top, so each point is averaged with its neighbours.
        smoothed = np.convolve(np.pad(f1_scores, 2, "edge"), [1, 2, 3, 2, 1], "valid")
        if smoothed.any() and decoding.fixed_threshold is None:
            best_score = float(calibration.apply(_PROBABILITY_GRID[smoothed.argmax()]))
            threshold = max(round(best_score, 3), NEGLIGIBLE_PROBABILITY)
    if calibration.invert(threshold) < min_probability:
        candidates = predict(calibration.invert(threshold)).candidates
    _, is_correct = check_mentions(calibration.invert(threshold))
    return Tuning(threshold, calibration, compute_score(is_correct))


def _make_options(model: Model, threshold: float) -> DecodingOptions:
    decoding = model.network.config.decoding
    return DecodingOptions(threshold, decoding.order, decoding.nested)


def _drop_unannotated(mentions: Fragments, dev: Examples) -> Fragments:
    """A mention of a type that is not annotated there is neither correct nor an error."""
    if dev.annotation_mask is None:
        return mentions
    label_masks, indices = dev.annotation_mask
    return mentions.take(label_masks[indices[mentions.starts], mentions.labels])
