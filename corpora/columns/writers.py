"""Writing column files: a row for each token, with tabs between its cells."""

import re
import tempfile
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, pairwise
from operator import itemgetter
from typing import NamedTuple, TextIO

from fofe.corpora.columns.cells import MAX_COLUMNS, QUOTED_TOKEN
from fofe.corpora.columns.column_file import DOCUMENT_MARK, METADATA
from fofe.corpora.columns.layout import LAYER_HEADING
from fofe.corpora.document import Document
from fofe.corpora.lines import BLOCK_LENGTH
from fofe.corpora.text import schemes
from fofe.corpora.text.schemes import ENTITY_ID, Scheme, Tag, TokenSpan, encode_spans, parse_tag
from fofe.corpora.text.token_spans import crosses_sentence, ensure_tokens
from fofe.errors import CorpusError, Excerpt, Message

# What would be read back as a delimiter or as padding.
_BREAKS_CELL = re.compile(r"[\t\n\r]|^[ \ufeff]| $|^$")
_SPECIAL_PARTS = (*" \t\n\r\ufeff", "-DOCSTART-")


class _Rows(NamedTuple):
    """A document as cells and layers of spans that do not overlap."""

    document: Document
    words: list[str]
    layers: list[list[TokenSpan]]


def write_flat(documents: Iterable[Document], stream: TextIO, scheme: Scheme) -> None:
    """Write a word and a tag in each row. Raise for mentions that overlap."""
    for rows, is_marked in _iter_rows(documents):
        _check_flat(rows)
        stream.write(_format_rows(rows, scheme, is_marked))


write_iob1 = partial(write_flat, scheme=schemes.IOB1)
write_iob2 = partial(write_flat, scheme=schemes.IOB2)
write_bioes = partial(write_flat, scheme=schemes.BIOES)
write_bilou = partial(write_flat, scheme=schemes.BILOU)
write_bmes = partial(write_flat, scheme=schemes.BMES)


def write_layers(documents: Iterable[Document], stream: TextIO) -> None:
    """Write as many IOB2 columns as the deepest nesting needs, the outermost first.

    Every row has every column, so the rows wait in a temporary file until the depth is known.
    """
    depth = 1
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as spool:
        for rows, is_marked in _iter_rows(documents):
            text = _format_rows(rows, schemes.IOB2, is_marked)
            spool.write(f"{len(rows.layers)} {len(text)}\n{text}")
            depth = max(depth, len(rows.layers))
        # The headings tell the reader that these are layers, even where their spans are the same.
        headings = [f"{LAYER_HEADING}{number}" for number in range(1, depth + 1)]
        stream.write("\t".join(["word", *headings]) + "\n")
        spool.seek(0)
        while line := spool.readline():
            layer_count, length = map(int, line.split())
            row_end = "\tO" * (depth - layer_count) + "\n"
            text = spool.read(length).replace("\n", row_end)
            stream.write(text.replace(f"\n{row_end}", "\n\n"))


def write_universal_ner(documents: Iterable[Document], stream: TextIO) -> None:
    """Write Universal NER's five columns and comments. Raise for mentions that overlap."""
    for number, rows in enumerate(map(_make_rows, documents), 1):
        if not rows.words:
            continue
        _check_flat(rows)
        name = " ".join((rows.document.id or "").split()) or str(number)
        tags = encode_spans(rows.layers[0], len(rows.words), schemes.IOB2)
        lines = [f"# newdoc id = {name}"]
        boundaries = [*(rows.document.sentences or [0]), len(rows.words)]
        for sentence, (start, end) in enumerate(pairwise(boundaries), 1):
            lines.append(f"# sent_id = {name}-{sentence:04}")
            lines.append(f"# text = {' '.join(rows.words[start:end])}")
            lines += [
                f"{row - start + 1}\t{rows.words[row]}\t{tags[row]}\t-\t-"
                for row in range(start, end)
            ]
            lines.append("")
        stream.write("\n".join(lines) + "\n")


def _iter_rows(documents: Iterable[Document]) -> Iterator[tuple[_Rows, bool]]:
    """Yield each document that has tokens, and whether it needs a -DOCSTART- above it.

    None does if every document is one sentence. The reader takes the sentences above the first
    mark as one document only if that mark is in its first block, so look that far ahead.
    """
    all_rows = (rows for rows in map(_make_rows, documents) if rows.words)
    lookahead = []
    is_marked, length = False, 0
    for rows in all_rows:
        lookahead.append(rows)
        is_marked = len(rows.document.sentences or []) > 1
        length += sum(map(len, rows.words)) + len(rows.words) * len("\tO\n")
        if is_marked or length > BLOCK_LENGTH:
            break
    for rows in chain(lookahead, all_rows):
        is_marked = is_marked or len(rows.document.sentences or []) > 1
        yield rows, is_marked


def _format_rows(rows: _Rows, scheme: Scheme, is_marked: bool) -> str:
    starts = rows.document.sentences or []
    start_set = set(starts)
    columns = [encode_spans(spans, len(rows.words), scheme, start_set) for spans in rows.layers]
    # Interleave the cells and their delimiters, which is faster than joining each row.
    step = 2 + 2 * len(columns)
    parts = ([*"\t" * (step - 1), "\n"]) * len(rows.words)
    for index, cells in enumerate([rows.words, *columns]):
        parts[2 * index :: step] = cells
    for end in [*starts[1:], len(rows.words)]:
        parts[end * step - 1] = "\n\n"
    mark = "-DOCSTART-" + "\tO" * len(columns) + "\n\n" if is_marked else ""
    return mark + "".join(parts)


def _make_rows(document: Document) -> _Rows:
    document = ensure_tokens(document)
    spans = _find_aligned_spans(document)
    if len(spans) < len(document.mentions):
        # Tags cannot split a token or join two sentences, so tokenise again around the mentions.
        document = ensure_tokens(replace(document, tokens=None, sentences=None))
        spans = _find_aligned_spans(document)
    if len(spans) < len(document.mentions):
        text = document.mentions[len(spans)].text
        raise _make_error(document, t"the boundaries of {Excerpt(text)}")
    for span in spans:
        if not _is_writable_label(span.label):
            raise _make_error(document, t"the type {Excerpt(span.label)}")
    return _Rows(document, _format_words(document), _assign_layers(document, spans))


def _find_aligned_spans(document: Document) -> list[TokenSpan]:
    """Return the mentions' spans, up to the first mention that tags cannot mark.

    `find_covering_span` and `cuts_token` would make the writers a sixth slower.
    """
    spans = []
    tokens, sentences = document.tokens or [], document.sentences or []
    token_starts = list(map(itemgetter(0), tokens)) if document.mentions else []
    for mention in document.mentions:
        start = bisect_left(token_starts, mention.start)
        end = bisect_left(token_starts, mention.end, start)
        if (
            start == end
            or token_starts[start] != mention.start
            or tokens[end - 1][1] != mention.end
        ):
            break
        span = TokenSpan(start, end, mention.label)
        if end > start + 1 and len(sentences) > 1 and crosses_sentence(document, span):
            break
        spans.append(span)
    return spans


@lru_cache(maxsize=1 << 12)
def _is_writable_label(label: str) -> bool:
    is_misread = _BREAKS_CELL.search(label) or ENTITY_ID.search(label)
    return parse_tag(f"B-{label}") == Tag("B", label) and not is_misread


def _format_words(document: Document) -> list[str]:
    text = document.text
    words = [text[start:end] for start, end in document.tokens or []]
    # Usually no token needs `_format_cell`, which a few searches of all the tokens show.
    letters = "".join(words).upper()
    if (
        all(words)
        and not any(map(letters.__contains__, _SPECIAL_PARTS))
        and all(sign not in letters or letters.count(sign) == words.count(sign) for sign in '"#')
    ):
        return words
    cells = list(map(_format_cell, words))
    if "" in cells:
        raise _make_error(document, t"the token {Excerpt(words[cells.index('')])}")
    return cells


@lru_cache(maxsize=1 << 14)
def _format_cell(word: str) -> str:
    """Return the text that is read back as the word, or an empty string if there is none."""
    if _BREAKS_CELL.search(word) or DOCUMENT_MARK.match(word) or METADATA.match(word):
        return ""
    return '"' + word.replace('"', '""') + '"' if QUOTED_TOKEN.fullmatch(word) else word


def _assign_layers(document: Document, spans: Sequence[TokenSpan]) -> list[list[TokenSpan]]:
    """Put each span in the first layer in which it overlaps no other."""
    layers: list[list[TokenSpan]] = [[]]
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        for layer in layers:
            if not layer or layer[-1].end <= span.start:
                layer.append(span)
                break
        else:
            layers.append([span])
            if len(layers) == MAX_COLUMNS:
                raise _make_error(document, f"{MAX_COLUMNS:,} layers of mentions")
    return layers


def _check_flat(rows: _Rows) -> None:
    if len(rows.layers) > 1:
        start, end, _ = rows.layers[1][0]
        raise CorpusError(
            t"{Excerpt(' '.join(rows.words[start:end]))} overlaps another mention, "
            t"and one column of tags cannot represent nested mentions.",
            location=rows.document.source_location,
            hint="Write them as layers or jsonl.",
        )


def _make_error(document: Document, subject: Message) -> CorpusError:
    cause = t"a column file cannot represent {subject}."
    return CorpusError(cause, location=document.source_location, hint="Write jsonl instead.")
