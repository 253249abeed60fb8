"""Reading a column file: lines to rows, rows to spans of tokens, and spans to documents."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from operator import itemgetter

from fofe.corpora.columns.column_file import make_format_error, read_row_blocks
from fofe.corpora.columns.layout import (
    PLACEHOLDERS,
    TagColumnFinder,
    find_word_column,
    mark_numbered_sentences,
)
from fofe.corpora.columns.row_block import RowBlock, align_to_documents
from fofe.corpora.document import Document, Mention
from fofe.corpora.options import ReadOptions
from fofe.corpora.skipped_records import SkippedRecordLog
from fofe.corpora.text.schemes import (
    TagParser,
    TokenSpan,
    decode_spans,
    find_ill_formed_tags,
    looks_like_tag,
)
from fofe.errors import Excerpt, Message, Parameter, SourceLocation
from fofe.storage.files import PathLike

type Rewrite = Callable[[RowBlock], None]
"""Changes a dialect's cells to plain words and tags."""


def read_columns(
    path: PathLike,
    options: ReadOptions,
    rewrite: Rewrite | None = None,
    word_column: int | None = None,
    tag_columns: Sequence[int] = (),
) -> Iterator[Document]:
    """Yield the documents of a column file, with the mentions of all its layers.

    `word_column` and `tag_columns` are a dialect's defaults, which `options` override.
    """
    if options.word_column is not None:
        word_column = options.word_column
    options = replace(
        options, word_column=word_column, tag_columns=options.tag_columns or tag_columns
    )
    reader, finder = ColumnReader(path, options), TagColumnFinder(options)
    block = None
    for block in reader.read_blocks():
        if rewrite:
            rewrite(block)
        columns = finder.find_columns(block, reader.word_column) if options.read_mentions else []
        layers = reader.decode_layers(block, columns)
        finder.check_layers(block, dict(zip(columns, layers, strict=True)))
        yield from reader.make_documents(block, sorted(chain(*layers)))
    if block and options.read_mentions and not finder.has_tags:
        raise make_format_error(SourceLocation(str(path), 1))


class ColumnReader:
    """Reads one file. With `allows_empty_tags`, an empty cell in an inner layer means O."""

    def __init__(
        self, path: PathLike, options: ReadOptions, allows_empty_tags: bool = True
    ) -> None:
        self._path, self._options, self._allows_empty_tags = path, options, allows_empty_tags
        self._log = SkippedRecordLog(options)
        self._parser = TagParser(options.type_map)
        self.word_column = 0

    def read_blocks(self) -> Iterator[RowBlock]:
        """Yield blocks of whole documents, once the first rows have set `word_column`."""
        blocks = read_row_blocks(self._path, self._options, self._log)
        if first := next((block for block in blocks if block.line_numbers), None):
            _check_token_rows(first)
            self.word_column = find_word_column(first, self._options)
            if first.document_marks:
                first.document_marks[0] = None
            blocks = mark_numbered_sentences(first, chain([first], blocks), self.word_column)
            yield from align_to_documents(next(blocks), blocks)
        self._log.report()

    def decode_layers(self, block: RowBlock, tag_columns: Sequence[int]) -> list[list[TokenSpan]]:
        """Return the spans of each tag column, and leave only the words in the block."""
        if self.word_column in tag_columns:
            raise block.make_error(
                f"column {self.word_column + 1} cannot have both words and tags.",
                t"Change {Parameter('word_column')} or {Parameter('tag_columns')}.",
            )
        block.columns = [block.columns[index] for index in (self.word_column, *tag_columns)]
        if names := {str(n): name for n, name in enumerate(self._options.label_names)}:
            block.columns[1:] = [list(map(names.get, cells, cells)) for cells in block.columns[1:]]
        if not all(self._parser.tags.keys() >= set(cells) for cells in block.columns[1:]):
            self._parse_new_tags(block)
        breaks = block.sentence_marks | self._drop_blank_words(block)
        starts = block.find_marked_rows(breaks) if tag_columns else {}
        layers = []
        for cells in block.columns[1:]:
            tags = list(map(self._parser.tags.get, cells))
            layers.append(decode_spans(tags, starts))
            if self._options.on_ill_formed_tag:
                for row in find_ill_formed_tags(tags, layers[-1], starts):
                    self._options.on_ill_formed_tag(block.get_location(row))
        return layers

    @staticmethod
    def make_documents(block: RowBlock, spans: Sequence[TokenSpan]) -> Iterator[Document]:
        """Yield the documents of a decoded block. Each sentence above all document marks is one."""
        words = block.columns[0]
        sentence_ids = block.find_marked_rows(block.sentence_marks)
        marked = block.find_marked_rows(block.document_marks)
        first_marked = min(marked, default=len(words))
        ids = {row: name for row, name in sentence_ids.items() if row < first_marked} | marked
        starts, span_starts, span_start = list(sentence_ids), list(map(itemgetter(0), spans)), 0
        for start, end in pairwise([*ids, len(words)]):
            span_end = bisect_left(span_starts, end, span_start)
            document = make_document(words[start:end], spans[span_start:span_end], start)
            if start in marked:
                rows = starts[bisect_left(starts, start) : bisect_left(starts, end)]
                document.sentences = [row - start for row in rows]
            document.id, document.source_location = ids[start], block.get_location(start)
            span_start = span_end
            yield document

    def _parse_new_tags(self, block: RowBlock) -> None:
        """Parse the tags that are new in this block, and reject the rows with invalid ones."""
        is_first_block = not self._parser.tags
        layer_counts = list(map(Counter, block.columns[1:]))
        tags = self._parser.parse(sum(layer_counts, Counter()))
        causes: dict[int, Message] = {}
        for layer, (cells, counts) in enumerate(zip(block.columns[1:], layer_counts, strict=True)):
            invalid = counts.keys() - tags.keys()
            if layer and self._allows_empty_tags:
                invalid -= PLACEHOLDERS
            elif "O" not in counts:  # One column may write O where another has dashes.
                invalid -= {"-", "_"}
            for row, text in enumerate(cells) if invalid else ():
                if text in invalid:
                    actual = Excerpt(text) if text else "an empty column"
                    causes[row] = t"expected a tag such as O or B-PER, got {actual}."
                    if text.isdecimal() and (self._options.label_names or not any(tags.values())):
                        example = Parameter("label_names", ["O", "B-PER", "I-PER"])
                        cause = t"the integer tag {Excerpt(text)} has no name."
                        raise block.make_error(cause, t"List the names, as in {example}.", row)
        # Among bare types in capitals, a heading in another language would be read as a type.
        if is_first_block and (tag := tags.get(text := block.columns[1][0])):
            others = [other for other in tags if tags[other] and other != text]
            is_odd = layer_counts[0][text] == 1 and tag.label == text and not text.isupper()
            if is_odd and others and all(map(str.isupper, others)) and text.upper() not in others:
                causes[0] = t"{Excerpt(text)} looks like a heading, and not a type."
        block.reject_rows(causes, self._log)

    def _drop_blank_words(self, block: RowBlock) -> dict[int, None]:
        """Drop rows whose token was white space. Return the lines of those that end a mention."""
        if all(block.columns[0]):
            return {}
        tags = self._parser.tags
        rows = {row for row, word in enumerate(block.columns[0]) if not word}
        row_tags = {row: [tags.get(cells[row]) for cells in block.columns[1:]] for row in rows}
        breaks = {block.line_numbers[row]: None for row in rows if not any(row_tags[row])}
        cause = f"column {self.word_column + 1} has no word."
        if 2 * len(rows) <= len(block.line_numbers):  # Otherwise this is the wrong column.
            block.drop_rows(
                {row for row in rows if all(tag.prefix == "I" for tag in row_tags[row] if tag)}
            )
        causes: dict[int, Message] = {
            row: cause for row, word in enumerate(block.columns[0]) if not word
        }
        block.reject_rows(causes, self._log)
        return breaks


def make_document(words: Sequence[str], spans: Iterable[TokenSpan], offset: int = 0) -> Document:
    """Return one sentence of words joined by a space. The spans count `words[0]` as `offset`."""
    text = " ".join(words)
    end = -1
    tokens = [(end + 1, end := end + 1 + len(word)) for word in words]
    mentions = []
    for start_token, end_token, label in spans:
        start, end = tokens[start_token - offset][0], tokens[end_token - offset - 1][1]
        mentions.append(Mention(start, end, label, text[start:end]))
    return Document(text, mentions, tokens, [0])


def _check_token_rows(block: RowBlock) -> None:
    """Raise if the rows are whole sentences, whose tags would be read as one."""
    tag_lists = [cell.split() for cell in block.columns[-1][:100]]
    sentence_count = sum(len(tags) > 1 and all(map(looks_like_tag, tags)) for tags in tag_lists)
    if 2 * sentence_count > len(tag_lists):
        hint = "Give each token a line, or write JSON Lines with the lists 'tokens' and 'ner_tags'."
        raise block.make_error("each row contains a whole sentence and its tags.", hint)
