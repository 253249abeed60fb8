"""Word files, which need the `docx` extra. Each page is a document, as is each header or footer.

python-docx opens the package. Its `Paragraph.text` omits tracked insertions, content controls and
text boxes, so the text is collected from the XML.
"""

import io
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from fofe.corpora.document import Document
from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.errors import CorpusError, SourceLocation, import_extra
from fofe.storage.files import PathLike, open_bytes

docx = import_extra("docx", "docx")

MAX_UNCOMPRESSED_BYTES = 1 << 30

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_PAGE_BREAK, _PARAGRAPH_END = "\f", "\n\n"
_ELEMENT_TEXTS = {
    f"{_WORD}{name}": text
    for name, text in {
        "tab": "\t",
        "br": "\n",
        "cr": "\n",
        "noBreakHyphen": "-",
        "lastRenderedPageBreak": _PAGE_BREAK,
        "txbxContent": _PARAGRAPH_END,
    }.items()
}
# Deleted text, tab stop definitions, and the second copy of each text box.
_SKIPPED_TAGS = {
    *(f"{_WORD}{name}" for name in ("del", "moveFrom", "tabs")),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_OTHER_PARTS = ("header", "footer", "footnotes", "endnotes", "comments")


def read(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Yield the extracted texts, with the fields `part` and, in the body, `page`."""
    log, location = SkippedRecordLog(options), SourceLocation(str(path))
    try:
        sections = _extract_sections(path)
    except CorpusError as error:
        log.reject(error, location)
        sections = []
    for text, fields in sections:
        page_location = location._replace(line=fields["page"])
        yield Document(text, source_location=page_location, extra_fields=fields, markup_type="none")
    log.report()


def _extract_sections(path: PathLike) -> list[tuple[str, dict[str, Any]]]:
    body, other_parts = _load_parts(path)
    sections: list[tuple[str, dict[str, Any]]] = [
        (text, {"part": "body", "page": page_number})
        for page_number, text in enumerate(_split_pages(body), 1)
    ]
    sections += [
        (_PARAGRAPH_END.join(_split_pages(root)), {"part": name, "page": None})
        for name, root in other_parts
    ]
    if sections := [(text, fields) for text, fields in sections if text]:
        return sections
    raise CorpusError(
        "the Word file has no text.", hint="If it contains scanned images, run OCR on them first."
    )


def _load_parts(path: PathLike) -> tuple[Any, list[tuple[str, Any]]]:
    """Return the XML of the body, and the name and XML of each other part that has text."""
    with open_bytes(path) as stream:
        package = io.BytesIO(stream.read())
    try:
        with zipfile.ZipFile(package) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNCOMPRESSED_BYTES:
            raise ValueError(f"it expands to more than {MAX_UNCOMPRESSED_BYTES:,} bytes")
        main_part = docx.Document(package).part
        other_parts = [
            (name, docx.oxml.parse_xml(relationship.target_part.blob))
            for relationship in main_part.rels.values()
            if (name := PurePosixPath(relationship.reltype).name) in _OTHER_PARTS
            and not relationship.is_external
        ]
    except (
        zipfile.BadZipFile,
        zlib.error,
        AttributeError,
        EOFError,
        KeyError,
        RuntimeError,
        SyntaxError,  # The base class of lxml's parse errors
        ValueError,
    ) as error:
        raise CorpusError(
            f"the Word file cannot be read: {str(error).rstrip('.')}.",
            hint="Save it as .docx, without a password.",
        ) from error
    return main_part.element, other_parts


def _split_pages(root: Any) -> list[str]:
    """Return each page's text. A paragraph belongs to the page on which it starts."""
    pages: list[list[str]] = [[]]
    is_page_empty = True
    for paragraph in "".join(_iter_text(root)).split(_PARAGRAPH_END):
        is_placed = False
        for index, piece in enumerate(paragraph.split(_PAGE_BREAK)):
            # Word records an explicit page break a second time, where it was rendered.
            if index and not is_page_empty:
                pages.append([])
                is_page_empty = True
            if piece.strip():
                if not is_placed:
                    pages[-1].append(paragraph.replace(_PAGE_BREAK, "").strip("\n"))
                is_placed, is_page_empty = True, False
    return [_PARAGRAPH_END.join(paragraphs) for paragraphs in pages]


def _iter_text(element: Any) -> Iterator[str]:
    if element.tag in _SKIPPED_TAGS:
        return
    if element.tag == f"{_WORD}t":
        yield element.text or ""
    elif element.tag == f"{_WORD}br" and element.get(f"{_WORD}type") == "page":
        yield _PARAGRAPH_END + _PAGE_BREAK
    else:
        yield _ELEMENT_TEXTS.get(element.tag, "")
    for child in element:
        yield from _iter_text(child)
    if element.tag == f"{_WORD}p":
        yield _PARAGRAPH_END
