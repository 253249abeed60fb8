import json

import numpy as np
import pytest

from fofe.errors import ModelError, VectorsError
from fofe.vectors.compression import compress
from fofe.vectors.raw import RawVectors, build_table
from fofe.vectors.table import VectorTable


def make_table(matrix, rows=None):
    rows = range(len(matrix)) if rows is None else rows
    return build_table("t", RawVectors({f"w{i}": row for i, row in enumerate(rows)}, matrix))


def make_random_matrix(row_count):
    return np.random.default_rng(0).normal(3, 1, (row_count, 8)).astype(np.float32)


@pytest.mark.parametrize("size", [1e-30, 1, 1e37])
def test_rows_are_centred_and_of_length_one(size):
    matrix = make_random_matrix(2500)
    table = make_table(matrix * np.float32(size))
    centred = matrix - matrix.mean(axis=0)
    vectors = table.decode(table.rows)
    expected = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    np.testing.assert_allclose(vectors, expected, atol=0.006)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)


def test_unused_and_shared_rows_do_not_move_the_centre():
    table = make_table(np.float32([[1, 0], [99, 99], [3, 0]]), rows=[0, 0, 2])
    np.testing.assert_allclose(table.decode(table.rows), [[-1, 0], [-1, 0], [1, 0]], atol=1e-6)


def test_a_vector_at_the_centre_stays_zero():
    table = make_table(np.float32([[1, 2]]))
    assert table.decode(table.rows).tolist() == [[0, 0]]


def test_unusable_vectors_are_rejected():
    with pytest.raises(VectorsError, match="not finite"):
        make_table(np.float32([[1, np.nan], [1, 2]]))
    with pytest.raises(VectorsError, match="no words"):
        make_table(np.zeros((0, 3), np.float32))


@pytest.mark.parametrize("transform", [lambda table: table, lambda table: compress(table, 3, 2)])
def test_storage_round_trip(transform):
    table = transform(make_table(make_random_matrix(4)))
    arrays, description = table.to_arrays()
    restored = VectorTable.from_arrays(arrays, json.loads(json.dumps(description)))
    assert restored.to_arrays()[1] == description
    for name, array in restored.to_arrays()[0].items():
        np.testing.assert_array_equal(array, arrays[name], strict=True)
        assert not array.flags.writeable


@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("words", None),
        ("words", np.frombuffer(b"a\0", np.uint8)),
        ("words", np.frombuffer(b"a\0b\0c", np.uint8)),
        ("words", np.frombuffer(b"a\0\xf0\0", np.uint8)),
        ("rows", np.int32([0, 2])),
        ("rows", np.int32([-1, 0])),
        ("rows", np.int64([0, 1])),
        ("codes", np.zeros(2, np.int8)),
        ("codes", np.zeros((2, 0), np.int8)),
        ("scales", np.float32([1])),
        ("scales", np.float32([1, 1e38])),
        ("scales", np.float32([1, np.inf])),
        ("codebook", np.zeros((8, 255, 1), np.float32)),
        ("codebook", np.zeros((7, 256, 1), np.float32)),
        ("codebook", np.zeros((8, 256, 0), np.float32)),
        ("codebook", np.zeros((0, 256, 4), np.float32)),
        ("codebook", np.full((8, 256, 1), np.nan, np.float32)),
        ("piece_scores", np.float32([0])),
    ],
)
def test_inconsistent_arrays_are_rejected(name, array):
    arrays, description = make_table(make_random_matrix(2)).to_arrays()
    arrays = {key: value for key, value in {**arrays, name: array}.items() if value is not None}
    with pytest.raises(ModelError, match="a vector table's"):
        VectorTable.from_arrays(arrays, description)


@pytest.mark.parametrize("description", [None, {}, {"name": 1, "pieces": True, "uncased": True}])
def test_a_bad_description_is_rejected(description):
    with pytest.raises(ModelError, match="description"):
        VectorTable.from_arrays(make_table(make_random_matrix(2)).to_arrays()[0], description)


def test_compression_keeps_the_first_words_their_direction_and_their_length():
    table = make_table(make_random_matrix(2000), rows=[*range(1999, -1, -1)])
    small = compress(table, 1500, 4)
    assert small.words.tobytes() == b"".join(b"w%d\0" % i for i in range(1500))
    assert (small.codes.shape, small.dim) == ((1500, 4), 8)
    vectors = small.decode(small.rows)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert (vectors * table.decode(table.rows[:1500])).sum(axis=1).mean() > 0.99
    np.testing.assert_array_equal(compress(table, 1500, 4).codes, small.codes)


def test_compressing_few_rows_loses_nothing():
    table = make_table(make_random_matrix(5), rows=[4, 0, 4])
    small = compress(table, 100, 2)
    assert len(small.codes) == 2
    np.testing.assert_allclose(small.decode(small.rows), table.decode(table.rows), atol=1e-6)


def test_groups_must_divide_the_dimension():
    with pytest.raises(VectorsError, match="divides 8"):
        compress(make_table(make_random_matrix(5)), 5, 3)
