"""Mail: one message in an .eml file, or many in an .mbox file. The text is the decoded body."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.headerregistry import HeaderRegistry
from email.utils import parsedate_to_datetime
from typing import Any

from fofe.corpora.document import Document
from fofe.corpora.options import ReadOptions
from fofe.corpora.records.detection import MBOX_SEPARATOR
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.errors import CorpusError, Parameter, SourceLocation
from fofe.storage.files import PathLike, open_bytes

# Headers are decoded as plain text. The structured parsers raise for some malformed addresses.
_POLICY = policy.default.clone(header_factory=HeaderRegistry(use_default_map=False))
_FIELD_HEADERS = {"subject": "Subject", "sender": "From", "date": "Date"}
_BODY_TYPES = ("text/plain", "text/html")
_SEPARATOR_LINE = re.compile(MBOX_SEPARATOR)
_ESCAPED_SEPARATOR = re.compile(r">+From ")
# Mail programs declare these charsets, but write their supersets.
_CHARSET_SUPERSETS = {"iso-8859-1": "cp1252", "gb2312": "gb18030", "ks_c_5601-1987": "cp949"}


def read_message(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Yield the message of an .eml file."""
    with open_bytes(path) as stream:
        data = stream.read()
    return _make_documents([(1, data)], path, options)


def read_mailbox(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Yield each message of an .mbox file."""
    return _make_documents(_split_mailbox(path), path, options)


def _split_mailbox(path: PathLike) -> Iterator[tuple[int, bytes]]:
    """Yield each message's line number and bytes. `mailbox.mbox` cannot read a compressed file."""
    first_line_number, lines = 1, list[str]()
    # Latin-1 keeps every byte, and text mode also ends a line at a lone CR.
    with open_bytes(path) as stream, io.TextIOWrapper(stream, "latin-1", newline="") as text:
        for line_number, line in enumerate(text, 1):
            if lines and _SEPARATOR_LINE.match(line):
                yield first_line_number, "".join(lines).encode("latin-1")
                first_line_number, lines = line_number, []
            if lines or line.strip():
                lines.append(line[1:] if _ESCAPED_SEPARATOR.match(line) else line)
    if lines:
        yield first_line_number, "".join(lines).encode("latin-1")


def _make_documents(
    messages: Iterable[tuple[int, bytes]], path: PathLike, options: ReadOptions
) -> Iterator[Document]:
    if options.field not in (None, "text", *_FIELD_HEADERS):
        raise CorpusError(
            f"a mail message has no field {options.field!r}.",
            location=path,
            hint=t"Set {Parameter('field')} to text, subject or sender.",
        )
    log = SkippedRecordLog(options)
    for line_number, data in messages:
        location = SourceLocation(str(path), line_number)
        try:
            document = _parse_message(data, location, options, log)
        except CorpusError as error:
            log.reject(error, location)
        else:
            yield document
    log.report()


def _parse_message(
    data: bytes, location: SourceLocation, options: ReadOptions, log: SkippedRecordLog
) -> Document:
    try:
        message = message_from_bytes(data.removeprefix(BOM_UTF8), policy=_POLICY)
        parts = list(_find_leaf_parts(message))
    except RecursionError as error:
        raise CorpusError("the message's parts are nested too deeply.") from error
    if not message.keys():
        raise CorpusError(
            "expected a mail message, but there are no header lines.",
            hint=t"For plain text, pass {Parameter('format', 'text')}.",
        )
    fields = {name: _get_header(message, header) for name, header in _FIELD_HEADERS.items()}
    with suppress(ValueError, OverflowError):  # An invalid date stays as it is written.
        fields["date"] = fields["date"] and parsedate_to_datetime(fields["date"]).isoformat()

    body_parts = [part for part in parts if _is_body(part)]
    if len(body_parts) < len(parts):
        log.count("did not read a message's attachments", location)
    body = "\n\n".join(_decode_part(part, location, options, log) for part in body_parts)
    if options.field in _FIELD_HEADERS:
        text = fields[options.field] or ""
        return Document(text, source_location=location, extra_fields=fields | {"body": body})
    is_html = {part.get_content_type() for part in body_parts} == {"text/html"}
    markup_type = "html" if is_html else None
    return Document(body, source_location=location, extra_fields=fields, markup_type=markup_type)


def _get_header(message: Any, name: str) -> str | None:
    return None if (value := message[name]) is None else str(value).strip()


def _is_body(part: Any) -> bool:
    return part.get_content_type() in _BODY_TYPES and part.get_content_disposition() != "attachment"


def _find_leaf_parts(part: Any) -> Iterator[Any]:
    """Yield the leaf parts in order, those of forwarded messages too, and one of alternatives."""
    if not part.is_multipart():
        if part.get_content_maintype() == "multipart":  # Its boundary is missing.
            part.set_type("text/plain")
        yield part
        return
    children = [list(_find_leaf_parts(child)) for child in part.get_payload()]
    if part.get_content_type() == "multipart/alternative":
        # Some senders leave the plain alternative blank.
        with_text = [leaves for leaves in children if any(map(_has_text, leaves))]
        children = (with_text or children)[:1]
    for leaves in children:
        yield from leaves


def _has_text(part: Any) -> bool:
    return _is_body(part) and bool(part.get_payload(decode=True).strip())


def _decode_part(
    part: Any, location: SourceLocation, options: ReadOptions, log: SkippedRecordLog
) -> str:
    data: bytes = part.get_payload(decode=True)
    charset = part.get_content_charset() or options.encoding
    try:
        text = data.decode(_CHARSET_SUPERSETS.get(charset, charset))
    except LookupError, ValueError:
        text = data.decode(options.encoding, "replace")
        encoding = options.encoding.removesuffix("-sig")
        log.count(f"read a body with a wrong or unknown charset as {encoding}", location)
    return text.replace("\r\n", "\n")
