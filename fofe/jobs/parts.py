"""The unit of work of a resumable job: consecutive documents, which become one output file.

The input alone decides where parts begin, so every run and every machine makes the same ones.
"""

import io
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from fofe.corpora.document import Document
from fofe.jobs.batches import DOCUMENT_OVERHEAD, tag_batches
from fofe.jobs.outputs import OutputConfig

if TYPE_CHECKING:
    from fofe.tagging.recognizer import Recognizer


class Part(NamedTuple):
    """Consecutive documents. Parts are numbered from 0."""

    number: int
    documents: list[Document]


class TaggedPart(NamedTuple):
    """The content of a part's file."""

    number: int
    content: bytes


def split_into_parts(documents: Iterable[Document], part_size: int) -> Iterator[Part]:
    """End each part at the document that brings it to `part_size` characters."""
    part, size = Part(0, []), 0
    for document in documents:
        part.documents.append(document)
        fields_size = len(str(document.extra_fields)) if document.extra_fields else 0
        size += DOCUMENT_OVERHEAD + max(fields_size, len(document.text))
        if size >= part_size:
            yield part
            part, size = Part(part.number + 1, []), 0
    if part.documents:
        yield part


def tag_part(recognizer: Recognizer, part: Part, output: OutputConfig, threads: int) -> TaggedPart:
    """Tag the documents of `part`, and write them to memory."""
    content = io.BytesIO()
    with io.TextIOWrapper(content, encoding="utf-8", newline="") as stream:
        output.write(tag_batches(recognizer, [part.documents], threads), stream)
        stream.flush()
        return TaggedPart(part.number, content.getvalue())
