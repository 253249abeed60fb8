"""Converting spans of tokens to the `Mention` objects that callers receive."""

from collections.abc import Sequence
from itertools import pairwise, repeat
from typing import Any, Self

import numpy as np

from fofe.corpora.document import Document, Mention
from fofe.corpora.text.token_batch import TokenBatch
from fofe.fragments import Fragments

SCORE_DECIMALS = 6


class Mentions(list[Mention[float]]):
    """One text's mentions, in order of start. A notebook displays them highlighted."""

    __slots__ = ("text",)
    text: str

    def _repr_html_(self) -> str:
        from fofe.views.html import highlight

        return highlight(self.text, self)


class MarkedUpMention(Mention[float]):
    """A mention with markup inside it. It compares, unpacks and prints as a `Mention`."""

    _visible_text: str | None = None

    @property
    def visible_text(self) -> str:
        return self._visible_text or self.text

    def _replace(self, /, **changes: Any) -> Self:
        mention = super()._replace(**changes)
        if mention.text == self.text:
            mention._visible_text = self._visible_text
        return mention

    __replace__ = _replace

    def __repr__(self) -> str:
        return repr(Mention(*self))


def make_mentions(
    spans: Fragments,
    text_ends: np.ndarray,
    batch: TokenBatch,
    documents: Sequence[Document],
    labels: Sequence[str],
) -> list[Mentions]:
    """Return each document's mentions. `spans` are grouped by document, and `text_ends` are
    their end offsets in the concatenated texts."""
    text_starts = batch.text_starts[spans.starts]
    text = "".join([document.text for document in documents])
    boundaries = spans.starts.searchsorted(batch.document_offsets)
    document_starts = batch.text_offsets[:-1].repeat(boundaries[1:] - boundaries[:-1])
    fields = zip(
        (text_starts - document_starts).tolist(),
        (text_ends - document_starts).tolist(),
        map(labels.__getitem__, spans.labels.tolist()),
        map(text.__getitem__, map(slice, text_starts.tolist(), text_ends.tolist())),
        spans.scores.round(SCORE_DECIMALS).tolist(),
        strict=True,
    )
    # Unlike `Mention(...)`, this runs no Python bytecode for each mention.
    mentions: list[Any] = list(map(tuple.__new__, repeat(Mention), fields))
    for index, visible_text in batch.find_visible_names(spans.starts, spans.ends).items():
        mentions[index] = MarkedUpMention(*mentions[index])
        mentions[index]._visible_text = visible_text
    results = []
    for document, (start, end) in zip(documents, pairwise(boundaries.tolist()), strict=True):
        document_mentions = Mentions(mentions[start:end])
        document_mentions.text = document.text
        results.append(document_mentions)
    return results
