"""Splitting a sequence into overlapping windows, and grouping windows into batches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Window(NamedTuple):
    """The model reads `start` to `end`, and its output is kept from `core_start` to `core_end`."""

    start: int
    end: int
    core_start: int
    core_end: int


def iter_windows(length: int, max_length: int, context_length: int) -> Iterator[Window]:
    """Yield windows of at most `max_length` items, whose cores partition `range(length)`.

    A core has `context_length` items or more on each side, except at the ends of the sequence.
    """
    core_start = 0
    while core_start < length:
        start = max(0, min(core_start - context_length, length - max_length))
        end = min(start + max_length, length)
        core_end = end if end == length else end - context_length
        yield Window(start, end, core_start, core_end)
        core_start = core_end


def group_by_length(lengths: Sequence[int], max_padded_size: int) -> Iterator[list[int]]:
    """Yield batches of indices, by descending length, so that little of a batch is padding."""
    indices = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(indices):
        end = start + max(1, max_padded_size // lengths[indices[start]])
        yield indices[start:end]
        start = end
