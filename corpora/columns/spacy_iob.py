"""spaCy's .iob: a sentence on each line, with `word|tag` or `word|POS|tag` for each token."""

from collections.abc import Iterator

from fofe.corpora.columns.reader import make_document
from fofe.corpora.document import Document
from fofe.corpora.lines import read_lines
from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.corpora.text.schemes import decode_spans, find_ill_formed_tags, parse_tag
from fofe.errors import CorpusError, Excerpt, SourceLocation
from fofe.storage.files import PathLike


def read(path: PathLike, options: ReadOptions) -> Iterator[Document]:
    """Yield each sentence as a document."""
    log = SkippedRecordLog(options)
    field_count = 0
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        items = list(filter(None, line.replace("\t", " ").split(" ")))
        if not items or line.startswith("-DOCSTART-"):
            continue
        location = SourceLocation(str(path), number)
        # A word can contain a bar, so the token with the fewest gives the number of fields.
        field_count = field_count or max(2, min(item.count("|") for item in items) + 1)
        tokens = [item.rsplit("|", field_count - 1) for item in items]
        tags = [parse_tag(fields[-1]) if options.read_mentions else None for fields in tokens]
        invalid = [
            item
            for item, fields, tag in zip(items, tokens, tags, strict=True)
            if len(fields) < field_count or not fields[0] or not (tag or fields[-1] == "O")
        ]
        if invalid and options.read_mentions:
            cause = t"expected a token such as Oslo|B-LOC, got {Excerpt(invalid[0])}."
            log.reject(CorpusError(cause), location, line)
            continue
        spans = decode_spans(tags)
        if options.on_ill_formed_tag:
            for _ in find_ill_formed_tags(tags, spans, ()):
                options.on_ill_formed_tag(location)
        document = make_document([fields[0] or "|" for fields in tokens], spans)
        document.source_location = location
        yield document
    log.report()
