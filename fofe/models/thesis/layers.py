"""The thesis's network (its section 3.2): projections, then three hidden layers and a softmax."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, NamedTuple

from fofe.models.network import ActivationHook, WordLists, ignore_activations
from fofe.models.thesis.features import ALPHABET, CASES, feature_groups
from fofe.models.thesis.projection import StartingRows, WordProjection
from fofe.nn import (
    Array,
    Backward,
    BatchNorm,
    Chain,
    Dense,
    Dropout,
    ReLU,
    Rng,
    SparseParameter,
    SparseProjection,
    SparseRows,
    get_array_module,
)
from fofe.nn.layers import Layer, sample_normal
from fofe.nn.operations import project
from fofe.settings import ThesisConfig
from fofe.vectors.lookup import Lexicon


class FrozenCodes(NamedTuple):
    """The part of a code that is for words outside the vocabulary, and those words' rows."""

    codes: SparseRows
    table: Array


class ThesisInput(NamedTuple):
    """The features of some fragments, by the projection that they share."""

    codes: dict[str, SparseRows]
    frozen_codes: dict[str, FrozenCodes]
    fragment_count: int


@dataclass
class ThesisLayers:
    cased: WordProjection
    lower: WordProjection
    characters: SparseProjection
    input_dropout: Dropout
    dense: list[Dense]
    """One for each hidden layer, and the output layer."""
    activations: list[Chain]

    @classmethod
    def create(
        cls,
        config: ThesisConfig,
        lexicon: Lexicon,
        word_lists: WordLists,
        class_count: int,
        rng: Rng,
    ) -> ThesisLayers:
        starting_rows = StartingRows(lexicon, config.model)
        cased, lower = (WordProjection.create(word_lists[c], starting_rows, rng) for c in CASES)
        width = config.model.character_width
        input_dim = sum(
            len(names) * (width if group == "characters" else starting_rows.width)
            for group, names in feature_groups(config.model).items()
        )
        sizes = [input_dim, *[config.model.hidden] * config.model.layers, class_count]
        return cls(
            cased,
            lower,
            SparseProjection(SparseParameter(sample_normal(rng, width**-0.5, 2 * ALPHABET, width))),
            Dropout(config.training.input_dropout),
            [Dense.create(*shape, rng, gain=1) for shape in pairwise(sizes)],
            [
                Chain([BatchNorm.create(size), ReLU(config.training.dropout)])
                for size in sizes[1:-1]
            ],
        )

    def get_word_projections(self) -> dict[str, WordProjection]:
        return {"cased": self.cased, "lower": self.lower}

    def get_projections(self) -> dict[str, SparseProjection]:
        words = {case: layer.projection for case, layer in self.get_word_projections().items()}
        return words | {"characters": self.characters}

    def forward(
        self, x: ThesisInput, rng: Rng = None, hook: ActivationHook = ignore_activations
    ) -> tuple[Annotated[Array, "fragments classes"], Backward]:
        projections = self.get_projections()
        parts, part_backwards = [], []
        for group, codes in x.codes.items():
            part, part_backward = projections[group].forward(codes)
            if frozen := x.frozen_codes.get(group):
                part += project(frozen.table, frozen.codes.to_device(frozen.table))
            parts.append(part)
            part_backwards.append(part_backward)
        xp = get_array_module(parts[0])
        features = xp.concatenate([part.reshape(x.fragment_count, -1) for part in parts], axis=1)
        hook("projections", features)
        hidden, first_backward = self.forward_first_layer(features, rng)
        logits, classify_backward = self.classify(hidden, rng, hook)

        def backward(d_logits: Array) -> None:
            d_features, start = first_backward(classify_backward(d_logits)), 0
            for part, part_backward in zip(parts, part_backwards, strict=True):
                end = start + part.size // x.fragment_count
                part_backward(d_features[:, start:end].reshape(part.shape))
                start = end

        return logits, backward

    def forward_first_layer(self, features: Array, rng: Rng = None) -> tuple[Array, Backward]:
        return Chain([self.input_dropout, self.dense[0]]).forward(features, rng)

    def classify(
        self, hidden: Array, rng: Rng = None, hook: ActivationHook = ignore_activations
    ) -> tuple[Array, Backward]:
        """Run the layers after the first dense one, whose output tagging computes faster."""
        layers: list[Layer] = []
        for index, activation in enumerate(self.activations, 1):
            layers += [activation, _HookLayer(f"hidden {index}", hook), self.dense[index]]
        return Chain(layers).forward(hidden, rng)


@dataclass
class _HookLayer:
    name: str
    hook: ActivationHook

    def forward(self, x: Array, rng: Rng = None) -> tuple[Array, Backward]:
        self.hook(self.name, x)
        return x, lambda d_y: d_y
