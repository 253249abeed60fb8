"""Scoring every fragment of a text: one by one, or with the first layer factorised per token.

The projections and the first dense layer are linear, and so is FOFE. A fragment's left context
and its right context with itself depend only on its first token; the other two only on its last;
its bag is a sum over its tokens. So the first layer's input for the span i..j is

    A[i] + B[j] + M[i] + ... + M[j] + (the character features' part)

and the wide products behind A, B and M are taken once for each distinct word.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fofe.corpora.text.token_batch import TokenBatch
from fofe.encoding.sparse import FORWARD, Runs, encode_runs
from fofe.fragments import Fragments
from fofe.models.thesis.features import (
    CASES,
    SPECIAL_ROW_COUNT,
    Sequences,
    encode_features,
    encode_fragments,
    feature_groups,
)
from fofe.models.thesis.layers import ThesisLayers
from fofe.models.thesis.projection import get_words_by_case
from fofe.nn import Array, Dense, Dropout, SparseRows, get_array_module, softmax, to_host
from fofe.nn.operations import affine, project
from fofe.settings import ThesisModelConfig

FRAGMENT_BATCH_SIZE = 1024  # So that the activations stay in the CPU cache.
_TERM_OF_FEATURE = {"left": "A", "right_with": "A", "left_with": "B", "right": "B", "bag": "M"}

type FirstLayer = Callable[[np.ndarray, np.ndarray], Array]
"""From the starts and ends of consecutive fragments to the first dense layer's output."""


def can_factorize(layers: ThesisLayers) -> bool:
    """Return whether the first layer is affine in inference mode."""
    return type(layers.input_dropout) is Dropout and type(layers.dense[0]) is Dense


@dataclass
class ThesisScorer:
    config: ThesisModelConfig
    layers: ThesisLayers
    factorized: bool

    def find_candidates(self, batch: TokenBatch, min_probability: float) -> Fragments:
        if not len(batch.starts):
            return Fragments.empty()
        words = get_words_by_case(batch)
        word_ids, first_indices = words["cased"].find_distinct()
        tables = {
            case: projection.make_table(words[case].take(first_indices))
            for case, projection in self.layers.get_word_projections().items()
        }
        tables["characters"] = self.layers.characters.table.value
        sequences = Sequences.from_batch(batch, dict.fromkeys(CASES, word_ids + SPECIAL_ROW_COUNT))
        make_layer = self._make_factorized_layer if self.factorized else self._make_reference_layer
        first_layer = make_layer(sequences, tables)

        candidates = []
        for starts, ends in _iter_span_batches(batch, self.config.max_span_length):
            logits, _ = self.layers.classify(first_layer(starts, ends))
            probabilities = to_host(softmax(logits))
            candidates.append(
                Fragments.from_probabilities(starts, ends, probabilities, min_probability)
            )
        return Fragments.concatenate(candidates)

    def _make_reference_layer(self, sequences: Sequences, tables: dict[str, Array]) -> FirstLayer:
        groups = feature_groups(self.config)

        def first_layer(starts: np.ndarray, ends: np.ndarray) -> Array:
            codes = encode_fragments(sequences, starts, ends, groups, self.config)
            features = _project_features(codes, tables, len(starts))
            return self.layers.forward_first_layer(features)[0]

        return first_layer

    def _make_factorized_layer(self, sequences: Sequences, tables: dict[str, Array]) -> FirstLayer:
        dense, groups = self.layers.dense[0], feature_groups(self.config)
        weight, bias = dense.weight.value, dense.bias.value
        xp = get_array_module(weight)

        products: dict[str, Array] = {}  # Each distinct word times each feature's weights.
        row = 0
        for case in CASES:
            for name in groups.pop(case, []):
                width = tables[case].shape[1]
                products[name] = tables[case] @ weight[row : row + width] + products.get(name, 0)
                row += width
        character_weight = weight[row:]

        def first_layer(starts: np.ndarray, ends: np.ndarray) -> Array:
            if groups:
                codes = encode_fragments(sequences, starts, ends, groups, self.config)
                y = affine(_project_features(codes, tables, len(starts)), character_weight, bias)
            else:
                y = xp.tile(bias, (len(starts), 1))

            # Terms for only these fragments' tokens, so that memory does not grow with the text.
            tokens = np.arange(starts[0], ends.max())
            runs = sequences.word_runs(tokens, tokens + 1, self.config.word_alpha)
            terms = {term: xp.zeros((len(tokens), len(bias)), bias.dtype) for term in "ABM"}
            for name, product in products.items():
                word_codes = encode_features(sequences.words["cased"], runs, [name])
                terms[_TERM_OF_FEATURE[name]] += _project_codes(product, word_codes)
            spans = Runs(starts - tokens[0], ends - tokens[0], FORWARD, 1.0)
            bags = encode_runs(np.arange(len(tokens), dtype=np.uint32), len(tokens), [spans])
            y += terms["A"][xp.asarray(spans.starts)]
            y += terms["B"][xp.asarray(spans.ends - 1)]
            y += _project_codes(terms["M"], bags)
            return y

        return first_layer


def _iter_span_batches(
    batch: TokenBatch, max_length: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the starts and ends of `all_spans` in batches, without storing them all."""
    offsets, token_count = batch.sentence_offsets, len(batch.starts)
    remaining_counts = offsets[1:].repeat(np.diff(offsets)) - np.arange(token_count)
    span_offsets = np.concatenate([[0], np.cumsum(np.minimum(remaining_counts, max_length))])
    for start in range(0, span_offsets[-1], FRAGMENT_BATCH_SIZE):
        span_indices = np.arange(start, min(start + FRAGMENT_BATCH_SIZE, span_offsets[-1]))
        starts = np.searchsorted(span_offsets, span_indices, "right") - 1
        yield starts, starts + (span_indices - span_offsets[starts]) + 1


def _project_features(
    codes: dict[str, SparseRows], tables: dict[str, Array], fragment_count: int
) -> Array:
    parts = [_project_codes(tables[g], codes[g]).reshape(fragment_count, -1) for g in codes]
    return get_array_module(parts[0]).concatenate(parts, axis=1)


def _project_codes(table: Array, codes: SparseRows) -> Array:
    return project(table, codes.to_device(table))
