"""Labelled text as flat arrays, and any selection of its sentences."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from fofe.corpora.document import Document
from fofe.corpora.text.token_batch import TokenBatch, make_token_batch
from fofe.corpora.text.words import Words
from fofe.corpora.unicode_tables import LOWER, UPPER, load_unicode_tables
from fofe.fragments import NONE, Fragments

UNANNOTATED_WEIGHT = 0.9
"""How far an unannotated label counts as correct, where no mention counts as 1.

At exactly 1 nothing would oppose a label that most of the corpus leaves unannotated, nor a gate
that passes every token.
"""


class AnnotationMask(NamedTuple):
    """Label `k` is annotated at token `t` if `label_masks[indices[t], k]`.

    Only there does the lack of a gold mention say that there is none. A corpus that marks some of
    the types has one mask for all its sentences, and a token that nobody read has an empty one.
    """

    label_masks: Annotated[np.ndarray, "masks labels"]
    indices: Annotated[np.ndarray, "tokens"]

    def find_annotated_labels(
        self, starts: np.ndarray, ends: np.ndarray
    ) -> Annotated[np.ndarray, "spans labels"]:
        """Return which labels each span is known to have or lack: those of any of its tokens."""
        is_annotated = self.label_masks[self.indices[starts]]
        for offset in range(1, (ends - starts).max(initial=0)):
            is_annotated |= self.label_masks[self.indices[np.minimum(starts + offset, ends - 1)]]
        return is_annotated


class Examples(NamedTuple):
    token_batch: TokenBatch
    gold: Fragments
    """In order of start."""
    unmatched_starts: np.ndarray = np.zeros(0, np.int64)
    """The first token of each mention that is not in `gold`, since no fragment can match it."""
    annotation_mask: AnnotationMask | None = None
    """None if every label is annotated everywhere."""

    @classmethod
    def from_documents(
        cls, documents: Sequence[Document], labels: Sequence[str], characters: bool, training: bool
    ) -> Examples:
        """Tokenise, and convert each mention's offsets to token indices.

        With `training`, a token is split where a mention starts or ends inside it.
        """
        batch = make_token_batch(documents, characters, fit_mentions=training)
        label_indices = {label: index for index, label in enumerate(labels)}
        mentions = {
            (offset + mention.start, offset + mention.end, mention.label)
            for document, offset in zip(documents, batch.text_offsets.tolist(), strict=False)
            for mention in document.mentions
        }
        rows = sorted((start, end, label_indices.get(label, -1)) for start, end, label in mentions)
        text_starts, text_ends, gold_labels = np.array(rows, np.int64).reshape(-1, 3).T
        starts = np.searchsorted(batch.text_ends, text_starts, "right")
        ends = np.searchsorted(batch.text_starts, text_ends)
        gold = Fragments(starts, ends, gold_labels, np.ones(len(starts)))
        sentence_indices = np.searchsorted(batch.sentence_offsets, [starts, ends - 1], "right")
        is_in_sentence = sentence_indices[0] == sentence_indices[1]
        is_matched = (starts < ends) & is_in_sentence & (gold_labels >= 0)
        is_matched[is_matched] = (
            batch.text_starts[starts[is_matched]] >= text_starts[is_matched]
        ) & (batch.text_ends[ends[is_matched] - 1] <= text_ends[is_matched])
        unmatched_starts = np.minimum(starts[~is_matched], len(batch.starts) - 1)
        return cls(batch, gold.take(is_matched), unmatched_starts)

    @property
    def token_count(self) -> int:
        return len(self.token_batch.starts)

    @property
    def mention_count(self) -> int:
        return len(self.gold.starts) + len(self.unmatched_starts)

    def get_allowed_classes(
        self, starts: np.ndarray, ends: np.ndarray
    ) -> Annotated[np.ndarray, "spans classes"] | None:
        """Return the weight of each class that a span may have if it is no gold mention.

        Its loss is `-log(sum(allowed * probabilities))`. None means that only NONE is allowed.
        """
        if self.annotation_mask is None:
            return None
        is_annotated = self.annotation_mask.find_annotated_labels(starts, ends)
        weights = np.where(is_annotated, np.float32(0), np.float32(UNANNOTATED_WEIGHT))
        return np.insert(weights, NONE, 1, axis=1)

    def get_allowed_gate_classes(self) -> Annotated[np.ndarray, "tokens 2"] | None:
        """Return the same for each token's two classes: outside and inside a mention."""
        if self.annotation_mask is None:
            return None
        label_masks, indices = self.annotation_mask
        allowed = np.ones((self.token_count, 2), np.float32)
        allowed[:, 1] = np.where(label_masks.all(axis=1), 0, UNANNOTATED_WEIGHT)[indices]
        return allowed

    def select(self, starts: np.ndarray, ends: np.ndarray) -> Examples:
        """Return these token ranges, each as one sentence. No mention may cross a range's end.

        Consecutive ranges from one document stay one document.
        """
        batch, tokens = self.token_batch, concatenate_ranges(starts, ends)
        sentence_offsets = np.concatenate([[0], np.cumsum(ends - starts)])
        shifts = sentence_offsets[:-1] - starts

        def find_in_ranges(token_indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            low, high = np.searchsorted(token_indices, [starts, ends])
            return concatenate_ranges(low, high), np.repeat(shifts, high - low)

        gold_indices, gold_shifts = find_in_ranges(self.gold.starts)
        unmatched_indices, unmatched_shifts = find_in_ranges(self.unmatched_starts)
        document_indices = np.searchsorted(batch.document_offsets, starts, "right") - 1
        is_document_start = np.diff(document_indices, prepend=-1) != 0
        selection = batch._replace(
            starts=batch.starts[tokens],
            ends=batch.ends[tokens],
            sentence_offsets=sentence_offsets,
            document_offsets=sentence_offsets[np.append(is_document_start, True)],
            is_boundary=np.append(batch.is_boundary[tokens], True),
            text_starts=batch.text_starts[tokens],
            text_ends=batch.text_ends[tokens],
            text_offsets=batch.text_offsets[np.append(document_indices[is_document_start], -1)],
        )
        mask = self.annotation_mask
        return Examples(
            selection,
            self.gold.take(gold_indices).shift(gold_shifts),
            self.unmatched_starts[unmatched_indices] + unmatched_shifts,
            mask and mask._replace(indices=mask.indices[tokens]),
        )

    def select_sentences(self, selection: np.ndarray | slice) -> Examples:
        """Return the sentences that indices, a slice or a boolean mask select."""
        offsets = self.token_batch.sentence_offsets
        return self.select(offsets[:-1][selection], offsets[1:][selection])

    def change_case(
        self, lower_fraction: float, upper_fraction: float, rng: np.random.Generator
    ) -> Examples:
        """Convert these fractions of the sentences to lower case and to upper case."""
        batch, unicode_tables = self.token_batch, load_unicode_tables()
        lengths = batch.ends - batch.starts
        chars, ends = batch.chars[concatenate_ranges(batch.starts, batch.ends)], lengths.cumsum()
        sentence_lengths = np.diff(batch.sentence_offsets)
        samples = rng.random(len(sentence_lengths)).repeat(sentence_lengths).repeat(lengths)
        is_cased = np.isin(unicode_tables.char_classes.take(chars, mode="clip"), (LOWER, UPPER))
        for table, is_converted in [
            (unicode_tables.lower, is_cased & (samples < lower_fraction)),
            (unicode_tables.upper, is_cased & (1 - samples < upper_fraction)),
        ]:
            chars[is_converted] = table[chars[is_converted]]
        return self._replace(
            token_batch=batch._replace(chars=chars, starts=ends - lengths, ends=ends)
        )

    @classmethod
    def concatenate(cls, parts: Sequence[Examples]) -> Examples:
        """Return the sentences of one or more sets of examples, in order."""
        batches = [part.token_batch for part in parts]
        char_shifts = np.cumsum([0, *(len(batch.chars) for batch in batches)])
        token_shifts = np.cumsum([0, *(len(batch.starts) for batch in batches)])
        text_shifts = np.cumsum([0, *(batch.text_offsets[-1] for batch in batches)])

        def join_indices(arrays: list[np.ndarray], shifts: np.ndarray) -> np.ndarray:
            return np.concatenate([a + shift for a, shift in zip(arrays, shifts, strict=False)])

        def join_offsets(arrays: list[np.ndarray], shifts: np.ndarray) -> np.ndarray:
            return np.append(join_indices([array[:-1] for array in arrays], shifts), shifts[-1])

        token_batch = TokenBatch(
            chars=np.concatenate([batch.chars for batch in batches]),
            starts=join_indices([batch.starts for batch in batches], char_shifts),
            ends=join_indices([batch.ends for batch in batches], char_shifts),
            sentence_offsets=join_offsets([b.sentence_offsets for b in batches], token_shifts),
            document_offsets=join_offsets([b.document_offsets for b in batches], token_shifts),
            is_boundary=np.concatenate([*(batch.is_boundary[:-1] for batch in batches), [True]]),
            text_starts=join_indices([batch.text_starts for batch in batches], text_shifts),
            text_ends=join_indices([batch.text_ends for batch in batches], text_shifts),
            text_offsets=join_offsets([batch.text_offsets for batch in batches], text_shifts),
        )
        gold = [part.gold.shift(shift) for part, shift in zip(parts, token_shifts, strict=False)]
        unmatched_starts = join_indices([part.unmatched_starts for part in parts], token_shifts)
        mask = _concatenate_masks(parts)
        return cls(token_batch, Fragments.concatenate(gold), unmatched_starts, mask)


def _concatenate_masks(parts: Sequence[Examples]) -> AnnotationMask | None:
    tables = [part.annotation_mask.label_masks for part in parts if part.annotation_mask]
    if not tables:
        return None
    # Row 0 annotates every label, for the parts that have no mask.
    indices, row_count = [], 1
    for part in parts:
        if part.annotation_mask is None:
            indices.append(np.zeros(part.token_count, np.int32))
        else:
            indices.append(part.annotation_mask.indices + row_count)
            row_count += len(part.annotation_mask.label_masks)
    label_masks = np.concatenate([np.ones_like(tables[0][:1]), *tables])
    return AnnotationMask(label_masks, np.concatenate(indices))


def get_words(batch: TokenBatch) -> Words:
    return Words(batch.chars, batch.starts, batch.ends)


def concatenate_ranges(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Return `[*range(starts[0], ends[0]), *range(starts[1], ends[1]), ...]`."""
    lengths = ends - starts
    return np.arange(lengths.sum()) + np.repeat(ends - np.cumsum(lengths), lengths)
