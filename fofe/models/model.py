"""A trained model: its networks, and what turns their probabilities into labelled mentions."""

from dataclasses import dataclass, field
from importlib import import_module
from itertools import zip_longest
from typing import Any

import numpy as np

from fofe.corpora.text import TOKENIZER_VERSION
from fofe.corpora.text.token_batch import TokenBatch
from fofe.decoding.calibration import Calibration
from fofe.fragments import MAX_SPAN_LENGTH, NEGLIGIBLE_PROBABILITY, Fragments
from fofe.models.network import Network, Scorer

MAX_LABELS = 1000


@dataclass
class Model:
    networks: list[Network[Any]]
    """One, or the members of an ensemble. They differ only in their weights."""
    labels: tuple[str, ...]
    threshold: float = 0.5
    calibration: Calibration = field(default_factory=Calibration)
    training_metadata: dict[str, Any] = field(default_factory=dict)
    """What it was trained on and how it scored, for `fofe info`."""
    precomputed: list[dict[str, np.ndarray]] = field(default_factory=list)
    """For each network."""
    tagging_options: dict[str, Any] = field(default_factory=dict)
    """The options that `Recognizer.save` stores, as JSON values."""
    tokenizer_version: int = TOKENIZER_VERSION

    @property
    def network(self) -> Network[Any]:
        """The first network, whose config, tables and word lists are those of all."""
        return self.networks[0]

    def get_settings(self) -> dict[str, Any]:
        """Return the flat settings. An interrupted ensemble has fewer networks than its config."""
        return self.network.config.to_settings() | {"ensemble": len(self.networks)}

    def make_scorer(self) -> Scorer:
        pairs = zip_longest(self.networks, self.precomputed)
        scorers = [network.make_scorer(precomputed) for network, precomputed in pairs]
        return scorers[0] if len(scorers) == 1 else Ensemble(scorers)


@dataclass
class Ensemble:
    """Scores each fragment by its members' mean probability. A negligible one counts as 0."""

    members: list[Scorer]

    def find_candidates(self, batch: TokenBatch, min_probability: float) -> Fragments:
        votes = Fragments.concatenate(
            [member.find_candidates(batch, NEGLIGIBLE_PROBABILITY) for member in self.members]
        )
        span_keys = votes.starts * MAX_SPAN_LENGTH + (votes.ends - votes.starts - 1)
        _, first_votes, candidate_indices = np.unique(
            span_keys * MAX_LABELS + votes.labels, return_index=True, return_inverse=True
        )
        means = np.bincount(candidate_indices, votes.scores) / len(self.members)
        return votes.take(first_votes)._replace(scores=means).take(means >= min_probability)


def get_network_class(preset: str) -> type[Network[Any]]:
    """Import only the preset in use, which keeps start-up short."""
    module = import_module(f"fofe.models.{preset}.network")
    return getattr(module, f"{preset.capitalize()}Network")
