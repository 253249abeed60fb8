"""The stacked model's optimised scorer. `network.py` is its reference implementation."""

import math
from copy import deepcopy

import numpy as np

from fofe.corpora.text.token_batch import TokenBatch
from fofe.corpora.text.words import Vocabulary, Words
from fofe.fragments import Fragments
from fofe.models.stacked.blocks import compute_decay_factors
from fofe.models.stacked.cache import WordCache
from fofe.models.stacked.features import extract_word_features
from fofe.models.stacked.kernels import Affine, Weights, score_sentences
from fofe.models.stacked.lattice import get_token_words
from fofe.models.stacked.layers import SpanClassifier, StackedLayers, WordEncoder
from fofe.nn import BatchNorm, Dense, Dropout, ReGLU, ReLU, to_host
from fofe.nn.kernels.matmul import copy_aligned
from fofe.nn.parameters import move_to_device
from fofe.settings import StackedModelConfig
from fofe.vectors.lookup import Lexicon

_WORD_BATCH_SIZE = 512  # So that the features stay in the CPU cache.


def compute_logit(probability: float) -> float:
    return math.log(probability / (1 - probability)) if probability > 0 else -math.inf


def matches_kernel(layers: StackedLayers) -> bool:
    """Return whether `score_sentences` computes the same function as these layers."""
    spans = layers.spans
    if type(spans) is not SpanClassifier:
        return False
    groups = [
        *((block.layers, [Dense, ReGLU, Dropout, Dense]) for block in layers.blocks),
        (layers.norms, [BatchNorm] * len(layers.norms)),
        ([layers.gate, spans.first_token, spans.last_token, spans.every_token], [Dense] * 4),
        (spans.output.layers, [ReLU, Dense]),
    ]
    if any([type(layer) for layer in group] != types for group, types in groups):
        return False
    # An activation may also have been edited under its old name.
    x = np.array([[-2.0, 0.5, 9.0, 3.0, -4.0, 2.0]])
    is_relu = ReLU().forward(x)[0].tolist() == [[0, 0.5, 9, 3, 0, 2]]
    return is_relu and ReGLU().forward(x)[0].tolist() == [[0, -2, 18]]


def encode_words(
    words: Words, encoder: WordEncoder, lexicon: Lexicon, vocabulary: Vocabulary, width: int
) -> np.ndarray:
    vectors = np.empty((len(words.starts), width), np.float32)
    for start in range(0, len(vectors), _WORD_BATCH_SIZE):
        rows = slice(start, start + _WORD_BATCH_SIZE)
        features = extract_word_features(words.take(rows), lexicon, vocabulary)
        vectors[rows] = to_host(encoder.forward(features)[0])
    return vectors


class FastScorer:
    """Scores fragments on the CPU, with a copy of the current weights."""

    def __init__(
        self,
        config: StackedModelConfig,
        layers: StackedLayers,
        lexicon: Lexicon,
        vocabulary: Vocabulary,
    ) -> None:
        self._config, self._lexicon, self._vocabulary = config, lexicon, vocabulary
        self._layers = deepcopy(layers)
        move_to_device(self._layers, np)
        self._weights = _pack_weights(self._layers, config)
        self._stored_keys = np.zeros(0, np.uint64)
        self._stored_vectors = np.zeros((0, config.width), np.float32)
        # Each running call has a cache to itself, so threads need no lock.
        self._idle_caches: list[WordCache] = []

    def preload_words(self, words: Words, vectors: np.ndarray) -> None:
        """Start every cache with these words and their encodings."""
        self._stored_keys, self._stored_vectors = words.compute_keys(), vectors
        self._idle_caches = [WordCache(self._stored_keys, vectors)]

    def find_candidates(self, batch: TokenBatch, min_probability: float) -> Fragments:
        try:
            cache = self._idle_caches.pop()
        except IndexError:
            cache = WordCache(self._stored_keys, self._stored_vectors)
        words = get_token_words(batch, self._lexicon, self._config.characters)
        rows = cache.get_rows(words, self._encode_words)
        vectors = cache.vectors
        if self._layers.tokens.layers and len(rows):
            concatenated = vectors.take(rows, axis=0).reshape(len(batch.starts), -1)
            vectors, _ = self._layers.tokens.forward(concatenated)
            rows = np.arange(len(vectors))
        columns = score_sentences(
            vectors, rows, batch.sentence_offsets, self._weights, float(min_probability)
        )
        self._idle_caches.append(cache)
        return Fragments(*columns)

    def _encode_words(self, words: Words) -> np.ndarray:
        encoder, width = self._layers.words, self._config.width
        return encode_words(words, encoder, self._lexicon, self._vocabulary, width)


def _pack_dense(dense: Dense) -> Affine:
    return Affine(copy_aligned(dense.weight.value), copy_aligned(dense.bias.value[None]))


def _pack_weights(layers: StackedLayers, config: StackedModelConfig) -> Weights:
    spans, classes = layers.spans, layers.spans.output.layers[-1]
    scales, shifts = zip(*(norm.fold_statistics() for norm in layers.norms), strict=True)
    alphas, gains = compute_decay_factors(config.width)
    outside_weight, inside_weight = layers.gate.weight.value.T
    outside_bias, inside_bias = layers.gate.bias.value
    return Weights(
        alphas=alphas,
        gains=gains,
        scales=np.array(scales),
        shifts=np.array(shifts),
        hidden=tuple(_pack_dense(block.layers[0]) for block in layers.blocks),
        updates=tuple(_pack_dense(block.layers[-1]) for block in layers.blocks),
        ungated_block_count=config.blocks,
        gate=copy_aligned(inside_weight - outside_weight),
        gate_offset=float(inside_bias - outside_bias) - compute_logit(config.gate_threshold),
        first_token=_pack_dense(spans.first_token),
        last_token=_pack_dense(spans.last_token),
        every_token=_pack_dense(spans.every_token),
        lengths=copy_aligned(spans.lengths.value),
        classes=copy_aligned(classes.weight.value.T),
        class_biases=copy_aligned(classes.bias.value),
    )
