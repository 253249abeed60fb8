"""The stacked model's own layers: the word encoder and the span classifier."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from fofe.encoding.scan import Vectors
from fofe.jit import kernel
from fofe.models.stacked.blocks import FlatContexts
from fofe.models.stacked.features import CHARACTER_BUCKETS, GROUP_COUNT, HASH_BUCKETS, WordFeatures
from fofe.models.stacked.lattice import ROLE_COUNT
from fofe.nn import (
    Array,
    Backward,
    BatchNorm,
    Chain,
    Dense,
    Dropout,
    Parameter,
    ReGLU,
    ReLU,
    Rng,
    SparseParameter,
    SparseProjection,
    SparseRows,
    get_array_module,
)
from fofe.nn.layers import sample_normal
from fofe.nn.operations import project, project_backward
from fofe.settings import StackedConfig

_EMBEDDING_DIM = 32
VECTOR_GAIN = 15.0  # Scales unit vectors to the magnitude of the learnt embeddings.

Terms = Annotated[Array, "3*tokens+max_span_length hidden"]
"""The rows of A, B and M for each token, and then L."""
SpanLogits = Annotated[Array, "spans classes"]


@dataclass
class WordEncoder:
    """A word's frozen vectors and learnt embeddings, through one hidden layer."""

    characters: SparseProjection
    hashed: SparseProjection
    from_vectors: Chain
    from_embeddings: Chain
    output: Chain

    @classmethod
    def create(
        cls, config: StackedConfig, vector_dim: int, word_count: int, rng: Rng
    ) -> WordEncoder:
        hidden, dropout = config.model.word_hidden, Dropout(config.training.input_dropout)
        from_vectors = Dense.create(vector_dim, hidden, rng)
        from_vectors.frozen_input = True
        return cls(
            SparseProjection(
                SparseParameter(sample_normal(rng, 0.3, CHARACTER_BUCKETS, _EMBEDDING_DIM))
            ),
            SparseProjection(
                SparseParameter(sample_normal(rng, 0.03, HASH_BUCKETS + word_count, _EMBEDDING_DIM))
            ),
            Chain([dropout, from_vectors]),
            Chain([dropout, Dense.create((2 + GROUP_COUNT) * _EMBEDDING_DIM, hidden, rng)]),
            Chain([ReLU(config.training.dropout), Dense.create(hidden, config.model.width, rng)]),
        )

    def forward(self, x: WordFeatures, rng: Rng = None) -> tuple[Vectors, Backward]:
        table, word_count = self.hashed.table.value, len(x.vectors)
        xp = get_array_module(table)
        spelling, spelling_backward = self.characters.forward(x.characters)
        hashed, hashed_backward = self.hashed.forward(x.hashed)
        embeddings = xp.concatenate(
            [spelling.reshape(word_count, -1), hashed.reshape(word_count, -1)], axis=1
        )
        vectors = xp.asarray(x.vectors * np.float32(VECTOR_GAIN), table.dtype)
        hidden, vectors_backward = self.from_vectors.forward(vectors, rng)
        embedding_terms, embeddings_backward = self.from_embeddings.forward(embeddings, rng)
        hidden += embedding_terms
        y, output_backward = self.output.forward(hidden, rng)

        def backward(d_y: Vectors) -> None:
            d_hidden = output_backward(d_y)
            vectors_backward(d_hidden)
            d_embeddings = embeddings_backward(d_hidden)
            spelling_backward(d_embeddings[:, : 2 * _EMBEDDING_DIM].reshape(-1, _EMBEDDING_DIM))
            hashed_backward(d_embeddings[:, 2 * _EMBEDDING_DIM :].reshape(-1, _EMBEDDING_DIM))

        return y, backward


@dataclass
class SpanClassifier:
    """One hidden layer over a span, whose input is a sum of terms that depend on one token each:

        [left, first word] A + [last word, right] B + (sum of words / sqrt(length)) M + L[length]

    So `forward` computes the three products once per token, and `classify` only adds their rows.
    """

    first_token: Dense
    last_token: Dense
    every_token: Dense
    lengths: Annotated[Parameter, "max_span_length hidden"]
    output: Chain

    @classmethod
    def create(cls, config: StackedConfig, class_count: int, rng: Rng) -> SpanClassifier:
        width, hidden = config.model.width, config.model.span_hidden
        return cls(
            Dense.create(2 * width, hidden, rng),
            Dense.create(2 * width, hidden, rng),
            Dense.create(width, hidden, rng),
            Parameter(sample_normal(rng, 0.1, config.model.max_span_length, hidden)),
            Chain([ReLU(config.training.dropout), Dense.create(hidden, class_count, rng)]),
        )

    def forward(self, x: FlatContexts, rng: Rng = None) -> tuple[Terms, Backward]:
        xp, token_count, width = get_array_module(x), len(x), x.shape[1] // 3
        layers = [self.first_token, self.last_token, self.every_token]
        columns = [slice(0, 2 * width), slice(width, 3 * width), slice(width, 2 * width)]
        products, backwards = [], []
        for dense, dense_columns in zip(layers, columns, strict=True):
            product, dense_backward = dense.forward(xp.ascontiguousarray(x[:, dense_columns]), rng)
            products.append(product)
            backwards.append(dense_backward)

        def backward(d_terms: Terms) -> FlatContexts:
            self.lengths.grad += d_terms[3 * token_count :]
            d_x = xp.zeros(x.shape, x.dtype)
            for k, dense_backward in enumerate(backwards):
                d_input = d_x[:, columns[k]]
                d_input += dense_backward(d_terms[k * token_count : (k + 1) * token_count])
            return d_x

        return xp.concatenate([*products, self.lengths.value]), backward

    def classify(
        self, terms: Terms, starts: np.ndarray, ends: np.ndarray, rng: Rng = None
    ) -> tuple[SpanLogits, Callable[[SpanLogits, Terms], None]]:
        """Return the logits, and a function that adds to `d_terms`, which span batches share."""
        token_count = (len(terms) - len(self.lengths.value)) // 3
        sums = SparseRows(*_make_term_sums(starts, ends, token_count)).to_device(terms)
        logits, output_backward = self.output.forward(project(terms, sums), rng)

        def backward(d_logits: SpanLogits, d_terms: Terms) -> None:
            project_backward(output_backward(d_logits), sums, d_terms)

        return logits, backward


@dataclass
class StackedLayers:
    """Everything that the stacked model learns."""

    words: WordEncoder
    tokens: Chain
    """Mixes a character with the table words around it. Empty if tokens are words."""
    norms: list[BatchNorm]
    """One before each block, and one before the spans."""
    blocks: list[Chain]
    gate: Dense
    spans: SpanClassifier

    @classmethod
    def create(
        cls, config: StackedConfig, vector_dim: int, word_count: int, class_count: int, rng: Rng
    ) -> StackedLayers:
        width = config.model.width
        hidden_sizes = [config.model.block_hidden] * config.model.blocks
        hidden_sizes += [config.model.gated_hidden] * config.model.gated_blocks
        return cls(
            WordEncoder.create(config, vector_dim, word_count, rng),
            Chain(
                [Dense.create(ROLE_COUNT * width, width, rng)] if config.model.characters else []
            ),
            [BatchNorm.create(width) for _ in range(len(hidden_sizes) + 1)],
            [
                Chain(
                    [
                        Dense.create(3 * width, 2 * hidden_size, rng),
                        ReGLU(),
                        Dropout(config.training.dropout),
                        Dense.create(hidden_size, width, rng),
                    ]
                )
                for hidden_size in hidden_sizes
            ],
            Dense.create(3 * width, 2, rng),
            SpanClassifier.create(config, class_count, rng),
        )


@kernel
def _make_term_sums(
    starts: np.ndarray, ends: np.ndarray, token_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the sparse matrix that adds up each span's rows of [A; B; M; L]."""
    size = 3 * len(starts) + (ends - starts).sum()
    row_starts = np.zeros(len(starts) + 1, np.int32)
    columns, weights = np.empty(size, np.int32), np.ones(size, np.float32)
    for span in range(len(starts)):
        index, start, length = row_starts[span], starts[span], ends[span] - starts[span]
        columns[index] = start
        columns[index + 1] = token_count + start + length - 1
        columns[index + 2] = 3 * token_count + length - 1
        for k in range(length):
            columns[index + 3 + k] = 2 * token_count + start + k
            weights[index + 3 + k] = 1 / np.sqrt(length)
        row_starts[span + 1] = index + 3 + length
    return row_starts, columns, weights
