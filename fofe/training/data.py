"""From documents to training and dev examples, and the settings that follow from them."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from fofe.corpora.document import Document
from fofe.corpora.unicode_tables import IDEOGRAPH, MARK, load_unicode_tables, to_code_points
from fofe.errors import CorpusError, Parameter, TrainingWarning
from fofe.fragments import MAX_SPAN_LENGTH
from fofe.fragments.examples import AnnotationMask, Examples
from fofe.models.model import MAX_LABELS, Model
from fofe.settings import Config, ModelConfig, make_config
from fofe.training.annotation import FileStatistics, compute_file_statistics, infer_label_masks
from fofe.training.corpus import LabelledCorpus
from fofe.training.events import Listener, Notice
from fofe.training.tuning import MIN_DEV_MENTIONS, is_reliable

MAX_SENTENCE_LENGTH = 50_000
"""In tokens. Dev data is scored in whole sentences, so the longest decides the memory needed."""

_HELD_OUT_FRACTION = 0.1
_MAX_HELD_OUT_MENTIONS = 3000  # More would not select a better epoch or threshold.
_MAX_HELD_OUT_RUN_LENGTH = 50
_MAX_SPLIT_FRACTION = 0.01  # Any real corpus has a few such mentions.
_MIN_EXPECTED_MENTIONS = 20  # Chance does not explain that none of so many occurs.
_MAX_LISTED = 6


class CorpusCounts(NamedTuple):
    sentences: int = 0
    tokens: int = 0
    mentions: int = 0

    @classmethod
    def from_examples(cls, examples: Examples) -> CorpusCounts:
        sentence_count = len(examples.token_batch.sentence_offsets) - 1
        return cls(sentence_count, examples.token_count, len(examples.gold.starts))


@dataclass
class TrainingData:
    config: Config
    labels: tuple[str, ...]
    train: Examples
    """The text in which words are counted: the user's, without copies or generated sentences."""
    dev: Examples | None
    gold_counts: CorpusCounts
    tunes_threshold: bool = True


class Prior(NamedTuple):
    """What a base model or the pretraining data has already established."""

    labels: Sequence[str] = ()
    max_span_length: int = 1
    nested: bool = False
    files: Sequence[FileStatistics] = ()
    """They get the last rows of the training examples' label masks."""

    @classmethod
    def from_model(cls, model: Model) -> Prior:
        config = model.network.config
        return cls(model.labels, config.model.max_span_length, config.decoding.nested)


def prepare_data(
    train: LabelledCorpus,
    dev: LabelledCorpus | None,
    settings: Mapping[str, Any],
    prior: Prior,
    listener: Listener,
) -> TrainingData:
    """Tokenise the corpora, and infer the settings that `settings` omits."""
    labels = collect_labels(train, dev, prior.labels)
    characters = settings.get("characters")
    if characters is None:
        characters = is_unspaced(train.documents)
    examples = _make_examples(train, labels, characters, training=True)
    inferred = {
        "characters": characters,
        "longest": max(infer_max_span_length(examples), prior.max_span_length),
        "nested": is_nested(examples) or prior.nested,
    }
    config = make_config(inferred | dict(settings))
    _check_mention_lengths(train, examples, config.model.max_span_length)
    files = compute_file_statistics(examples, train.documents, labels)
    label_masks = infer_label_masks([*files, *prior.files], labels)
    report_partial_annotation([*files, *prior.files], label_masks, labels, listener)
    examples = _attach_mask(examples, files, label_masks)

    # Training splits tokens at gold boundaries. Tagging cannot, so held-out data must not either.
    unsplit = _make_examples(train, labels, characters, training=False)
    _warn_of_split_tokens(examples, unsplit)
    if dev is None:
        files = compute_file_statistics(unsplit, train.documents, labels)
        unsplit = _attach_mask(unsplit, files, label_masks)
        examples, dev_examples = _hold_out(examples, unsplit, listener)
    else:
        # The dev data may follow the scheme of any training file, or lack a common type by design.
        label_counts = np.bincount(examples.gold.labels, minlength=len(labels))
        dev_mention_count = sum(len(document.mentions) for document in dev.documents)
        expected_counts = dev_mention_count * label_counts / label_counts.sum()
        is_optional = ~label_masks.all(axis=0) | (expected_counts >= _MIN_EXPECTED_MENTIONS)
        dev_examples = prepare_dev_data(dev, labels, config, is_optional)
    return TrainingData(
        config, labels, examples, dev_examples, CorpusCounts.from_examples(examples)
    )


def prepare_dev_data(
    dev: LabelledCorpus, labels: Sequence[str], config: Config, is_optional: np.ndarray
) -> Examples:
    """Tokenise the dev data. An optional label that it never marks counts as unannotated."""
    examples = _make_examples(dev, labels, config.model.characters, training=False)
    if not is_reliable(examples):
        cause = (
            f"The dev data has under {MIN_DEV_MENTIONS} mentions: too few to select an epoch or "
            "a threshold, so it is only scored."
        )
        warnings.warn(TrainingWarning(cause), stacklevel=2)
    files = compute_file_statistics(examples, dev.documents, labels)
    is_unannotated = is_optional & ~np.isin(labels, dev.get_labels())
    return _attach_mask(examples, files, infer_label_masks(files, labels) & ~is_unannotated)


def _attach_mask(
    examples: Examples, files: Sequence[FileStatistics], label_masks: np.ndarray
) -> Examples:
    indices = np.arange(len(files), dtype=np.int32).repeat([file.token_count for file in files])
    return examples._replace(annotation_mask=AnnotationMask(label_masks, indices))


def is_unspaced(documents: Sequence[Document]) -> bool:
    """Return whether much of the text is in a script that has no spaces between words."""
    step = max(1, len(documents) // 2000)
    chars = to_code_points("".join(document.text[:2000] for document in documents[::step]))
    char_classes = load_unicode_tables().char_classes.take(chars, mode="clip")
    return bool((char_classes == IDEOGRAPH).sum() > 0.3 * (char_classes > MARK).sum())


def collect_labels(
    train: LabelledCorpus | None, dev: LabelledCorpus | None, prior_labels: Sequence[str]
) -> tuple[str, ...]:
    labels = tuple(dict.fromkeys([*prior_labels, *(train.get_labels() if train else ())]))
    if len(labels) > MAX_LABELS:
        raise CorpusError(
            f"there are {len(labels):,} types, and the limit is {MAX_LABELS:,}.",
            location=train.location if train else None,
            hint=t"Check {Parameter('tag_columns')}, or merge types with {Parameter('type_map')}.",
        )
    if dev and set(labels).isdisjoint(dev_labels := dev.get_labels()):
        raise CorpusError(
            f"the dev data shares no type with the training data "
            f"({_format_list(dev_labels)} against {_format_list(labels)}).",
            location=dev.location,
            hint=t"Rename types with {Parameter('type_map')}.",
        )
    return labels


def _format_list(names: Sequence[str]) -> str:
    return ", ".join(names[:_MAX_LISTED]) + (", ..." if len(names) > _MAX_LISTED else "")


def _make_examples(
    corpus: LabelledCorpus, labels: Sequence[str], characters: bool, training: bool
) -> Examples:
    examples = Examples.from_documents(corpus.documents, labels, characters, training)
    batch = examples.token_batch
    lengths = np.diff(batch.sentence_offsets)
    if lengths.max(initial=0) > MAX_SENTENCE_LENGTH:
        start = batch.sentence_offsets[lengths.argmax()]
        document = corpus.documents[np.searchsorted(batch.document_offsets, start, "right") - 1]
        raise CorpusError(
            f"a document has a sentence of {lengths.max():,} tokens, "
            f"and the limit is {MAX_SENTENCE_LENGTH:,}.",
            location=document.source_location,
            hint="Mark where sentences end; in a column file, with blank lines.",
        )
    return examples


def report_partial_annotation(
    files: Sequence[FileStatistics],
    label_masks: np.ndarray,
    labels: Sequence[str],
    listener: Listener,
) -> None:
    file_names: dict[str, list[str]] = {}
    for file, mask in zip(files, label_masks, strict=True):
        if not mask.all():
            unannotated_labels = _format_list(list(compress(labels, ~mask)))
            file_names.setdefault(unannotated_labels, []).append(file.name)
    for unannotated_labels, names in file_names.items():
        listener(Notice(f"Taking {unannotated_labels} to be unannotated in {_format_list(names)}."))


def infer_max_span_length(examples: Examples) -> int:
    lengths = examples.gold.ends - examples.gold.starts
    lengths = lengths[lengths <= MAX_SPAN_LENGTH]
    if not len(lengths):
        return MAX_SPAN_LENGTH
    return max(ModelConfig.max_span_length, int(np.quantile(lengths, 0.999, method="higher")))


def is_nested(examples: Examples) -> bool:
    starts, ends = np.unique(np.stack([examples.gold.starts, examples.gold.ends]), axis=1)
    return bool((starts[1:] < np.maximum.accumulate(ends)[:-1]).any())


def _check_mention_lengths(corpus: LabelledCorpus, examples: Examples, max_length: int) -> None:
    learnable_count = int((examples.gold.ends - examples.gold.starts <= max_length).sum())
    hint = t"Check the offsets, or raise {Parameter('longest')}."
    if not learnable_count:
        cause = f"no mention lies within one sentence and {max_length} tokens."
        raise CorpusError(cause, location=corpus.location, hint=hint)
    if lost_count := examples.mention_count - learnable_count:
        cause = (
            f"{lost_count:,} of {examples.mention_count:,} mentions cannot be learnt: they cross "
            f"a sentence boundary or have more than {max_length} tokens."
        )
        warnings.warn(TrainingWarning(cause, hint=hint), stacklevel=2)


def get_hold_out_period(mention_count: int) -> int:
    """Return n, such that one part in n of a corpus is held out."""
    return max(round(1 / _HELD_OUT_FRACTION), mention_count // _MAX_HELD_OUT_MENTIONS)


def _hold_out(
    examples: Examples, unsplit: Examples, listener: Listener
) -> tuple[Examples, Examples | None]:
    """Split off runs of sentences, since neighbours share names and would inflate the score."""
    batch = examples.token_batch
    sentence_count = len(batch.sentence_offsets) - 1
    period = get_hold_out_period(examples.mention_count)
    run_length = min(_MAX_HELD_OUT_RUN_LENGTH, max(1, sentence_count // (10 * period)))
    is_held_out = np.arange(sentence_count) // run_length % period == period - 1
    training_starts, unsplit_starts = (
        tokens.text_starts[tokens.sentence_offsets[:-1]] for tokens in (batch, unsplit.token_batch)
    )
    enclosing_sentences = np.searchsorted(training_starts, unsplit_starts, "right") - 1
    dev = unsplit.select_sentences(is_held_out[enclosing_sentences])
    train = examples.select_sentences(~is_held_out)
    if not is_reliable(dev) or not len(train.gold.starts):
        listener(
            Notice("The corpus is too small to hold out dev data, so all of it is trained on.")
        )
        return examples, None
    count = is_held_out.sum()
    listener(Notice(f"Holding out {count:,} of {sentence_count:,} sentences as dev data."))
    return train, dev


def _warn_of_split_tokens(examples: Examples, unsplit: Examples) -> None:
    count = len(unsplit.unmatched_starts) - len(examples.unmatched_starts)
    if count > _MAX_SPLIT_FRACTION * examples.mention_count:
        cause = (
            f"{count:,} of {examples.mention_count:,} mentions start or end inside a token, or "
            "cross a detected sentence boundary, so tagging cannot find them as marked."
        )
        hint = t"Check the offsets, give tokens, or pass {Parameter('characters', True)}."
        warnings.warn(TrainingWarning(cause, hint=hint), stacklevel=2)
