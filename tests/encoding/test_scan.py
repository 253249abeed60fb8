"""On float32 an operation runs its kernel, and on float64 its reference implementation."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from fofe.encoding.scan import LEFT, RIGHT, WORD, contexts, contexts_backward
from fofe.encoding.sparse import BACKWARD, FORWARD, encode

TOLERANCE = {np.float32: 1e-4, np.float64: 1e-11}
pytestmark = pytest.mark.parametrize("dtype", TOLERANCE)

alphas = st.sampled_from([0.0, 0.5]) | st.floats(0, 0.99)
channels = st.lists(alphas, min_size=1, max_size=4)
sentence_lengths = st.lists(st.integers(0, 12), max_size=4)
generators = st.integers(0, 2**32).map(np.random.default_rng)


def make_scan_inputs(lengths, channels, rng, dtype):
    x = rng.standard_normal((sum(lengths), len(channels))).astype(dtype)
    gains = rng.uniform(0.5, 1.5, len(channels)).astype(dtype)
    return x, np.cumsum([0, *lengths]), np.array(channels, dtype), gains


@given(sentence_lengths, channels, generators)
def test_both_contexts_are_the_closed_form(dtype, lengths, channels, rng):
    x, sentences, alphas, gains = make_scan_inputs(lengths, channels, rng, dtype)
    expected = np.zeros((len(x), 3, len(channels)))
    expected[:, WORD] = x
    for start, end in pairwise(sentences):
        for t in range(start, end):
            for other in {*range(start, end)} - {t}:
                side = LEFT if other < t else RIGHT
                expected[t, side] += gains * alphas ** (abs(t - other) - 1) * x[other]
    assert_allclose(contexts(x, sentences, alphas, gains), expected, atol=TOLERANCE[dtype])


@given(st.lists(st.integers(0, 4), min_size=1, max_size=12), alphas, generators)
def test_projecting_the_sparse_code_equals_scanning_projected_words(dtype, words, alpha, rng):
    table = rng.standard_normal((5, 3)).astype(dtype)
    sentences = np.array([0, len(words)])
    scanned = contexts(table[words], sentences, np.full(3, alpha, dtype), np.ones(3, dtype))
    for t in range(len(words)):
        left, right = (
            encode(words[:t], 5, alpha, FORWARD),
            encode(words[t + 1 :], 5, alpha, BACKWARD),
        )
        assert_allclose(scanned[t, LEFT], (left @ table)[0], atol=TOLERANCE[dtype])
        assert_allclose(scanned[t, RIGHT], (right @ table)[0], atol=TOLERANCE[dtype])


@given(sentence_lengths, channels, generators)
def test_the_backward_scan_is_the_adjoint(dtype, lengths, channels, rng):
    """<F x, y> = <x, F' y>, in each channel."""
    x, *fofe = make_scan_inputs(lengths, channels, rng, dtype)
    y = rng.standard_normal((len(x), 3, len(channels))).astype(dtype)
    backward = (x * contexts_backward(y, *fofe)).sum(axis=0)
    forward = (contexts(x, *fofe) * y).sum(axis=(0, 1))
    assert_allclose(forward, backward, atol=10 * TOLERANCE[dtype])


def test_a_sentence_longer_than_the_cutoff_nears_the_geometric_limit(dtype):
    x, half = np.ones((300, 1), dtype), np.array([0.5], dtype)
    y = contexts(x, np.array([0, 300]), half, np.ones(1, dtype))
    assert_allclose(y[[0, -1], :, 0], [[0, 1, 2], [2, 1, 0]], atol=TOLERANCE[dtype])
