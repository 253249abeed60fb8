"""Composing accents (Unicode's NFC) while keeping track of the original offsets."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

_MAY_COMPOSE = re.compile(r"[\x00-\x7f]?[^\x00-\x7f\ufdd1-\ufdd3]+")  # Not placeholders
_MUSICAL_SYMBOL = re.compile("[\U0001d100-\U0001d1ff]")
# Normalising takes quadratic time in a run of marks, and no script stacks more.
_MAX_CLUSTER_LENGTH = 32


def normalize_nfc(text: str) -> tuple[str, list[tuple[int, int, int]]]:
    """Return the composed text, and the (index, start, end) anchors of its `OffsetMap`."""
    if unicodedata.is_normalized("NFC", text):
        return text, []
    parts, anchors = [], []
    position = length = 0  # In `text`, and in the composed text.
    for run in _MAY_COMPOSE.finditer(text):
        if unicodedata.is_normalized("NFC", run[0]):
            continue
        parts.append(text[position : run.start()])
        position, length = run.start(), length + len(parts[-1])
        for cluster in _split_clusters(run[0]):
            composed = _compose_cluster(cluster)
            end = position + len(cluster)
            if len(composed) != len(cluster):
                # What is left after the first character may start a token, so it is counted from
                # the cluster's end.
                rest, second = range(end - len(composed) + 1, end), min(position + 1, end - 1)
                offsets = [position, *(max(offset, second) for offset in rest), end]
                anchors += [(index, *span) for index, span in enumerate(pairwise(offsets), length)]
            parts.append(composed)
            position, length = end, length + len(composed)
    parts.append(text[position:])
    return "".join(parts), anchors


def _split_clusters(run: str) -> Iterator[str]:
    """Split wherever the two sides compose independently."""
    cluster = run[0]
    for char in run[1:]:
        is_joined = unicodedata.combining(char) or _to_nfc(cluster + char) != _to_nfc(
            cluster
        ) + _to_nfc(char)
        if is_joined and len(cluster) < _MAX_CLUSTER_LENGTH:
            cluster += char
        else:
            yield cluster
            cluster = char
    yield cluster


def _compose_cluster(cluster: str) -> str:
    """NFC decomposes some musical notes into tokens that would have the same offset."""
    return cluster if _MUSICAL_SYMBOL.search(cluster) else _to_nfc(cluster)


def _to_nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)
