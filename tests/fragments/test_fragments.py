from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from fofe.fragments import Fragments, all_spans, find_span_indices, make_class_targets


def make_fragments(*rows):
    return Fragments(*map(np.array, zip(*rows, strict=True)))


@given(st.lists(st.lists(st.booleans(), max_size=9), max_size=4), st.integers(1, 7))
def test_all_spans_are_the_allowed_windows_of_each_sentence(sentences, longest):
    allowed = np.array([token for sentence in sentences for token in sentence], bool)
    offsets = np.cumsum([0, *map(len, sentences)])
    expected = [
        (start, end)
        for sentence_start, sentence_end in pairwise(offsets)
        for start in range(sentence_start, sentence_end)
        for end in range(start + 1, min(start + longest, sentence_end) + 1)
        if allowed[start:end].all()
    ]
    assert list(zip(*all_spans(allowed, offsets, longest), strict=True)) == expected


def test_from_probabilities_keeps_every_label_that_reaches_the_minimum_but_never_none():
    probabilities = np.array([[0.9, 0.05, 0.05], [0.25, 0.25, 0.5]], np.float32)
    spans = Fragments.from_probabilities(np.array([0, 1]), np.array([1, 3]), probabilities, 0.25)
    assert spans.identities() == [(1, 3, 0), (1, 3, 1)]
    assert spans.scores.tolist() == [0.25, 0.5]


def test_concatenate_and_shift():
    one = make_fragments((0, 2, 1, 0.5))
    assert Fragments.concatenate([one, one.shift(10)]).identities() == [(0, 2, 1), (10, 12, 1)]
    assert Fragments.concatenate([]).identities() == []


def test_coverage_adds_scores_up_to_one():
    spans = make_fragments((0, 2, 0, 0.3), (1, 3, 0, 0.4), (2, 3, 1, 1.0))
    assert_allclose(spans.compute_coverage(4), [0.3, 0.7, 1, 0])


def test_only_a_shared_token_of_a_likely_fragment_is_an_overlap():
    spans = make_fragments((2, 4, 0, 1.0), (5, 6, 0, 0.4))
    starts, ends = np.array([(0, 2), (1, 3), (3, 4), (0, 6), (4, 6)]).T
    assert spans.find_overlaps(starts, ends, 6).tolist() == [False, True, True, True, False]


def test_a_mention_that_is_no_span_has_no_index():
    starts, ends = np.array([(0, 1), (0, 2), (1, 2)]).T
    mentions = make_fragments((1, 2, 0, 1), (0, 3, 0, 1), (0, 1, 0, 1), (7, 8, 0, 1))
    assert find_span_indices(starts, ends, mentions).tolist() == [2, -1, 0, -1]
    assert find_span_indices(starts[:0], ends[:0], mentions).tolist() == [-1] * 4


def test_targets_are_distributions_whose_rest_goes_to_none():
    labels_and_scores = [(1, 1.0), (0, 0.25), (0, 1.0), (1, 1.0), (0, 1.0)]
    mentions = make_fragments(*((0, 1, *pair) for pair in labels_and_scores))
    targets = make_class_targets(5, np.array([0, 1, 3, 3, -1]), mentions, 3)
    assert_allclose(targets, [[0, 0, 1], [0.75, 0.25, 0], [1, 0, 0], [0, 0.5, 0.5], [1, 0, 0]])
