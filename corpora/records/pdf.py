"""PDF files, which need the `pdf` extra. Each page with text is a document."""

import threading
from collections.abc import Iterator
from contextlib import closing

from fofe.corpora.document import Document
from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.errors import CorpusError, SourceLocation, import_extra
from fofe.storage.files import PathLike, open_bytes

pdfium = import_extra("pypdfium2", "pdf")

_PDFIUM_LOCK = threading.Lock()  # PDFium is not thread-safe, even across documents.
# PDFium replaces a hyphen and the line end after it with either of these.
_LINE_END_HYPHENS = str.maketrans(dict.fromkeys("\ufffe\x02", "-\n"))
_OCR_HINT = "If it is a scan, run OCR on it first, for example with OCRmyPDF."


def read(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Yield each page's extracted text, with its number in the field `page`."""
    log = SkippedRecordLog(options)
    try:
        texts = _extract_pages(path)
    except CorpusError as error:
        log.reject(error, SourceLocation(str(path)))
        texts = []
    for page_number, text in enumerate(texts, 1):
        location = SourceLocation(str(path), page_number)
        if text.strip():
            fields = {"page": page_number}
            yield Document(text, source_location=location, extra_fields=fields, markup_type="none")
        else:
            log.count("skipped a page without text, which is blank or a scan", location)
    log.report()


def _extract_pages(path: PathLike) -> list[str]:
    with open_bytes(path) as stream:
        data = stream.read()
    texts = []
    try:
        with _PDFIUM_LOCK, closing(pdfium.PdfDocument(data)) as pdf:
            for page in pdf:
                with closing(page):
                    text = page.get_textpage().get_text_range()
                texts.append(text.replace("\r\n", "\n").translate(_LINE_END_HYPHENS))
    except pdfium.PdfiumError as error:
        raise CorpusError(
            f"the PDF file cannot be read: {str(error).rstrip('.')}.",
            hint="Check that it is complete, and remove any password.",
        ) from error
    if not any(map(str.strip, texts)):
        raise CorpusError("the PDF file has no text layer.", hint=_OCR_HINT)
    return texts
