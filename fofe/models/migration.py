"""Conversion of an older model file's content to the current format."""

from typing import Any

import numpy as np

from fofe.settings import WORD_DROPOUT_WITHOUT_VECTORS

type Arrays = dict[str, np.ndarray]

# A weight's key is its path in the network's dataclasses, so renaming a field renames keys.
_RENAMED_IN_FORMAT_2 = {
    "/layers.words.from_learnt.": "/layers.words.from_embeddings.",
    "/layers.spans.first.": "/layers.spans.first_token.",
    "/layers.spans.last.": "/layers.spans.last_token.",
    "/layers.spans.inside.": "/layers.spans.every_token.",
}
# The first thesis models were trained without these settings, whatever their defaults are now.
_ABSENT_THESIS_SETTINGS = ("word_dropout", "weight_decay", "shape_weight", "favour_short")


def migrate_from_format_1(
    arrays: Arrays, description: dict[str, Any]
) -> tuple[Arrays, dict[str, Any]]:
    """Return the arrays and the description as format 2 has them."""
    settings = dict(description["settings"])
    if settings.get("preset") == "thesis":
        settings = dict.fromkeys(_ABSENT_THESIS_SETTINGS, 0.0) | settings
        layer_types, constants = _infer_thesis_layer_types(arrays), {}
    else:
        if settings.get("word_dropout") is None and not description["tables"]:
            settings["word_dropout"] = WORD_DROPOUT_WITHOUT_VECTORS
        layer_types = _infer_stacked_layer_types(arrays)
        constants = {"alphas": [0.0, 0.4, 0.7, 0.9], "character_alpha": 0.6, "vector_gain": 15.0}
    return {_rename_key(key): array for key, array in arrays.items()}, description | {
        "settings": settings,
        "layer_types": layer_types,
        "constants": constants,
        "tokenizer_version": 1,
        "tagging_options": {},
    }


def _rename_key(key: str) -> str:
    for old_part, new_part in _RENAMED_IN_FORMAT_2.items():
        key = key.replace(old_part, new_part)
    return key


def _infer_stacked_layer_types(arrays: Arrays) -> dict[str, str]:
    is_mixed = "weights0/layers.tokens.layers.0.weight" in arrays
    layer_types = {
        "layers.words": "WordEncoder",
        "layers.words.characters": "SparseProjection",
        "layers.words.hashed": "SparseProjection",
        **_describe_chain("layers.words.from_vectors", ["Dropout", "Dense"]),
        **_describe_chain("layers.words.from_embeddings", ["Dropout", "Dense"]),
        **_describe_chain("layers.words.output", ["ReLU", "Dense"]),
        **_describe_chain("layers.tokens", ["Dense"] if is_mixed else []),
        "layers.norms.0": "BatchNorm",
        "layers.gate": "Dense",
        "layers.spans": "SpanClassifier",
        "layers.spans.first_token": "Dense",
        "layers.spans.last_token": "Dense",
        "layers.spans.every_token": "Dense",
        **_describe_chain("layers.spans.output", ["ReLU", "Dense"]),
    }
    for index in range(_count_batch_norms(arrays) - 1):
        block = ["Dense", "ReGLU", "Dropout", "Dense"]
        layer_types |= _describe_chain(f"layers.blocks.{index}", block)
        layer_types[f"layers.norms.{index + 1}"] = "BatchNorm"
    return layer_types


def _infer_thesis_layer_types(arrays: Arrays) -> dict[str, str]:
    layer_types = {
        "layers": "ThesisLayers",
        "layers.cased.projection": "SparseProjection",
        "layers.lower.projection": "SparseProjection",
        "layers.characters": "SparseProjection",
        "layers.input_dropout": "Dropout",
        "layers.dense.0": "Dense",
    }
    for index in range(_count_batch_norms(arrays)):
        layer_types |= _describe_chain(f"layers.activations.{index}", ["BatchNorm", "ReLU"])
        layer_types[f"layers.dense.{index + 1}"] = "Dense"
    return layer_types


def _count_batch_norms(arrays: Arrays) -> int:
    return sum(key.startswith("weights0/") and key.endswith(".variance") for key in arrays)


def _describe_chain(path: str, type_names: list[str]) -> dict[str, str]:
    return {path: "Chain"} | {f"{path}.layers.{i}": name for i, name in enumerate(type_names)}
