"""Reading brat's standoff format: each NAME.txt has its mentions in NAME.ann."""

import codecs
import os
import re
from collections.abc import Iterator
from itertools import batched, pairwise
from pathlib import Path

from fofe.corpora.document import Document, Mention
from fofe.corpora.file_finder import find_files, split_suffix
from fofe.corpora.lines import read_lines, read_text
from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.corpora.spans.empty_runs import EmptyRunDetector
from fofe.corpora.spans.offsets import CODE_POINTS, convert_offsets
from fofe.corpora.spans.raw_spans import RawSpan, matches_text, to_mention
from fofe.errors import CorpusError, Excerpt, Parameter, SourceLocation
from fofe.storage.files import COMPRESSIONS, PathLike

# Such as "T1<tab>PER 0 4;5 9<tab>Orla Venn".
_MENTION = re.compile(r"T\S*\s+(\S+) ((?:\d{1,12} \d{1,12};)*\d{1,12} \d{1,12})(?:\s(.*))?")
# Relations, events, attributes, links and notes.
_OTHER_ANNOTATION = re.compile(r"[REAMN#*]\S*\s")
_BYTE_ORDER_MARK = "\ufeff"


def read(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Yield the document of an .ann or .txt file, or those of a directory tree."""
    log = SkippedRecordLog(options)
    if Path(path).is_dir():
        files = [(*split_suffix(file), file) for file in find_files([path])]
        ann_files = {stem: file for stem, suffix, file in files if suffix == ".ann"}
        if not ann_files:
            cause = "the directory is read as brat, but it has no .ann file."
            raise CorpusError(cause, location=path, hint="Name the corpus file.")
        for stem, suffix, file in files:
            if suffix == ".txt" and stem not in ann_files:
                log.count("skipped a text that has no .ann file", SourceLocation(file))
    else:
        stem, suffix = split_suffix(os.fspath(path))
        ann_file = os.fspath(path) if suffix != ".txt" else _find_file(f"{stem}.ann")
        if not ann_file and options.read_mentions:
            raise CorpusError("its .ann file is missing.", location=path, hint="Restore it.")
        ann_files = {stem: ann_file}
    empty_runs = EmptyRunDetector()
    for stem, file in ann_files.items():
        document = _read_pair(stem, file, options, log)
        empty_runs.add(document, document.source_location)
        yield document
    if options.read_mentions:
        empty_runs.report()
    log.report()


def _find_file(name: str) -> str:
    """Return the path of the plain or compressed file, or an empty string."""
    return next(filter(os.path.exists, (name + suffix for suffix in ("", *COMPRESSIONS))), "")


def _read_pair(stem: str, file: str, options: ReadOptions, log: SkippedRecordLog) -> Document:
    rows = [row.strip() for row in read_lines(file, options.encoding)] if file else []
    name = Path(stem).name
    if not (text_file := _find_file(f"{stem}.txt")):
        raise CorpusError("its text is missing.", location=file, hint=f"Put {name}.txt beside it.")
    text = _read_annotated_text(text_file, rows, options.encoding)
    mentions = []
    for number, row in enumerate(rows if options.read_mentions else (), 1):
        if row and not _OTHER_ANNOTATION.match(row):
            try:
                mentions.append(_parse_mention(row, text, options.offsets))
            except CorpusError as error:
                log.reject(error, SourceLocation(file, number), row)
    location = SourceLocation(file if options.read_mentions else text_file, 1)
    return Document(text, list(dict.fromkeys(mentions)), id=name, source_location=location)


def _read_annotated_text(file: str, rows: list[str], encoding: str) -> str:
    """brat counts a byte-order mark, but an editor may have added one after the annotation."""
    if codecs.lookup(encoding).name != "utf-8-sig":
        return read_text(file, encoding)
    text = read_text(file, "utf-8")
    if text.startswith(_BYTE_ORDER_MARK):
        for match in filter(None, map(_MENTION.fullmatch, rows)):
            offsets = _parse_offsets(match[2])
            span = RawSpan(offsets[0], offsets[-1], match[1], match[3])
            if matches_text(text, span) != matches_text(text[1:], span):
                return text if matches_text(text, span) else text[1:]
    return text.removeprefix(_BYTE_ORDER_MARK)


def _parse_offsets(field: str) -> list[int]:
    return [int(offset) for offset in re.split("[ ;]", field)]


def _parse_mention(row: str, text: str, offsets_option: str) -> Mention:
    if not (match := _MENTION.fullmatch(row)):
        cause = t"{Excerpt(row)} is no brat annotation."
        raise CorpusError(cause, hint="Write T1, type, start, end and text.")
    label, field, quote = match.groups()
    if ";" not in field and offsets_option == "auto":  # The usual case, in half the time.
        start, end = field.split()
        return to_mention(text, RawSpan(int(start), int(end), label, quote))
    pairs = batched(_parse_offsets(field), 2, strict=True)
    pieces = [RawSpan(start, end, label) for start, end in pairs]
    pieces = convert_offsets(text, pieces, CODE_POINTS.override(offsets_option))
    # brat splits a mention at each line end, which leaves only white space between its pieces.
    for left, right in pairwise(pieces):
        is_ordered = left.start <= left.end <= right.start <= right.end
        if not is_ordered or text[left.end : right.start].strip():
            raise CorpusError(
                t"the offsets {Excerpt(field)} are discontinuous.",
                hint=t"Join the pieces, or pass {Parameter('skip_bad_rows', True)}.",
            )
    return to_mention(text, RawSpan(pieces[0].start, pieces[-1].end, label, quote))
