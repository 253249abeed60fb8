"""Converts mentions, which may nest or cross, to balanced brackets."""

import heapq
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fofe.corpora.document import Mention


class Opening(NamedTuple):
    """A mention starts here, or continues if `is_split`."""

    mention: Mention
    is_split: bool


class Closing(NamedTuple):
    """A mention ends here, or if `is_split` continues outside the mention that it crosses."""

    mention: Mention
    is_split: bool


def insert_brackets(text: str, mentions: Iterable[Mention]) -> Iterator[str | Opening | Closing]:
    """Yield the text in pieces, with an `Opening` and a `Closing` around each mention.

    Neither brackets nor HTML elements can cross, so a mention that extends past the end of the
    one it starts in is split there.
    """
    # By start, longer first; the index keeps ties in their input order.
    heap = [(mention.start, -mention.end, index, mention) for index, mention in enumerate(mentions)]
    heapq.heapify(heap)
    stack: list[tuple[int, Mention]] = []  # The open brackets, with their ends.
    position = 0
    while heap or stack:
        if stack and (not heap or stack[-1][0] <= heap[0][0]):
            end, mention = stack.pop()
            yield text[position:end]
            yield Closing(mention, is_split=end < mention.end)
            position = end
        else:
            start, _, index, mention = heapq.heappop(heap)
            end = min(mention.end, stack[-1][0]) if stack else mention.end
            if end < mention.end:
                heapq.heappush(heap, (end, -mention.end, index, mention))
            stack.append((end, mention))
            yield text[position:start]
            yield Opening(mention, is_split=start > mention.start)
            position = start
    yield text[position:]
