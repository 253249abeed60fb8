import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from fofe.encoding.sparse import (
    BACKWARD,
    FORWARD,
    MIN_WEIGHT,
    Runs,
    cutoff,
    decode,
    encode,
    encode_runs,
)
from fofe.errors import SettingsError

SYMBOL_COUNT = 5
symbols = st.integers(0, SYMBOL_COUNT - 1)
sequences = st.lists(symbols, max_size=30)
alphas = st.floats(0, 0.99)
directions = st.sampled_from([FORWARD, BACKWARD])


def compute_closed_form(sequence, alpha, direction=FORWARD):
    """The symbol that is read k steps before the last one weighs alpha**k. No cutoff."""
    code = np.zeros(SYMBOL_COUNT)
    for k, symbol in enumerate(sequence[::-direction]):
        code[symbol] += alpha**k
    return code


def encode_dense(sequence, alpha, direction=FORWARD, symbol_count=SYMBOL_COUNT):
    return encode(sequence, symbol_count, alpha, direction).toarray()[0]


@pytest.mark.parametrize("a", [0.1, 0.5, 0.9])
def test_the_thesis_examples(a):
    assert_allclose(encode_dense([0, 1, 2], a, symbol_count=3), [a**2, a, 1])
    assert_allclose(encode_dense([0, 1, 1, 0, 2], a, symbol_count=3), [a**4 + a, a**3 + a**2, 1])


@given(sequences, alphas, directions)
def test_the_kernel_gives_the_closed_form(sequence, alpha, direction):
    expected = compute_closed_form(sequence, alpha, direction)
    assert_allclose(encode_dense(sequence, alpha, direction), expected, rtol=1e-12, atol=1e-18)


@given(sequences, symbols, alphas)
def test_the_code_follows_the_recurrence(sequence, symbol, alpha):
    expected = alpha * encode_dense(sequence, alpha) + np.eye(SYMBOL_COUNT)[symbol]
    assert_allclose(encode_dense([*sequence, symbol], alpha), expected, rtol=1e-12, atol=1e-18)


@given(st.lists(st.integers(0, 300), min_size=1, max_size=20), alphas, st.data())
def test_runs_come_item_by_item_with_symbols_modulo(sequence, alpha, data):
    boundary = st.integers(0, len(sequence))
    spans = data.draw(st.lists(st.tuples(boundary, boundary).map(sorted), min_size=1, max_size=4))
    starts, ends = np.array(spans).T
    readings = [(FORWARD, alpha), (BACKWARD, alpha), (FORWARD, 1.0)]
    runs = [Runs(starts, ends, *reading) for reading in readings]
    codes = encode_runs(np.array(sequence, np.uint32), SYMBOL_COUNT, runs).to_csr(SYMBOL_COUNT)
    expected = [
        compute_closed_form(
            [symbol % SYMBOL_COUNT for symbol in sequence[start:end]], factor, direction
        )
        for start, end in spans
        for direction, factor in readings
    ]
    assert_allclose(codes.toarray(), expected, rtol=1e-5, atol=1e-18)


@given(st.floats(2**-40, 0.5) | st.sampled_from([0.5, 0.499, 0.3]), st.data())
def test_a_code_decodes_within_the_precision_of_float64(alpha, data):
    max_length = int(-40 / math.log2(alpha))
    length = data.draw(st.just(max_length) | st.integers(0, max_length))
    sequence = data.draw(st.lists(symbols, min_size=length, max_size=length))
    assert decode(encode_dense(sequence, alpha), alpha) == sequence


def test_the_smallest_margin_decodes():
    """At 0.5, 39 of one symbol weigh only just less than the one after them."""
    assert decode(encode_dense([0] * 39 + [1], 0.5), 0.5) == [0] * 39 + [1]


def test_above_a_half_two_sequences_can_share_a_code():
    golden = (5**0.5 - 1) / 2  # Its square and itself add up to 1.
    assert_allclose(encode_dense([0, 0, 1], golden), encode_dense([1, 1, 0], golden))


@pytest.mark.parametrize("alpha", [0, 0.51])
def test_decoding_rejects_an_alpha_without_unique_codes(alpha):
    with pytest.raises(SettingsError, match="unique"):
        decode(np.ones(2), alpha)


@pytest.mark.parametrize(("alpha", "kept"), [(0.5, 122), (0.8, 381), (0, 1), (1e-300, 1)])
def test_the_cutoff(alpha, kept):
    assert cutoff(alpha) == kept
    assert np.flatnonzero(encode_dense(range(500), alpha, FORWARD, 500)).tolist() == [
        *range(500 - kept, 500)
    ]
    assert np.flatnonzero(encode_dense(range(500), alpha, BACKWARD, 500)).tolist() == [*range(kept)]


@given(st.floats(1e-6, 0.95))
def test_the_cutoff_drops_less_than_its_bound_and_keeps_only_normal_floats(alpha):
    """What is dropped is a geometric series, whose first term is under 1e-37 / alpha."""
    length = 2 * cutoff(alpha) + 10
    weights = encode_dense(range(length), alpha, BACKWARD, length)
    dropped = (alpha ** np.flatnonzero(weights == 0)).sum()
    assert 0 < dropped <= 1.000001 * MIN_WEIGHT / (alpha * (1 - alpha))
    assert weights[weights > 0].min() >= np.finfo(np.float32).tiny


@pytest.mark.parametrize("alpha", [1, -0.1, math.nan])
def test_alpha_must_be_from_zero_to_under_one(alpha):
    with pytest.raises(SettingsError, match="alpha"):
        encode([0], 1, alpha)


@pytest.mark.parametrize("symbol", [-1, 3])
def test_a_symbol_must_be_in_the_vocabulary(symbol):
    with pytest.raises(SettingsError, match=r"in \[0, 3\)"):
        encode([symbol], 3, 0.5)
