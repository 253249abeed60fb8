"""The conventions of mail: greetings, closings and header lines."""

import numpy as np

from fofe.corpora.markup.lines import find_word_end, get_class_at
from fofe.corpora.markup.word_sets import is_in_set, make_word_set
from fofe.corpora.unicode_tables import LOWER, SPACE, UPPER, CodePoints
from fofe.jit import inlined

_GREETINGS = make_word_set("hi hello hey hiya dear greetings morning thanks cheers hola hej")
_TIMES_OF_DAY = make_word_set("morning afternoon evening")
_GOOD, _HI, _AND = map(make_word_set, ("good", "hi", "and"))
_CLOSING_WORDS = make_word_set(
    "regards sincerely cheers thanks thank you best kind kindest warm warmest warmly wishes yours "
    "truly faithfully respectfully cordially many with all the very again"
)
_HEADER_NAMES = make_word_set("from to cc bcc subject date sent tel phone mobile fax email")
_PAUSES = tuple(map(ord, ",!:;"))
_COLON = ord(":")
_MAX_ADDRESSEE_LENGTH = 60
_MAX_CLOSING_LENGTH = 30


@inlined
def find_greeting_end(line: CodePoints, char_classes: np.ndarray) -> int:
    """Return the end of `Dear` in `Dear Helen,`, or 0 if `line` does not start with a greeting."""
    end = find_word_end(line, 0, char_classes)
    if is_in_set(_GOOD, line, 0, end):
        start, end = end + 1, find_word_end(line, end + 1, char_classes)
        if not is_in_set(_TIMES_OF_DAY, line, start, end) or line[start] < 0x60:
            return 0
    elif not is_in_set(_GREETINGS, line, 0, end):
        return 0
    if get_class_at(line, end, char_classes) != SPACE:
        return 0
    if get_class_at(line, end + 1, char_classes) != UPPER:
        return 0
    if is_in_set(_HI, line, 0, end):
        return end
    # The others also start names, as in `Hello Kitty is`, so a pause must follow the addressee.
    for index in range(end, min(len(line), _MAX_ADDRESSEE_LENGTH)):
        if line[index] in _PAUSES:
            break
        if (
            get_class_at(line, index, char_classes) == SPACE
            and get_class_at(line, index + 1, char_classes) == LOWER
            and not is_in_set(_AND, line, index + 1, find_word_end(line, index + 1, char_classes))
        ):
            return 0
    return end


@inlined
def is_closing(line: CodePoints, char_classes: np.ndarray) -> bool:
    """Return whether `line` is only a formula such as `Best regards,`."""
    if not 0 < len(line) <= _MAX_CLOSING_LENGTH or line[-1] not in _PAUSES:
        return False
    start = 0
    while start < len(line):
        end = find_word_end(line, start, char_classes)
        if not is_in_set(_CLOSING_WORDS, line, start, end):
            return False
        start = end + 1
    return True


@inlined
def is_header(line: CodePoints, char_classes: np.ndarray) -> bool:
    """Return whether `line` starts with a header name such as `From:`."""
    end = find_word_end(line, 0, char_classes)
    return (
        end < len(line)
        and line[end] == _COLON
        and get_class_at(line, 0, char_classes) == UPPER
        and is_in_set(_HEADER_NAMES, line, 0, end)
    )
