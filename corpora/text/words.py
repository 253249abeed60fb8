"""Words as slices of a code point array, identified by 64-bit hashes instead of Python strings.

Among ten million words, the probability of any hash collision is about 3 in a million.
"""

from collections.abc import Iterable
from typing import Annotated, NamedTuple

import numpy as np

from fofe.corpora.unicode_tables import (
    DIGIT,
    SYMBOL,
    CodePoints,
    UnicodeTables,
    decode_code_points,
    get_char_class,
    load_unicode_tables,
    map_code_point,
    to_code_points,
)
from fofe.jit import inlined, kernel

Keys = Annotated[np.ndarray, "words"]
Packed = Annotated[np.ndarray, "bytes"]
"""UTF-8 words, each terminated by a zero byte."""

WRITTEN, CAPITALISED, LOWER_CASE, LOWER_CASE_ZEROS = range(4)
"""Forms of a word: `McKay7`, `Mckay7`, `mckay7` and `mckay0`."""

# Stored models index their hashed features with these constants, so they must not change.
SEED = np.uint64(0xCBF29CE484222325)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MAX_SHAPE_LENGTH = 24
_ZERO = ord("0")


class Words(NamedTuple):
    """Word `w` is `chars[starts[w]:ends[w]]`."""

    chars: CodePoints
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def unpack(cls, packed: Packed) -> Words:
        chars = to_code_points(packed.tobytes().decode("utf-8", "surrogateescape"))
        ends = np.flatnonzero(chars == 0)
        return cls(chars, np.concatenate([[0], ends + 1])[:-1], ends)

    def take(self, indices: np.ndarray | slice) -> Words:
        return Words(self.chars, self.starts[indices], self.ends[indices])

    def to_lower_case(self) -> Words:
        lower = load_unicode_tables().lower
        chars = np.where(self.chars < len(lower), lower.take(self.chars, mode="clip"), self.chars)
        return self._replace(chars=chars)

    def to_strings(self) -> list[str]:
        offsets = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [decode_code_points(self.chars[start:end]) for start, end in offsets]

    def compute_keys(self, form: int = WRITTEN) -> Keys:
        return _hash_words(*self, form, load_unicode_tables())

    def find_distinct(self, form: int = WRITTEN) -> tuple[np.ndarray, np.ndarray]:
        """Return each word's ID among the distinct words, and the index of each ID's first word."""
        return WordIndex.with_capacity(len(self.starts)).add(self.compute_keys(form), 0)


def pack_words(words: Iterable[str]) -> Packed:
    return np.frombuffer(
        "".join(f"{word}\0" for word in words).encode("utf-8", "replace"), np.uint8
    )


class WordIndex(NamedTuple):
    """A hash table from keys to numbers. It is at most half full, and key 0 marks an empty slot."""

    keys: np.ndarray
    numbers: np.ndarray

    @classmethod
    def with_capacity(cls, word_count: int) -> WordIndex:
        size = 2 << int(word_count).bit_length()
        return cls(np.zeros(size, np.uint64), np.zeros(size, np.int32))

    @classmethod
    def from_keys(cls, keys: Keys, capacity: int = 0) -> WordIndex:
        """Index the keys by position. A repeated key keeps its first position."""
        index = cls.with_capacity(max(len(keys), capacity))
        _index_positions(*index, keys)
        return index

    def find(self, keys: Keys) -> np.ndarray:
        """Return each key's number, or -1."""
        return _find_keys(*self, keys)

    def add(self, keys: Keys, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Number new keys from `count` on. Return all keys' numbers, and the new keys' indices."""
        return _add_keys(*self, keys, count)


@inlined
def mix_hash(key: np.uint64, number: int) -> np.uint64:
    """Update a hash with one code point or other small integer."""
    key = (key ^ np.uint64(number)) * _MULTIPLIER
    return key ^ key >> np.uint64(32)


@inlined
def hash_shape(chars: CodePoints, start: int, end: int, char_classes: np.ndarray) -> np.uint64:
    """Hash a word's symbols and its other characters' classes, at most two in a row: Xxx-00."""
    key, previous, repeat_count = SEED, -1, 0
    for index in range(start, min(end, start + _MAX_SHAPE_LENGTH)):
        char_class = get_char_class(char_classes, chars[index])
        shape_code = int(chars[index]) if char_class == SYMBOL else char_class
        previous, repeat_count = shape_code, repeat_count + 1 if shape_code == previous else 0
        if repeat_count < 2:
            key = mix_hash(key, shape_code)
    return key


@inlined
def find_slot(slots: np.ndarray, key: np.uint64) -> np.uint64:
    """Return the slot that contains the key, or else the empty slot where it belongs."""
    mask = np.uint64(len(slots) - 1)
    slot = key & mask
    while slots[slot] != key and slots[slot] != 0:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def _hash_words(
    chars: CodePoints,
    starts: np.ndarray,
    ends: np.ndarray,
    form: int,
    unicode_tables: UnicodeTables,
) -> Keys:
    keys = np.empty(len(starts), np.uint64)
    char_classes, lower, upper = (
        unicode_tables.char_classes,
        unicode_tables.lower,
        unicode_tables.upper,
    )
    for word in range(len(starts)):
        key = SEED
        for index in range(starts[word], ends[word]):
            char = chars[index]
            if form == CAPITALISED and index == starts[word]:
                char = map_code_point(upper, char)
            elif form == LOWER_CASE_ZEROS and get_char_class(char_classes, char) == DIGIT:
                char = _ZERO
            elif form != WRITTEN:
                char = map_code_point(lower, char)
            key = mix_hash(key, char)
        keys[word] = key
    return keys


@kernel
def _index_positions(slots: np.ndarray, numbers: np.ndarray, keys: Keys) -> None:
    for position in range(len(keys) - 1, -1, -1):
        slot = find_slot(slots, keys[position])
        slots[slot], numbers[slot] = keys[position], position


@kernel
def _find_keys(slots: np.ndarray, numbers: np.ndarray, keys: Keys) -> np.ndarray:
    key_numbers = np.empty(len(keys), np.int64)
    for word in range(len(keys)):
        slot = find_slot(slots, keys[word])
        key_numbers[word] = numbers[slot] if slots[slot] else -1
    return key_numbers


@kernel
def _add_keys(
    slots: np.ndarray, numbers: np.ndarray, keys: Keys, count: int
) -> tuple[np.ndarray, np.ndarray]:
    key_numbers, new_indices = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    new_count = 0
    for word in range(len(keys)):
        slot = find_slot(slots, keys[word])
        if not slots[slot]:
            slots[slot], numbers[slot] = keys[word], count + new_count
            new_indices[new_count] = word
            new_count += 1
        key_numbers[word] = numbers[slot]
    return key_numbers, new_indices[:new_count]


class Vocabulary:
    """The words that a model has learnt rows for, matched in one form."""

    def __init__(self, packed: Packed, form: int) -> None:
        self.packed, self.form = packed, form
        keys = Words.unpack(packed).compute_keys(form)
        self.size, self._index = len(keys), WordIndex.from_keys(keys)

    def find(self, words: Words) -> np.ndarray:
        """Return each word's row, or -1."""
        return self._index.find(words.compute_keys(self.form))
