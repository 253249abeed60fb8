"""The interface of a preset. The trainer, the model file and the recogniser use only this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from fofe.corpora.text.token_batch import TokenBatch
from fofe.corpora.text.words import Packed, Vocabulary, Words
from fofe.errors import ModelError
from fofe.fragments import Fragments
from fofe.fragments.examples import Examples
from fofe.nn import (
    Array,
    Backward,
    BatchNorm,
    Optimizer,
    Parameter,
    Rng,
    get_array_module,
    named_parameters,
    partial_cross_entropy,
)
from fofe.nn.parameters import find_all, get_layer_types
from fofe.settings import Config
from fofe.vectors.lookup import Lexicon

type WordLists = dict[str, Packed]
type ActivationHook = Callable[[str, Array], None]
"""Receives each layer's name and activations, for the training monitor."""


def ignore_activations(name: str, activations: Array) -> None:
    pass


def compute_loss(
    logits: Array, targets: np.ndarray, allowed: np.ndarray | None, scale: float
) -> tuple[Array, Array]:
    """Return `partial_cross_entropy` for targets and allowed classes that are in main memory."""
    xp = get_array_module(logits)
    allowed = None if allowed is None else xp.asarray(allowed)
    return partial_cross_entropy(logits, xp.asarray(targets), allowed, scale)


class Scorer(Protocol):
    """A trained network in the form that tags fastest. Threads may share one."""

    def find_candidates(self, batch: TokenBatch, min_probability: float) -> Fragments:
        """Return each label of each fragment whose probability is at least `min_probability`.

        The probabilities do not depend on `min_probability`, so lowering it only adds candidates.
        """


class Batch(Protocol):
    @property
    def size(self) -> int:
        """The number of tokens or fragments."""


class DataLoader(NamedTuple):
    """A corpus, prepared for sampling batches."""

    steps_per_pass: int
    iter_batches: Callable[[np.random.Generator], Iterator[Batch]]
    """Yields one pass over the data. It reads no weights, so it may run in another thread."""


class WordTable(NamedTuple):
    """A parameter in which word `w` of the vocabulary has row `row_offset + w`."""

    parameter: Parameter
    row_offset: int
    vocabulary: Vocabulary


class Network[ConfigType: Config](ABC):
    """A span classifier. Subclasses are dataclasses, whose fields contain the parameters."""

    config: ConfigType
    lexicon: Lexicon
    word_lists: WordLists
    common_words: ClassVar[str]
    """The name of the word list that has words as they are written, frequent ones first."""

    @classmethod
    @abstractmethod
    def choose_words(
        cls,
        config: ConfigType,
        lexicon: Lexicon,
        text: TokenBatch,
        inherited: WordLists | None = None,
    ) -> WordLists:
        """Return the word lists for training on `text`, merged with an earlier model's."""

    @classmethod
    @abstractmethod
    def create(
        cls, config: ConfigType, label_count: int, lexicon: Lexicon, word_lists: WordLists, rng: Rng
    ) -> Self:
        """Return an untrained network. Without `rng`, its weights are zeros, to be loaded."""

    @abstractmethod
    def make_data_loader(self, examples: Examples) -> DataLoader: ...

    @abstractmethod
    def forward(
        self, x: Any, rng: Rng = None, hook: ActivationHook = ignore_activations
    ) -> tuple[Array, Backward]:
        """Return a batch's loss, as an array of one number, and its backward function."""

    @abstractmethod
    def optimizers(self) -> list[Optimizer]: ...

    @abstractmethod
    def get_lr_multiplier(self, progress: float, epoch: int) -> float:
        """Return the schedule's value at a fraction of the run, in an epoch counted from 0."""

    @abstractmethod
    def get_word_tables(self) -> list[WordTable]: ...

    @abstractmethod
    def make_scorer(self, precomputed: Mapping[str, np.ndarray] | None = None) -> Scorer:
        """Return the optimised scorer, or a `ReferenceScorer` if it lacks one of the layers."""

    @abstractmethod
    def find_reference_candidates(self, batch: TokenBatch, min_probability: float) -> Fragments:
        """Return what `Scorer.find_candidates` does, from the layers that training runs."""

    def get_constants(self) -> dict[str, Any]:
        """Return the constants in the source code that the weights depend on, as JSON values."""
        return {}

    def precompute(self) -> dict[str, np.ndarray]:
        """Return arrays that the model file stores so that the scorer need not compute them."""
        return {}

    def get_precomputed_shapes(self) -> dict[str, tuple[int, ...]]:
        return {}

    def inherit_weights(self, old: Self) -> None:
        """Copy the weights of `old`. New words, lengths and labels keep their initial weights."""
        if get_layer_types(self) != get_layer_types(old):
            raise ModelError(
                "The initial model has other layer types than this installation trains.",
                hint="Adapt it with the source code that trained it.",
            )
        old_values = {name: p.value for name, p in named_parameters(old).items()}
        tables = self.get_word_tables()
        for name, parameter in named_parameters(self).items():
            if all(parameter is not table.parameter for table in tables):
                corner = tuple(slice(size) for size in old_values[name].shape)
                parameter.value[corner] = old_values[name]
        for table, old_table in zip(tables, old.get_word_tables(), strict=True):
            _copy_word_rows(old_table, table)
        for norm in find_all(self, BatchNorm).values():
            norm.frozen = True  # A small new corpus estimates the statistics worse than the old.


def _copy_word_rows(source: WordTable, target: WordTable) -> None:
    source_rows, target_rows = source.parameter.value, target.parameter.value
    offset = target.row_offset
    target_rows[:offset] = source_rows[:offset]
    source_ids = source.vocabulary.find(Words.unpack(target.vocabulary.packed))
    target_ids = np.flatnonzero(source_ids >= 0)
    target_rows[offset + target_ids] = source_rows[offset + source_ids[target_ids]]


class ReferenceScorer:
    """Scores with the network's own layers, whatever their types."""

    def __init__(self, network: Network[Any]) -> None:
        self._network = network

    def find_candidates(self, batch: TokenBatch, min_probability: float) -> Fragments:
        return self._network.find_reference_candidates(batch, min_probability)
