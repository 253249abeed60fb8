"""Which types each file annotates, when the files of one run mark different types.

A file may lack a type because its annotators ignored that type, or by chance, as a small shard
does. Only in the first case are its unmarked spans no evidence against the type.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Annotated

import numpy as np

from fofe.corpora.document import Document
from fofe.fragments import Fragments
from fofe.fragments.examples import AnnotationMask, Examples

_SIGNIFICANCE_LEVEL = 1e-3
_MIN_GAP_RATIO = 2


@dataclass
class FileStatistics:
    """How often and how regularly one file marks each label. Distances are in tokens."""

    name: str
    token_count: int = 0
    mention_counts: Counter[str] = field(default_factory=Counter)
    _last_starts: dict[str, int] = field(default_factory=dict)
    _max_gaps: dict[str, int] = field(default_factory=dict)

    def add_text(self, token_count: int, gold: Fragments, labels: Sequence[str]) -> None:
        """Count the file's next `token_count` tokens, in which `gold` is indexed from 0."""
        for start, index in zip(gold.starts.tolist(), gold.labels.tolist(), strict=True):
            label, file_start = labels[index], self.token_count + start
            gap = file_start - self._last_starts.get(label, 0)
            self._max_gaps[label] = max(self._max_gaps.get(label, 0), gap)
            self._last_starts[label] = file_start
            self.mention_counts[label] += 1
        self.token_count += token_count

    def get_max_gap(self, label: str) -> int:
        return max(self._max_gaps[label], self.token_count - self._last_starts[label])


def get_file_name(document: Document) -> str:
    return document.source_location.file if document.source_location else "the documents"


def compute_file_statistics(
    examples: Examples, documents: Sequence[Document], labels: Sequence[str]
) -> list[FileStatistics]:
    """Return the statistics of each run of documents from one file."""
    files, document_count, start = [], 0, 0
    for name, file_documents in groupby(documents, get_file_name):
        document_count += len(list(file_documents))
        end = int(examples.token_batch.document_offsets[document_count])
        gold = examples.gold.take(slice(*examples.gold.starts.searchsorted([start, end])))
        files.append(FileStatistics(name))
        files[-1].add_text(end - start, gold.shift(-start), labels)
        start = end
    return files


def infer_label_masks(
    files: Sequence[FileStatistics], labels: Sequence[str]
) -> Annotated[np.ndarray, "files labels"]:
    """Return whether each file annotates each label."""
    is_marked = np.array([[label in file.mention_counts for label in labels] for file in files])
    is_ignored = np.zeros_like(is_marked)
    for index in np.flatnonzero(is_marked.any(axis=0) & ~is_marked.all(axis=0)).tolist():
        is_ignored[:, index] = ~is_marked[:, index] & _is_absence_significant(files, labels[index])
    # A file that marks no mention at all is a set of negative examples.
    is_ignored &= is_marked.any(axis=1, keepdims=True)
    # A file that ignores one type has a scheme of its own, so it may ignore the rarer ones too.
    is_ignored |= is_ignored.any(axis=1, keepdims=True) & ~is_marked & is_marked.any(axis=0)
    # If one file ignores a type that another marks, their schemes differ. Then the other, however
    # small, is taken to ignore the first's types too.
    marked_where_ignored = is_ignored.T.astype(np.float32) @ is_marked
    is_ignored |= ~is_marked & (is_marked @ marked_where_ignored > 0)
    return ~is_ignored


def _is_absence_significant(files: Sequence[FileStatistics], label: str) -> np.ndarray:
    """Return for each file whether chance would fail to explain that it lacks `label`."""
    token_counts = np.array([file.token_count for file in files])
    mention_count = sum(file.mention_counts[label] for file in files)
    # The probability that every mention falls outside the file, if all files are one corpus.
    p_values = (1 - token_counts / token_counts.sum()) ** mention_count
    # Mentions come in bursts, so the file must also be longer than any gap in the other files.
    max_gap = max(file.get_max_gap(label) for file in files if label in file.mention_counts)
    return (p_values < _SIGNIFICANCE_LEVEL) & (token_counts > _MIN_GAP_RATIO * max_gap)


def simplify_annotation_mask(examples: Examples, nested: bool) -> Examples:
    """Mark as annotated what follows from the gold mentions, and drop a mask that masks nothing."""
    if examples.annotation_mask is None or examples.annotation_mask.label_masks.all():
        return examples._replace(annotation_mask=None)
    if nested:
        return examples
    # In flat output, no other mention overlaps a gold one, whatever its type.
    label_masks, indices = examples.annotation_mask
    is_inside = examples.gold.compute_coverage(examples.token_count) > 0.5
    mask = AnnotationMask(
        np.pad(label_masks, [(0, 1), (0, 0)], constant_values=True),
        np.where(is_inside, len(label_masks), indices),
    )
    return examples._replace(annotation_mask=mask)
