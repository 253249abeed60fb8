"""The heuristic that finds the columns of words, sentence ids and tags where no dialect does."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations
from operator import eq

from fofe.corpora.columns.column_file import SAMPLE_ROW_COUNT, WORD_HEADING, make_format_error
from fofe.corpora.columns.row_block import RowBlock
from fofe.corpora.options import ReadOptions
from fofe.corpora.text.schemes import (
    OUTSIDE_TAGS,
    TagParser,
    TokenSpan,
    find_outside_tags,
    looks_like_tag,
    parse_tag,
)
from fofe.errors import Excerpt, Parameter

LAYER_HEADING = "layer"
PLACEHOLDERS = frozenset({"", "-", "_"})
# Fewer rows than this are too few to show what a column is for.
MIN_ROW_COUNT = 20

# NC, VC and PC are in the German half of CoNLL-2003.
_CHUNK_TAG = re.compile(r"(?i).[-_]([NVP][PC]|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP)")
_SENTENCE_HEADING = re.compile(r"(?i)sent(ence)?[ _]?(id|idx|no|number|#)?")
_CHOOSE_TAGS = t"Choose with {Parameter('tag_columns')}."


def get_column_index(block: RowBlock, number: int, parameter: str) -> int:
    """Return the index of a column that is counted from 1, or from -1 at the end."""
    width = len(block.columns)
    if not 0 < abs(number) <= width:
        hint = t"Give {Parameter(parameter)} a number from 1 to {width}."
        raise block.make_error(f"there is no column {number}.", hint)
    return number - 1 if number > 0 else width + number


def find_word_column(block: RowBlock, options: ReadOptions) -> int:
    """Return the column with a heading such as `word`, or else the first that is no id or tag."""
    if options.word_column is not None:
        return get_column_index(block, options.word_column, "word_column")
    samples = [column[:SAMPLE_ROW_COUNT] for column in block.columns]
    if 0 < len(block.headings) <= len(samples):
        for index, heading in enumerate(block.headings):
            if WORD_HEADING.fullmatch(heading) and not _is_sentence_id(samples[index]):
                return index
    tags = {get_column_index(block, number, "tag_columns") for number in options.tag_columns}
    only_tags = [i for i, cells in enumerate(samples) if all(map(looks_like_tag, cells))]
    if samples[1:] and (0 in tags or (only_tags == [0] and "0" not in samples[0] and not tags)):
        return 1
    tags |= {*only_tags, *(i for i, cells in enumerate(samples) if _is_bare(Counter(cells)))}
    for index, words in enumerate(samples):
        is_id = not any(words) or _is_token_number(words) or _is_sentence_id(words)
        # Numbers that have only tags after them are the words.
        if not is_id or tags.issuperset([index + 1] if index else range(1, len(samples))):
            break
    if len(words) >= MIN_ROW_COUNT and all(" " in word for word in words):
        raise block.make_error(
            t"every word contains a space, as in {Excerpt(words[0])}.",
            t"Use one delimiter, or pass {Parameter('word_column', index + 1)}.",
        )
    return index


def mark_numbered_sentences(
    first: RowBlock, blocks: Iterable[RowBlock], word_column: int
) -> Iterator[RowBlock]:
    """Yield `blocks`, with sentences marked by ids or token numbers unless `first` has marks."""
    headings = first.headings[: len(first.columns)]
    named = [i for i, name in enumerate(headings) if _SENTENCE_HEADING.fullmatch(name)]
    samples = {i: first.columns[i][:SAMPLE_ROW_COUNT] for i in named or range(word_column)}
    are_tags_first = 0 in samples and find_outside_tags(samples[0]) - PLACEHOLDERS - {"0"}
    if are_tags_first or len(first.find_marked_rows(first.sentence_marks)) > 1:
        samples = {}
    ids = {i: "" for i, cells in samples.items() if named or _is_sentence_id(cells)}
    numbers = {
        i: cells[0] for i, cells in samples.items() if i not in ids and cells[0] in ("0", "1")
    }
    for block in blocks:
        for index in samples.keys() & range(len(block.columns)):
            for line, cell in zip(block.line_numbers, block.columns[index], strict=True):
                if cell and cell != ids.get(index, cell):
                    ids[index], block.sentence_marks[line] = cell, None
                elif cell == numbers.get(index):
                    block.sentence_marks[line] = None
        yield block


class TagColumnFinder:
    """Finds the columns of entity tags. One with no mention yet is examined again in each block."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._layers: list[int] = []
        self._decided: set[int] = set()
        """The columns that need no more examination."""
        self._compared: set[tuple[int, int]] = set()
        self._is_explicit = False
        self.has_tags = False

    def find_columns(self, block: RowBlock, word_column: int) -> list[int]:
        """Return the indices of the tag columns, as far as the rows so far show them."""
        if not self._decided:
            headings = enumerate(block.headings[: len(block.columns)], 1)
            numbers = [number for number, name in headings if name.startswith(LAYER_HEADING)]
            numbers = list(dict.fromkeys(self._options.tag_columns or numbers))
            self._layers = [get_column_index(block, number, "tag_columns") for number in numbers]
            self._is_explicit = self.has_tags = bool(numbers)
            # Tags follow the words, unless they are the first column.
            first_cells = block.columns[0][:SAMPLE_ROW_COUNT]
            are_tags_first = word_column and not _is_token_number(first_cells)
            self._decided = set(range(1 if are_tags_first else 0, word_column + 1))
        return self._layers if self._is_explicit else self._classify_columns(block)

    def check_layers(self, block: RowBlock, layers: dict[int, list[TokenSpan]]) -> None:
        """Raise for gold and predicted tags, which would otherwise be read as two layers."""
        indices = [index for index in layers if layers[index] and not self._is_explicit]
        for pair in set(combinations(indices, 2)) - self._compared:
            self._compared.add(pair)
            smaller, larger = sorted((set(layers[index]) for index in pair), key=len)
            # Two taggers may have different names for the same types.
            bounds = {span[:2] for span in smaller} & {span[:2] for span in larger}
            if 2 * len(smaller & larger) > len(smaller) or 2 * len(bounds) > len(larger):
                left, right = (index + 1 for index in pair)
                cause = f"columns {left} and {right} repeat spans, as gold and predicted tags do."
                raise block.make_error(cause, _CHOOSE_TAGS, min(bounds)[0])

    def _classify_columns(self, block: RowBlock) -> list[int]:
        counts = {
            i: Counter(cells) for i, cells in enumerate(block.columns) if i not in self._decided
        }
        if self._options.label_names and counts:
            self._layers = self._layers or [max(counts)]
            self._is_explicit = self.has_tags = True
            return self._layers
        prefixed = [i for i in counts if _is_prefixed(counts[i])]
        chunks = [i for i in prefixed if is_chunk_column(counts[i])]
        layers = [i for i in prefixed if i not in chunks]
        if len(block.line_numbers) >= MIN_ROW_COUNT:
            # Tags that leave no token outside segment the text, for example into words.
            layers = [i for i in layers if not all(map(parse_tag, counts[i]))] or layers
        typed = [i for i in counts if i not in prefixed and _count_inside(counts[i])]
        bare = [i for i in typed if _is_bare(counts[i])]
        if any("O" in cells for cells in counts.values()):  # Then NONE or NIL is not outside.
            bare = [i for i in bare if OUTSIDE_TAGS & counts[i].keys()]
        if layers and any("O" in counts[i] for i in bare):
            numbers = ", ".join(str(index + 1) for index in sorted(layers + bare))
            raise block.make_error(
                f"columns {numbers} have tags in different styles.", _CHOOSE_TAGS
            )
        self._layers = sorted(self._layers + (layers or [i for i in bare if not self._layers]))
        self._decided.update(prefixed, bare)
        self._decided.update(i for i in typed if 2 * _count_inside(counts[i]) > counts[i].total())
        # Without a layer, take the likeliest column: parsing it reports any invalid tag.
        likely = [i for i in counts if i not in chunks and self._may_be_tags(counts[i])]
        if chunks and not self._layers and not likely:
            number = chunks[-1] + 1
            raise block.make_error(
                f"column {number} has chunk tags such as NP, and no column has entity tags.",
                t"To use the chunks, pass {Parameter('tag_columns', [number])}.",
            )
        if not self._layers and not likely:
            # A last column of only dashes may have its first mention in a later block.
            if not counts or not counts[max(counts)].keys() <= {"-", "_"}:
                raise make_format_error(block.get_location(0))
            return []
        self.has_tags = True
        return self._layers or [
            max(likely, key=lambda i: ("O" in counts[i], "" not in counts[i], i))
        ]

    def _may_be_tags(self, counts: Counter[str]) -> bool:
        dropped_types = [text for text, label in self._options.type_map.items() if label == "O"]
        outside = find_outside_tags(counts, dropped_types) - PLACEHOLDERS
        return all(map(str.isdecimal, counts)) or 2 * _count(counts, outside) >= counts.total()


def is_chunk_column(counts: Counter[str]) -> bool:
    """Return whether most tags are for phrases, such as B-NP."""
    chunk_count = _count(counts, filter(_CHUNK_TAG.fullmatch, counts))
    return 2 * chunk_count > _count(counts, filter(parse_tag, counts))


def _is_prefixed(counts: Counter[str]) -> bool:
    prefixed_count = _count(counts, filter(parse_tag, counts))
    stray_count = _count_inside(counts) - prefixed_count
    outside_count = _count(counts, find_outside_tags(counts) - PLACEHOLDERS)
    return prefixed_count > 0 and prefixed_count + outside_count >= stray_count


def _is_bare(counts: Counter[str]) -> bool:
    """Types without prefixes differ from words only by the outside tag among them."""
    outside_count = _count(counts, find_outside_tags(counts) - PLACEHOLDERS)
    total = counts.total()
    return outside_count >= 0.1 * total and _count(counts, TagParser().parse(counts)) >= 0.9 * total


def _is_token_number(cells: list[str]) -> bool:
    number_count = sum(bool(re.fullmatch(r"\d+([-.]\d+)?", cell)) for cell in cells)
    return number_count > 0.8 * len(cells) and (len(cells) > 1 or cells[0] in ("0", "1"))


def _is_sentence_id(cells: list[str]) -> bool:
    """An id is repeated from row to row, or left empty, until its sentence ends."""
    return len(set(cells)) > 1 and sum(map(eq, cells, cells[1:])) > max(2, len(cells) / 2)


def _count_inside(counts: Counter[str]) -> int:
    return counts.total() - _count(counts, OUTSIDE_TAGS | PLACEHOLDERS)


def _count(counts: Counter[str], texts: Iterable[str]) -> int:
    return sum(counts[text] for text in texts)
