"""Document pooling: the repeats of a name within a document share their label probabilities.

For a span with probabilities p, and n other occurrences of its name whose mean is q:

    own    = MIN_OWN_WEIGHT + CONFIDENCE_WEIGHT * max(p)**2
    others = min(n, MAX_REPEAT_WEIGHT)
    pooled = (own * p + others * q) / (own + others)

An uncertain span follows its repeats, while a confident one keeps its label: `Leeds` can be a team
and a city in one report. For the surname of a person whose full name occurs, q is the mean of the
full names, and `others` is MAX_REPEAT_WEIGHT.
"""

from collections.abc import Sequence

import numpy as np

from fofe.corpora.text.token_batch import TokenBatch
from fofe.corpora.text.words import SEED, WordIndex, mix_hash
from fofe.corpora.unicode_tables import CodePoints, load_unicode_tables, map_code_point
from fofe.fragments import Fragments
from fofe.jit import inlined, kernel

MIN_POOLED_PROBABILITY = 0.05
"""A less probable span takes no part, so the month `May` is not pooled with `Theresa May`."""
MIN_ANCHOR_PROBABILITY = 0.4
"""An anchor is a span that is a mention, of any label, with at least this probability. A name is
pooled only if it has one."""
MIN_OWN_WEIGHT = 0.7
CONFIDENCE_WEIGHT = 2.0
MAX_REPEAT_WEIGHT = 2.0

_PERSON_LABELS = ("per", "person", "prs")
_TOKEN_SEPARATOR = ord(" ")
# An occurrence's roles, by strength. A full name is only evidence for its surname.
_WEAK, _ANCHOR, _FULL_NAME = range(3)


def has_poolable_document(batch: TokenBatch) -> bool:
    sentence_count = len(batch.sentence_offsets) - 1
    return sentence_count > 1 and bool(_mark_poolable_documents(batch).any())


def _mark_poolable_documents(batch: TokenBatch) -> np.ndarray:
    """Return a mask of the documents that have more than one sentence."""
    first_sentences = batch.sentence_offsets.searchsorted(batch.document_offsets)
    return first_sentences[1:] - first_sentences[:-1] > 1


def pool_probabilities(
    candidates: Fragments, batch: TokenBatch, labels: Sequence[str], characters: bool
) -> Fragments:
    """Return the candidates with pooled probabilities. Each document is pooled by itself.

    `candidates` must have uncalibrated probabilities, down to MIN_POOLED_PROBABILITY. With
    `characters`, a name's last token is not its surname.
    """
    span_keys = candidates.starts * (len(batch.starts) + 1) + candidates.ends
    candidates = candidates.take(span_keys.argsort(kind="stable"))
    is_person = np.array([not characters and label.lower() in _PERSON_LABELS for label in labels])
    keys, row_starts, row_ends, roles = _find_occurrences(
        *candidates,
        is_person,
        batch.chars,
        batch.starts,
        batch.ends,
        batch.document_offsets,
        _mark_poolable_documents(batch),
        load_unicode_tables().lower,
    )
    names, first_occurrences = WordIndex.with_capacity(len(keys)).add(keys, 0)
    if len(first_occurrences) == len(keys):
        return candidates
    rows, pooled_labels, probabilities = _pool_occurrences(
        candidates.labels, candidates.scores, len(labels), names, row_starts, row_ends, roles
    )
    return Fragments(candidates.starts[rows], candidates.ends[rows], pooled_labels, probabilities)


@inlined
def _hash_name(
    chars: CodePoints, starts: np.ndarray, ends: np.ndarray, document: int, lower: np.ndarray
) -> np.uint64:
    """Hash a name's document and tokens. Only the first letter's case counts, so that `JORDAN`
    repeats `Jordan`, but `us` does not repeat `US`."""
    key = mix_hash(mix_hash(SEED, document), chars[starts[0]])
    for token in range(len(starts)):
        key = mix_hash(key, _TOKEN_SEPARATOR)
        for index in range(starts[token], ends[token]):
            key = mix_hash(key, map_code_point(lower, chars[index]))
    return key


@kernel
def _find_occurrences(
    starts: np.ndarray,
    ends: np.ndarray,
    labels: np.ndarray,
    probabilities: np.ndarray,
    is_person: np.ndarray,
    chars: CodePoints,
    char_starts: np.ndarray,
    char_ends: np.ndarray,
    document_offsets: np.ndarray,
    is_poolable: np.ndarray,
    lower: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return each occurrence's name key, range of candidate rows, and role.

    The candidates are sorted by span, so the rows of a span's labels are adjacent.
    """
    row_count = len(starts)
    # These are indexed by a span's first row.
    span_row_ends, totals = np.zeros(row_count, np.int64), np.zeros(row_count)
    is_person_span = np.zeros(row_count, np.bool_)
    is_in_anchor = np.zeros(len(char_starts), np.bool_)
    span = 0
    for row in range(row_count):
        if starts[row] != starts[span] or ends[row] != ends[span]:
            span = row
        span_row_ends[span] = row + 1
        if probabilities[row] >= MIN_POOLED_PROBABILITY:
            totals[span] += probabilities[row]
        if probabilities[row] > 0.5 and is_person[labels[row]]:
            is_person_span[span] = True
        if totals[span] >= MIN_ANCHOR_PROBABILITY:
            is_in_anchor[starts[span] : ends[span]] = True

    keys, spans = np.empty(2 * row_count, np.uint64), np.empty(2 * row_count, np.int64)
    roles = np.empty(2 * row_count, np.int64)
    count = document = 0
    for span in range(row_count):
        start, end = starts[span], ends[span]
        while document_offsets[document + 1] <= start:
            document += 1
        if totals[span] == 0 or not is_poolable[document]:
            continue
        role = _ANCHOR if totals[span] >= MIN_ANCHOR_PROBABILITY else _WEAK
        # `York` inside `New York` is not a repeat of the city `York`.
        if role == _WEAK and is_in_anchor[start:end].any():
            continue
        keys[count] = _hash_name(
            chars, char_starts[start:end], char_ends[start:end], document, lower
        )
        spans[count], roles[count] = span, role
        count += 1
        if is_person_span[span] and end - start > 1:
            surname = slice(end - 1, end)
            keys[count] = _hash_name(
                chars, char_starts[surname], char_ends[surname], document, lower
            )
            spans[count], roles[count] = span, _FULL_NAME
            count += 1
    return keys[:count], spans[:count], span_row_ends[spans[:count]], roles[:count]


@kernel
def _pool_occurrences(
    labels: np.ndarray,
    probabilities: np.ndarray,
    label_count: int,
    names: np.ndarray,
    row_starts: np.ndarray,
    row_ends: np.ndarray,
    roles: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Apply the module's equation. For each new candidate, return a row that has its span, its
    label and its probability. `names` gives each occurrence's name index."""
    best_roles = np.full(len(names), _WEAK)
    for occurrence, name in enumerate(names):
        best_roles[name] = max(best_roles[name], roles[occurrence])
    counts, sums = np.zeros(len(names), np.int64), np.zeros((names.max() + 1, label_count))
    for occurrence, name in enumerate(names):
        if best_roles[name] != _FULL_NAME or roles[occurrence] == _FULL_NAME:
            counts[name] += 1
            for row in range(row_starts[occurrence], row_ends[occurrence]):
                if probabilities[row] >= MIN_POOLED_PROBABILITY:
                    sums[name, labels[row]] += probabilities[row]

    new_rows, new_labels, new_probabilities = [], [], []
    is_replaced = np.zeros(len(labels), np.bool_)
    own, pooled = np.zeros(label_count), np.zeros(label_count)
    for occurrence, name in enumerate(names):
        is_surname = best_roles[name] == _FULL_NAME
        has_repeats = is_surname or (best_roles[name] == _ANCHOR and counts[name] > 1)
        if roles[occurrence] == _FULL_NAME or not has_repeats:
            continue
        own[:] = 0
        for row in range(row_starts[occurrence], row_ends[occurrence]):
            is_replaced[row] = True
            if probabilities[row] >= MIN_POOLED_PROBABILITY:
                own[labels[row]] = probabilities[row]
        own_weight = MIN_OWN_WEIGHT + CONFIDENCE_WEIGHT * own.max() ** 2
        repeat_weight = (
            MAX_REPEAT_WEIGHT if is_surname else min(counts[name] - 1, MAX_REPEAT_WEIGHT)
        )
        for label in range(label_count):
            if is_surname:
                mean = sums[name, label] / counts[name]
            else:
                mean = (sums[name, label] - own[label]) / (counts[name] - 1)
            pooled[label] = (own_weight * own[label] + repeat_weight * mean) / (
                own_weight + repeat_weight
            )
        # Repeats that disagree only about the label may change it, but must not lose the mention.
        pooled[pooled.argmax()] = max(pooled.max(), min(own.max(), pooled.sum()))
        for label in range(label_count):
            if pooled[label] > 0:
                new_rows.append(row_starts[occurrence])
                new_labels.append(label)
                new_probabilities.append(pooled[label])
    for row in range(len(labels)):
        if not is_replaced[row]:
            new_rows.append(row)
            new_labels.append(labels[row])
            new_probabilities.append(probabilities[row])
    return np.array(new_rows), np.array(new_labels), np.array(new_probabilities)
