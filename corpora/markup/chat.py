"""Separating handles, hashtags, URLs, email addresses and emoticons from the names beside them."""

import numpy as np

from fofe.corpora.markup.format_characters import WORD_BREAK
from fofe.corpora.markup.lines import get_class_at
from fofe.corpora.markup.masking import SENTENCE_BREAK
from fofe.corpora.unicode_tables import (
    LOWER,
    MARK,
    SPACE,
    SYMBOL,
    UPPER,
    CodePoints,
    get_char_class,
)
from fofe.jit import inlined, kernel

_AT, _HASH, _COLON, _SLASH, _STOP = map(ord, "@#:/.")
_R, _T = map(ord, "RT")
_ADDRESS_SYMBOLS = tuple(map(ord, "._-+"))
_URL_TERMINATORS = tuple(map(ord, ',)]>"'))
_EMOTICON_MOUTHS = tuple(map(ord, "DPO"))


@kernel
def separate_addresses(
    chars: CodePoints, boundaries: np.ndarray, is_verbatim: np.ndarray, char_classes: np.ndarray
) -> None:
    """End the sentence between an address and a capitalised word, in place."""
    for document in range(len(is_verbatim)):
        if is_verbatim[document]:
            continue
        text = chars[boundaries[document] : boundaries[document + 1]]
        end = 0
        for index in range(len(text) - 1):
            char = text[index]
            if ((char == _AT) | (char == _HASH) | (char == _COLON)) and index >= end:
                end = _separate_word(text, index, char_classes)


@inlined
def _separate_word(text: CodePoints, index: int, char_classes: np.ndarray) -> int:
    """Separate the word that has `@`, `#` or `:` at `index`, and return where to continue."""
    symbol, next_class = text[index], get_class_at(text, index + 1, char_classes)
    is_word_start = get_class_at(text, index - 1, char_classes) < MARK
    if symbol == _COLON:
        is_emoticon = is_word_start and text[index + 1] in _EMOTICON_MOUTHS
        if is_emoticon and get_class_at(text, index + 2, char_classes) == SPACE:
            text[index] = text[index + 1] = SENTENCE_BREAK
        if text[index + 1] != _SLASH:
            return index + 1
    elif not LOWER <= next_class <= UPPER or (symbol == _HASH and not is_word_start):
        return index + 1

    end, has_stop, is_title_case = index + 1, False, next_class == UPPER
    while end < len(text) and not _is_separator(text[end], char_classes):
        if text[end] in _URL_TERMINATORS and get_class_at(text, end + 1, char_classes) == UPPER:
            break
        has_stop |= text[end] == _STOP and get_class_at(text, end + 1, char_classes) >= LOWER
        is_title_case &= end == index + 1 or get_class_at(text, end, char_classes) == LOWER
        end += 1
    # `@Helen Marsden` is how some apps write a full name.
    may_be_first_name = symbol == _AT and is_word_start and is_title_case
    needs_break = not may_be_first_name and text[end - 1] != _COLON  # A colon separates enough.
    if needs_break and get_class_at(text, end + 1, char_classes) == UPPER:
        text[end] = SENTENCE_BREAK
    if symbol == _AT and not is_word_start and has_stop:
        _lower_email_address(text, index, char_classes)
    elif symbol != _COLON and index > 1 and get_class_at(text, index - 1, char_classes) != SYMBOL:
        previous = _find_word_start(text, index - 1, char_classes)
        is_capitalised = get_class_at(text, previous, char_classes) == UPPER
        # Alone in a sentence, the retweet mark `RT` would look like an acronym.
        is_retweet = index - previous == 3 and text[previous] == _R and text[previous + 1] == _T
        if is_capitalised and not is_retweet and (is_word_start or next_class == LOWER):
            text[index - is_word_start] = SENTENCE_BREAK
    return end


@inlined
def _is_separator(char: int, char_classes: np.ndarray) -> bool:
    return get_char_class(char_classes, char) == SPACE and char != WORD_BREAK


@inlined
def _find_word_start(text: CodePoints, index: int, char_classes: np.ndarray) -> int:
    while index > 0 and not _is_separator(text[index - 1], char_classes):
        index -= 1
    return index


@inlined
def _lower_email_address(text: CodePoints, at_index: int, char_classes: np.ndarray) -> None:
    """In lower case, `Helen.Marsden@Example.org` is one token, and does not look like a name."""
    for step in (-1, 1):
        index = at_index + step
        while 0 <= index < len(text) and text[index] < 0x80:
            char_class = get_char_class(char_classes, text[index])
            if char_class < LOWER and text[index] not in _ADDRESS_SYMBOLS:
                break
            if char_class == UPPER:
                text[index] |= 0x20
            index += step
