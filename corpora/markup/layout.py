"""Plain-text layout: which line ends are only wrapping, and which end a sentence.

A wrapped line end becomes a space, or disappears inside a hyphenated word. The sentence splitter
breaks at every line end that is left.
"""

import numpy as np

from fofe.corpora.markup.lines import (
    count_words,
    ends_with_connector,
    ends_with_initial,
    find_word_end,
    get_class_at,
    has_label,
    has_sentence_ending,
    starts_with_bullet,
    starts_with_name_tail,
)
from fofe.corpora.markup.mail import find_greeting_end, is_closing, is_header
from fofe.corpora.markup.masking import HIDDEN, SENTENCE_BREAK
from fofe.corpora.markup.word_sets import is_in_set, make_word_set
from fofe.corpora.unicode_tables import (
    CASELESS,
    IDEOGRAPH,
    LOWER,
    SPACE,
    UPPER,
    CodePoints,
    get_char_class,
)
from fofe.jit import inlined, kernel

# The columns of the line table.
_START, _END, _INDENT, _QUOTE_DEPTH, _DOCUMENT, _MAY_CONTINUE = range(6)

_SPACE, _TAB, _LINE_FEED, _RETURN, _FORM_FEED, _QUOTE_MARK, _BAR = map(ord, " \t\n\r\f>|")
_NEXT_LINE, _LINE_SEPARATOR = 0x85, 0x2028
_HYPHENS = tuple(map(ord, "-‐"))
_COMPOUND_TAILS = make_word_set(
    "based born backed led owned controlled held funded made built style era like bound speaking "
    "language wide run listed registered area class year old time of upon"
)
"""In `Oslo-` and `based`, the hyphen is part of the spelling."""

_MIN_CELL_GAP = 3
_MIN_NAME_LINE_LENGTH, _MIN_WRAP_WIDTH, _TYPICAL_WRAP_WIDTH, _MAX_WRAP_WIDTH = 30, 40, 60, 140
# In proportional type, full lines differ in their number of characters.
_MIN_FILL, _MIN_FIRST_LINE_FILL = 0.8, 0.9
_WIDTH_TOLERANCE = 5
_MAX_CONTEXT_LINES = 6


@inlined
def is_line_end(char: int) -> bool:
    # No short-circuit operators, so that loops over all characters have no branches.
    is_control = (char >= _LINE_FEED) & (char <= _RETURN)
    return is_control | (char == _NEXT_LINE) | (char == _LINE_SEPARATOR) | (char == SENTENCE_BREAK)


@kernel
def find_lines(
    chars: CodePoints,
    boundaries: np.ndarray,
    is_verbatim: np.ndarray,
    may_hide: bool,
    char_classes: np.ndarray,
) -> np.ndarray:
    """Return the table of non-blank lines. In place, break after greetings and between cells.

    With `may_hide`, replace quote marks and closing formulas with spaces.
    """
    max_line_count = len(boundaries)
    for char in chars:
        max_line_count += is_line_end(char)
    lines = np.empty((max_line_count, _MAY_CONTINUE + 1), np.int64)
    count = 0
    for document in range(len(is_verbatim)):
        if is_verbatim[document]:
            continue
        offset = boundaries[document]
        text = chars[offset : boundaries[document + 1]]
        index, is_adjacent = 0, False
        while index < len(text):
            line_start, quote_depth = index, 0
            while index < len(text) and not is_line_end(text[index]):
                if text[index] == _QUOTE_MARK:
                    quote_depth += 1
                    text[index] = _SPACE if may_hide else _QUOTE_MARK
                elif get_char_class(char_classes, text[index]) != SPACE:
                    break
                index += 1
            start = index
            end = index = start + _find_line_end(text[start:])
            while end > start and get_char_class(char_classes, text[end - 1]) == SPACE:
                end -= 1

            line = text[start:end]
            may_wrap = len(line) > 0 and not (_has_gap(line) and _split_cells(line, char_classes))
            greeting_end = find_greeting_end(line, char_classes)
            if greeting_end > 0:
                line[greeting_end] = SENTENCE_BREAK
                may_wrap = may_wrap and len(line) >= _MIN_WRAP_WIDTH
            elif may_hide and is_closing(line, char_classes) and len(line) < len(text):
                line[:] = _SPACE
                may_wrap = False
            if may_wrap:
                if is_adjacent:
                    lines[count - 1, _MAY_CONTINUE] = True
                row = lines[count]
                row[_START], row[_END], row[_INDENT] = (
                    offset + start,
                    offset + end,
                    start - line_start,
                )
                row[_QUOTE_DEPTH], row[_DOCUMENT], row[_MAY_CONTINUE] = quote_depth, document, False
                count += 1
            if index == len(text):
                break
            is_adjacent = may_wrap and text[index] not in (_FORM_FEED, SENTENCE_BREAK)
            index += 1
            if index < len(text) and text[index - 1] == _RETURN and text[index] == _LINE_FEED:
                index += 1
    return lines[:count]


@inlined
def _find_line_end(text: CodePoints) -> int:
    for index in range(len(text)):
        if not _SPACE <= text[index] < _NEXT_LINE and is_line_end(text[index]):
            return index
    return len(text)


@inlined
def _has_gap(line: CodePoints) -> bool:
    """Return whether `line` has a tab, a bar or two adjacent spaces."""
    gap_count = 0
    for index in range(len(line) - 1):
        char, next_char = line[index], line[index + 1]
        gap_count += (char == _TAB) | (char == _BAR) | ((char == _SPACE) & (next_char == _SPACE))
    return gap_count > 0


@inlined
def _split_cells(line: CodePoints, char_classes: np.ndarray) -> bool:
    """Break at tabs, bars and wide gaps, and return whether there were any."""
    # Justified prose has wide gaps too, but those are between words of running text.
    word_count, prose_count, _ = count_words(line, char_classes)
    is_prose = 2 * prose_count > word_count or has_sentence_ending(line, char_classes)
    has_cells, space_count = False, 0
    for index in range(1, len(line) - 1):
        space_count = space_count + 1 if line[index] == _SPACE else 0
        is_wide_gap = space_count == _MIN_CELL_GAP and not is_prose
        is_beside_bar = space_count == 1 and _BAR in (line[index - 1], line[index + 1])
        if line[index] == _TAB or is_wide_gap or is_beside_bar:
            line[index], has_cells = SENTENCE_BREAK, True
    return has_cells


def has_adjacent_lines(lines: np.ndarray) -> bool:
    return len(lines) > 1 and bool(lines[:, _MAY_CONTINUE].any())


@kernel
def unwrap_lines(
    chars: CodePoints, lines: np.ndarray, may_hide: bool, char_classes: np.ndarray
) -> bool:
    """Join the wrapped lines in place, and return whether any character became `HIDDEN`."""
    has_hidden = False
    paragraph_start = 0  # The first line of the current wrapped paragraph.
    wrap_width = 0  # The longest line of this document so far that clearly wraps.
    for index in range(len(lines) - 1):
        row, next_row = lines[index], lines[index + 1]
        if row[_DOCUMENT] != next_row[_DOCUMENT]:
            wrap_width = 0
        if not row[_MAY_CONTINUE] or row[_QUOTE_DEPTH] != next_row[_QUOTE_DEPTH]:
            paragraph_start = index + 1
            continue
        line, next_line = _get_line(chars, lines, index), _get_line(chars, lines, index + 1)
        gap = chars[row[_END] : next_row[_START]]
        last_class = get_class_at(line, len(line) - 1, char_classes)
        next_class = get_class_at(next_line, 0, char_classes)
        stem_class = get_class_at(line, len(line) - 2, char_classes)
        if next_class == LOWER and _MIN_WRAP_WIDTH <= len(line) <= _MAX_WRAP_WIDTH:
            wrap_width = max(wrap_width, len(line))
        is_hyphenated = line[-1] in _HYPHENS and LOWER <= next_class <= UPPER
        if is_hyphenated and stem_class != SPACE and line[-2] not in _HYPHENS and may_hide:
            tail_end = find_word_end(next_line, 0, char_classes)
            # `Jean-` and `Paul` keep their hyphen, since the case changes.
            if stem_class == next_class and not is_in_set(_COMPOUND_TAILS, next_line, 0, tail_end):
                line[-1] = HIDDEN
            gap[:], has_hidden = HIDDEN, True
        elif not _is_wrapped(chars, lines, paragraph_start, index, wrap_width, char_classes):
            paragraph_start = index + 1
        elif last_class == next_class == IDEOGRAPH and may_hide:
            gap[:], has_hidden = HIDDEN, True
        else:
            for position in range(len(gap)):
                if is_line_end(gap[position]):
                    gap[position] = _SPACE
    return has_hidden


@inlined
def _get_line(chars: CodePoints, lines: np.ndarray, index: int) -> CodePoints:
    return chars[lines[index, _START] : lines[index, _END]]


@inlined
def _is_wrapped(
    chars: CodePoints,
    lines: np.ndarray,
    paragraph_start: int,
    index: int,
    wrap_width: int,
    char_classes: np.ndarray,
) -> bool:
    """Return whether line `index`, of the paragraph that starts at `paragraph_start`, runs on."""
    line, next_line = _get_line(chars, lines, index), _get_line(chars, lines, index + 1)
    first_line = _get_line(chars, lines, paragraph_start)
    if starts_with_bullet(next_line, char_classes) or is_header(next_line, char_classes):
        return False
    if has_label(first_line, char_classes) and has_label(next_line, char_classes):
        return False
    next_word_length = find_word_end(next_line, 0, char_classes)
    if get_class_at(next_line, 0, char_classes) == LOWER:
        is_word_list = next_word_length == len(next_line) and len(line) == find_word_end(
            line, 0, char_classes
        )
        return not is_word_list
    if ends_with_connector(line, char_classes):
        return True
    if len(line) >= _MIN_WRAP_WIDTH and ends_with_initial(line, char_classes):
        return True
    if lines[index + 1, _INDENT] > lines[paragraph_start, _INDENT] and starts_with_bullet(
        first_line, char_classes
    ):
        return not starts_with_bullet(line, char_classes) or len(line) >= _MIN_NAME_LINE_LENGTH

    is_name_tail = starts_with_name_tail(next_line, char_classes)
    if not is_name_tail and _is_caption(next_line, char_classes):
        return False

    # A line is full if the next word would not have fitted on it.
    filled_length = len(line) + 1 + next_word_length
    if index > paragraph_start:
        width = len(next_line)
        for earlier in range(max(paragraph_start, index - _MAX_CONTEXT_LINES), index):
            width = max(width, lines[earlier, _END] - lines[earlier, _START])
        width = min(width, _MAX_WRAP_WIDTH)
        return filled_length >= _MIN_FILL * width

    # Nothing shows yet that this is wrapped prose. It may be a headline, or an item of a list.
    if len(line) > _MAX_WRAP_WIDTH or is_header(line, char_classes):
        return False
    is_full = filled_length >= _MIN_FIRST_LINE_FILL * len(next_line)
    word_count, prose_count, clause_count = count_words(line, char_classes)
    fills_known_width = (
        len(line) <= wrap_width + _WIDTH_TOLERANCE
        and filled_length >= _MIN_FIRST_LINE_FILL * wrap_width > 0
    )
    if fills_known_width and (prose_count or has_sentence_ending(line, char_classes)):
        return True
    if not prose_count:
        is_upper_case = get_class_at(line, len(line) - 1, char_classes) != LOWER
        is_likely = word_count > 1 and len(line) >= _MIN_NAME_LINE_LENGTH and not is_upper_case
        is_likely = is_likely and is_full and is_name_tail
    elif is_full:
        is_caseless = get_class_at(next_line, 0, char_classes) in (CASELESS, IDEOGRAPH)
        is_likely = len(line) >= _MIN_WRAP_WIDTH or is_name_tail or clause_count > 0 or is_caseless
    else:
        is_likely = is_name_tail and clause_count > 0
    if is_likely and is_name_tail and clause_count and not lines[index + 1, _MAY_CONTINUE]:
        return True
    return is_likely and _is_followed_by_prose(chars, lines, index, char_classes)


@inlined
def _is_caption(line: CodePoints, char_classes: np.ndarray) -> bool:
    """Return whether `line` is a short run of capitalised words, such as a signature."""
    return (
        len(line) < _MIN_NAME_LINE_LENGTH
        and count_words(line, char_classes)[1] == 0
        and not has_sentence_ending(line, char_classes)
    )


@inlined
def _is_followed_by_prose(
    chars: CodePoints, lines: np.ndarray, index: int, char_classes: np.ndarray
) -> bool:
    """Return whether the lines after `index` end a sentence, as the items of a list do not."""
    length = len(_get_line(chars, lines, index))
    for later in range(index + 1, index + 1 + _MAX_CONTEXT_LINES):
        line = _get_line(chars, lines, later)
        if has_sentence_ending(line, char_classes) or get_class_at(line, 0, char_classes) == LOWER:
            return True
        if not lines[later, _MAY_CONTINUE]:
            # One long line and its short remainder are a wrapped headline or message.
            return later == index + 1 and length >= max(_TYPICAL_WRAP_WIDTH, 2 * len(line))
    return False
