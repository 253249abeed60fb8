from hypothesis import given
from hypothesis import strategies as st

from fofe.tagging.external.windows import group_by_length, iter_windows


@given(st.integers(0, 300), st.integers(1, 40))
def test_cores_partition_the_sequence_and_have_context(length, max_length):
    context_length = max_length // 4
    windows = list(iter_windows(length, max_length, context_length))
    indices = [index for window in windows for index in range(window.core_start, window.core_end)]
    assert indices == list(range(length))
    for start, end, core_start, core_end in windows:
        assert end - start == min(length, max_length)
        assert 0 <= start <= max(0, core_start - context_length)
        assert length >= end >= min(length, core_end + context_length)


def test_batches_are_sorted_by_length_and_bounded():
    assert list(group_by_length([2, 9, 3, 30, 2, 5], 10)) == [[3], [1], [5, 2], [0, 4]]
