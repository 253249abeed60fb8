import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from fofe.corpora.text.words import Words, pack_words
from fofe.vectors.lookup import Lexicon, find_word_rows
from fofe.vectors.pieces import MAX_WORD_LENGTH
from fofe.vectors.raw import RawVectors, build_table
from fofe.vectors.table import VectorTable

WORDPIECE = ["un", "una", "a", "able", "##a", "##able", "##ble", "##b", "-", "Un"]
UNIGRAM = {"a": -2, "ab": -3, "b": -5, "##a": -1.1, "##b": -1.7, "##ba": -2.3, "##bab": -2.9}


def make_table(entries, dim=4, **options):
    matrix = np.random.default_rng(0).standard_normal((len(entries), dim))
    raw = RawVectors({entry: row for row, entry in enumerate(entries)}, matrix, **options)
    return VectorTable.from_arrays(*build_table("invented", raw).to_arrays())


def make_words(*strings):
    return Words.unpack(pack_words(strings))


def look_up_vectors(tables, *strings):
    lexicon = Lexicon(tables)
    return lexicon.vectors(make_words(*strings), lexicon.ranks(make_words(*strings)))


def look_up(entries, word, **options):
    return [entries[row] for row in find_word_rows(make_table(entries, **options), word)]


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (["bush", "Bush", "bUSH"], ["bUSH"]),
        (["bush", "Bush"], ["Bush"]),
        (["bush", "tree"], ["bush"]),
        (["BUSH", "tree"], []),
    ],
)
def test_a_word_is_tried_as_written_then_capitalised_then_in_lower_case(entries, expected):
    assert look_up(entries, "bUSH") == expected


@pytest.mark.parametrize("entries", [["bush", "Bush", "BUSH"], ["Bush", "BUSH"], ["BUSH", "bush"]])
def test_a_word_in_capitals_takes_its_commonest_form(entries):
    assert look_up(entries, "BUSH") == entries[:1]


def test_ranks_give_the_index_of_each_form():
    lexicon = Lexicon([make_table(["the", "bush", "Bush"]), make_table(["Lund", "BUSH"])])
    assert lexicon.ranks(make_words("BUSH"))[:, :, 0].tolist() == [[-1, 2, 1], [1, -1, -1]]
    assert lexicon.contains(make_words("the", "Lund", "lund")).tolist() == [True, True, False]


def test_tables_are_concatenated_with_zeros_for_an_unknown_word():
    first, second = make_table(["a", "b"], 2), make_table(["b", "c", "d"], 3)
    expected = np.zeros((4, 5))
    expected[:2, :2], expected[1:3, 2:] = first.decode(np.arange(2)), second.decode(np.arange(2))
    assert_allclose(look_up_vectors([first, second], "a", "b", "c", "z"), expected, atol=1e-6)
    assert look_up_vectors([], "a").shape == (1, 0)


def test_a_codebook_table_gives_its_decoded_rows():
    compressed = make_table(["a", "b", "c"], 2)
    compressed.codebook = np.random.default_rng(1).standard_normal((2, 256, 3), np.float32)
    compressed = VectorTable.from_arrays(*compressed.to_arrays())
    expected = compressed.decode(np.array([2, 0]))
    assert_allclose(look_up_vectors([compressed], "c", "a"), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("word", "pieces"),
    [
        ("able", ["able"]),
        ("unable", ["una", "##ble"]),
        ("Unable", ["Un", "##able"]),
        ("un-able", ["un", "-", "able"]),
        ("unxa", ["un", "##a"]),
        ("xyz", []),
        ("a" * 500, ["a"] + ["##a"] * (MAX_WORD_LENGTH - 1)),
    ],
    ids=[
        "whole",
        "greedy",
        "cased",
        "punctuation",
        "unknown character",
        "all unknown",
        "very long",
    ],
)
def test_wordpiece_takes_the_longest_piece_each_time(word, pieces):
    assert look_up(WORDPIECE, word, pieces=True) == pieces


def test_an_uncased_tokeniser_lowers_the_word_first():
    assert look_up(WORDPIECE, "UnABLE", pieces=True, uncased=True) == ["una", "##ble"]


def enumerate_splits(word, prefix=""):
    if not word:
        yield []
    for end in range(1, len(word) + 1):
        if (piece := prefix + word[:end]) in UNIGRAM:
            yield from ([piece, *rest] for rest in enumerate_splits(word[end:], "##"))


@given(st.text("ab", min_size=1, max_size=8))
def test_unigram_takes_the_likeliest_split(word):
    pieces = look_up([*UNIGRAM], word, pieces=True, piece_scores=[*UNIGRAM.values()])
    scores = {tuple(cut): sum(map(UNIGRAM.get, cut)) for cut in enumerate_splits(word)}
    assert scores[tuple(pieces)] == pytest.approx(max(scores.values()))


def test_a_word_is_its_pieces_summed_over_the_root_of_their_count():
    pieces = make_table(WORDPIECE, pieces=True)
    una, ble, able = pieces.decode(np.array([1, 6, 3]))
    expected = [(una + ble) / 2**0.5, [0] * 4, able]
    assert_allclose(look_up_vectors([pieces], "unable", "xyz", "able"), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("word", "pieces"), [("Zürich", ["zurich"]), ("é", ["e"]), ("한", ["ᄒ", "##ᅡ", "##ᆫ"])]
)
def test_accents_are_stripped_as_uncased_bert_does(word, pieces):
    entries = ["zurich", "z", "##rich", "e", "ᄒ", "##ᅡ", "##ᆫ"]
    assert look_up(entries, word, pieces=True, uncased=True, strips_accents=True) == pieces


def test_a_table_stored_without_accent_stripping_keeps_its_pieces():
    arrays, description = make_table(["zurich", "z", "##rich"], pieces=True).to_arrays()
    del description["strips_accents"]
    assert find_word_rows(VectorTable.from_arrays(arrays, description), "zürich") == [1, 2]
