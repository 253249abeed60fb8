"""The thesis's preset, behind the `Network` interface."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self

import numpy as np

from fofe.corpora.text.token_batch import TokenBatch
from fofe.fragments import Fragments
from fofe.fragments.examples import Examples
from fofe.models.network import (
    ActivationHook,
    DataLoader,
    Network,
    Scorer,
    WordLists,
    WordTable,
    compute_loss,
    ignore_activations,
)
from fofe.models.thesis.features import (
    SPECIAL_ROW_COUNT,
    Sequences,
    encode_fragments,
    feature_groups,
)
from fofe.models.thesis.layers import FrozenCodes, ThesisInput, ThesisLayers
from fofe.models.thesis.projection import get_words_by_case
from fofe.models.thesis.sampling import Sampler
from fofe.models.thesis.scoring import ThesisScorer, can_factorize
from fofe.models.word_lists import TokenContexts, find_recurring_words, make_word_list
from fofe.nn import SGD, Adam, Array, Backward, Optimizer, Parameter, Rng, named_parameters
from fofe.nn.schedules import decay_each_epoch
from fofe.settings import ThesisConfig
from fofe.vectors.lookup import Lexicon

MAX_VOCABULARY_SIZE = 100_000


class ThesisBatch(NamedTuple):
    inputs: ThesisInput
    targets: Annotated[np.ndarray, "fragments classes"]
    allowed_classes: Annotated[np.ndarray, "fragments classes"] | None

    @property
    def size(self) -> int:
        return len(self.targets)


@dataclass
class ThesisNetwork(Network[ThesisConfig]):
    config: ThesisConfig
    lexicon: Lexicon
    word_lists: WordLists
    layers: ThesisLayers
    common_words = "cased"

    @classmethod
    def choose_words(
        cls,
        config: ThesisConfig,
        lexicon: Lexicon,
        text: TokenBatch,
        inherited: WordLists | None = None,
    ) -> WordLists:
        contexts, inherited = TokenContexts.from_batch(text), inherited or {}
        return {
            case: make_word_list(
                find_recurring_words(words, contexts), MAX_VOCABULARY_SIZE, inherited.get(case)
            )
            for case, words in get_words_by_case(text).items()
        }

    @classmethod
    def create(
        cls,
        config: ThesisConfig,
        label_count: int,
        lexicon: Lexicon,
        word_lists: WordLists,
        rng: Rng,
    ) -> Self:
        layers = ThesisLayers.create(config, lexicon, word_lists, label_count + 1, rng)
        return cls(config, lexicon, word_lists, layers)

    def make_data_loader(self, examples: Examples) -> DataLoader:
        training, words = self.config.training, get_words_by_case(examples.token_batch)
        sampler = Sampler.from_examples(examples, self.config)
        class_count = len(self.layers.dense[-1].bias.value)
        step_count = math.ceil(sampler.size / training.batch_fragments)
        rows, frozen_tables = {}, {}
        for case, projection in self.layers.get_word_projections().items():
            rows[case], frozen_tables[case] = projection.index_words(words[case])
        sequences = Sequences.from_batch(examples.token_batch, rows)

        def iter_batches(rng: np.random.Generator) -> Iterator[ThesisBatch]:
            noisy_sequences = sequences.hide_words(training.word_dropout, rng)
            for spans in np.array_split(sampler.sample_spans(rng), step_count):
                starts, ends = spans.T
                yield ThesisBatch(
                    self._make_input(noisy_sequences, starts, ends, frozen_tables),
                    sampler.make_targets(starts, ends, class_count),
                    examples.get_allowed_classes(starts, ends),
                )

        return DataLoader(step_count, iter_batches)

    def _make_input(
        self,
        sequences: Sequences,
        starts: np.ndarray,
        ends: np.ndarray,
        frozen_tables: dict[str, Array],
    ) -> ThesisInput:
        config = self.config.model
        codes = encode_fragments(sequences, starts, ends, feature_groups(config), config)
        frozen_codes = {}
        for case, projection in self.layers.get_word_projections().items():
            if case in codes and len(table := frozen_tables[case]):
                trained_count = SPECIAL_ROW_COUNT + projection.vocabulary.size
                frozen_part = codes[case].select_columns(trained_count, trained_count + len(table))
                frozen_codes[case] = FrozenCodes(frozen_part, table)
                codes[case] = codes[case].select_columns(0, trained_count)
        return ThesisInput(codes, frozen_codes, len(starts))

    def forward(
        self, x: ThesisBatch, rng: Rng = None, hook: ActivationHook = ignore_activations
    ) -> tuple[Array, Backward]:
        logits, logits_backward = self.layers.forward(x.inputs, rng, hook)
        loss, d_logits = compute_loss(logits, x.targets, x.allowed_classes, 1 / x.size)
        return loss, lambda d_loss: logits_backward(d_loss * d_logits)

    def optimizers(self) -> list[Optimizer]:
        """Adam trains the classifier, and SGD the projections."""
        classifier = named_parameters([self.layers.dense, self.layers.activations])
        tables: list[Parameter] = [layer.table for layer in self.layers.get_projections().values()]
        return [
            Adam(list(classifier.values()), self.config.training.weight_decay),
            SGD(tables, self.config.training.projection_rate_factor),
        ]

    def get_lr_multiplier(self, progress: float, epoch: int) -> float:
        training = self.config.training
        return decay_each_epoch(epoch, training.epochs, training.final_rate_factor)

    def get_word_tables(self) -> list[WordTable]:
        return [
            WordTable(layer.projection.table, SPECIAL_ROW_COUNT, layer.vocabulary)
            for layer in self.layers.get_word_projections().values()
        ]

    def make_scorer(self, precomputed: Mapping[str, np.ndarray] | None = None) -> Scorer:
        return ThesisScorer(self.config.model, self.layers, can_factorize(self.layers))

    def find_reference_candidates(self, batch: TokenBatch, min_probability: float) -> Fragments:
        scorer = ThesisScorer(self.config.model, self.layers, factorized=False)
        return scorer.find_candidates(batch, min_probability)
