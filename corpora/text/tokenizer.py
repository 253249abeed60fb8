"""The tokeniser: one pass over code points, with no Python object per token.

It splits finely, at hyphens and slashes too, since a mention can join tokens but never
split one. A corpus's own tokens are split by the same rules, so a model sees the same
words in training as in raw text.
"""

import numpy as np

from fofe.corpora.markup.word_sets import SENTENCE_OPENERS, is_in_set, make_word_set
from fofe.corpora.unicode_tables import (
    DIGIT,
    IDEOGRAPH,
    JOINING_HYPHEN,
    LOWER,
    MARK,
    SPACE,
    SYMBOL,
    UPPER,
    CodePoints,
    get_char_class,
    map_code_point,
)
from fofe.jit import inlined, kernel

_ABBREVIATIONS = make_word_set(
    "mr mrs ms dr prof st mt ft jr sr gen gov sen rep lt col sgt capt rev vs "
    "inc corp co ltd bros dept univ ave blvd calif fla jan feb aug sept oct nov dec "
    "sra srta dra sta avda"
)
_CLITICS = make_word_set("s re ve ll d m")
_NEGATION = make_word_set("n't")
_URL_SCHEMES = make_word_set("http https")
_URL_PREFIXES = make_word_set("http:/ https: www.")

_APOSTROPHE, _STOP, _HYPHEN, _COLON, _COMMA, _SLASH = map(ord, "'.-:,/")
_AMPERSAND, _AT, _UNDERSCORE, _CAPITAL_I = map(ord, "&@_I")
_ZERO_WIDTH_JOINER = 0x200D
_FIRST_FLAG_LETTER, _LAST_FLAG_LETTER = 0x1F1E6, 0x1F1FF


@kernel
def find_tokens(
    chars: CodePoints,
    boundaries: np.ndarray,
    regions: np.ndarray,
    characters: bool,
    char_classes_table: np.ndarray,
    plain_forms: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the tokens' starts and ends, and each region's first token.

    `boundaries` are the documents' offsets. `regions` contains (start, end) pairs, in order, that
    no token may cross. With `characters`, every character is a token. `chars` is rewritten to its
    plain forms.
    """
    char_classes = np.empty(len(chars), np.uint8)
    for index in range(len(chars)):
        if chars[index] >= 0x80:
            chars[index] = map_code_point(plain_forms, chars[index])
        char_classes[index] = get_char_class(char_classes_table, chars[index])

    starts, ends = np.empty(len(chars), np.int64), np.empty(len(chars), np.int64)
    first_tokens = np.empty(len(regions) + 1, np.int64)
    count = document = 0
    for region in range(len(regions)):
        first_tokens[region] = count
        index, limit = regions[region, 0], regions[region, 1]
        while index < limit:
            if char_classes[index] == SPACE:
                index += 1
                continue
            if characters or char_classes[index] == IDEOGRAPH:
                end = _find_marks_end(char_classes, index + 1, limit)
            elif char_classes[index] < LOWER:
                end = _find_symbol_end(chars, char_classes, index, limit)
                # A hyphen's form depends only on its neighbours in the document. If it depended
                # on the regions, it would reveal gold boundaries in training.
                while boundaries[document + 1] <= index:
                    document += 1
                if (
                    chars[index] == _HYPHEN
                    and boundaries[document] < index < boundaries[document + 1] - 1
                    and char_classes[index - 1] != SPACE
                    and char_classes[index + 1] >= LOWER
                ):
                    chars[index] = JOINING_HYPHEN
            else:
                end = _find_letters_end(char_classes, index, limit)
                if end < limit and char_classes[end] == SYMBOL:
                    end = _find_word_end(chars, char_classes, index, end, limit)
            starts[count], ends[count] = index, end
            count += 1
            index = end
    first_tokens[len(regions)] = count
    return starts[:count], ends[:count], first_tokens


@inlined
def _find_marks_end(char_classes: np.ndarray, index: int, limit: int) -> int:
    while index < limit and char_classes[index] == MARK:
        index += 1
    return index


@inlined
def _find_letters_end(char_classes: np.ndarray, index: int, limit: int) -> int:
    while index < limit and char_classes[index] >= MARK:
        index += 1
    return index


@inlined
def _find_symbol_end(chars: CodePoints, char_classes: np.ndarray, start: int, limit: int) -> int:
    """Keep together a clitic (`'s`), a run (`...`, `--`), a flag or a joined emoji."""
    char, end = chars[start], start + 1
    if char == _APOSTROPHE:
        letters_end = _find_letters_end(char_classes, end, limit)
        if is_in_set(_CLITICS, chars, end, letters_end):
            return letters_end
    elif char in (_STOP, _HYPHEN):
        while end < limit and chars[end] == char:
            end += 1
    elif end < limit and _FIRST_FLAG_LETTER <= min(char, chars[end]) <= _LAST_FLAG_LETTER:
        end += 1
    while end < limit and (
        char_classes[end] == MARK
        or (char_classes[end] == SYMBOL and chars[end - 1] == _ZERO_WIDTH_JOINER)
    ):
        end += 1
    return end


@inlined
def _find_word_end(
    chars: CodePoints, char_classes: np.ndarray, start: int, end: int, limit: int
) -> int:
    """Extend the letters `start:end` over the symbols that belong to the word."""
    if is_in_set(_URL_PREFIXES, chars, start, min(limit, start + (4 if end == start + 3 else 6))):
        letters_end = end
        while end < limit and char_classes[end] != SPACE and char_classes[end] != IDEOGRAPH:
            end += 1
            if char_classes[end - 1] != SYMBOL or chars[end - 1] == _SLASH:
                letters_end = end
        return letters_end

    if end + 2 < limit and chars[end] == _COLON and chars[end + 1] == chars[end + 2] == _SLASH:
        for scheme_start in (end - 5, end - 4):  # `Oslohttps://`
            if scheme_start > start and is_in_set(_URL_SCHEMES, chars, scheme_start, end):
                return scheme_start

    part_start = start  # Where the letters after the latest symbol begin.
    while end + 1 < limit and char_classes[end] == SYMBOL and char_classes[end + 1] >= LOWER:
        next_end = _find_letters_end(char_classes, end + 1, limit)
        if not _is_joining_symbol(chars, char_classes, part_start, end, next_end):
            break
        part_start, end = end + 1, next_end

    if end - start > 3 and is_in_set(_NEGATION, chars, end - 3, end):
        return end - 3
    if end < limit and chars[end] == _STOP and char_classes[end - 1] != DIGIT:
        is_initial = (
            end - start == 1 and char_classes[start] == UPPER and chars[start] != _CAPITAL_I
        )
        is_dotted = (
            part_start > start
            and chars[part_start - 1] == _STOP
            and end - part_start <= 2
            and end - start < 9
        )
        if is_initial and _is_before_sentence(chars, char_classes, end + 1, limit):
            return end
        if is_initial or is_dotted or is_in_set(_ABBREVIATIONS, chars, start, end):
            return end + 1
    return end


@inlined
def _is_joining_symbol(
    chars: CodePoints, char_classes: np.ndarray, start: int, index: int, end: int
) -> bool:
    """Return whether the symbol at `index` makes one word of the letters on its two sides."""
    symbol, before, after = chars[index], char_classes[index - 1], char_classes[index + 1]
    if before == DIGIT and after == DIGIT:  # 3.5, 1,000, 10:30, 6-4, 1/2
        return symbol in (_STOP, _COMMA, _COLON, _HYPHEN, _SLASH)
    if symbol == _APOSTROPHE:  # O'Darrow, but not Venn's or l'Europe
        is_elided = before == LOWER and after == UPPER
        return not is_elided and not is_in_set(_CLITICS, chars, index + 1, end)
    if symbol == _STOP:  # example.org and EE.UU, but not Kelderby.Tavi
        return after == LOWER or (after != DIGIT and index - start <= 2 and end - index <= 3)
    if symbol == _COLON:  # Swedish NVK:s and S:t
        return after == LOWER and end - index <= (4 if before != LOWER else 2)
    return symbol in (_AMPERSAND, _AT, _UNDERSCORE)


@inlined
def _is_before_sentence(
    chars: CodePoints, char_classes: np.ndarray, index: int, limit: int
) -> bool:
    """Return whether a word such as `The` follows, as it does not after a middle initial."""
    while index < limit and char_classes[index] == SPACE:
        index += 1
    end = _find_letters_end(char_classes, index, limit)
    is_capitalised = end - index > 1 and char_classes[index] == UPPER
    return is_capitalised and is_in_set(SENTENCE_OPENERS, chars, index, end)
