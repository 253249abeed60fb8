"""A spaCy pipeline as a tagger of segments. It needs the `spacy` extra."""

import sys
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

from fofe.errors import ModelError, import_extra
from fofe.models.external import ExternalModel, silence_libraries, summarize_error
from fofe.tagging.external.segments import Segment
from fofe.tagging.external.tag_set import ScoredSpan
from fofe.tagging.external.windows import Window, group_by_length, iter_windows

MAX_WINDOW_LENGTH = 2000
"""In words, as are the next two."""
CONTEXT_LENGTH = 100
MAX_BATCH_SIZE = 10_000


class SpacyTagger:
    """Reads `Doc.ents`, or the span group of a pipeline that has only a span categoriser."""

    def __init__(self, nlp: Any) -> None:
        self._nlp = nlp
        nlp.max_length = sys.maxsize  # The windows bound the memory.
        components = [
            component
            for name, component in nlp.pipeline
            if "doc.ents" in nlp.get_pipe_meta(name).assigns
            or getattr(component, "annotate_ents", False)
        ]
        self._spans_key = None
        if not components:
            components = [component for _, component in nlp.pipeline if hasattr(component, "key")]
            components = components[-1:]
            self._spans_key = components[0].key if components else None
        labels = (label for component in components for label in getattr(component, "labels", ()))
        self.labels = tuple(dict.fromkeys(labels))
        if not self.labels:
            raise ModelError(
                "the pipeline has no entity recogniser with labels. "
                f"Its components are: {', '.join(nlp.pipe_names) or 'none'}.",
                hint="Name one with ner, spancat, entity_ruler or span_ruler.",
            )

    def tag_segments(self, segments: Sequence[Segment]) -> list[list[ScoredSpan]]:
        windows = [
            (index, window)
            for index, segment in enumerate(segments)
            for window in iter_windows(len(segment.word_starts), MAX_WINDOW_LENGTH, CONTEXT_LENGTH)
        ]
        lengths = [window.end - window.start for _, window in windows]
        results: list[list[ScoredSpan]] = [[] for _ in segments]
        for indices in group_by_length(lengths, MAX_BATCH_SIZE):
            batch = [windows[index] for index in indices]
            inputs = [self._make_input(segments[index], window) for index, window in batch]
            docs = self._nlp.pipe(inputs, batch_size=len(inputs))
            for (index, window), doc in zip(batch, docs, strict=True):
                results[index] += self._iter_spans(doc, segments[index], window)
        return results

    def _make_input(self, segment: Segment, window: Window) -> Any:
        """Return a `Doc` of the document's own tokens, or else a string for spaCy to tokenise."""
        from spacy.tokens import Doc

        starts = segment.word_starts[window.start : window.end]
        ends = segment.word_ends[window.start : window.end]
        if not segment.is_pretokenized:
            return segment.text[starts[0] : ends[-1]]
        words = [segment.text[start:end] for start, end in zip(starts, ends, strict=True)]
        spaces = [*(starts[1:] > ends[:-1]).tolist(), False]
        return Doc(self._nlp.vocab, words=words, spaces=spaces)

    def _iter_spans(self, doc: Any, segment: Segment, window: Window) -> Iterator[ScoredSpan]:
        """Yield the mentions that start in the window's core, expanded to whole words."""
        spans = doc.ents if self._spans_key is None else doc.spans.get(self._spans_key, ())
        scores = getattr(spans, "attrs", {}).get("scores", repeat(1.0))
        offset = segment.word_starts[window.start]
        for span, score in zip(spans, scores, strict=False):
            start, end = segment.find_words(offset + span.start_char, offset + span.end_char)
            if start < end and window.core_start <= start < window.core_end:
                yield ScoredSpan(start, end, self.labels.index(span.label_), float(score))


def load_spacy_tagger(model: ExternalModel) -> SpacyTagger:
    """Load a pipeline's data directory. Unlike loading its package, this runs none of its code."""
    with silence_libraries():
        spacy = import_extra("spacy", "spacy")
    if not (directory := model.find_directory()):
        hint = f"Check the path, or run: python -m spacy download {model.name}"
        raise ModelError("there is no such pipeline directory or installed package.", hint=hint)
    try:
        with silence_libraries():
            nlp = spacy.load(directory)
    except Exception as error:
        if "torch.jit" in str(error):
            raise ModelError(
                "curated-transformers, which spaCy imports for transformer pipelines, needs "
                "torch.jit.script, which PyTorch 2.16 removed.",
                hint="Install 'torch<2.16', or for a pipeline without a transformer, uninstall "
                "spacy-curated-transformers.",
            ) from error
        if str(error).startswith("[E002]"):
            raise ModelError(
                f"a component is not installed ({summarize_error(error)}).",
                hint="Install its package: spacy-curated-transformers for a _trf pipeline. "
                "fofe never runs a pipeline's own code.",
            ) from error
        raise
    return SpacyTagger(nlp)
