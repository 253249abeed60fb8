"""A candidate source that proposes each occurrence of a listed name."""

from collections.abc import Mapping

import numpy as np

from fofe.corpora.document import Document
from fofe.corpora.text.token_batch import TokenBatch, make_token_batch
from fofe.corpora.text.words import SEED, Keys, WordIndex, find_slot, mix_hash
from fofe.corpora.unicode_tables import CodePoints
from fofe.decoding import EXACT_MATCH_SCORE
from fofe.decoding.calibration import Calibration
from fofe.fragments import Fragments
from fofe.jit import inlined, kernel
from fofe.tagging.matchers.gazetteer_reader import make_conflict_error

_PREFIX_ONLY = -1
"""The label index of a token sequence that starts a name, but is not a whole name."""
_NOT_FOUND = -2
_FULL_STOP, _TOKEN_SEPARATOR = map(ord, ". ")


class Gazetteer:
    """Matches whole tokens, as written, by the hashes of token sequences.

    The tokeniser attaches a full stop to an initial or abbreviation, so the last token also
    matches without its stop. A match crosses a sentence boundary only where the name by itself
    has one, as `Yahoo! Inc` does.
    """

    max_chunk_tokens: int | None = None
    calibration: Calibration | None = None

    def __init__(self, entries: Mapping[str, str], characters: bool) -> None:
        self.entries = dict(entries)
        self.characters = characters
        self.labels = tuple(dict.fromkeys(entries.values()))
        names = make_token_batch(
            [Document(name, markup_type="none") for name in entries], characters
        )
        token_counts = np.diff(names.document_offsets)
        name_indices = np.flatnonzero(token_counts)
        last_tokens = names.document_offsets[name_indices + 1] - 1
        label_indices = {label: index for index, label in enumerate(self.labels)}
        labels = np.array([label_indices[label] for label in entries.values()], np.int64)[
            name_indices
        ]

        keys, stopless_keys = _hash_prefixes(
            names.chars, names.starts, names.ends, names.document_offsets
        )
        # `Acme Inc.` also matches `Acme Inc`, but `Jan.` does not match `Jan`.
        has_variant = (keys != stopless_keys)[last_tokens] & (token_counts[name_indices] > 1)
        variant_tokens = last_tokens[has_variant]
        # A repeated key keeps its first entry: a name, then a variant, then a prefix.
        index = WordIndex.from_keys(
            np.concatenate([keys[last_tokens], stopless_keys[variant_tokens], keys])
        )
        entry_labels = np.concatenate(
            [labels, labels[has_variant], np.full(len(keys), _PREFIX_ONLY)]
        )
        entry_tokens = np.concatenate([last_tokens, variant_tokens, np.arange(len(keys))])
        self._table = (*index, entry_labels, _mark_sentence_starts(names)[entry_tokens])

        # Different strings can have the same tokens, as with two spaces instead of one.
        first_labels = entry_labels[index.find(keys[last_tokens])]
        if len(conflicts := np.flatnonzero(first_labels != labels)):
            name = list(entries)[name_indices[conflicts[0]]]
            raise make_conflict_error(
                name, (self.labels[first_labels[conflicts[0]]], entries[name]), None
            )

    def find_candidates(self, batch: TokenBatch, min_probability: float) -> Fragments:
        starts, ends, labels = _find_matches(
            batch.chars,
            batch.starts,
            batch.ends,
            batch.document_offsets,
            _mark_sentence_starts(batch),
            self._table,
        )
        return Fragments(starts, ends, labels, np.full(len(starts), EXACT_MATCH_SCORE))

    def find_unlisted_stops(self, batch: TokenBatch, spans: Fragments) -> np.ndarray:
        """Return the indices of the matches whose final full stop is not part of the name."""
        return _find_inexact_matches(
            batch.chars,
            batch.starts,
            batch.ends,
            spans.starts,
            spans.ends,
            spans.scores,
            self._table,
        )


type _Table = tuple[np.ndarray, ...]
"""A `WordIndex`'s two arrays, each entry's label index, and whether its last token may start a
sentence. Numba dispatches faster on a plain tuple than on a named one."""


def _mark_sentence_starts(batch: TokenBatch) -> np.ndarray:
    is_sentence_start = np.zeros(len(batch.starts) + 1, np.bool_)
    is_sentence_start[batch.sentence_offsets] = True
    return is_sentence_start


@inlined
def _append_token(
    key: np.uint64, chars: CodePoints, start: int, end: int
) -> tuple[np.uint64, np.uint64]:
    """Return the key of a sequence plus one token, with and without any attached full stop."""
    key = mix_hash(key, _TOKEN_SEPARATOR)
    for index in range(start, end - 1):
        key = mix_hash(key, chars[index])
    whole_key = mix_hash(key, chars[end - 1])
    has_stop = chars[end - 1] == _FULL_STOP and chars[start] != _FULL_STOP
    return whole_key, key if has_stop else whole_key


@inlined
def _find_label(table: _Table, key: np.uint64, is_after_boundary: bool) -> int:
    """Return a sequence's label index, _PREFIX_ONLY or _NOT_FOUND."""
    slots, entries, entry_labels, may_start_sentence = table
    slot = find_slot(slots, key)
    if not slots[slot] or (is_after_boundary and not may_start_sentence[entries[slot]]):
        return _NOT_FOUND
    return entry_labels[entries[slot]]


@kernel
def _hash_prefixes(
    chars: CodePoints, starts: np.ndarray, ends: np.ndarray, name_offsets: np.ndarray
) -> tuple[Keys, Keys]:
    """Return the keys of each name up to each of its tokens, with and without a final stop."""
    keys, stopless_keys = np.empty(len(starts), np.uint64), np.empty(len(starts), np.uint64)
    for name in range(len(name_offsets) - 1):
        key = SEED
        for token in range(name_offsets[name], name_offsets[name + 1]):
            key, stopless_keys[token] = _append_token(key, chars, starts[token], ends[token])
            keys[token] = key
    return keys, stopless_keys


@kernel
def _find_matches(
    chars: CodePoints,
    starts: np.ndarray,
    ends: np.ndarray,
    document_offsets: np.ndarray,
    is_sentence_start: np.ndarray,
    table: _Table,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From each token, extend the sequence while it is a prefix of some name."""
    match_starts, match_ends, match_labels = [], [], []
    for document in range(len(document_offsets) - 1):
        document_end = document_offsets[document + 1]
        for start in range(document_offsets[document], document_end):
            key = SEED
            for token in range(start, document_end):
                key, stopless_key = _append_token(key, chars, starts[token], ends[token])
                is_after_boundary = token > start and is_sentence_start[token]
                label = exact_label = _find_label(table, key, is_after_boundary)
                if label < 0 and stopless_key != key:
                    label = _find_label(table, stopless_key, is_after_boundary)
                if label >= 0:
                    match_starts.append(start)
                    match_ends.append(token + 1)
                    match_labels.append(label)
                if exact_label == _NOT_FOUND:
                    break
    return np.array(match_starts), np.array(match_ends), np.array(match_labels)


@kernel
def _find_inexact_matches(
    chars: CodePoints,
    starts: np.ndarray,
    ends: np.ndarray,
    span_starts: np.ndarray,
    span_ends: np.ndarray,
    scores: np.ndarray,
    table: _Table,
) -> np.ndarray:
    """Return the indices of the matched spans whose tokens, as written, are not a name."""
    is_inexact = np.zeros(len(scores), np.bool_)
    for span in range(len(scores)):
        if scores[span] == EXACT_MATCH_SCORE:
            key = SEED
            for token in range(span_starts[span], span_ends[span]):
                key, _ = _append_token(key, chars, starts[token], ends[token])
            is_inexact[span] = _find_label(table, key, False) < 0
    return np.flatnonzero(is_inexact)
