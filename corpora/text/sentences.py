"""The sentence splitter. A missed break costs little, while a false one can split a name."""

import numpy as np

from fofe.corpora.markup.layout import is_line_end
from fofe.corpora.markup.lines import SENTENCE_ENDINGS
from fofe.corpora.unicode_tables import DIGIT, LOWER, UPPER, CodePoints, get_char_class
from fofe.jit import inlined, kernel

MAX_SENTENCE_LENGTH = 1000
"""In tokens. Text without punctuation is split, so that working memory stays small."""
_LONG_SENTENCE_LENGTH = 500  # From here on, split wherever no name seems to continue.

_CLOSERS = tuple(map(ord, "\"')]»」』）》"))
_STOP, _HYPHEN = map(ord, ".-")
_BYLINE_LENGTH, _MAX_DATELINE_LENGTH = 2, 10


@kernel
def find_sentence_starts(
    chars: CodePoints,
    starts: np.ndarray,
    ends: np.ndarray,
    document_offsets: np.ndarray,
    char_classes: np.ndarray,
) -> np.ndarray:
    """Return whether a sentence starts at each token, followed by one True.

    Every line end is a break, since `markup.layout` has removed those that only wrap a line.
    """
    is_sentence_start = np.zeros(len(starts) + 1, np.bool_)
    is_sentence_start[len(starts)] = True
    for document in range(len(document_offsets) - 1):
        is_sentence_start[document_offsets[document]] = True
        length, has_ended = 0, False
        for token in range(document_offsets[document], document_offsets[document + 1] - 1):
            char, next_char = chars[starts[token]], chars[starts[token + 1]]
            char_class = get_char_class(char_classes, char)
            next_class = get_char_class(char_classes, next_char)
            is_adjacent = ends[token] == starts[token + 1]
            length += 1
            if char_class < LOWER and char in SENTENCE_ENDINGS:
                has_ended = next_class != LOWER or (char == _STOP and not is_adjacent)
            elif has_ended:
                has_ended = char in _CLOSERS
            is_break = has_ended and not (
                is_adjacent and (next_char in _CLOSERS or next_char in SENTENCE_ENDINGS)
            )
            for index in range(ends[token], starts[token + 1]):
                is_break |= is_line_end(chars[index])
            if (
                char_class == DIGIT
                and next_class == UPPER
                and _is_iso_date(chars[starts[token] : ends[token]])
            ):
                # A dateline, as in `Jane Doe OSLO 2024-05-17 The`, whose line ends were lost.
                is_break = True
                sentence_start = token + 1 - length
                if _BYLINE_LENGTH < length <= _MAX_DATELINE_LENGTH:
                    is_sentence_start[sentence_start + _BYLINE_LENGTH] |= _has_byline(
                        chars, starts[sentence_start:], char_classes
                    )
            if length >= _LONG_SENTENCE_LENGTH:
                is_break |= length >= MAX_SENTENCE_LENGTH or UPPER not in (char_class, next_class)
            if is_break:
                is_sentence_start[token + 1] = True
                length, has_ended = 0, False
    return is_sentence_start


@inlined
def _is_iso_date(token: CodePoints) -> bool:
    return len(token) == 10 and token[4] == token[7] == _HYPHEN


@inlined
def _has_byline(chars: CodePoints, starts: np.ndarray, char_classes: np.ndarray) -> bool:
    """Return whether the tokens at `starts` are a name in title case, then a word in capitals."""
    for token in range(_BYLINE_LENGTH + 1):
        first_class = get_char_class(char_classes, chars[starts[token]])
        second_class = get_char_class(char_classes, chars[starts[token] + 1])
        if first_class != UPPER or second_class != (LOWER if token < _BYLINE_LENGTH else UPPER):
            return False
    return True
