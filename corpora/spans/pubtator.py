"""PubTator: `ID|t|title`, `ID|a|abstract`, then a tab-separated row for each mention.

Offsets count through the title, one separator and the abstract.
"""

import re
from collections.abc import Iterator

from fofe.corpora.document import Document, Mention
from fofe.corpora.lines import read_lines
from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.corpora.spans.offsets import CODE_POINTS, convert_offsets
from fofe.corpora.spans.raw_spans import RawSpan, to_mention
from fofe.errors import CorpusError, SourceLocation
from fofe.storage.files import PathLike

_PASSAGE = re.compile(r"([^\s|]+)\|([ta])\|(.*)")
_MENTION = re.compile(r"(\S+)\t(\d{1,12})\t(\d{1,12})\t([^\t]*)\t([^\t]*)(\t.*)?")
# A relation has its type where a mention has its start.
_RELATION = re.compile(r"\S+\t[^\d\t-][^\t]*\t.*")


def read(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Yield a document for each title."""
    log = SkippedRecordLog(options)
    document = None
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        location = SourceLocation(str(path), number)
        passage = _PASSAGE.fullmatch(line)
        if passage and passage[2] == "t":
            if document:
                yield _remove_duplicates(document)
            document = Document(passage[3], id=passage[1], source_location=location)
        elif passage and document and passage[1] == document.id:
            document.text += f" {passage[3]}" if passage[3] else ""
        elif options.read_mentions and line.strip() and not _RELATION.fullmatch(line):
            try:
                mention = _parse_mention(line, document, options.offsets)
            except CorpusError as error:
                log.reject(error, location, line)
            else:
                assert document
                document.mentions.append(mention)
    if document:
        yield _remove_duplicates(document)
    log.report()


def _parse_mention(line: str, document: Document | None, offsets_option: str) -> Mention:
    match = _MENTION.fullmatch(line)
    if not match or not document or match[1] != document.id:
        raise CorpusError(
            "this is no PubTator row of the title above it.",
            hint="Write the id, start, end, text and type, separated by tabs.",
        )
    span = RawSpan(int(match[2]), int(match[3]), match[5], match[4])
    [span] = convert_offsets(document.text, [span], CODE_POINTS.override(offsets_option))
    # Some corpora write a space for each quotation mark in a mention's text.
    substring = document.text[span.start : span.end]
    if substring.replace('"', " ") == span.quote:
        span = span._replace(quote=substring)
    return to_mention(document.text, span)


def _remove_duplicates(document: Document) -> Document:
    document.mentions = list(dict.fromkeys(document.mentions))
    return document
