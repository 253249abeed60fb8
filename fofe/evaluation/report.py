"""Score a model on a corpus."""

import os
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any, Unpack

from fofe.corpora.document import Document
from fofe.corpora.labels import NO_TYPE, map_label
from fofe.corpora.options import ReadKeywords
from fofe.corpora.reading import Corpus, as_documents, list_parts
from fofe.corpora.text.tokens import with_tokens
from fofe.errors import CorpusError, CorpusWarning, Parameter
from fofe.evaluation.prediction_errors import (
    ErrorType,
    PredictionError,
    count_confusions,
    find_errors,
)
from fofe.evaluation.scores import (
    MentionKey,
    Score,
    score_entities,
    score_sets,
    score_tokens,
    to_mention_keys,
)
from fofe.evaluation.uncertainty import Interval, bootstrap_f1, compute_calibration_error
from fofe.storage.files import PathLike
from fofe.tagging.mentions import Mentions
from fofe.tagging.recognizer import Recognizer, load

THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_MAX_LISTED_LABELS = 8


class Report:
    """A model's results on a corpus. All but the scores per entity are computed on first use."""

    def __init__(
        self,
        recognizer: Recognizer,
        documents: list[Document],
        raw: bool,
        training_names: Collection[str] | None,
    ) -> None:
        self.recognizer = recognizer
        self.documents = documents
        self.training_names = training_names
        # Gold mentions can split tokens at their boundaries, which would leak the answers.
        self.inputs = [replace(document, mentions=[]) for document in documents]
        if raw:
            for document in self.inputs:
                document.tokens = document.sentences = None
        self.predictions = list(recognizer.pipe(self.inputs))
        self.gold = to_mention_keys(document.mentions for document in documents)
        self.predicted = to_mention_keys(self.predictions)
        self.per_entity = score_entities(self.gold, self.predicted)
        self.precision = self.per_entity.precision
        self.recall = self.per_entity.recall
        self.f1 = self.per_entity.f1
        self.types = self.per_entity.types

    def __repr__(self) -> str:
        return f"Report(precision={self.precision:.2f}, recall={self.recall:.2f}, f1={self.f1:.2f})"

    @cached_property
    def _tokenized_documents(self) -> list[Document]:
        return [with_tokens(document) for document in self.documents]

    @cached_property
    def per_token(self) -> Score:
        tokens = [document.tokens or [] for document in self._tokenized_documents]
        return score_tokens(self.gold, self.predicted, tokens)

    @cached_property
    def per_fragment(self) -> Score:
        """The score of all candidates that reach the threshold, before overlaps are pruned."""
        return score_sets(self.gold, to_mention_keys(self.recognizer.fragments(self.inputs)))

    @cached_property
    def seen_and_unseen(self) -> dict[str, Score]:
        """Scores of the names that the training data annotates, and of all others."""
        if (names := self.training_names) is None:
            return {}
        seen: set[MentionKey] = {
            (index, start, end, label)
            for index, start, end, label in self.gold | self.predicted
            if _remove_whitespace(self.documents[index].text[start:end]) in names
        }
        return {
            "seen": score_sets(self.gold & seen, self.predicted & seen),
            "unseen": score_sets(self.gold - seen, self.predicted - seen),
        }

    @cached_property
    def interval(self) -> Interval:
        return bootstrap_f1(self.gold, self.predicted, self._tokenized_documents)

    @cached_property
    def calibration_error(self) -> float:
        return compute_calibration_error(
            (mention.score, (index, mention.start, mention.end, mention.label) in self.gold)
            for index, mentions in enumerate(self.predictions)
            for mention in mentions
        )

    @cached_property
    def thresholds(self) -> dict[float, Score]:
        """The score per entity that each threshold would give."""

        def tag_inputs(threshold: float) -> Iterator[Mentions]:
            return self.recognizer.with_options(threshold=threshold).pipe(self.inputs)

        if self.recognizer.order == "length" or len(self.recognizer.sources) > 1:
            # A long mention hides those inside it until the threshold removes it.
            return {
                threshold: score_sets(self.gold, to_mention_keys(tag_inputs(threshold)))
                for threshold in THRESHOLDS
            }
        scores = {
            (index, mention.start, mention.end, mention.label): mention.score
            for index, mentions in enumerate(tag_inputs(min(THRESHOLDS)))
            for mention in mentions
        }
        return {
            threshold: score_sets(self.gold, {key for key in scores if scores[key] >= threshold})
            for threshold in THRESHOLDS
        }

    @cached_property
    def errors(self) -> dict[ErrorType, list[PredictionError]]:
        errors: dict[ErrorType, list[PredictionError]] = {each: [] for each in ErrorType}
        for document, predicted in zip(self.documents, self.predictions, strict=True):
            for error in find_errors(document, predicted):
                errors[error.error_type].append(error)
        return errors

    @cached_property
    def confusion(self) -> dict[str, Counter[str]]:
        """Counts by gold type, then by predicted type."""
        return count_confusions(self.per_entity, chain.from_iterable(self.errors.values()))

    def to_dict(self, errors: int = 0) -> dict[str, Any]:
        """Return everything, ready for JSON, with the first `errors` errors of each error type."""
        low, high, resampled = self.interval
        return self.per_entity.to_dict() | {
            "interval": {"low": round(low, 2), "high": round(high, 2), "resampled": resampled},
            "per_token": self.per_token.to_dict(),
            "per_fragment": self.per_fragment.to_dict(),
            **{name: score.to_dict() for name, score in self.seen_and_unseen.items()},
            "calibration_error": round(self.calibration_error, 4),
            "threshold": self.recognizer.threshold,
            "thresholds": [
                {"threshold": threshold} | score.to_dict()
                for threshold, score in self.thresholds.items()
            ],
            "confusion": {label: dict(row) for label, row in self.confusion.items()},
            "error_counts": {key.value: len(group) for key, group in self.errors.items()},
            "errors": [
                error.to_dict() for group in self.errors.values() for error in group[:errors]
            ],
        }


def evaluate(
    model: Recognizer | PathLike,
    corpus: Corpus,
    *,
    labels: Collection[str] | None = None,
    raw: bool = False,
    train: Corpus | None = None,
    **read_options: Unpack[ReadKeywords],
) -> Report:
    """Tag a corpus, given as paths or documents, and compare with its mentions.

    `labels` keeps only those types, in the corpus and in the predictions. `raw` ignores the
    corpus's tokens and sentences. With `train`, unseen names get a score of their own.
    `read_options` are those of `read_corpus`; a `type_map` that names one of the model's labels
    applies to the model too.
    """
    recognizer = load(model) if isinstance(model, str | os.PathLike) else model
    parts = list_parts(corpus)
    if type_map := read_options.get("type_map"):
        model_map, corpus_map = _split_type_map(type_map, recognizer.labels)
        keywords: Any = {
            "type_map": corpus_map,
            "model_types": [*recognizer.labels, *model_map.values()],
        }
        read_options.update(keywords)
        recognizer = recognizer.with_options(type_map=model_map)
    documents = as_documents(parts, **read_options)
    location = ", ".join(str(part) for part in parts if not isinstance(part, Document)) or None
    gold_labels = {mention.label for document in documents for mention in document.mentions}
    if labels:
        recognizer = recognizer.with_options(labels=labels)
        documents = [_filter_mentions(document, recognizer.labels) for document in documents]
    _check_gold_labels(gold_labels, recognizer.labels, location)
    _warn_of_predicted_gold(part for part in parts if isinstance(part, Document))
    training_names = None if train is None else _collect_names(as_documents(train, **read_options))
    report = Report(recognizer, documents, raw, training_names)
    if not labels:
        _warn_of_unannotated_labels(report, gold_labels, location)
    return report


def _split_type_map(
    type_map: Mapping[str, str], model_labels: Collection[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the maps for the model and for the corpus.

    A name that one side is mapped to stays as it is on the other side, in spite of a key `*`.
    """
    renamable_labels = [label for label in model_labels if label not in type_map.values()]
    if type_map.keys().isdisjoint(renamable_labels):
        return {}, dict(type_map)
    model_map = {label: map_label(label, type_map) for label in renamable_labels}
    corpus_map = {name: name for name in model_map.values() if name != NO_TYPE}
    return model_map, corpus_map | dict(type_map)


def _check_gold_labels(
    gold_labels: set[str], labels: Collection[str], location: str | None
) -> None:
    """Raise for a corpus on which every model would score 0."""
    if not gold_labels:
        hint = "Pass a corpus with gold mentions."
        raise CorpusError("the corpus is empty or has no mentions.", location=location, hint=hint)
    if gold_labels.isdisjoint(labels):
        raise CorpusError(
            f"none of the corpus's types ({_format_labels(gold_labels)}) is among the model's "
            f"({_format_labels(labels)}).",
            location=location,
            hint=t"Rename them with {Parameter('type_map', {'OLD': 'NEW'})}.",
        )


def _warn_of_predicted_gold(documents: Iterable[Document]) -> None:
    """Only a tagger's output has scores. For a file, its reader issues this warning."""
    if any(mention.score is not None for document in documents for mention in document.mentions):
        warning = CorpusWarning(
            "the gold mentions have scores, so they seem to be a model's predictions.",
            hint="The result measures agreement with that model, not accuracy.",
        )
        warnings.warn(warning, stacklevel=3)


def _warn_of_unannotated_labels(
    report: Report, gold_labels: set[str], location: str | None
) -> None:
    if unannotated_labels := report.types.keys() - gold_labels:
        error_count = sum(report.types[label].predicted for label in unannotated_labels)
        shared_labels = sorted(gold_labels.intersection(report.recognizer.labels))
        warning = CorpusWarning(
            f"the corpus has no mention of {_format_labels(unannotated_labels)}, so each "
            f"prediction of those types counts as an error ({error_count:,} in all).",
            location=location,
            hint=t"If it does not annotate them, pass {Parameter('labels', shared_labels)}.",
        )
        warnings.warn(warning, stacklevel=3)


def _format_labels(labels: Collection[str]) -> str:
    ellipsis = ", ..." if len(labels) > _MAX_LISTED_LABELS else ""
    return ", ".join(map(repr, sorted(labels)[:_MAX_LISTED_LABELS])) + ellipsis


def _filter_mentions(document: Document, labels: Collection[str]) -> Document:
    mentions = [mention for mention in document.mentions if mention.label in labels]
    return replace(document, mentions=mentions)


def _collect_names(documents: Iterable[Document]) -> set[str]:
    return {
        _remove_whitespace(mention.text) for document in documents for mention in document.mentions
    }


def _remove_whitespace(name: str) -> str:
    """Whitespace in a name depends on how its corpus was tokenised."""
    return "".join(name.split())
