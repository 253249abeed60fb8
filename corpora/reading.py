"""The one input path: find_files -> detect_format -> Format.read -> Document.

A reader is a function `read(path, options) -> Iterable[Document]`. It raises `CorpusError` for
what the user can fix. Labels are mapped and mentions sorted here, so no reader has to.
"""

import gc
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, Unpack

from fofe.corpora.document import Document, Mention
from fofe.corpora.file_finder import find_files, split_suffix
from fofe.corpora.format_spec import Detection, Format
from fofe.corpora.formats import FORMATS, detect_format, get_format, import_function
from fofe.corpora.labels import check_label_spelling, copy_with_mapped_labels, map_labels
from fofe.corpora.lines import check_encoding
from fofe.corpora.options import ReadKeywords, ReadOptions
from fofe.corpora.records.detection import matches_json_lines
from fofe.corpora.sampling import STANDARD_INPUT_NAME, Pipe, read_sample, spool_pipe
from fofe.errors import CorpusError, Excerpt, Parameter, SourceLocation
from fofe.storage.files import (
    STANDARD_STREAM,
    PathLike,
    is_pipe_or_device,
    open_bytes,
)

type Corpus = PathLike | Iterable[PathLike | Document]


def read_documents(
    paths: PathLike | Iterable[PathLike], options: ReadOptions
) -> Iterator[Document]:
    """Yield the documents of files and directories, lazily. `-` is standard input."""
    check_encoding(options.encoding)
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if options.read_mentions:
        documents = (document for path in paths for document in _read_annotated(path, options))
        return check_label_spelling(map_labels(documents, options.type_map, options.model_types))
    return _read_files(paths, options)


@contextmanager
def disable_gc() -> Iterator[None]:
    """Avoid searching for cycles among millions of new tuples, which have none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@disable_gc()
def read_corpus(path: PathLike, **options: Unpack[ReadKeywords]) -> list[Document]:
    """Return the documents of a file or a directory. `options` are those of `ReadOptions`."""
    return list(read_documents(path, ReadOptions(**options)))


@disable_gc()
def as_documents(corpus: Corpus, **options: Unpack[ReadKeywords]) -> list[Document]:
    """Return the documents of paths, and of Documents, to which only `type_map` applies."""
    read_options = ReadOptions(**options)
    documents: list[Document] = []
    group: Any
    for is_document, group in groupby(list_parts(corpus), lambda part: isinstance(part, Document)):
        if is_document:
            documents += copy_with_mapped_labels(group, read_options.type_map)
        else:
            documents += read_documents(group, read_options)
    return list(check_label_spelling(documents))


def list_parts(corpus: Corpus) -> list[PathLike | Document]:
    """Return the paths and Documents of `corpus`, which must contain nothing else."""
    parts: list[PathLike | Document]
    parts = [corpus] if isinstance(corpus, str | os.PathLike | Document) else list(corpus)
    for index, part in enumerate(parts):
        if isinstance(part, Document):
            _check_mentions(part, index)
        elif not isinstance(part, str | os.PathLike):
            raise CorpusError(
                f"item {index} of the corpus is a {type(part).__name__}, not a path or a Document.",
                hint="Pass fofe.Document(text, [fofe.Mention(start, end, label, name), ...]).",
            )
    return parts


def _check_mentions(document: Document, index: int) -> None:
    """Check a caller's document, as readers check the records of a file."""
    for mention in document.mentions:
        if not isinstance(mention, Mention) or not isinstance(mention.label, str):
            cause = "that is not a fofe.Mention with a string label"
        elif not 0 <= mention.start <= mention.end <= len(document.text):
            cause = f"outside its text of {len(document.text):,} characters"
        else:
            continue
        raise CorpusError(
            t"item {index} of the corpus has a mention {cause}: {Excerpt(repr(mention))}.",
            hint="Pass fofe.Mention(start, end, label, name), with offsets in code points.",
        )


def _read_annotated(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Yield the documents of one argument, of which there must be at least one."""
    document = None
    for document in _read_files([path], options):
        yield document
    if document is None and not _is_custom(options):
        raise CorpusError(
            "the corpus is empty, or every record was skipped.",
            location=SourceLocation(
                STANDARD_INPUT_NAME if path == STANDARD_STREAM else str(path), 1
            ),
            hint="Nothing is left to read: provide annotated records.",
        )


def _read_files(paths: list[PathLike], options: ReadOptions) -> Iterator[Document]:
    files: Sequence[PathLike] = paths if _is_custom(options) else find_files(paths)
    names = [(file, split_suffix(os.path.normpath(file))) for file in files]
    brat_stems = {stem for _, (stem, suffix) in names if suffix == ".ann"}
    if brat_stems and options.format in (None, "brat"):
        if options.read_mentions:
            files = paths  # brat's reader takes a whole directory, and reports unannotated texts.
        else:  # Leave out brat's configuration, and each text that an .ann file leads to.
            files = [
                file
                for file, (stem, suffix) in names
                if suffix != ".conf" and not (suffix == ".txt" and stem in brat_stems)
            ]
    for file in files:
        yield from _read_file(file, options)


def _read_file(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    with ExitStack() as stack:
        source: Any = path
        if is_pipe_or_device(path):
            source = Pipe(path, stack.enter_context(open_bytes(path)))
        detection = _choose_format(source, options)
        if options.read_mentions and not detection.format.is_annotated:
            raise CorpusError(
                f"the format {detection.format.name} has no annotations.",
                location=source,
                hint=t"Provide an annotated corpus, or name its format with {Parameter('format')}.",
            )
        if options.on_format_detected:
            options.on_format_detected(detection)
        if isinstance(source, Pipe) and not detection.format.reads_pipes:
            source = stack.enter_context(spool_pipe(source))
        name = detection.format.read
        read: Any = import_function(name) if name else options.format
        for document in read(source, options):
            if not isinstance(document.source_location, SourceLocation):  # A custom reader's.
                line = str(document.source_location).rpartition(":")[2]
                line_number = int(line) if line.isdecimal() else None
                document.source_location = SourceLocation(str(source), line_number)
            if options.markup != "auto":
                document.markup_type = options.markup
            yield document


def _choose_format(source: Any, options: ReadOptions) -> Detection:
    if options.format:
        row = Format("custom") if callable(options.format) else get_format(options.format)
        return Detection(row, "It was requested.")
    if isinstance(source, Pipe):  # A live stream of JSON Lines may never fill a sample.
        sample = source.read_sample(options.encoding, is_sufficient=matches_json_lines)
    elif Path(source).is_dir():
        return Detection(FORMATS["brat"], "The directory contains .ann files.")
    else:
        sample = read_sample(source, options.encoding)
    return detect_format(str(source), sample, options)


def _is_custom(options: ReadOptions) -> bool:
    """Return whether the reader is the user's own, which receives each path as it is."""
    return callable(options.format) or ":" in (options.format or "")
