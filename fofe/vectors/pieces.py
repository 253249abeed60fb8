"""Splitting words into the pieces of a transformer's vocabulary, as its tokeniser does."""

import unicodedata

import numpy as np

from fofe.corpora.text.words import SEED, WordIndex, Words, find_slot, mix_hash
from fofe.corpora.unicode_tables import (
    JOINING_HYPHEN,
    MARK,
    CodePoints,
    UnicodeTables,
    decode_code_points,
    get_char_class,
    map_code_point,
    to_code_points,
)
from fofe.jit import kernel

MAX_WORD_LENGTH = 100  # As in BERT's tokeniser. The rest of a longer word is ignored.
_MAX_PIECE_LENGTH = 32
_UNKNOWN_SCORE = -100.0  # The log probability of skipping a character that no piece covers.
_HASH_SIGN = ord("#")
_FULL_WIDTH_OFFSET = ord("，") - ord(",")  # Unigram tokenisers take these forms as ASCII.


def strip_accents(words: Words) -> Words:
    """Decompose each word (NFD) and drop its combining marks, as BERT's tokeniser does."""
    non_ascii = np.flatnonzero(words.chars > 127)
    indices = np.flatnonzero(
        non_ascii.searchsorted(words.ends) > non_ascii.searchsorted(words.starts)
    )
    stripped = []
    for index in indices:
        word = decode_code_points(words.chars[words.starts[index] : words.ends[index]])
        decomposed = unicodedata.normalize("NFD", word)
        stripped.append("".join(char for char in decomposed if unicodedata.category(char) != "Mn"))
    lengths = np.array([len(word) for word in stripped], np.int64)
    starts, ends = words.starts.copy(), words.ends.copy()
    ends[indices] = len(words.chars) + lengths.cumsum()
    starts[indices] = ends[indices] - lengths
    return Words(np.concatenate([words.chars, to_code_points("".join(stripped))]), starts, ends)


@kernel
def split_into_pieces(
    words: Words, index: WordIndex, scores: np.ndarray, uncased: bool, unicode_tables: UnicodeTables
) -> tuple[np.ndarray, np.ndarray]:
    """Return how many pieces each word has, and all the pieces' positions in the table.

    With `scores`, take the likeliest sequence (Unigram); without, the longest piece each time
    (WordPiece, which also restarts at punctuation).
    """
    chars: CodePoints = words.chars
    counts = np.zeros(len(words.starts), np.int64)
    pieces = np.empty(np.minimum(words.ends - words.starts, MAX_WORD_LENGTH).sum(), np.int64)
    # For each position: the best score of the word's rest, its first piece, and that piece's end.
    best_scores = np.empty(MAX_WORD_LENGTH + 1)
    best_pieces = np.empty(MAX_WORD_LENGTH, np.int64)
    piece_ends = np.empty(MAX_WORD_LENGTH, np.int64)
    char_classes = unicode_tables.char_classes
    piece_count = 0
    for word in range(len(counts)):
        start = words.starts[word]
        length = min(words.ends[word] - start, MAX_WORD_LENGTH)
        best_scores[length] = 0
        for position in range(length - 1, -1, -1):
            best_scores[position], best_pieces[position], piece_ends[position] = (
                best_scores[position + 1] + _UNKNOWN_SCORE,
                -1,
                position + 1,
            )
            is_word_start = position == 0
            if not is_word_start and len(scores) == 0:
                previous_class = get_char_class(char_classes, chars[start + position - 1])
                char_class = get_char_class(char_classes, chars[start + position])
                is_word_start = min(previous_class, char_class) < MARK
            key = SEED if is_word_start else mix_hash(mix_hash(SEED, _HASH_SIGN), _HASH_SIGN)
            for end in range(position + 1, min(length, position + _MAX_PIECE_LENGTH) + 1):
                char = int(chars[start + end - 1])
                if uncased or char == JOINING_HYPHEN:
                    char = map_code_point(unicode_tables.lower, char)
                elif len(scores) and 0x21 <= char - _FULL_WIDTH_OFFSET < 0x7F:
                    char -= _FULL_WIDTH_OFFSET
                key = mix_hash(key, char)
                slot = find_slot(index.keys, key)
                if index.keys[slot]:
                    score = (
                        best_scores[end] + scores[index.numbers[slot]] if len(scores) else np.inf
                    )
                    if score >= best_scores[position]:
                        best_scores[position], best_pieces[position], piece_ends[position] = (
                            score,
                            index.numbers[slot],
                            end,
                        )
        position = 0
        while position < length:
            if best_pieces[position] >= 0:
                pieces[piece_count] = best_pieces[position]
                counts[word] += 1
                piece_count += 1
            position = piece_ends[position]
    return counts, pieces[:piece_count]
