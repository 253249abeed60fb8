"""Pseudo-rehearsal: the base model labels extra data, which prevents catastrophic forgetting."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from fofe.corpora.document import Document
from fofe.corpora.text.words import Words
from fofe.fragments import NEGLIGIBLE_PROBABILITY, Fragments
from fofe.fragments.examples import Examples, concatenate_ranges, get_words
from fofe.models.model import Model
from fofe.models.network import Network
from fofe.settings import Config, make_config
from fofe.training.tuning import predict_uncalibrated

REHEARSAL_TOKEN_COUNT = 120_000

_SENTENCE_LENGTH = 15
# Noise would pull the network away from the pseudo-labels, which were predicted without it.
_REHEARSAL_SETTINGS = {
    "epochs": 4,
    "dropout": 0.0,
    "input_dropout": 0.05,
    "word_dropout": 0.1,
    "vector_dropout": 0.0,
    "weight_decay": 0.0,
}


def make_rehearsal_config(
    config: Config, examples: Examples, settings: Mapping[str, Any]
) -> Config:
    """Reduce the noise and the epochs, except where the user's `settings` give them."""
    mask = examples.annotation_mask
    is_complete = mask is None or mask.label_masks.all()
    if is_complete and examples.token_count >= REHEARSAL_TOKEN_COUNT:
        return config  # Most labels are gold, so the usual regularisation applies.
    names = (_REHEARSAL_SETTINGS.keys() & config.get_specs().keys()) - settings.keys()
    return make_config(config.to_settings() | {name: _REHEARSAL_SETTINGS[name] for name in names})


def add_rehearsal_data(base_model: Model, examples: Examples, seed: int) -> Examples:
    """Add pseudo-labels for the masked base types, and pseudo-labelled random sentences.

    The new text may be narrow, so even a type that it marks completely needs the latter.
    """
    assert examples.annotation_mask is not None
    random_sentences = generate_random_sentences(base_model.network, examples, seed)
    random_sentences = _add_pseudo_labels(
        random_sentences, _predict_pseudo_labels(base_model, random_sentences)
    )
    label_masks, file_indices = examples.annotation_mask
    pseudo_labels = _predict_pseudo_labels(base_model, examples)
    is_annotated = label_masks[file_indices[pseudo_labels.starts], pseudo_labels.labels]
    examples = _add_pseudo_labels(examples, pseudo_labels.take(~is_annotated))
    is_base_label = np.arange(label_masks.shape[1]) < len(base_model.labels)
    assert examples.annotation_mask is not None
    examples = examples._replace(
        annotation_mask=examples.annotation_mask._replace(label_masks=label_masks | is_base_label)
    )
    copy_count = max(1, REHEARSAL_TOKEN_COUNT // 2 // examples.token_count)
    sentence_indices = np.arange(len(examples.token_batch.sentence_offsets) - 1)
    copies = examples.select_sentences(np.tile(sentence_indices, copy_count))
    return Examples.concatenate([copies, random_sentences])


def generate_random_sentences(network: Network, examples: Examples, seed: int) -> Examples:
    """Sample the network's words from a Zipf distribution.

    Its training text is not available, but a network that agrees with it on such sentences also
    does on real ones. Words of the examples' mentions are omitted: it might mislabel them.
    """
    tokens, gold = get_words(examples.token_batch), examples.gold
    marked_counts = Counter(tokens.take(concatenate_ranges(gold.starts, gold.ends)).to_strings())
    counts = Counter(tokens.to_strings())
    vocabulary = Words.unpack(network.word_lists[network.common_words]).to_strings()
    words = [word for word in vocabulary if marked_counts[word] <= counts[word] / 2] or ["."]
    weights = (np.arange(len(words)) + 3.0) ** -0.75
    shape = (REHEARSAL_TOKEN_COUNT // _SENTENCE_LENGTH, _SENTENCE_LENGTH)
    rows = np.random.default_rng(seed).choice(len(words), shape, p=weights / weights.sum())
    documents = [
        Document(" ".join(words[index] for index in row), markup_type="none")
        for row in rows.tolist()
    ]
    return Examples.from_documents(documents, (), network.config.model.characters, training=False)


def _predict_pseudo_labels(model: Model, examples: Examples) -> Fragments:
    return predict_uncalibrated(model, examples, NEGLIGIBLE_PROBABILITY).candidates


def _add_pseudo_labels(examples: Examples, pseudo_labels: Fragments) -> Examples:
    """Add to the gold mentions those pseudo-labels that overlap none."""
    overlaps_gold = examples.gold.find_overlaps(
        pseudo_labels.starts, pseudo_labels.ends, examples.token_count
    )
    gold = Fragments.concatenate([examples.gold, pseudo_labels.take(~overlaps_gold)])
    return examples._replace(gold=gold.take(np.argsort(gold.starts, kind="stable")))
