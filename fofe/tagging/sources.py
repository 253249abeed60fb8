"""Candidate sources: whatever proposes scored spans to the decoder."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from fofe.corpora.text.token_batch import TokenBatch
from fofe.decoding.calibration import Calibration
from fofe.fragments import Fragments
from fofe.models.file import pack_model, unpack_model
from fofe.models.model import Model

MAX_CHUNK_TOKENS = 50_000


class CandidateSource(Protocol):
    """A network or a matcher. Threads may share one, and it can be pickled."""

    labels: tuple[str, ...]
    """The names of the label indices in its candidates."""
    characters: bool
    """Whether it expects each character as a token, instead of each word."""
    max_chunk_tokens: int | None
    """Longer batches reach it in chunks of whole sentences. None disables chunking."""
    calibration: Calibration | None
    """Maps its probabilities to scores. None marks a matcher, whose scores are final."""

    def find_candidates(self, batch: TokenBatch, min_probability: float) -> Fragments:
        """Return at least the spans whose probability reaches `min_probability`.

        A probability depends neither on `min_probability` nor on the batch's other documents.
        """


class NetworkSource:
    """Scores spans with a fofe model."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.labels = model.labels
        self.characters = bool(model.network.config.model.characters)
        self.max_chunk_tokens: int | None = MAX_CHUNK_TOKENS
        self.calibration: Calibration | None = model.calibration
        self._scorer = model.make_scorer()

    def find_candidates(self, batch: TokenBatch, min_probability: float) -> Fragments:
        return self._scorer.find_candidates(batch, min_probability)

    def __reduce__(self) -> tuple[Any, ...]:
        return unpack_network_source, pack_model(self.model)


def unpack_network_source(
    arrays: dict[str, np.ndarray], metadata: Mapping[str, str]
) -> NetworkSource:
    return NetworkSource(unpack_model(arrays, metadata, "<serialised model>"))


def merge_labels(sources: Sequence[CandidateSource]) -> tuple[str, ...]:
    """Return the first source's labels, followed by those that the other sources add."""
    return tuple(dict.fromkeys(label for source in sources for label in source.labels))
