"""From scored fragments to mentions: the thesis's pruning algorithm (its listing 3.2)."""

from typing import NamedTuple

import numpy as np

from fofe.fragments import Fragments
from fofe.jit import kernel

EXACT_MATCH_SCORE = 1.0
"""The score of a matcher's candidate. A network's calibrated score is always lower."""
KEPT = -1
_END_OF_LIST = -1


class DecodingOptions(NamedTuple):
    """How mentions are selected from candidates."""

    threshold: float
    order: str
    """`probability` or `length`: which of two conflicting candidates is kept."""
    nested: bool
    min_confident_score: float = 0.0
    """A candidate with a lower score never wins a conflict by its length.

    Otherwise a low threshold would let long, improbable spans replace correct mentions.
    """
    document_pooling: bool = False
    """Whether to pool probabilities over a name's repeats before the threshold applies."""


def select_mentions(candidates: Fragments, options: DecodingOptions) -> Fragments:
    """Apply the threshold, then decode."""
    candidates = candidates.take(candidates.scores >= options.threshold)
    return decode(candidates, options.order, options.nested, options.min_confident_score)


def decode(
    candidates: Fragments, order: str, nested: bool, min_confident_score: float = 0.0
) -> Fragments:
    """Keep each candidate that conflicts with no kept candidate of a higher rank.

    The result is sorted by start, longer first.
    """
    ranking = rank_candidates(candidates, order, nested, min_confident_score)
    conflicts = find_conflicts(candidates.starts[ranking], candidates.ends[ranking], nested)
    kept = ranking[conflicts == KEPT]
    by_position = np.lexsort((-candidates.ends[kept], candidates.starts[kept]))
    return candidates.take(kept[by_position])


def rank_candidates(
    candidates: Fragments, order: str, nested: bool, min_confident_score: float = 0.0
) -> np.ndarray:
    """Return the candidates' indices in the order in which the decoder visits them."""
    scores = candidates.scores
    if order == "length":
        return _sort_candidates(candidates, by_length=scores >= min_confident_score)
    ranking = _sort_candidates(candidates)
    has_matches = len(ranking) > 0 and scores[ranking[0]] == EXACT_MATCH_SCORE
    if nested or not has_matches:
        return ranking
    # A match outranks the network's mentions, except one that contains it: the gazetteer
    # entry `Ford` must not split `Harrison Ford`.
    confident = ranking[scores[ranking] >= min_confident_score]
    by_length = _mark_matches_and_containers(candidates.starts, candidates.ends, scores, confident)
    return _sort_candidates(candidates, by_length)


def keep_best_label_per_span(candidates: Fragments) -> Fragments:
    """Keep each span's most probable label, and prune no overlaps. Sorted as by `decode`."""
    starts, ends = candidates.starts, candidates.ends
    ordered = candidates.take(np.lexsort((-candidates.scores, -ends, starts)))
    starts_span = np.diff(ordered.starts, prepend=-1) != 0
    starts_span |= np.diff(ordered.ends, prepend=-1) != 0
    return ordered.take(starts_span)


def _sort_candidates(candidates: Fragments, by_length: np.ndarray | None = None) -> np.ndarray:
    """Return indices by descending score, then length. Those in the mask `by_length` come
    before all others, by descending length, then score."""
    negative_lengths = candidates.starts - candidates.ends
    keys = [negative_lengths, -candidates.scores]  # `lexsort` compares the last key first.
    if by_length is not None:
        keys.append(np.where(by_length, negative_lengths, 0))
    return np.lexsort(keys)


@kernel
def _mark_matches_and_containers(
    starts: np.ndarray, ends: np.ndarray, scores: np.ndarray, ranking: np.ndarray
) -> np.ndarray:
    """Return a mask of the exact matches, and of the network's mentions that contain one."""
    is_match = scores == EXACT_MATCH_SCORE
    # Discard the spans that cross a match, then decode the network's remaining spans alone.
    is_compatible = find_conflicts(starts[ranking], ends[ranking], True) == KEPT
    spans = ranking[is_compatible & ~is_match[ranking]]
    mentions = spans[find_conflicts(starts[spans], ends[spans], False) == KEPT]
    mention_by_token = np.full(ends.max(), -1)
    for mention in mentions:
        mention_by_token[starts[mention] : ends[mention]] = mention
    is_marked = is_match.copy()
    for match in np.flatnonzero(is_match):
        mention = mention_by_token[starts[match]]
        if mention >= 0 and ends[match] <= ends[mention]:
            is_marked[mention] = True
    return is_marked


@kernel
def find_conflicts(starts: np.ndarray, ends: np.ndarray, nested: bool) -> np.ndarray:
    """For each ranked span, return KEPT or the index of the kept span that it conflicts with.

    Any overlap is a conflict. With `nested`, only crossing and identical spans conflict.
    """
    token_count = 0
    for end in ends:
        token_count = max(token_count, end)
    # Each token has a linked list of the kept spans that cover it. A node is a tuple of a
    # span's index and the next node's index.
    heads = np.full(token_count, _END_OF_LIST)
    nodes = [(0, _END_OF_LIST)]  # An unused node, from which Numba infers the list's type.
    conflicts = np.full(len(starts), KEPT)
    for span in range(len(starts)):
        start, end = starts[span], ends[span]
        for token in range(start, end):
            node = heads[token]
            while node != _END_OF_LIST and conflicts[span] == KEPT:
                other, node = nodes[node]
                is_contained = starts[other] <= start and end <= ends[other]
                contains_other = start <= starts[other] and ends[other] <= end
                is_strictly_nested = is_contained != contains_other  # Not crossing or identical.
                if not (nested and is_strictly_nested):
                    conflicts[span] = other
        if conflicts[span] == KEPT:
            for token in range(start, end):
                nodes.append((span, heads[token]))
                heads[token] = len(nodes) - 1
    return conflicts
