"""TAC EDL tables: a row for each mention, with inclusive offsets into XML source files.

A label joins the row's entity type and its mention type, named or nominal: PER.NAM, PER.NOM.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import TextIO

from fofe.corpora.document import Document
from fofe.corpora.escaping import escape_formulas
from fofe.corpora.file_finder import find_files
from fofe.corpora.lines import read_lines, read_text
from fofe.corpora.markup.tac_source import blank_markup, get_document_id, remove_declaration
from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.corpora.spans.raw_spans import RawSpan, matches_text, to_mention
from fofe.errors import CorpusError, Excerpt, Parameter, SourceLocation
from fofe.storage.files import PathLike, get_suffix

_MENTION_TYPES = ("NAM", "NOM")
_MENTION_TYPE_CELL = re.compile(r"\t\W?N[AO]M")
_POSITION = re.compile(r"(.+):(\d{1,12})-(\d{1,12})")
_FORMULA_ESCAPE = re.compile("'(?=[=+@-])")

type Rows = list[tuple[SourceLocation, RawSpan]]


def read(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Yield each document that a table names, with its markup and quotes blanked.

    For tagging, `path` may be a source file instead.
    """
    if options.source is None and not options.read_mentions:
        xml = read_text(path, options.encoding)
        if xml.lstrip().startswith("<") or not _MENTION_TYPE_CELL.search(xml):
            yield blank_markup(xml, path)
            return
    if options.source is None or not Path(options.source).is_dir():
        raise CorpusError(
            "a TAC table points into XML files.",
            location=SourceLocation(str(path), 1),
            hint=t"Name their directory with {Parameter('source')}.",
        )
    sources = defaultdict(list)
    for file in find_files([str(options.source)]):
        if get_suffix(file) == ".xml":
            sources[get_document_id(file)].append(file)

    log = SkippedRecordLog(options)
    rows_by_file: dict[str, Rows] = defaultdict(list)
    for number, row in enumerate(read_lines(path, options.encoding), 1):
        location = SourceLocation(str(path), number)
        try:
            if row.strip():
                document_id, span = _parse_row(row)
                rows_by_file[_find_source(document_id, sources)].append((location, span))
        except CorpusError as error:
            log.reject(error, location, row)
    for file, rows in rows_by_file.items():
        yield _read_document(file, rows if options.read_mentions else [], options.encoding, log)
    log.report()


def _parse_row(row: str) -> tuple[str, RawSpan]:
    match [field.strip() for field in row.split("\t")]:
        case [_, _, quote, position, _, label, mention_type, *_] if (
            label and mention_type in _MENTION_TYPES and (match := _POSITION.fullmatch(position))
        ):
            label = f"{_FORMULA_ESCAPE.sub('', label)}.{mention_type}"
            return match[1], RawSpan(int(match[2]), int(match[3]) + 1, label, quote)
    raise CorpusError(
        "this is no TAC row.",
        hint="Between tabs, put DOCID:START-END in column 4, "
        "the type in column 6 and NAM or NOM in column 7.",
    )


def _find_source(document_id: str, sources: dict[str, list[str]]) -> str:
    files = sources.get(document_id) or sources.get(_FORMULA_ESCAPE.sub("", document_id), [])
    if len(files) != 1:
        raise CorpusError(
            t"{Parameter('source')} has {len(files)} XML files for {Excerpt(document_id)}.",
            hint=t"Name a directory with exactly one, or pass {Parameter('skip_bad_rows', True)}.",
        )
    return files[0]


def _read_document(file: str, rows: Rows, encoding: str, log: SkippedRecordLog) -> Document:
    xml = read_text(file, encoding)
    document = blank_markup(xml, file)
    xml = remove_declaration(xml)
    for location, span in rows:
        if span.quote and not matches_text(xml, span):
            span = span._replace(quote=_FORMULA_ESCAPE.sub("", span.quote))
        try:
            original = to_mention(xml, span)
            if document.text[span.start : span.end].isspace():
                log.count("skipped a record that lies in a quote or in markup", location)
                continue
            document.mentions.append(to_mention(document.text, span._replace(quote=None)))
            if document.mentions[-1] != original:
                log.count("blanked the markup in a mention", location)
        except CorpusError as error:
            log.reject(error, location)
    document.mentions = list(dict.fromkeys(document.mentions))
    return document


def write(documents: Iterable[Document], stream: TextIO) -> None:
    """Write a row for each mention. Nothing is linked, so each is a cluster of its own."""
    clusters = count(1)
    for document in documents:
        if not document.id or not document.id.isprintable():
            raise CorpusError(
                "a TAC table names each document, and this one has no id that fits in a row.",
                location=document.source_location,
                hint="Use TAC source files, or another format.",
            )
        for number, (start, end, label, text, score) in enumerate(document.mentions, 1):
            entity_type, _, mention_type = label.rpartition(".")
            if mention_type not in _MENTION_TYPES or not entity_type:
                entity_type, mention_type = label, "NAM"
            fields = [
                *("fofe", f"{document.id}_{number}", text, f"{document.id}:{start}-{end - 1}"),
                *(f"NIL{next(clusters):05}", entity_type, mention_type),
                *("1.0" if score is None else f"{score:.4f}", "N", "N", "N"),
            ]
            cells = (escape_formulas(re.sub(r"\s", " ", field), "\t") for field in fields)
            stream.write("\t".join(cells) + "\n")
