import numpy as np
import pytest

from fofe.corpora.document import Document
from fofe.corpora.text.token_batch import make_token_batch
from fofe.decoding.document_consistency import pool_probabilities
from fofe.fragments import Fragments

LABELS = ("LOC", "ORG", "PER")


def pool_rows(texts, rows):
    """Pool rows of (start, end, label, probability), and return the probabilities by span."""
    batch = make_token_batch([Document(text) for text in texts])
    starts, ends, labels, probabilities = zip(*rows, strict=True)
    columns = starts, ends, [LABELS.index(label) for label in labels], probabilities
    pooled = pool_probabilities(Fragments(*map(np.array, columns)), batch, LABELS, False)
    keys = [(start, end, LABELS[label]) for start, end, label in pooled.identities()]
    assert len(set(keys)) == len(keys)
    return dict(zip(keys, pooled.scores.tolist(), strict=True))


def test_an_uncertain_repeat_follows_the_equation():
    pooled = pool_rows(["Halvex fell. HALVEX rose."], [(3, 4, "ORG", 0.2), (0, 1, "ORG", 0.9)])
    own_weight = 0.7 + 2 * 0.2**2
    assert pooled[3, 4, "ORG"] == pytest.approx((own_weight * 0.2 + 0.9) / (own_weight + 1))
    assert pooled[0, 1, "ORG"] > pooled[3, 4, "ORG"] > 0.5


@pytest.mark.parametrize(("probability", "expected"), [(0.6, "ORG"), (0.99, "LOC")])
def test_only_an_uncertain_occurrence_changes_its_label(probability, expected):
    rows = [(0, 1, "ORG", 0.99), (3, 4, "ORG", 0.99), (7, 8, "LOC", probability)]
    pooled = pool_rows(["Leeds won. Leeds lost. Visit Leeds."], rows)
    assert max(("LOC", "ORG"), key=lambda label: pooled[7, 8, label]) == expected
    assert pooled[7, 8, expected] >= 0.6


@pytest.mark.parametrize(("label", "is_changed"), [("PER", True), ("ORG", False)])
def test_a_surname_follows_a_persons_full_name(label, is_changed):
    rows = [(0, 2, label, 0.95), (4, 5, "LOC", 0.3)]
    pooled = pool_rows(["Orla Venn spoke. Venn left."], rows)
    assert (pooled.get((4, 5, label), 0) > 0.5) == is_changed
    assert pooled[0, 2, label] == 0.95


@pytest.mark.parametrize(
    ("texts", "rows"),
    [
        (["Venn left. Yes.", "Venn came. No."], [(0, 1, "PER", 0.9), (5, 6, "PER", 0.2)]),
        (["Venn saw Venn"], [(0, 1, "PER", 0.9), (2, 3, "PER", 0.2)]),
        (["US officials called. Tell us."], [(0, 1, "LOC", 0.9), (5, 6, "LOC", 0.2)]),
        (["Theresa May left. In May."], [(0, 2, "PER", 0.9), (5, 6, "PER", 0.01)]),
        (["Rain fell. Rain stopped."], [(0, 1, "PER", 0.3), (3, 4, "PER", 0.1)]),
        (
            ["York won. New York lost."],
            [(0, 1, "ORG", 0.9), (3, 5, "LOC", 0.8), (4, 5, "LOC", 0.1)],
        ),
    ],
    ids=["two documents", "one sentence", "lower case", "improbable", "no anchor", "inner span"],
)
def test_what_is_not_pooled(texts, rows):
    assert pool_rows(texts, rows) == {row[:3]: row[3] for row in rows}
