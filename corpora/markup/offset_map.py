"""Offsets between a text and an edited copy of it, in memory proportional to the edits."""

from typing import Annotated, NamedTuple

import numpy as np

from fofe.jit import kernel

PerAnchor = Annotated[np.ndarray, "anchors"]


class OffsetMap(NamedTuple):
    """Character `indices[a]` of the copy comes from `source[starts[a]:ends[a]]`.

    Up to the next such anchor, each further character comes from the next one of the source.
    The first anchor is (-1, -1, 0), and the last is at the end of both texts.
    """

    indices: PerAnchor
    starts: PerAnchor
    ends: PerAnchor

    def to_source(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Map non-empty spans of the copy to the source, in linear time if they are in order."""
        return _map_spans(*self, starts, ends)

    def to_copy(self, offsets: np.ndarray) -> np.ndarray:
        """Return the index in the copy of the first character at or after each source offset."""
        anchors = self.starts.searchsorted(offsets) - 1
        indices = self.indices[anchors] + 1 + np.maximum(offsets - self.ends[anchors], 0)
        return np.minimum(indices, self.indices[anchors + 1])


@kernel
def _map_spans(
    anchor_indices: PerAnchor,
    anchor_starts: PerAnchor,
    anchor_ends: PerAnchor,
    starts: np.ndarray,
    ends: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    source_starts, source_ends = np.empty(len(starts), np.int64), np.empty(len(starts), np.int64)
    anchor = 0
    for span in range(len(starts)):
        start, last = starts[span], ends[span] - 1
        while anchor_indices[anchor] > start:
            anchor -= 1
        while anchor_indices[anchor + 1] <= start:
            anchor += 1
        distance = start - anchor_indices[anchor]
        source_starts[span] = (
            anchor_ends[anchor] + distance - 1 if distance else anchor_starts[anchor]
        )
        while anchor_indices[anchor + 1] <= last:
            anchor += 1
        source_ends[span] = anchor_ends[anchor] + last - anchor_indices[anchor]
    return source_starts, source_ends
