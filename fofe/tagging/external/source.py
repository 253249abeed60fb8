"""The candidate source for any external model."""

import threading
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np

from fofe.corpora.text.token_batch import TokenBatch
from fofe.decoding.calibration import Calibration
from fofe.errors import FofeError, ModelError
from fofe.fragments import Fragments
from fofe.models.external import SPACY, ExternalModel, summarize_error
from fofe.tagging.external.hugging_face import load_hugging_face_classifier
from fofe.tagging.external.segments import Segment, iter_segments
from fofe.tagging.external.spacy_tagger import load_spacy_tagger
from fofe.tagging.external.subword_tagger import SubwordTagger
from fofe.tagging.external.tag_set import ScoredSpan

SCORE_DECIMALS = 4
"""A batch's shape changes the rounding errors of float32 in later digits."""
MAX_SCORE = 0.9999
"""The decoder takes a score of 1 for a gazetteer's match."""

# Importing the libraries and silencing them are not thread-safe.
_LOADING_LOCK = threading.Lock()


class SegmentTagger(Protocol):
    """An external model. It need not be thread-safe."""

    labels: tuple[str, ...]

    def tag_segments(self, segments: Sequence[Segment]) -> Iterable[Iterable[ScoredSpan]]:
        """Return each segment's mentions, as spans of its words."""


class ExternalSource:
    """Proposes an external model's mentions. It is pickled as the model's name or directory."""

    characters = False
    max_chunk_tokens: int | None = None
    calibration: Calibration | None = Calibration()

    def __init__(self, model: ExternalModel, tagger: SegmentTagger) -> None:
        self.model = model
        self.labels = tagger.labels
        self._tagger = tagger
        self._lock = threading.Lock()

    def find_candidates(self, batch: TokenBatch, min_probability: float) -> Fragments:
        segments = list(iter_segments(batch))
        try:
            with self._lock:
                results = list(map(list, self._tagger.tag_segments(segments)))
        except FofeError, MemoryError:
            raise
        except Exception as error:  # The libraries have no common base class for their errors.
            cause = f"the model failed ({summarize_error(error)})."
            raise ModelError(cause, location=self.model) from error
        rows = [
            (segment.token_offsets[start], segment.token_offsets[end], label_index, score)
            for segment, spans in zip(segments, results, strict=True)
            for start, end, label_index, score in spans
        ]
        if not rows:
            return Fragments.empty()
        starts, ends, labels, scores = map(np.array, zip(*rows, strict=True))
        return Fragments(starts, ends, labels, scores.round(SCORE_DECIMALS).clip(0, MAX_SCORE))

    def __reduce__(self) -> tuple[Any, ...]:
        return load_external_source, (self.model,)


def load_external_source(model: ExternalModel) -> ExternalSource:
    """Load a model with its own library. Any failure is a `FofeError` of one line."""
    tagger: SegmentTagger
    try:
        with _LOADING_LOCK:
            if model.library == SPACY:
                tagger = load_spacy_tagger(model)
            else:
                tagger = SubwordTagger(load_hugging_face_classifier(model))
    except FofeError as error:
        error.location = model
        raise
    except MemoryError:
        raise
    except Exception as error:
        cause = f"the model cannot be loaded ({summarize_error(error)})."
        hint = "Check that its files are complete, and that its library is up to date."
        raise ModelError(cause, location=model, hint=hint) from error
    return ExternalSource(model.with_absolute_path(), tagger)
