import pytest

from fofe.corpora.document import Document
from fofe.evaluation.uncertainty import bootstrap_f1, compute_calibration_error

UNIT_COUNT = 400


@pytest.mark.parametrize("unit", ["documents", "sentences"])
def test_interval_is_the_binomial_one_when_each_unit_contains_one_mention(unit):
    if unit == "documents":
        documents = [Document("x")] * UNIT_COUNT
        spans = [(document, 0, 1) for document in range(UNIT_COUNT)]
    else:
        tokens = [(start, start + 1) for start in range(UNIT_COUNT // 2)]
        documents = [Document("x" * len(tokens), [], tokens, list(range(len(tokens))))] * 2
        spans = [(document, *token) for document in range(2) for token in tokens]
    gold = {(*span, "PER") for span in spans}
    predicted = {(*span, "PER" if index % 5 else "LOC") for index, span in enumerate(spans)}
    interval = bootstrap_f1(gold, predicted, documents)
    margin = 196 * (0.8 * 0.2 / UNIT_COUNT) ** 0.5
    assert interval[:2] == pytest.approx((80 - margin, 80 + margin), abs=0.5)
    assert interval.resampled == unit
    assert bootstrap_f1(gold, predicted, documents) == interval


def test_interval_without_predictions():
    assert bootstrap_f1({(0, 0, 1, "PER")}, set(), [Document("x"), Document("")])[:2] == (0, 0)


@pytest.mark.parametrize(
    ("outcomes", "error"),
    [
        ([], 0),
        ([(0.75, True)] * 3 + [(0.75, False)], 0),
        ([(1.0, False), (0.55, True)], (1 + 0.45) / 2),
    ],
)
def test_calibration_error(outcomes, error):
    assert compute_calibration_error(outcomes) == pytest.approx(error)
