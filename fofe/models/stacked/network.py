"""The stacked network as it is trained: words, FOFE blocks, a gate, more blocks, spans.

Most tokens are clearly outside any mention. The gate learns that, and only the tokens that pass
it go through the later blocks and into spans. The others still serve as context.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, Self

import numpy as np

from fofe.corpora.text.token_batch import TokenBatch
from fofe.corpora.text.words import LOWER_CASE_ZEROS, Vocabulary, Words
from fofe.encoding.scan import FofeParameters, Vectors
from fofe.fragments import Fragments, all_spans, find_span_indices, make_class_targets
from fofe.fragments.examples import Examples
from fofe.models.network import (
    ActivationHook,
    DataLoader,
    Network,
    ReferenceScorer,
    Scorer,
    WordLists,
    WordTable,
    compute_loss,
    ignore_activations,
)
from fofe.models.stacked.blocks import (
    ALPHAS,
    Block,
    BlockState,
    compute_decay_factors,
    forward_contexts,
    select_rows,
)
from fofe.models.stacked.fast import FastScorer, compute_logit, encode_words, matches_kernel
from fofe.models.stacked.features import (
    CHARACTER_ALPHA,
    HASH_BUCKETS,
    WordDropout,
    WordFeatures,
    extract_word_features,
)
from fofe.models.stacked.lattice import ROLE_COUNT, get_token_words
from fofe.models.stacked.layers import VECTOR_GAIN, StackedLayers, Terms
from fofe.models.word_lists import TokenContexts, count_words, find_recurring_words, make_word_list
from fofe.nn import (
    Adam,
    Array,
    Backward,
    Chain,
    Optimizer,
    Rng,
    SparseRows,
    get_array_module,
    named_parameters,
    softmax,
    to_host,
)
from fofe.nn.schedules import warm_up_then_linear
from fofe.settings import StackedConfig
from fofe.vectors.lookup import Lexicon

MAX_SPAN_BATCH_VALUES = 2**23
"""The size of the largest array of activations for spans, which bounds their memory."""


class StackedBatch(NamedTuple):
    """Whole sentences. A word that occurs several times is encoded once."""

    examples: Examples
    features: WordFeatures
    word_ids: Annotated[SparseRows, "tokens*roles words"]
    coverage: Annotated[np.ndarray, "tokens"]
    """The probability that each token is inside a gold mention: the gate's target."""

    @property
    def size(self) -> int:
        return len(self.coverage)


class Encoding(NamedTuple):
    """What the network computes per token."""

    gate_logits: Annotated[Array, "tokens 2"]
    is_passed: Annotated[np.ndarray, "tokens"]
    terms: Terms
    """Of the tokens that passed."""


class SpanBatch(NamedTuple):
    starts: np.ndarray
    ends: np.ndarray
    passed_starts: np.ndarray
    """With `passed_ends`, the same spans as indices among the tokens that passed the gate."""
    passed_ends: np.ndarray


@dataclass
class StackedNetwork(Network[StackedConfig]):
    config: StackedConfig
    lexicon: Lexicon
    word_lists: WordLists
    layers: StackedLayers
    vocabulary: Vocabulary
    common_words = "stored"

    @classmethod
    def choose_words(
        cls,
        config: StackedConfig,
        lexicon: Lexicon,
        text: TokenBatch,
        inherited: WordLists | None = None,
    ) -> WordLists:
        training, inherited = config.training, inherited or {}
        words = get_token_words(text, lexicon, config.model.characters)
        contexts = TokenContexts.from_batch(text)
        if config.model.characters:
            contexts = contexts.repeat(ROLE_COUNT)
        return {
            "learnt": make_word_list(
                find_recurring_words(words, contexts, LOWER_CASE_ZEROS),
                max(training.max_vocabulary_size, count_words(inherited.get("learnt"))),
                inherited.get("learnt"),
                LOWER_CASE_ZEROS,
            ),
            "stored": make_word_list(
                find_recurring_words(words, contexts),
                training.max_stored_words,
                inherited.get("stored"),
            ),
        }

    @classmethod
    def create(
        cls,
        config: StackedConfig,
        label_count: int,
        lexicon: Lexicon,
        word_lists: WordLists,
        rng: Rng,
    ) -> Self:
        vocabulary = Vocabulary(word_lists["learnt"], LOWER_CASE_ZEROS)
        layers = StackedLayers.create(config, lexicon.dim, vocabulary.size, label_count + 1, rng)
        return cls(config, lexicon, word_lists, layers, vocabulary)

    @property
    def class_count(self) -> int:
        return len(self.layers.spans.output.layers[-1].bias.value)

    def make_data_loader(self, examples: Examples) -> DataLoader:
        training, offsets = self.config.training, examples.token_batch.sentence_offsets
        step_count = min(math.ceil(offsets[-1] / training.batch_tokens), len(offsets) - 1)
        case_fractions = training.lower_case_fraction, training.upper_case_fraction

        def iter_batches(rng: np.random.Generator) -> Iterator[StackedBatch]:
            # The sentence splitter misses some boundaries in raw text, so training omits some too.
            is_kept = rng.random(len(offsets)) >= training.sentence_join_rate
            is_kept[[0, -1]] = True
            boundaries = offsets[is_kept] if is_kept.sum() > step_count else offsets
            for indices in np.array_split(rng.permutation(len(boundaries) - 1), step_count):
                sentences = examples.select(boundaries[indices], boundaries[indices + 1])
                if any(case_fractions):
                    sentences = sentences.change_case(*case_fractions, rng)
                yield self.make_input(sentences, rng)

        return DataLoader(step_count, iter_batches)

    def make_input(self, examples: Examples, rng: Rng = None) -> StackedBatch:
        training = self.config.training
        words = get_token_words(examples.token_batch, self.lexicon, self.config.model.characters)
        word_ids, first_indices = words.find_distinct()
        dropout = WordDropout(training.word_dropout, training.vector_dropout, rng) if rng else None
        features = extract_word_features(
            words.take(first_indices), self.lexicon, self.vocabulary, dropout
        )
        coverage = examples.gold.compute_coverage(examples.token_count)
        return StackedBatch(examples, features, SparseRows.one_hot(word_ids), coverage)

    def forward(
        self, x: StackedBatch, rng: Rng = None, hook: ActivationHook = ignore_activations
    ) -> tuple[Array, Backward]:
        """The loss is the cross-entropy of the gate and of the spans, per token."""
        is_forced = x.coverage > self.config.model.gate_threshold
        if not is_forced.any():
            is_forced[0] = True  # So that there is a span to learn from.
        encoding, encode_backward = self.encode(x, is_forced, rng, hook)
        gate_targets = np.stack([1 - x.coverage, x.coverage], axis=1, dtype=np.float32)
        allowed = x.examples.get_allowed_gate_classes()
        gate_loss, d_gate = compute_loss(encoding.gate_logits, gate_targets, allowed, 1 / x.size)
        span_loss, spans_backward = self._compute_span_loss(x, encoding, rng, hook)

        def backward(d_loss: Array) -> None:
            encode_backward(d_loss * d_gate, spans_backward(d_loss))

        return gate_loss + span_loss, backward

    def encode(
        self,
        batch: StackedBatch,
        is_forced: np.ndarray | None = None,
        rng: Rng = None,
        hook: ActivationHook = ignore_activations,
    ) -> tuple[Encoding, Callable[[Array, Terms], None]]:
        """Run the layers that work per token. Tokens with `is_forced` always pass the gate."""
        layers, config = self.layers, self.config.model
        tokens, tokens_backward = self.encode_tokens(batch, rng)
        fofe_parameters = FofeParameters(
            batch.examples.token_batch.sentence_offsets, *compute_decay_factors(config.width)
        ).to_device(get_array_module(tokens))

        def chain_blocks(indices: range, selection: SparseRows | None) -> Chain:
            blocks, norms = layers.blocks, layers.norms[1:]
            return Chain([Block(blocks[i], norms[i], fofe_parameters, selection) for i in indices])

        contexts, contexts_backward = forward_contexts(
            layers.norms[0], tokens, fofe_parameters, rng
        )
        ungated_blocks = chain_blocks(range(config.blocks), None)
        gate_input, ungated_backward = ungated_blocks.forward(BlockState(tokens, contexts), rng)

        gate_logits, gate_backward = layers.gate.forward(gate_input.contexts, rng)
        outside, inside = to_host(gate_logits).T  # Waits for the GPU, once a step.
        is_passed = inside - outside >= compute_logit(config.gate_threshold)
        if is_forced is not None:
            is_passed |= is_forced
        selection = SparseRows.one_hot(np.flatnonzero(is_passed)).to_device(tokens)

        gated_blocks = chain_blocks(range(config.blocks, len(layers.blocks)), selection)
        output, gated_backward = gated_blocks.forward(gate_input, rng)
        passed_contexts, select_backward = select_rows(output.contexts, selection)
        terms, terms_backward = layers.spans.forward(passed_contexts, rng)
        hook("words", tokens)
        hook("blocks", gate_input.tokens)
        hook("gated blocks", output.tokens)

        def backward(d_gate_logits: Array, d_terms: Terms) -> None:
            d_output = BlockState(tokens=0, contexts=select_backward(terms_backward(d_terms)))
            d_tokens, d_contexts = gated_backward(d_output)
            d_contexts += gate_backward(d_gate_logits)
            d_input = ungated_backward(BlockState(d_tokens, d_contexts))
            tokens_backward(d_input.tokens + contexts_backward(d_input.contexts))

        return Encoding(gate_logits, is_passed, terms), backward

    def encode_tokens(self, batch: StackedBatch, rng: Rng = None) -> tuple[Vectors, Backward]:
        """Return each token's vector, which does not depend on its context yet."""
        words, words_backward = self.layers.words.forward(batch.features, rng)
        selected, select_backward = select_rows(words, batch.word_ids.to_device(words))
        tokens, mix_backward = self.layers.tokens.forward(selected.reshape(batch.size, -1), rng)

        def backward(d_tokens: Vectors) -> None:
            words_backward(select_backward(mix_backward(d_tokens).reshape(selected.shape)))

        return tokens, backward

    def make_span_batches(self, text: TokenBatch, is_passed: np.ndarray) -> list[SpanBatch]:
        """Return every span whose tokens all passed the gate."""
        config = self.config.model
        starts, ends = all_spans(is_passed, text.sentence_offsets, config.max_span_length)
        passed_starts = np.cumsum(is_passed)[starts] - 1
        columns = starts, ends, passed_starts, passed_starts + ends - starts
        batch_size = MAX_SPAN_BATCH_VALUES // max(self.class_count, config.span_hidden)
        return [
            SpanBatch(*(column[start : start + batch_size] for column in columns))
            for start in range(0, len(starts), batch_size)
        ]

    def _compute_span_loss(
        self, x: StackedBatch, encoding: Encoding, rng: Rng, hook: ActivationHook
    ) -> tuple[Array, Backward]:
        """Usually there is one span batch. Further ones are recomputed for the backward pass."""
        examples, terms = x.examples, encoding.terms

        def run_batch(spans: SpanBatch, rng: Rng) -> tuple[Array, Callable[[Array, Terms], None]]:
            logits, classify_backward = self.layers.spans.classify(
                terms, spans.passed_starts, spans.passed_ends, rng
            )
            hook("spans", logits)
            gold_indices = find_span_indices(spans.starts, spans.ends, examples.gold)
            targets = make_class_targets(len(logits), gold_indices, examples.gold, self.class_count)
            allowed = examples.get_allowed_classes(spans.starts, spans.ends)
            loss, d_logits = compute_loss(logits, targets, allowed, 1 / x.size)
            return loss, lambda d_loss, d_terms: classify_backward(d_loss * d_logits, d_terms)

        first_batch, *other_batches = self.make_span_batches(
            examples.token_batch, encoding.is_passed
        )
        total_loss, first_backward = run_batch(first_batch, rng)
        rng_copy = deepcopy(rng) if other_batches else None  # To repeat the dropout masks.
        for spans in other_batches:
            total_loss += run_batch(spans, rng)[0]

        def backward(d_loss: Array) -> Terms:
            d_terms = get_array_module(terms).zeros(terms.shape, terms.dtype)
            first_backward(d_loss, d_terms)
            for spans in other_batches:
                _, batch_backward = run_batch(spans, rng_copy)
                batch_backward(d_loss, d_terms)
            return d_terms

        return total_loss, backward

    def optimizers(self) -> list[Optimizer]:
        parameters, training = list(named_parameters(self.layers).values()), self.config.training
        return [Adam(parameters, training.weight_decay, training.max_norm)]

    def get_lr_multiplier(self, progress: float, epoch: int) -> float:
        return warm_up_then_linear(progress)

    def get_word_tables(self) -> list[WordTable]:
        return [WordTable(self.layers.words.hashed.table, HASH_BUCKETS, self.vocabulary)]

    def get_constants(self) -> dict[str, Any]:
        return {
            "alphas": list(ALPHAS),
            "character_alpha": CHARACTER_ALPHA,
            "vector_gain": VECTOR_GAIN,
        }

    def make_scorer(self, precomputed: Mapping[str, np.ndarray] | None = None) -> Scorer:
        if not matches_kernel(self.layers):
            return ReferenceScorer(self)
        scorer = FastScorer(self.config.model, self.layers, self.lexicon, self.vocabulary)
        if precomputed:
            stored_words = Words.unpack(self.word_lists["stored"])
            scorer.preload_words(stored_words, precomputed["stored_words"])
        return scorer

    def precompute(self) -> dict[str, np.ndarray]:
        words, width = Words.unpack(self.word_lists["stored"]), self.config.model.width
        vectors = encode_words(words, self.layers.words, self.lexicon, self.vocabulary, width)
        return {"stored_words": vectors}

    def get_precomputed_shapes(self) -> dict[str, tuple[int, ...]]:
        return {"stored_words": (count_words(self.word_lists["stored"]), self.config.model.width)}

    def find_reference_candidates(self, batch: TokenBatch, min_probability: float) -> Fragments:
        if not len(batch.starts):
            return Fragments.empty()
        encoding, _ = self.encode(self.make_input(Examples(batch, Fragments.empty())))
        candidates = []
        for spans in self.make_span_batches(batch, encoding.is_passed):
            logits, _ = self.layers.spans.classify(
                encoding.terms, spans.passed_starts, spans.passed_ends
            )
            probabilities = to_host(softmax(logits))
            candidates.append(
                Fragments.from_probabilities(
                    spans.starts, spans.ends, probabilities, min_probability
                )
            )
        return Fragments.concatenate(candidates)
