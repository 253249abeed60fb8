"""From JSON values and table rows to documents: the steps that all dialects share."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from itertools import compress

from fofe.corpora.document import Document
from fofe.corpora.file_finder import get_partition_fields
from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.corpora.spans import text_records, token_records
from fofe.corpora.spans.context import FileContext, Records, UnannotatedRecord
from fofe.corpora.spans.dialects import HEURISTIC, Dialect, find_dialect
from fofe.corpora.spans.empty_runs import EmptyRunDetector
from fofe.corpora.spans.json_fields import JsonObject, as_string, describe_value
from fofe.corpora.spans.offsets import UNIT_KEY, UTF16, convert_offsets
from fofe.corpora.spans.raw_spans import RawSpan, splits_word, to_mention
from fofe.corpora.spans.tags import join_tagged_spans
from fofe.corpora.spans.wrappers import decode_cells, unwrap_records
from fofe.corpora.text.alignment import split_tokens_at_mentions
from fofe.corpora.text.token_spans import find_covering_span
from fofe.errors import CorpusError, Parameter
from fofe.storage.files import PathLike

# Naming one of these formats says that the file is a corpus, whose annotations tagging replaces.
_CORPUS_FORMATS = ("spans", "doccano", "prodigy", "spacy-json", "label-studio", "hf", "spacy")
_TOKEN_KEYS = frozenset(token_records.TOKEN_KEYS) - {"text"}


def make_documents(
    path: PathLike, records: Records, options: ReadOptions, log: SkippedRecordLog
) -> Iterator[Document]:
    """Yield the documents of one file's JSON values or table rows, then report what was skipped."""
    context = FileContext(unwrap_records(records, options.field), options, log)
    partition_fields = get_partition_fields(path)
    empty_runs = EmptyRunDetector()
    for record in context:
        try:
            if not isinstance(record, dict):
                cause = t"the record is {describe_value(record)}, not a JSON object."
                raise CorpusError(cause, hint="Write one object a line, or a list of objects.")
            if options.read_mentions:
                document = _read_annotated(record, context, empty_runs)
            else:
                document = _read_unannotated(record, context)
        except UnannotatedRecord as reason:
            context.count(f"skipped a record that {reason}")
            continue
        except CorpusError as error:
            if error.location:  # It comes from the container, during a lookahead.
                raise
            log.reject(error, context.location, record)
            continue
        if type(identifier := record.get("id")) in (str, int):
            document.id = str(identifier)
        document.source_location = context.location
        if options.read_mentions or options.format not in _CORPUS_FORMATS:
            document.extra_fields = record
            for name, partition in partition_fields.items():
                record.setdefault(name, partition)
        yield document
    empty_runs.report()
    log.report()


def _read_unannotated(record: JsonObject, context: FileContext) -> Document:
    """Return a record's text. A null text is empty, and annotations are not validated."""
    options = context.options
    text = record.get(options.field or "text", False)
    if options.format in _CORPUS_FORMATS or not isinstance(text, str | None):
        _, document = _read_text(decode_cells(record), context)
        _remove_blank_tokens(document)
        return document
    # Gold tokens that do not make up the text replace it, as they do when mentions are read.
    if options.field is None and not _TOKEN_KEYS.isdisjoint(record):
        fields = decode_cells(record)
        dialect = find_dialect(fields) if token_records.has_tokens(fields) else None
        if dialect and not dialect.offsets:
            with suppress(CorpusError):
                text = dialect.read_text(fields, context).text
        if record["text"] not in (None, "", text):
            context.count("read a record's tokens in place of its text, which they do not make up")
    return Document(text or "")


def _read_annotated(
    record: JsonObject, context: FileContext, empty_runs: EmptyRunDetector
) -> Document:
    _check_accepted(record)
    if isinstance(record.get("id"), str):
        as_string(record["id"], "the id")
    fields = decode_cells(record)
    dialect, document = _read_text(fields, context)
    spans = dialect.read_spans(fields, document, context)
    if not dialect.offsets:
        _remove_blank_tokens(document)
    elif record.get(UNIT_KEY) == "utf-16":
        spans = convert_offsets(document.text, spans, UTF16.override(context.options.offsets))
    else:
        spans = context.offset_resolver.resolve(
            document.text, spans, dialect.offsets, dialect.is_strict
        )
        _check_word_boundaries(document.text, spans, dialect, context)
    if dialect.read_spans is not token_records.read_tags:
        spans = join_tagged_spans(document.text, spans, context)
    if spans:
        _add_mentions(document, spans, fields)
    # These formats do not tell an untouched text from one in which nothing was found.
    if dialect.read_spans is text_records.read_spans and not {"answer", "tokens"} & record.keys():
        empty_runs.add(document, context.location)
    return document


def _read_text(record: JsonObject, context: FileContext) -> tuple[Dialect, Document]:
    """Return a record's dialect, and its text with any tokens."""
    field = context.options.field or "text"
    if not (dialect := find_dialect(record)):
        # A record without annotations has its text where the file's other records do.
        if not (field in record or context.text_key in record or type(record.get("data")) is str):
            raise text_records.make_missing_field_error(field, record)
        dialect = HEURISTIC
    if context.options.field is not None and not dialect.offsets:
        as_string(record.get(field), repr(field))
    document = dialect.read_text(record, context)
    if document.tokens is None:
        text_records.add_tokens(document, record)
    return dialect, document


def _check_accepted(record: JsonObject) -> None:
    """Skip what Prodigy's `answer` or Argilla's `status` does not mark as gold."""
    answer = record.get("answer")
    if answer in ("reject", "ignore"):
        raise UnannotatedRecord("was rejected" if answer == "reject" else "was ignored")
    if record.get("status") == "Discarded":
        raise UnannotatedRecord("was discarded")
    # Prodigy hashes every task that it queues, and adds an answer once someone has seen it.
    if answer is None and ("_task_hash" in record or "_input_hash" in record):
        raise UnannotatedRecord


def _check_word_boundaries(
    text: str, spans: list[RawSpan], dialect: Dialect, context: FileContext
) -> None:
    """Without a quote to compare, a split word is the only sign of a miscounted span."""
    split_count = sum(span.quote is None and splits_word(text, span) for span in spans)
    is_unconfirmed = dialect is HEURISTIC and not context.offset_resolver.has_match
    if is_unconfirmed and 0 < split_count == len(spans) and context.options.offsets == "auto":
        raise CorpusError(
            "every span cuts a word, so the offsets may count tokens or have an inclusive end.",
            hint=t"Say how they count with {Parameter('offsets')}.",
        )
    for _ in range(split_count):
        context.count("read a span that cuts a word: offsets count from 0 and exclude the end")


def _add_mentions(document: Document, spans: list[RawSpan], record: JsonObject) -> None:
    """Validate the spans, and split the document's tokens at their boundaries."""
    text, tokens = document.text, document.tokens or []
    starts, ends = {start for start, _ in tokens}, {end for _, end in tokens}
    is_aligned = all(span.start in starts and span.end in ends for span in spans)
    # Our own tokens are pairs, and may come from a column file. There a token may end in a
    # no-break space, and two layers may mark the same span.
    match record.get("tokens"):
        case [[int(), int()], *_] if is_aligned:
            document.mentions = [to_mention(text, span, trim=False) for span in spans]
            return
    # A span listed twice, as by two annotators, is one mention.
    document.mentions = list(dict.fromkeys(to_mention(text, span) for span in spans))
    if not tokens or all(each.start in starts and each.end in ends for each in document.mentions):
        return
    for mention in document.mentions:
        start, end, _ = find_covering_span(document, mention)
        if start == end:
            cause = "a span's offsets lie between the tokens."
            raise CorpusError(cause, hint="Correct or remove 'tokens'.")
    split = split_tokens_at_mentions(document)
    document.tokens, document.sentences = split.tokens, split.sentences


def _remove_blank_tokens(document: Document) -> None:
    """Blank tokens count in token indices, so they stay until the spans are converted."""
    if not (tokens := document.tokens):
        document.sentences = None if tokens is None else []
        return
    text = document.text
    is_visible = [start < end and not text[start:end].isspace() for start, end in tokens]
    if all(is_visible) and document.sentences == [0]:
        return
    indices = list(compress(range(len(tokens)), is_visible))
    document.tokens = list(compress(tokens, is_visible))
    if document.sentences is not None:
        starts = {bisect_left(indices, start) for start in document.sentences}
        document.sentences = sorted(starts - {len(indices)})
