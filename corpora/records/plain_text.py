"""Plain text, with a document for each file or for each line."""

from collections.abc import Iterable, Iterator

from fofe.corpora import lines
from fofe.corpora.document import Document
from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.corpora.text.chunks import split_text
from fofe.errors import CorpusError, FofeError, Parameter, SourceLocation
from fofe.storage.files import PathLike, get_suffix

MAX_DOCUMENT_LENGTH = 10_000_000
"""In characters. A longer file gives a document for each passage, so that memory is bounded."""
MAX_PASSAGE_LENGTH = 1_000_000

_MARKUP_BY_SUFFIX = {
    **dict.fromkeys((".html", ".htm", ".xhtml", ".xml"), "html"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
}


def read_whole(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Yield the file's text unchanged: as one document, or as several if it is very long."""
    _check_options(path, options)
    markup_type = _MARKUP_BY_SUFFIX.get(get_suffix(path))
    # A cut inside a tag, a script or a code block would turn markup into text.
    is_markup = (markup_type if options.markup == "auto" else options.markup) not in (None, "none")
    line_number, offset = 1, 0
    try:
        blocks = lines.read_blocks(path, options.encoding)
        for text in ["".join(blocks)] if is_markup else _iter_passages(blocks):
            location = SourceLocation(str(path), line_number, offset)
            if offset == 0 and not lines.is_text(text[:4096]):
                raise lines.make_encoding_error(options.encoding, location)
            yield Document(text, source_location=location, markup_type=markup_type)
            line_number += lines.count_line_endings(text)
            offset += len(text)
    except FofeError as error:
        if offset:  # Part of the file is already output, so it cannot be skipped as a whole.
            raise
        log = SkippedRecordLog(options)
        corpus_error = CorpusError(error.cause, location=error.location, hint=error.hint)
        log.reject(corpus_error, SourceLocation(str(path), 1))
        log.report()


def read_each_line(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Yield every line, blank ones too, so that the results align with the lines."""
    _check_options(path, options)
    log, file = SkippedRecordLog(options), str(path)
    markup_type = _MARKUP_BY_SUFFIX.get(get_suffix(path))
    for number, text in enumerate(
        lines.read_lines(path, options.encoding, errors="surrogateescape"), 1
    ):
        location = SourceLocation(file, number)
        if lines.is_text(text):
            yield Document(text, source_location=location, markup_type=markup_type)
        else:
            log.reject(lines.make_encoding_error(options.encoding), location, text)
    log.report()


def _check_options(path: PathLike, options: ReadOptions) -> None:
    if options.field is not None:
        raise CorpusError(
            f"this is read as plain text, which has no field {options.field!r}.",
            location=path,
            hint=t"Name its format, as in {Parameter('format', 'csv')}.",
        )


def _iter_passages(blocks: Iterable[str]) -> Iterator[str]:
    text, max_length = "", MAX_DOCUMENT_LENGTH
    for block in blocks:
        text += block
        if len(text) > max_length:
            *complete, text = (passage for _, passage in split_text(text, MAX_PASSAGE_LENGTH))
            yield from complete
            max_length = MAX_PASSAGE_LENGTH
    yield text
