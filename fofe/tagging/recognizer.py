"""The recogniser: texts in, mentions out."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, Self, TypedDict, Unpack

import numpy as np

from fofe.corpora.document import MARKUP_TYPES, Document
from fofe.corpora.labels import NO_TYPE, map_label
from fofe.corpora.text.token_batch import TokenBatch, make_token_batch
from fofe.decoding import DecodingOptions, find_conflicts, keep_best_label_per_span
from fofe.errors import FofeError, ModelError, Parameter, SettingsError
from fofe.fragments import Fragments
from fofe.jit import is_cached
from fofe.models.external import find_external_model
from fofe.models.file import load_model, save_model
from fofe.models.model import Model
from fofe.settings import check_setting
from fofe.storage.files import DEFAULT_ENCODING, PathLike, check_output
from fofe.tagging.inputs import Text, check_texts, to_document
from fofe.tagging.language_check import EnglishCheck
from fofe.tagging.matchers.gazetteer import Gazetteer
from fofe.tagging.matchers.gazetteer_reader import GazetteerInput, load_gazetteers
from fofe.tagging.mentions import Mentions, make_mentions
from fofe.tagging.prediction import MapChunks, predict_spans
from fofe.tagging.sources import CandidateSource, NetworkSource, merge_labels
from fofe.tagging.streaming import iter_batches, map_in_order


class TaggingOptions(TypedDict, total=False):
    """The keywords of `load` and `Recognizer.with_options`. None leaves an option unchanged."""

    threshold: float | None
    labels: Collection[str] | None
    nested: bool | None
    order: str | None
    document_pooling: bool | None
    gazetteer: GazetteerInput | Sequence[GazetteerInput] | None
    encoding: str | None
    """The encoding of the gazetteer files."""
    markup: str | None
    type_map: Mapping[str, str] | None
    """New names for the labels, as in `read_corpus`. `labels` then selects among the new names."""


class Recognizer:
    """Finds mentions in texts. It can be shared between threads, and pickled."""

    def __init__(self, model: Model | CandidateSource) -> None:
        """The recogniser's main source is a fofe model or any other candidate source."""
        source: CandidateSource
        if isinstance(model, Model):
            source, config = NetworkSource(model), model.network.config.decoding
            defaults = DecodingOptions(
                model.threshold,
                config.order,
                config.nested,
                document_pooling=config.document_pooling,
            )
        else:
            source, defaults = model, DecodingOptions(0.5, "probability", nested=False)
        self.sources: tuple[CandidateSource, ...] = (source,)
        self.threshold = defaults.threshold
        self.order = defaults.order
        self.nested = defaults.nested
        self.document_pooling = defaults.document_pooling
        self.markup = "auto"
        self._min_confident_score = min(defaults.threshold, 0.5)
        self._source_labels = source.labels
        self._type_map: dict[str, str] = {}
        self._selected_labels: tuple[str, ...] | None = None
        self._gazetteer: Gazetteer | None = None
        self._language_check: EnglishCheck | None = None
        if isinstance(model, Model):
            self._restore_options(model.tagging_options)

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that its mentions can have."""
        if self._selected_labels is not None:
            return self._selected_labels
        return tuple(dict.fromkeys(name for name in self._rename_labels() if name != NO_TYPE))

    @property
    def model(self) -> Model:
        """The main source's model, as it was loaded or trained."""
        source = self.sources[0]
        if not isinstance(source, NetworkSource):
            raise ModelError(
                f"the recogniser's source, {type(source).__name__}, has no fofe model.",
                hint="Only a fofe model can be saved or explained.",
            )
        return source.model

    @property
    def decoding_options(self) -> DecodingOptions:
        return DecodingOptions(
            self.threshold,
            self.order,
            self.nested,
            self._min_confident_score,
            self.document_pooling,
        )

    def __call__(self, text: Text, *, markup: str | None = None) -> Mentions:
        """Tag a text. For a list of words, offsets are in the words joined by one space."""
        recognizer = self if markup is None else self.with_options(markup=markup)
        return recognizer._tag_batch([to_document(text)])[0]

    def pipe(
        self,
        texts: Iterable[Text],
        threads: int = 1,
        *,
        batch_size: int | None = None,
        markup: str | None = None,
    ) -> Iterator[Mentions]:
        """Tag many texts, lazily and in order. This is several times faster than a call each.

        At most `batch_size` texts are read and tagged together.
        """
        check_texts(texts)
        _check_positive_integer("threads", threads)
        if batch_size is not None:
            _check_positive_integer("batch_size", batch_size)
        recognizer = self if markup is None else self.with_options(markup=markup)
        return recognizer._tag_batches(iter_batches(texts, batch_size), threads)

    def fragments(self, texts: Iterable[Text]) -> Iterator[Mentions]:
        """Yield each text's candidates that reach the threshold, before overlaps are pruned."""
        check_texts(texts)
        tag_batch = partial(self._tag_batch, prune_overlaps=False)
        return chain.from_iterable(map(tag_batch, iter_batches(texts, None)))

    def with_options(self, **options: Unpack[TaggingOptions]) -> Self:
        """Return a recogniser that shares this one's model. None leaves an option unchanged."""
        recognizer = copy(self)
        recognizer._set_options(options)
        return recognizer

    def save(self, path: PathLike) -> None:
        """Write a model file from which `load` makes the same recogniser, options included."""
        check_output(path, file_type="model")
        save_model(self.export_model(), path)

    def export_model(self) -> Model:
        """Return the model, with the recogniser's options stored in it."""
        model, config = self.model, self.model.network.config.decoding
        defaults = {
            "threshold": model.threshold,
            "nested": config.nested,
            "order": config.order,
            "document_pooling": config.document_pooling,
            "markup": "auto",
        }
        options = {
            **{
                name: getattr(self, name)
                for name in defaults
                if getattr(self, name) != defaults[name]
            },
            "type_map": self._type_map or None,
            "labels": self._selected_labels,
            "gazetteer": self._gazetteer and self._gazetteer.entries,
            "language": self._language_check and "en",
        }
        options = {name: value for name, value in options.items() if value is not None}
        return replace(model, tagging_options=options)

    def _restore_options(self, saved_options: dict[str, Any]) -> None:
        options: Any = dict(saved_options)
        if options.pop("language", None) == "en":
            self._language_check = EnglishCheck()
        try:
            # A path would let a model file make the loader open another file.
            if not isinstance(options.get("gazetteer", {}), dict):
                raise TypeError("gazetteer must be a mapping.")
            self._set_options(options)
        except (FofeError, TypeError) as error:
            hint = "Restore the file from a backup, or save it again."
            raise ModelError(t"invalid saved options: {error}", hint=hint) from error

    def _set_options(self, options: TaggingOptions) -> None:
        for name in options:
            if name not in TaggingOptions.__optional_keys__:
                choices = ", ".join(TaggingOptions.__annotations__)
                raise TypeError(f"unexpected keyword argument {name!r}. The options are {choices}.")
        for name in ("threshold", "nested", "order", "document_pooling"):
            if (value := options.get(name)) is not None:
                setattr(self, name, check_setting(name, value))
        if (markup := options.get("markup")) is not None:
            self.markup = _check_markup(markup)
        if (gazetteer := options.get("gazetteer")) is not None:
            main_source = self.sources[0]
            encoding = options.get("encoding") or DEFAULT_ENCODING
            entries = load_gazetteers(gazetteer, encoding, main_source.labels)
            self._gazetteer = Gazetteer(entries, main_source.characters)
            self.sources = (main_source, self._gazetteer)
            self._source_labels = merge_labels(self.sources)
        if type_map := options.get("type_map"):
            self._set_type_map(type_map)
        if (labels := options.get("labels")) is not None:
            self._selected_labels = (labels,) if isinstance(labels, str) else tuple(labels)
        for label in self._selected_labels or ():
            if label not in (names := dict.fromkeys(self._rename_labels())) or label == NO_TYPE:
                hint = f"Choose from {', '.join(name for name in names if name != NO_TYPE)}."
                raise SettingsError(f"The model has no label {label!r}.", hint=hint)

    def _set_type_map(self, type_map: Mapping[str, str]) -> None:
        """Apply `type_map` to the labels as they are named now."""
        if not isinstance(type_map, Mapping) or not all(
            isinstance(name, str) and name for name in [*type_map, *type_map.values()]
        ):
            raise SettingsError(t"{Parameter('type_map')} must map names to names.")
        self._type_map = {
            label: name if name == NO_TYPE else map_label(name, type_map)
            for label, name in zip(self._source_labels, self._rename_labels(), strict=True)
        }
        if self._selected_labels is not None:
            names = (map_label(label, type_map) for label in self._selected_labels)
            self._selected_labels = tuple(dict.fromkeys(name for name in names if name != NO_TYPE))

    def _rename_labels(self) -> Sequence[str]:
        """Return the output name of each of the sources' labels."""
        if not self._type_map:
            return self._source_labels
        return [self._type_map.get(label, label) for label in self._source_labels]

    def make_batch(self, documents: Sequence[Document]) -> TokenBatch:
        """Tokenise the documents as the main source expects."""
        if self.markup != "auto":
            documents = [replace(document, markup_type=self.markup) for document in documents]
        batch = make_token_batch(documents, self.sources[0].characters)
        if self._language_check:
            self._language_check.check_batch(batch, documents)
        return batch

    def _tag_batches(self, batches: Iterable[list[Document]], threads: int) -> Iterator[Mentions]:
        if threads == 1:
            yield from chain.from_iterable(map(self._tag_batch, batches))
            return
        from concurrent.futures import ThreadPoolExecutor

        # A batch with a long document waits for its chunks, so they need an executor of their own.
        with ThreadPoolExecutor(threads) as chunk_executor:
            tag_batch = partial(self._tag_batch, map_chunks=chunk_executor.map)
            for results in map_in_order(tag_batch, batches, threads):
                yield from results

    def _tag_batch(
        self, documents: list[Document], map_chunks: MapChunks = map, prune_overlaps: bool = True
    ) -> list[Mentions]:
        batch = self.make_batch(documents)
        candidates, spans = predict_spans(self.sources, batch, self.decoding_options, map_chunks)
        if not prune_overlaps:
            spans = keep_best_label_per_span(candidates)
        if self._selected_labels is not None or self._type_map:
            labels = self.labels
            is_selected = np.array([name in labels for name in self._rename_labels()])
            spans = spans.take(is_selected[spans.labels])
        return self.make_mentions(spans, batch, documents)

    def make_mentions(
        self, spans: Fragments, batch: TokenBatch, documents: Sequence[Document]
    ) -> list[Mentions]:
        """Return each document's mentions, given spans that are grouped by document."""
        text_ends = batch.text_ends[spans.ends - 1]
        if self._gazetteer:
            for index in self._gazetteer.find_unlisted_stops(batch, spans):
                token = spans.ends[index : index + 1] - 1
                document = documents[batch.document_offsets.searchsorted(token[0], "right") - 1]
                if document.tokens is None:  # A token that the caller supplied is never split.
                    length = batch.ends[token] - batch.starts[token]
                    [text_ends[index]] = batch.find_text_ends(token, length - 1)
        return make_mentions(spans, text_ends, batch, documents, self._rename_labels())

    def __repr__(self) -> str:
        return f"Recognizer(labels={self.labels}, threshold={self.threshold:.2f})"


def load(path: PathLike | None = None, **options: Unpack[TaggingOptions]) -> Recognizer:
    """Open a model file, a bundled model, `hf:NAME`, `spacy:NAME`, or a directory of either.

    `options` are those of `with_options`.
    """
    if external_model := find_external_model(path):
        from fofe.tagging.external.source import load_external_source

        # It proposes only the mentions that its own library would return, so all are kept.
        recognizer = Recognizer(load_external_source(external_model)).with_options(threshold=0)
        return recognizer.with_options(**options)
    model = load_model(path)
    try:
        recognizer = Recognizer(model)
    except ModelError as error:
        error.location = path
        raise
    return recognizer.with_options(**options)


def is_compiled() -> bool:
    """Return whether the kernels are cached on disk, so that tagging starts without compiling."""
    return is_cached(find_conflicts)


def _check_positive_integer(name: str, value: int) -> None:
    if not isinstance(value, int | np.integer) or value < 1:
        raise SettingsError(t"{Parameter(name)} must be an integer of at least 1, got {value!r}.")


def _check_markup(markup: str) -> str:
    if markup not in MARKUP_TYPES:
        choices = ", ".join(MARKUP_TYPES)
        raise SettingsError(t"{Parameter('markup')} must be one of {choices}, got {markup!r}.")
    return markup
