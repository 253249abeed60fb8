from functools import reduce
from itertools import accumulate

import numpy as np
import pytest

from fofe.corpora.text.words import Words, pack_words
from fofe.models.thesis.features import SPECIAL_ROW_COUNT, UNKNOWN
from fofe.models.thesis.projection import StartingRows, WordProjection
from fofe.settings import ThesisModelConfig
from fofe.vectors.lookup import Lexicon
from fofe.vectors.table import VectorTable

WIDTH = 2000


def make_words(text):
    return Words.unpack(pack_words(text.split()))


def make_starting_rows(shape_weight, known=""):
    names, tables = known.split(), []
    if names:
        codes = np.random.default_rng(0).integers(-127, 128, (len(names), WIDTH)).astype(np.int8)
        rows, scales = np.arange(len(names), dtype=np.int32), np.ones(len(names), np.float32)
        tables.append(VectorTable("table", pack_words(names), rows, codes, scales))
    config = ThesisModelConfig(shape_weight=shape_weight, word_width=WIDTH)
    return StartingRows(Lexicon(tables), config)


@pytest.mark.parametrize(
    ("pair", "cosine"),
    [
        ("Oslo Kelderby", 1),
        ("Oslo Örebro", 1),
        ("12-30 1996-97", 1),
        ("Oslo NATO", 0.5),
        ("Oslo A", 0.5),
        ("12-30 12.30", 0.5),
        ("Oslo oslo", 0),
        ("oslo 12", 0),
        ("( )", 0),
    ],
)
def test_words_are_as_alike_as_their_shapes_and_first_characters(pair, cosine):
    first, second = make_starting_rows(0.5).compute_rows(make_words(pair))
    assert np.linalg.norm([first, second], axis=1) == pytest.approx(0.5, abs=0.03)
    assert first @ second / 0.25 == pytest.approx(cosine, abs=0.1)


def test_a_shape_is_added_to_a_vector_of_length_one():
    text = make_words("Oslo Kelderby")
    vectors = make_starting_rows(0, "Oslo").compute_rows(text)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 0])
    both = make_starting_rows(0.25, "Oslo").compute_rows(text)
    np.testing.assert_allclose(
        both, vectors + make_starting_rows(0.25).compute_rows(text), atol=1e-6
    )


@pytest.mark.parametrize("shape_weight", [0, 0.25])
def test_an_unseen_word_has_the_row_it_would_have_started_at(shape_weight):
    starting_rows = make_starting_rows(shape_weight, "Oslo Bergen")
    projection = WordProjection.create(
        pack_words(["Oslo"]), starting_rows, np.random.default_rng(0)
    )
    trained, text = projection.projection.table.value, make_words("Oslo Bergen Kelderby")
    trained += 1
    oslo, bergen, kelderby = projection.make_table(text)[SPECIAL_ROW_COUNT:]
    rows = starting_rows.compute_rows(text)
    np.testing.assert_allclose([oslo - 1, bergen], rows[:2], atol=1e-6)
    assert (kelderby == (rows[2] if shape_weight else trained[UNKNOWN])).all()


def test_a_shape_has_the_signs_that_the_model_file_format_gives():
    """Stored models depend on them."""

    def mix(key, number):
        key = (key ^ number) * 0x9E3779B97F4A7C15 % 2**64
        return key ^ key >> 32

    upper, lower, digit = 5, 4, 7
    expected = np.zeros(WIDTH)
    for signs in ([upper, lower, lower, ord("/"), digit, 0], [upper, 1]):
        key = reduce(mix, signs, 0xCBF29CE484222325)
        keys = list(accumulate(range(WIDTH), mix, initial=key))[1:]
        expected += [1 if key & 1 else -1 for key in keys]
    (row,) = make_starting_rows(0.25).compute_rows(make_words("Oslo/7"))
    np.testing.assert_allclose(row, expected * 0.25 / (2 * WIDTH) ** 0.5, atol=1e-7)
