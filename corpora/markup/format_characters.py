"""Removing masked and invisible characters, and folding typographic variants of letters."""

import unicodedata
from functools import cache

import numpy as np

from fofe.corpora.markup.masking import COLLAPSED_SPACE, CONTINUATION, HIDDEN, SENTENCE_BREAK
from fofe.corpora.unicode_tables import (
    CASELESS,
    IDEOGRAPH,
    LOWER,
    MARK,
    SPACE,
    UPPER,
    CodePoints,
    get_char_class,
)
from fofe.jit import inlined, kernel

WORD_BREAK = 0x200B
"""Inserted between the words of a hashtag. The tokeniser reads it as a space."""

_EMOJI, _LIGATURE = 0x110000, 0x110001  # Values of the folding table that are not code points.
_NO_BREAK_SPACE = 0xA0  # Replaces emoji and blanks, since a run of U+0020 would separate cells.
_INVISIBLE_RANGES = [
    (0xAD, 0xAD),  # Soft hyphen
    (0x34F, 0x34F),  # Combining grapheme joiner
    (0x61C, 0x61C),  # Arabic letter mark
    (0x180E, 0x180E),  # Mongolian vowel separator
    (0x200B, 0x200F),  # Zero-width characters and direction marks
    (0x202A, 0x202E),  # Direction embeddings
    (0x2060, 0x206F),  # Word joiner, invisible operators and direction isolates
    (0x20E3, 0x20E3),  # Keycap
    (0xFE00, 0xFE0F),  # Variation selectors
    (0xFEFF, 0xFEFF),  # Zero-width no-break space
]
_EMOJI_RANGES = [(0x231A, 0x231B), (0x23E9, 0x23FA), (0x2600, 0x266C), (0x2670, 0x27BF)]
_EMOJI_RANGES += [(0x2B00, 0x2B55), (0x1F000, 0x1FAFF)]
_BLANKS = [COLLAPSED_SPACE, 0x2800, 0x3164, 0xFFA0]  # The Braille blank and Hangul fillers
_FIRST_FULL_WIDTH, _LAST_FULL_WIDTH = 0xFF01, 0xFF5E
_MATHEMATICAL_LETTERS = range(0x1D400, 0x1D6A4)  # Used as bold and italic type in posts
_FIRST_TAG, _LAST_TAG = 0xE0000, 0xE0FFF
_FIRST_LIGATURE = 0xFB00
_LIGATURES = np.array(["ff", "fi", "fl", "ffi", "ffl", "st", "st"]).view(np.uint32).reshape(-1, 3)
_SOFT_HYPHEN, _NON_JOINER, _JOINER = 0xAD, 0x200C, 0x200D
_HASH, _HYPHEN, _LINE_FEED, _RETURN = map(ord, "#-\n\r")
_MAX_LOOKAHEAD = 16


@cache
def load_folding_table() -> np.ndarray:
    """Return each code point's replacement. One that needs no work maps to itself."""
    table = np.arange(0x20000, dtype=np.uint32)
    for ranges, replacement in [(_INVISIBLE_RANGES, HIDDEN), (_EMOJI_RANGES, _EMOJI)]:
        for first, last in ranges:
            table[first : last + 1] = replacement
    table[_FIRST_LIGATURE : _FIRST_LIGATURE + len(_LIGATURES)] = _LIGATURE
    table[_BLANKS] = _NO_BREAK_SPACE
    for code in [*range(_FIRST_FULL_WIDTH, _LAST_FULL_WIDTH + 1), *_MATHEMATICAL_LETTERS]:
        table[code] = ord(unicodedata.normalize("NFKC", chr(code)))
    return table


@kernel
def fold_characters(
    chars: CodePoints,
    boundaries: np.ndarray,
    is_verbatim: np.ndarray,
    folding_table: np.ndarray,
    char_classes: np.ndarray,
) -> tuple[CodePoints, np.ndarray, np.ndarray]:
    """Return the visible characters, the new `boundaries`, and the rows of an `OffsetMap`."""
    ligature_count = hash_count = non_ascii_count = 0
    for char in chars:
        ligature_count += _is_ligature(char)
        hash_count += char == _HASH
        non_ascii_count += char >= 0x80
    added_count = 2 * ligature_count + (len(chars) // 2 if hash_count else 0)
    visible = np.empty(len(chars) + added_count, np.uint32)
    anchors = np.empty((3, non_ascii_count + 2 * added_count + 2), np.int64)
    anchors[0, 0], anchors[1, 0], anchors[2, 0], anchor_count = -1, -1, 0, 1
    new_boundaries = np.zeros(len(boundaries), np.int64)

    count = previous_end = 0  # `previous_end` is in `chars`, of the last visible character.
    for document in range(len(is_verbatim)):
        offset = boundaries[document]
        text = chars[offset : boundaries[document + 1]]
        may_fold = not is_verbatim[document]
        is_in_hashtag, previous_class = False, SPACE
        east_asian_score = 0  # Computed at the first full-width character.
        index = 0
        while index < len(text):
            char, start = int(text[index]), offset + index
            if start == previous_end and not is_in_hashtag:
                run_length = _copy_plain_run(text[index:], visible[count:])
                index, count = index + run_length, count + run_length
                previous_end += run_length
                if run_length:
                    continue
            index += 1
            if char >= 0x80 and may_fold:
                if char == CONTINUATION and start == previous_end > offset:
                    if anchors[0, anchor_count - 1] != count - 1:
                        anchor_count = _add_anchor(
                            anchors, anchor_count, count - 1, start - 1, start
                        )
                    anchors[2, anchor_count - 1] = previous_end = start + 1
                if char in (HIDDEN, CONTINUATION):
                    continue
                if _is_ligature(char):
                    for letter in _LIGATURES[char - _FIRST_LIGATURE]:
                        if letter:
                            anchor_count = _add_anchor(
                                anchors, anchor_count, count, start, start + 1
                            )
                            visible[count], previous_end = letter, start + 1
                            count += 1
                    continue
                is_full_width = _FIRST_FULL_WIDTH <= char <= _LAST_FULL_WIDTH
                if is_full_width and not east_asian_score:
                    east_asian_score = _compute_east_asian_score(text, char_classes)
                # Chinese corpora, and so their models, use the full-width forms.
                if not is_full_width or east_asian_score < 0:
                    char = _fold_character(text, index - 1, folding_table, char_classes)
                if char == HIDDEN:
                    continue
            char_class = get_char_class(char_classes, char)
            if is_in_hashtag and previous_class == LOWER and char_class == UPPER:
                anchor_count = _add_anchor(anchors, anchor_count, count, start, start)
                visible[count], previous_end = WORD_BREAK, start
                count += 1
            is_in_hashtag = may_fold and (char == _HASH or (is_in_hashtag and char_class >= MARK))
            previous_class = char_class
            if start != previous_end:
                anchor_count = _add_anchor(anchors, anchor_count, count, start, start + 1)
            visible[count], previous_end = char, start + 1
            count += 1
        new_boundaries[document + 1] = count
    anchor_count = _add_anchor(anchors, anchor_count, count, len(chars), len(chars))
    return visible[:count], new_boundaries, anchors[:, :anchor_count]


@inlined
def _add_anchor(anchors: np.ndarray, anchor_count: int, index: int, start: int, end: int) -> int:
    anchors[0, anchor_count], anchors[1, anchor_count], anchors[2, anchor_count] = index, start, end
    return anchor_count + 1


@inlined
def _copy_plain_run(source: CodePoints, target: CodePoints) -> int:
    """Copy the leading characters that need no work, and return their count."""
    for index in range(len(source)):
        if source[index] >= 0x80 or source[index] == _HASH:
            return index
        target[index] = source[index]
    return len(source)


@inlined
def _is_ligature(char: int) -> bool:
    return (char >= _FIRST_LIGATURE) & (char < _FIRST_LIGATURE + len(_LIGATURES))


@inlined
def _compute_east_asian_score(text: CodePoints, char_classes: np.ndarray) -> int:
    """Return an odd number that is positive if `text` has more ideographs than Latin words."""
    score = -1
    for char in text:
        char_class = get_char_class(char_classes, char)
        score += 20 if char_class == IDEOGRAPH else -2 if LOWER <= char_class <= UPPER else 0
    return score


@inlined
def _fold_character(
    text: CodePoints, index: int, folding_table: np.ndarray, char_classes: np.ndarray
) -> int:
    char = int(text[index])
    if char >= len(folding_table):
        return HIDDEN if _FIRST_TAG <= char <= _LAST_TAG else char
    if char == _SOFT_HYPHEN and index + 1 < len(text) and text[index + 1] in (_LINE_FEED, _RETURN):
        return _HYPHEN  # It is displayed there.
    if char in (_NON_JOINER, _JOINER) and index > 0:
        previous = text[index - 1]
        # In Persian and the Indic scripts, joiners are part of the spelling.
        if 0x600 <= previous < 0xE00 and get_char_class(char_classes, previous) in (CASELESS, MARK):
            return char
    if folding_table[char] != _EMOJI:
        return int(folding_table[char])
    # An emoji separates two names, but does not interrupt `Helen 👍 in Norway`.
    for following in text[index + 1 : index + _MAX_LOOKAHEAD]:
        char_class = get_char_class(char_classes, following)
        if char_class == LOWER:
            return _NO_BREAK_SPACE
        if char_class > LOWER or char_class == IDEOGRAPH:
            return SENTENCE_BREAK
    return _NO_BREAK_SPACE
