"""Which words of the training text a model may store, and in what order.

A model is given to people who may not see its corpus. So a word list has only words that recur
in different contexts, no addresses or long numbers, and an order that is independent of the
text's. docs/model-file.md says what remains.
"""

import re
from typing import Annotated, NamedTuple

import numpy as np

from fofe.corpora.text.token_batch import TokenBatch
from fofe.corpora.text.words import LOWER_CASE_ZEROS, WRITTEN, Packed, Words, pack_words
from fofe.corpora.unicode_tables import DIGIT, SYMBOL, load_unicode_tables
from fofe.fragments.examples import get_words

MAX_DIGITS = 4
"""A year is kept. A postcode, a telephone number or an account number is not."""
MAX_WORD_LENGTH = 30
"""A longer token is likelier a key or a hash than a word."""

_ADDRESS = re.compile(r"\w@|@\w|://|^www\.", re.IGNORECASE)
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

PerToken = Annotated[np.ndarray, "tokens"]


class TokenContexts(NamedTuple):
    """Hashes of each token's surroundings. They ignore case, digits' values and punctuation."""

    sentence_keys: PerToken
    neighbor_keys: PerToken
    is_identifier: PerToken
    """Whether the token is all or part of an address or a long number."""

    @classmethod
    def from_batch(cls, batch: TokenBatch) -> TokenContexts:
        char_classes = load_unicode_tables().char_classes.take(batch.chars, mode="clip")
        keys = get_words(batch).compute_keys(LOWER_CASE_ZEROS)
        keys[char_classes[batch.starts] == SYMBOL] = 0
        starts, ends = batch.sentence_offsets[:-1], batch.sentence_offsets[1:]
        sentence_keys = _sum_ranges(keys, starts, ends).repeat(ends - starts)
        previous_keys, next_keys = np.roll(keys, 1), np.roll(keys, -1)
        previous_keys[starts[starts < ends]] = next_keys[ends[starts < ends] - 1] = 0
        neighbor_keys = previous_keys * _ODD_MULTIPLIER + next_keys
        return cls(sentence_keys, neighbor_keys, _find_identifiers(batch, char_classes))

    def repeat(self, count: int) -> TokenContexts:
        """Return the contexts for `count` words per token."""
        return TokenContexts(*(array.repeat(count) for array in self))


def _sum_ranges(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    totals = np.zeros(len(values) + 1, np.uint64)
    np.cumsum(values, dtype=np.uint64, out=totals[1:])
    return totals[ends] - totals[starts]


def _find_identifiers(batch: TokenBatch, char_classes: np.ndarray) -> PerToken:
    """Test whole groups of tokens, since the tokeniser splits `555-0199` and `4111 1111`."""
    digit_counts = _sum_ranges(char_classes == DIGIT, batch.starts, batch.ends)
    at_sign_counts = _sum_ranges(batch.chars == ord("@"), batch.starts, batch.ends)
    has_digit = digit_counts > 0
    continues_group = np.zeros(len(batch.starts), np.bool_)
    continues_group[1:] = (batch.starts[1:] == batch.ends[:-1]) | (has_digit[1:] & has_digit[:-1])
    groups = np.cumsum(~continues_group)
    is_number = np.bincount(groups, digit_counts) > MAX_DIGITS
    is_address = np.bincount(groups, at_sign_counts) > 0
    # One character identifies nobody, and in unspaced text a whole sentence is one group.
    return (is_number | is_address)[groups] & (batch.ends - batch.starts > 1)


def find_recurring_words(words: Words, contexts: TokenContexts, form: int = WRITTEN) -> list[str]:
    """Return the words that occur in different sentences and between different neighbours.

    They are in the given form, sorted by descending frequency and then by code point.
    """
    is_counted = ~contexts.is_identifier
    words = words.take(is_counted)
    word_ids, first_indices = words.find_distinct(form)
    recurs = np.ones(len(first_indices), np.bool_)
    for keys in (contexts.sentence_keys[is_counted], contexts.neighbor_keys[is_counted]):
        differs_from_first = keys != keys[first_indices][word_ids]
        recurs &= np.bincount(word_ids, differs_from_first) > 0
    strings = _convert_to_form(words.take(first_indices[recurs]), form).to_strings()
    negated_counts = (-np.bincount(word_ids)[recurs]).tolist()
    return [word for _, word in sorted(zip(negated_counts, strings, strict=True))]


def _convert_to_form(words: Words, form: int) -> Words:
    """A word that recurs in lower case with zeros may have been written only once as it is."""
    if form != LOWER_CASE_ZEROS:
        return words
    is_digit = load_unicode_tables().char_classes.take(words.chars, mode="clip") == DIGIT
    chars = words.to_lower_case().chars
    chars[is_digit] = ord("0")
    return words._replace(chars=chars)


def make_word_list(
    words: list[str], max_size: int, inherited: Packed | None = None, form: int = WRITTEN
) -> Packed:
    """Return at most `max_size` of the inherited and the new words, both frequent first.

    Where not all fit, the new words get up to half of the list.
    """
    old_words = (
        [] if inherited is None else _convert_to_form(Words.unpack(inherited), form).to_strings()
    )
    old_words = list(dict.fromkeys(filter(_is_storable, old_words)))
    old_word_set = set(old_words)
    new_words = [word for word in words if word not in old_word_set and _is_storable(word)]
    new_words = new_words[: max(max_size - len(old_words), max_size // 2)]
    return pack_words(_sort_within_bands(old_words[: max_size - len(new_words)] + new_words))


def count_words(word_list: Packed | None) -> int:
    return 0 if word_list is None else int(np.count_nonzero(word_list == 0))


def _is_storable(word: str) -> bool:
    return len(word) <= MAX_WORD_LENGTH and not _ADDRESS.search(word)


def _sort_within_bands(words: list[str]) -> list[str]:
    """Sort ranks 2-3, 4-7, 8-15 and so on by code point.

    By exact frequency, the two words of a name would be adjacent, since their counts are equal.
    """
    bands = (rank.bit_length() for rank in range(1, len(words) + 1))
    return [word for _, word in sorted(zip(bands, words, strict=True))]
