"""The recogniser as a spaCy pipeline component: `nlp.add_pipe("fofe")`.

spaCy imports this module whenever it creates a pipeline, so the model's code is imported lazily.
"""

import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import srsly
from spacy.attrs import ENT_IOB, ENT_TYPE, IDX, IS_SPACE, LENGTH, SENT_START
from spacy.language import Language
from spacy.scorer import get_ner_prf
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example
from spacy.util import filter_spans

from fofe.corpora.document import Document, Mention
from fofe.errors import FofeError, FofeWarning
from fofe.storage.files import PathLike

if TYPE_CHECKING:
    from fofe.tagging.recognizer import Recognizer

MODEL_FILE_NAME = "model.fofe"
CONFIG_FILE_NAME = "cfg"
DEFAULT_SPANS_KEY = "sc"
_IOB_BEGIN = 3


class FofeComponent:
    """Adds every mention to `doc.spans[spans_key]`, and the outermost ones to `doc.ents`."""

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: PathLike | None,
        spans_key: str,
        options: dict[str, Any],
    ) -> None:
        self.nlp = nlp
        self.name = name
        self.model = model
        self.spans_key = spans_key
        self.options = options
        self._has_checked_pipeline = False

    @cached_property
    def recognizer(self) -> Recognizer:
        """Loaded on first use, since `from_disk` or `from_bytes` may replace it before that."""
        from fofe.tagging.recognizer import load

        return load(self.model, **self.options)

    @property
    def labels(self) -> tuple[str, ...]:
        try:
            return self.recognizer.labels
        except FofeError:
            # `spacy.load` reads this before `from_disk`, when the configured files may no longer
            # exist. If the configuration is really invalid, tagging raises the error again.
            return ()

    def __call__(self, doc: Doc) -> Doc:
        self._annotate(doc, self.recognizer(self._to_document(doc)))
        return doc

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        docs, read_ahead = tee(docs)
        results = self.recognizer.pipe(map(self._to_document, read_ahead), batch_size=batch_size)
        for mentions, doc in zip(results, docs, strict=True):
            self._annotate(doc, mentions)
            yield doc

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        """Return `ents_p`, `ents_r`, `ents_f` and `ents_per_type`, for `nlp.evaluate`."""
        return get_ner_prf(examples)

    def to_disk(self, path: PathLike, exclude: Iterable[str] = ()) -> None:
        """Save the model and gazetteer in the pipeline's directory, so that it can be moved."""
        Path(path).mkdir(parents=True, exist_ok=True)
        self.recognizer.save(Path(path, MODEL_FILE_NAME))
        srsly.write_json(Path(path, CONFIG_FILE_NAME), self._get_config())

    def from_disk(self, path: PathLike, exclude: Iterable[str] = ()) -> Self:
        from fofe.tagging.recognizer import load

        config_path = Path(path, CONFIG_FILE_NAME)  # Release 0.1 did not write it.
        config = srsly.read_json(config_path) if config_path.exists() else {}
        return self._restore(load(Path(path, MODEL_FILE_NAME)), config)

    def to_bytes(self, exclude: Iterable[str] = ()) -> bytes:
        from fofe.models.file import pack_model

        arrays, metadata = pack_model(self.recognizer.export_model())
        state = {"arrays": arrays, "metadata": metadata, "config": self._get_config()}
        return srsly.msgpack_dumps(state)

    def from_bytes(self, data: bytes, exclude: Iterable[str] = ()) -> Self:
        from fofe.models.file import unpack_model
        from fofe.tagging.recognizer import Recognizer

        state = srsly.msgpack_loads(data)
        model = unpack_model(state["arrays"], state["metadata"], "<serialised pipeline>")
        return self._restore(Recognizer(model), state["config"])

    def _get_config(self) -> dict[str, Any]:
        return self.options | {"spans_key": self.spans_key}

    def _restore(self, recognizer: Recognizer, saved_config: dict[str, Any]) -> Self:
        """The model contains the saved options, so apply only those that have changed since."""
        overrides: dict[str, Any] = {
            name: value for name, value in self.options.items() if value != saved_config.get(name)
        }
        if "gazetteer" in overrides:
            overrides["encoding"] = self.options["encoding"]
        self.recognizer = recognizer.with_options(**overrides)
        if self.spans_key == DEFAULT_SPANS_KEY:
            self.spans_key = saved_config.get("spans_key", DEFAULT_SPANS_KEY)
        return self

    def _to_document(self, doc: Doc) -> Document:
        """Pass on spaCy's tokens and sentence boundaries, so that no mention crosses either."""
        attributes = doc.to_array([IDX, LENGTH, IS_SPACE, SENT_START]).astype(np.int64)
        starts, lengths, is_space, sentence_flags = attributes.reshape(-1, 4).T
        words = np.flatnonzero(is_space == 0)
        tokens = list(zip(starts[words].tolist(), (starts + lengths)[words].tolist(), strict=True))
        document = Document(doc.text, tokens=tokens, markup_type=self.recognizer.markup)
        # A sentence may start with a whitespace token, which stands for the next word.
        sentence_starts = set(words.searchsorted(np.flatnonzero(sentence_flags == 1)).tolist())
        if sentence_starts := sentence_starts - {0, len(words)}:
            document.sentences = [0, *sorted(sentence_starts)]
        return document

    def _annotate(self, doc: Doc, mentions: list[Mention[float]]) -> None:
        old_entities, blocked_tokens = doc.ents, set()
        if doc.has_annotation("ENT_IOB"):
            self._warn_of_earlier_recognizer()
            iob_tags, types = doc.to_array([ENT_IOB, ENT_TYPE]).reshape(-1, 2).T
            blocked_tokens = set(np.flatnonzero((iob_tags == _IOB_BEGIN) & (types == 0)).tolist())
        spans, scores = [], []
        for mention in mentions:
            # A token may start or end with what fofe skips, such as a soft hyphen or an HTML tag.
            span = doc.char_span(mention.start, mention.end, mention.label, alignment_mode="expand")
            if span is not None and blocked_tokens.isdisjoint(range(span.start, span.end)):
                spans.append(span)
                scores.append(mention.score)
        self._add_spans(doc, spans, scores)

        # As with `entity_ruler`, the entities that an earlier component set are kept.
        entity_tokens = {token.i for entity in old_entities for token in entity}
        spans = [span for span in spans if entity_tokens.isdisjoint(range(span.start, span.end))]
        blocked_spans = [doc[index : index + 1] for index in blocked_tokens]
        doc.set_ents([*old_entities, *filter_spans(spans)], blocked=blocked_spans)

    def _add_spans(self, doc: Doc, spans: list[Span], scores: list[float]) -> None:
        """Extend the span group. An earlier span that has no score gets the score 1."""
        old_spans, attributes = [], {}
        if (group := doc.spans.get(self.spans_key)) is not None:
            old_spans, attributes = list(group), dict(group.attrs)
        all_scores = [float(score) for score in attributes.get("scores", ())][: len(old_spans)]
        all_scores += [1.0] * (len(old_spans) - len(all_scores))
        all_spans, old_keys = old_spans, {(span.start, span.end, span.label) for span in old_spans}
        for span, score in zip(spans, scores, strict=True):
            if (span.start, span.end, span.label) not in old_keys:
                all_spans.append(span)
                all_scores.append(score)
        doc.spans[self.spans_key] = SpanGroup(
            doc, name=self.spans_key, spans=all_spans, attrs=attributes | {"scores": all_scores}
        )

    def _warn_of_earlier_recognizer(self) -> None:
        if self._has_checked_pipeline:
            return
        self._has_checked_pipeline = True
        for name in self.nlp.pipe_names:
            if name == self.name:
                return
            if self.nlp.get_pipe_meta(name).factory in ("ner", "beam_ner"):
                warning = FofeWarning(
                    f"spaCy's {name!r} component runs before {self.name!r}, so its entities take "
                    "precedence in doc.ents.",
                    hint=f"Load the pipeline with exclude=[{name!r}], or add {self.name!r} with "
                    f"before={name!r}.",
                )
                warnings.warn(warning, stacklevel=2)


@Language.factory(
    "fofe",
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type"],
    default_config={
        "model": None,
        "spans_key": DEFAULT_SPANS_KEY,
        "threshold": None,
        "labels": None,
        "nested": None,
        "order": None,
        "document_pooling": None,
        "gazetteer": None,
        "encoding": None,
        "markup": None,
    },
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    spans_key: str,
    threshold: float | None,
    labels: list[str] | None,
    nested: bool | None,
    order: str | None,
    document_pooling: bool | None,
    gazetteer: str | dict[str, str] | list[str | dict[str, str]] | None,
    encoding: str | None,
    markup: str | None,
) -> FofeComponent:
    """Create the component. Apart from `spans_key`, the settings are those of `fofe.load`."""
    options = {
        "threshold": threshold,
        "labels": labels,
        "nested": nested,
        "order": order,
        "document_pooling": document_pooling,
        "gazetteer": gazetteer,
        "encoding": encoding,
        "markup": markup,
    }
    return FofeComponent(nlp, name, model, spans_key, options)
