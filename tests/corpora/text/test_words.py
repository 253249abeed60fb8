import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fofe.corpora.text.words import (
    CAPITALISED,
    LOWER_CASE,
    LOWER_CASE_ZEROS,
    WRITTEN,
    Vocabulary,
    WordIndex,
    Words,
    pack_words,
)

word_lists = st.lists(st.text("aAbå北😀", max_size=3), max_size=40)


def make_words(strings):
    return Words.unpack(pack_words(strings))


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0"))))
def test_pack_unpack_round_trip(strings):
    assert make_words(strings).to_strings() == strings


@pytest.mark.parametrize(
    ("form", "spellings"),
    [
        (CAPITALISED, ["Mckay7", "Åland"]),
        (LOWER_CASE, ["mckay7", "åland"]),
        (LOWER_CASE_ZEROS, ["mckay0", "åland"]),
    ],
)
def test_a_forms_key_is_that_of_the_word_spelt_so(form, spellings):
    original = make_words(["McKay7", "åLAND"])
    assert (original.compute_keys(form) == make_words(spellings).compute_keys(WRITTEN)).all()
    assert (original.compute_keys(form) != original.compute_keys(WRITTEN)).all()


def test_the_hash_that_stored_models_rely_on_is_unchanged():
    key = 0xCBF29CE484222325
    for character in "Lund":
        key = (key ^ ord(character)) * 0x9E3779B97F4A7C15 % 2**64
        key ^= key >> 32
    assert make_words(["Lund"]).compute_keys().tolist() == [key]


def test_lowering_leaves_caseless_characters():
    assert make_words(["ÅSA", "北京😀\U0010ffff"]).to_lower_case().to_strings() == [
        "åsa",
        "北京😀\U0010ffff",
    ]


@given(word_lists)
def test_distinct_words_are_numbered_as_they_first_occur(strings):
    distinct = list(dict.fromkeys(strings))
    numbers, first_indices = make_words(strings).find_distinct()
    assert numbers.tolist() == [distinct.index(string) for string in strings]
    assert first_indices.tolist() == [strings.index(string) for string in distinct]


@given(word_lists, word_lists)
def test_an_index_finds_the_first_position(indexed, queries):
    positions = WordIndex.from_keys(make_words(indexed).compute_keys()).find(
        make_words(queries).compute_keys()
    )
    assert positions.tolist() == [
        indexed.index(word) if word in indexed else -1 for word in queries
    ]


def test_collisions_in_the_last_slot_wrap_around():
    index = WordIndex.with_capacity(3)
    keys = np.array([1, 2, 3, 4], np.uint64) * len(index.keys) - 1
    numbers, new = index.add(keys[[0, 1, 0, 2]], 10)
    assert (numbers.tolist(), new.tolist()) == ([10, 11, 10, 12], [0, 1, 3])
    assert index.find(keys).tolist() == [10, 11, 12, -1]


def test_a_vocabulary_matches_in_its_form():
    vocabulary = Vocabulary(pack_words(["The", "1996"]), LOWER_CASE_ZEROS)
    assert vocabulary.find(make_words(["2024", "THE", "199"])).tolist() == [1, 0, -1]
