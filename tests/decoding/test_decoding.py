import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fofe.decoding import (
    KEPT,
    DecodingOptions,
    decode,
    find_conflicts,
    keep_best_label_per_span,
    rank_candidates,
    select_mentions,
)
from fofe.fragments import Fragments
from fofe.settings import ORDERS

# Few positions and few scores, so that overlaps and ties are common.
candidate_lists = st.lists(
    st.builds(
        lambda start, length, label, score: (start, start + length, label, score),
        st.integers(0, 9),
        st.integers(1, 5),
        st.integers(0, 2),
        st.sampled_from([0.5, 0.6, 0.7, 0.9]),
    ),
    max_size=14,
)


def to_fragments(rows):
    return Fragments(*map(np.array, zip(*rows, strict=True))) if rows else Fragments.empty()


def to_rows(fragments):
    return list(zip(*(array.tolist() for array in fragments), strict=True))


def is_conflict(one, other, nested):
    a, b = set(range(*one[:2])), set(range(*other[:2]))
    return bool(a & b) and not (nested and (a < b or b < a))


def decode_naively(rows, order, nested):
    def get_priority(row):
        length, score = row[1] - row[0], row[3]
        return (-score, -length) if order == "probability" else (-length, -score)

    kept = []
    for row in sorted(rows, key=get_priority):
        if not any(is_conflict(row, other, nested) for other in kept):
            kept.append(row)
    return sorted(kept, key=lambda row: (row[0], -row[1]))


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("order", ORDERS)
@given(candidate_lists)
def test_decoding_agrees_with_the_naive_algorithm(order, nested, rows):
    assert to_rows(decode(to_fragments(rows), order, nested)) == decode_naively(rows, order, nested)


@pytest.mark.parametrize(
    ("order", "nested", "spans"),
    [
        ("probability", False, [(0, 2), (2, 4)]),
        ("length", False, [(0, 3)]),
        ("probability", True, [(0, 3), (0, 2)]),
    ],
)
def test_a_short_likely_fragment_against_a_long_one(order, nested, spans):
    candidates = to_fragments([(2, 4, 0, 0.6), (0, 3, 1, 0.7), (0, 2, 0, 0.9)])
    assert [row[:2] for row in to_rows(decode(candidates, order, nested))] == spans


@given(candidate_lists, st.booleans())
def test_a_dropped_fragment_names_a_better_kept_one_that_it_conflicts_with(rows, nested):
    candidates = to_fragments(rows)
    ranked = candidates.take(rank_candidates(candidates, "probability", nested))
    conflicts, rows = find_conflicts(ranked.starts, ranked.ends, nested), to_rows(ranked)
    for index, winner in enumerate(conflicts):
        if winner != KEPT:
            assert winner < index and conflicts[winner] == KEPT
            assert is_conflict(rows[index], rows[winner], nested)


@pytest.mark.parametrize("order", ORDERS)
@given(candidate_lists, st.booleans())
def test_lowering_the_threshold_below_the_confident_score_only_adds_mentions(order, rows, nested):
    def select_rows(threshold):
        options = DecodingOptions(threshold, order, nested, min_confident_score=0.7)
        return set(to_rows(select_mentions(to_fragments(rows), options)))

    assert select_rows(0.7) <= select_rows(0.6) <= select_rows(0)


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([(0, 2, 0, 0.9)], [(0, 2)]),  # It contains the match.
        ([(0, 2, 0, 0.4)], [(1, 2)]),  # It is not confident.
        ([(0, 2, 0, 0.6), (0, 1, 0, 0.9)], [(0, 1), (1, 2)]),  # The network itself rejects it.
        ([(1, 4, 0, 0.9), (3, 5, 1, 1.0)], [(1, 2), (3, 5)]),  # It crosses another match.
    ],
)
def test_an_exact_match_yields_only_to_a_mention_that_contains_it(others, expected):
    mentions = decode(to_fragments([(1, 2, 1, 1.0), *others]), "probability", False, 0.5)
    assert [row[:2] for row in to_rows(mentions)] == expected


def test_the_best_of_each_span_keeps_overlaps():
    rows = [(1, 2, 0, 0.6), (0, 2, 0, 0.3), (0, 2, 1, 0.5), (0, 3, 0, 0.4)]
    assert to_rows(keep_best_label_per_span(to_fragments(rows))) == [rows[3], rows[2], rows[0]]
