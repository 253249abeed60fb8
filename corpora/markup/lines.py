"""What a line of plain text looks like. `line` is its characters, without surrounding space."""

import numpy as np

from fofe.corpora.markup.word_sets import SENTENCE_OPENERS, is_in_set, make_word_set
from fofe.corpora.unicode_tables import (
    CASELESS,
    DIGIT,
    IDEOGRAPH,
    LOWER,
    MARK,
    SPACE,
    UPPER,
    CodePoints,
    get_char_class,
)
from fofe.jit import inlined

SENTENCE_ENDINGS = tuple(map(ord, ".!?…。！？।؟"))
_BULLETS = tuple(map(ord, "-*+•◦▪‣·●○■–\uf0b7"))
_STOP, _COLON, _PARENTHESIS = map(ord, ".:)")
_LABEL_BRACKETS = tuple(map(ord, "<["))

_CONNECTORS = make_word_set(
    "of the and a an to in on at by for from with de del la los y e da di du van von der och av"
)
_CLAUSE_WORDS = make_word_set("i we he she they it was were had said told met who which that")
_MAX_LABEL_LENGTH, _MAX_LABEL_WORDS = 60, 4


@inlined
def find_word_end(line: CodePoints, start: int, char_classes: np.ndarray) -> int:
    """Return the end of the run of letters and digits at `start`."""
    while start < len(line) and get_char_class(char_classes, line[start]) >= MARK:
        start += 1
    return start


@inlined
def get_class_at(line: CodePoints, index: int, char_classes: np.ndarray) -> int:
    """Return the class of `line[index]`, or `SPACE` outside the line."""
    return get_char_class(char_classes, line[index]) if 0 <= index < len(line) else SPACE


@inlined
def count_words(line: CodePoints, char_classes: np.ndarray) -> tuple[int, int, int]:
    """Return the counts of all words, of words of running text, and of words that imply a clause.

    A word of running text is not capitalised, and is not a connector such as `of`.
    """
    word_count = prose_count = clause_count = start = 0
    while start < len(line):
        char_class = get_char_class(char_classes, line[start])
        end = max(find_word_end(line, start, char_classes), start + 1)
        if char_class >= IDEOGRAPH:
            word_count += 1
            if char_class in (LOWER, CASELESS, IDEOGRAPH):
                prose_count += not is_in_set(_CONNECTORS, line, start, end)
            clause_count += is_in_set(_CLAUSE_WORDS, line, start, end)
        start = end
    return word_count, prose_count, clause_count


@inlined
def ends_with_connector(line: CodePoints, char_classes: np.ndarray) -> bool:
    start = len(line)
    while get_class_at(line, start - 1, char_classes) == LOWER:
        start -= 1
    is_whole_word = start > 0 and get_class_at(line, start - 1, char_classes) == SPACE
    return is_whole_word and is_in_set(_CONNECTORS, line, start, len(line))


@inlined
def ends_with_initial(line: CodePoints, char_classes: np.ndarray) -> bool:
    return (
        line[-1] == _STOP
        and get_class_at(line, len(line) - 2, char_classes) == UPPER
        and get_class_at(line, len(line) - 3, char_classes) < LOWER
    )


@inlined
def has_sentence_ending(line: CodePoints, char_classes: np.ndarray) -> bool:
    """Return whether `line` has final punctuation, other than after an initial or inside a word."""
    for index in range(len(line) - 1, 1, -1):
        if line[index] in SENTENCE_ENDINGS:
            is_initial = get_class_at(line, index - 2, char_classes) == SPACE
            if not is_initial and get_class_at(line, index + 1, char_classes) < LOWER:
                return True
    return False


@inlined
def starts_with_name_tail(line: CodePoints, char_classes: np.ndarray) -> bool:
    """Return whether `line` starts with a single capitalised word, as in `Marsden said`."""
    end = find_word_end(line, 0, char_classes)
    return (
        get_class_at(line, 0, char_classes) == UPPER
        and get_class_at(line, end + 1, char_classes) != UPPER
        and not is_in_set(SENTENCE_OPENERS, line, 0, end)
    )


@inlined
def starts_with_bullet(line: CodePoints, char_classes: np.ndarray) -> bool:
    """Return whether `line` starts with a marker such as `•`, `1.` or `a)`."""
    end = find_word_end(line, 0, char_classes)
    if end > 2 or end + 1 >= len(line) or get_class_at(line, end + 1, char_classes) != SPACE:
        return False
    if end == 0:
        return line[0] in _BULLETS
    is_number = get_class_at(line, 0, char_classes) == DIGIT
    return line[end] == _PARENTHESIS or (is_number and line[end] == _STOP)


@inlined
def has_label(line: CodePoints, char_classes: np.ndarray) -> bool:
    """Return whether `line` starts with a field name or a speaker: `[10:15] Ada Venn: hi`."""
    word_count = 0
    for index in range(min(len(line), _MAX_LABEL_LENGTH)):
        if line[index] == _COLON and get_class_at(line, index + 1, char_classes) == SPACE:
            return True
        if get_class_at(line, index - 1, char_classes) == SPACE:
            word_count += LOWER <= get_class_at(line, index, char_classes) <= CASELESS
            if word_count > _MAX_LABEL_WORDS:
                break
    return line[0] in _LABEL_BRACKETS  # `<helen> hi`
