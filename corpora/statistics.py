"""Counts over a corpus, including the mentions that no model could learn."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise
from operator import iadd
from typing import Any

from fofe.corpora.document import Document, Mention
from fofe.corpora.format_spec import Detection
from fofe.corpora.options import ReadOptions
from fofe.corpora.reading import read_documents
from fofe.corpora.spans.dialects import detect_dialect, get_reason
from fofe.corpora.text.token_spans import (
    crosses_sentence,
    cuts_token,
    ensure_tokens,
    find_covering_span,
)
from fofe.errors import Excerpt, SourceLocation
from fofe.storage.files import PathLike

MAX_SPAN_LENGTH = 64
"""In tokens. No model classifies a longer span."""
MAX_EXAMPLES = 5
MAX_PAIRED_FILE_COUNT = 20
"""With more files, a repeated sentence counts only against the first file that contains it."""


@dataclass
class Statistics:
    """Counts over documents that have tokens and sentences."""

    documents: int = 0
    sentences: int = 0
    tokens: int = 0
    mentions: int = 0
    types: Counter[str] = field(default_factory=Counter)
    mention_lengths: Counter[int] = field(default_factory=Counter)
    """How many mentions have each number of tokens."""
    longest_sentence: int = 0
    nested_mentions: int = 0
    """Those inside another mention, or with the same boundaries as one."""
    crossing_mentions: int = 0
    """The others that start inside a mention."""
    ill_formed_tags: int = 0
    unmatchable_mentions: int = 0
    """Those that no fragment can match."""
    examples: list[str] = field(default_factory=list)
    """The first few problems of each type, as `FILE:LINE: cause`."""

    def add(self, document: Document) -> None:
        """Count a document."""
        boundaries = [*(document.sentences or []), len(document.tokens or [])]
        self.documents += 1
        self.sentences += len(boundaries) - 1
        self.tokens += boundaries[-1]
        for start, end in pairwise(boundaries):
            self.longest_sentence = max(self.longest_sentence, end - start)
        furthest_end = 0
        for mention in document.mentions:
            if mention.end <= furthest_end:
                self.nested_mentions += 1
            else:
                self.crossing_mentions += mention.start < furthest_end
                furthest_end = mention.end
            self._add_mention(document, mention)

    def add_ill_formed_tag(self, location: SourceLocation) -> None:
        """Count a tag that breaks its scheme."""
        self.ill_formed_tags += 1
        if self.ill_formed_tags <= MAX_EXAMPLES:
            self.examples.append(f"{location}: the tag breaks the file's scheme")

    def merge(self, other: Statistics) -> None:
        """Add the counts of another file."""
        for name, value in vars(other).items():
            combine = max if name == "longest_sentence" else iadd
            setattr(self, name, combine(getattr(self, name), value))

    def to_dict(self) -> dict[str, Any]:
        """Return the counts for JSON, with the most frequent type and the shortest length first."""
        return vars(self) | {
            "types": dict(self.types.most_common()),
            "mention_lengths": dict(sorted(self.mention_lengths.items())),
        }

    def _add_mention(self, document: Document, mention: Mention) -> None:
        span = find_covering_span(document, mention)
        start, end, _ = span
        self.mentions += 1
        self.types[mention.label] += 1
        self.mention_lengths[end - start] += 1
        if cuts_token(document, mention, span):
            problem = "cuts a token"
        elif crosses_sentence(document, span):
            problem = "crosses a sentence break"
        elif end - start > MAX_SPAN_LENGTH:
            problem = f"is longer than {MAX_SPAN_LENGTH} tokens"
        else:
            return
        self.unmatchable_mentions += 1
        if self.unmatchable_mentions <= MAX_EXAMPLES:
            self.examples.append(f"{document.source_location}: {Excerpt(mention.text)} {problem}")


def inspect_corpora(paths: Sequence[PathLike], options: ReadOptions) -> dict[str, Any]:
    """Return the counts of all paths, those of each under "files", and their common sentences."""
    total, files = Statistics(), []
    detections: list[Detection] = []
    overlap = _SentenceOverlap(len(paths))
    for index, path in enumerate(paths):
        statistics, file_detections = Statistics(), list[Detection]()
        file_options = replace(
            options,
            on_ill_formed_tag=statistics.add_ill_formed_tag,
            on_format_detected=file_detections.append,
        )
        for document in map(ensure_tokens, read_documents(path, file_options)):
            if not statistics.documents:
                file_detections[-1] = _add_dialect(file_detections[-1], document)
            statistics.add(document)
            if len(paths) > 1:
                overlap.add(document, index)
        total.merge(statistics)
        detections += file_detections
        files.append({"file": str(path)} | statistics.to_dict() | _summarize(file_detections))
    shared = [
        {"file": str(paths[later]), "also_in": str(paths[earlier]), "sentences": count}
        for (earlier, later), count in sorted(overlap.counts.items())
    ]
    return total.to_dict() | _summarize(detections) | {"files": files, "shared_sentences": shared}


def _add_dialect(detection: Detection, document: Document) -> Detection:
    """Extend the reason with the dialect of the document's record, if it has one."""
    if dialect := detect_dialect(document.extra_fields):
        explanation = get_reason(dialect, document.extra_fields or {})
        reason = f"{detection.reason} Its dialect is {dialect.name}. {explanation}"
        return detection._replace(reason=reason)
    return detection


def _summarize(detections: list[Detection]) -> dict[str, str]:
    return {
        "format": ", ".join(dict.fromkeys(detection.format.name for detection in detections)),
        "format_reason": " ".join(dict.fromkeys(detection.reason for detection in detections)),
    }


class _SentenceOverlap:
    """Counts, for pairs of file indices, the later file's sentences that the earlier contains."""

    def __init__(self, file_count: int) -> None:
        self._has_all_pairs = file_count <= MAX_PAIRED_FILE_COUNT
        pairs = combinations(range(file_count), 2) if self._has_all_pairs else ()
        self.counts = Counter(dict.fromkeys(pairs, 0))
        self._files_by_hash: dict[int, tuple[int, ...]] = {}

    def add(self, document: Document, file_index: int) -> None:
        tokens = document.tokens or []
        for start, end in pairwise([*(document.sentences or []), len(tokens)]):
            # Without white space, tokenisation makes no difference.
            key = hash("".join(document.text[tokens[start][0] : tokens[end - 1][1]].split()))
            indices = self._files_by_hash.setdefault(key, (file_index,))
            for earlier in indices:
                if earlier != file_index:
                    self.counts[earlier, file_index] += 1
            if self._has_all_pairs and indices[-1] != file_index:
                self._files_by_hash[key] = (*indices, file_index)
