"""Fine-tuning a trained model: its settings, and how the new annotations relate to its types."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fofe.errors import CorpusError, Parameter, SettingsError
from fofe.fragments import Fragments
from fofe.fragments.examples import Examples, get_words
from fofe.models.model import Model
from fofe.settings import Config, check_settings
from fofe.training.data import TrainingData
from fofe.training.events import Listener, Notice
from fofe.training.tuning import MIN_DEV_MENTIONS, predict_uncalibrated

MAX_ANCESTORS = 10
"""How many earlier models a model's training metadata describes."""

_LEARNING_RATE_FACTOR = 1 / 3
_CONFIDENT_PROBABILITY = 0.8
_MIN_MARKED_FRACTION = 0.6
_MIN_RENAMED_FRACTION = 0.6
_MIN_RENAMED_NAMES = 5


def inherit_settings(base_config: Config, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Add the settings that the base model's weights depend on, and a lower learning rate."""
    base, specs = base_config.to_settings(), base_config.get_specs()
    inherited = {name: base[name] for name in base if name == "preset" or specs[name].fixed}
    settings = check_settings({"preset": base_config.preset, **settings})
    for name, value in inherited.items():
        if settings.get(name, value) != value:
            raise SettingsError(
                t"The {Parameter('init')} model has {name} {value!r}.", hint="Omit that setting."
            )
    if settings.get("longest", base["longest"]) < base["longest"]:
        raise SettingsError(
            t"The {Parameter('init')} model has longest {base['longest']}.",
            hint="Give at least that.",
        )
    learning_rate = specs["learning_rate"].default * _LEARNING_RATE_FACTOR
    decoding = {name: base[name] for name in ("order", "document_pooling")}
    return inherited | decoding | {"learning_rate": learning_rate} | settings


def truncate_ancestry(metadata: Any, depth: int = MAX_ANCESTORS) -> dict[str, Any] | None:
    """Return training metadata that describes at most `depth` models, the latest first."""
    if not depth or not isinstance(metadata, dict):
        return None
    return metadata | {"adapted_from": truncate_ancestry(metadata.get("adapted_from"), depth - 1)}


def mask_base_types(base_model: Model, data: TrainingData, listener: Listener) -> TrainingData:
    """Mask each of the base model's types in the files that mark it rarely or never."""
    base_count = len(base_model.labels)
    predictions = _predict_confident_mentions(base_model, data.train)
    _check_new_types(data, predictions, base_count)
    train = _mask_incomplete_types(data.train, predictions, base_count)
    is_annotated = _find_annotated_labels(train)
    annotated = [label for index, label in enumerate(data.labels) if is_annotated[index]]
    unannotated = [label for label in base_model.labels if label not in annotated]
    sentences = [f"Taking the data to label {', '.join(annotated)}."] if annotated else []
    if unannotated:
        sentences.append(f"The old model goes on labelling {', '.join(unannotated)}.")
    listener(Notice(" ".join(sentences)))
    if data.dev is None:
        return replace(data, train=train)
    predictions = _predict_confident_mentions(base_model, data.dev)
    dev = _mask_incomplete_types(data.dev, predictions, base_count)
    # A threshold that suits only some types, or a few repeated names, is wrong for other text.
    covers_base_types = all((is_annotated | _find_annotated_labels(dev))[:base_count])
    is_varied = len(set(_get_names(dev, dev.gold))) >= MIN_DEV_MENTIONS
    return replace(data, train=train, dev=dev, tunes_threshold=is_varied and covers_base_types)


def _predict_confident_mentions(model: Model, examples: Examples) -> Fragments:
    return predict_uncalibrated(model, examples, _CONFIDENT_PROBABILITY).mentions


def _find_annotated_labels(examples: Examples) -> np.ndarray:
    assert examples.annotation_mask is not None
    return examples.annotation_mask.label_masks.any(axis=0)


def _get_names(examples: Examples, mentions: Fragments) -> list[tuple[str, ...]]:
    words = get_words(examples.token_batch).to_strings()
    return [tuple(words[start:end]) for start, end, _ in mentions.identities()]


def _find_marked_labels(examples: Examples) -> np.ndarray:
    """Return whether each file has a gold mention of each label."""
    assert examples.annotation_mask is not None
    label_masks, file_indices = examples.annotation_mask
    is_marked = np.zeros_like(label_masks)
    is_marked[file_indices[examples.gold.starts], examples.gold.labels] = True
    return is_marked


def _mask_incomplete_types(examples: Examples, predictions: Fragments, base_count: int) -> Examples:
    """A file annotates a base type if it has that type and marks most of its predicted names."""
    assert examples.annotation_mask is not None
    label_masks, file_indices = examples.annotation_mask
    label_masks = label_masks.copy()
    label_masks[:, :base_count] = _find_marked_labels(examples)[:, :base_count]
    is_marked = examples.gold.find_overlaps(*predictions[:2], examples.token_count)
    # Each name has one vote, so that correcting a frequent error does not look like an omission.
    votes: defaultdict[tuple[int, int], dict[tuple[str, ...], bool]] = defaultdict(dict)
    for index, name in enumerate(_get_names(examples, predictions)):
        file_index = file_indices[predictions.starts[index]]
        votes[file_index, predictions.labels[index]][name] = is_marked[index]
    for file_and_label, names in votes.items():
        label_masks[file_and_label] &= sum(names.values()) >= _MIN_MARKED_FRACTION * len(names)
    return examples._replace(
        annotation_mask=examples.annotation_mask._replace(label_masks=label_masks)
    )


def _check_new_types(data: TrainingData, predictions: Fragments, base_count: int) -> None:
    """Reject a new type that is a base type under another name: the two would compete."""
    examples, labels, gold = data.train, data.labels, data.train.gold
    assert examples.annotation_mask is not None
    is_marked, file_indices = _find_marked_labels(examples), examples.annotation_mask.indices
    predicted_labels = {(start, end): label for start, end, label in predictions.identities()}
    names: defaultdict[int, set[tuple[str, ...]]] = defaultdict(set)
    shared_names: defaultdict[tuple[int, int], set[tuple[str, ...]]] = defaultdict(set)
    for (start, end, label), name in zip(
        gold.identities(), _get_names(examples, gold), strict=True
    ):
        names[label].add(name)
        base_label = predicted_labels.get((start, end))
        # A file that marks both types distinguishes them on purpose.
        if base_label is not None and not is_marked[file_indices[start], base_label]:
            shared_names[label, base_label].add(name)

    type_map = {}
    for (label, base_label), shared in shared_names.items():
        # PERSON for PER is suspect at once. Any other name needs more evidence.
        is_similar = labels[label].casefold().startswith(labels[base_label].casefold())
        min_count = _MIN_RENAMED_FRACTION * len(names[label])
        if label >= base_count and len(shared) >= max(
            min_count, 1 if is_similar else _MIN_RENAMED_NAMES
        ):
            type_map[labels[label]] = labels[base_label]
    base_labels = {label.casefold(): label for label in labels[:base_count]}
    for new_label in labels[base_count:]:
        if new_label.casefold() in base_labels:
            type_map[new_label] = base_labels[new_label.casefold()]
    if type_map:
        pairs = ", ".join(f"{new} for {base}" for new, base in type_map.items())
        raise CorpusError(
            t"The data has other names for the {Parameter('init')} model's types: {pairs}.",
            hint=t"Use the model's names, with {Parameter('type_map', type_map)}. "
            t"If the types do differ, mark both in the same file.",
        )
