import json

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from fofe.errors import FofeError, ModelError
from fofe.storage.tensors import read_tensors, write_tensors

ARRAYS = {
    "odd bytes": np.arange(7, dtype=np.int8),
    "flags": np.array([True, False]),
    "transposed": np.arange(6, dtype=np.float32).reshape(2, 3).T,
    "scalar": np.array(2.5),
    "empty": np.zeros((0, 256, 0), np.float32),
    "wide": np.arange(3, dtype=np.int64),
}
METADATA = {"b": "färja", "a": "1"}


@pytest.fixture
def path(tmp_path):
    write_tensors(tmp_path / "m.fofe", ARRAYS, METADATA)
    return tmp_path / "m.fofe"


def assert_same(arrays):
    assert arrays.keys() == ARRAYS.keys()
    for name, array in arrays.items():
        np.testing.assert_array_equal(array, ARRAYS[name], strict=True)


def test_arrays_are_read_only_and_aligned_for_kernels(path):
    arrays, metadata = read_tensors(path)
    assert_same(arrays)
    assert metadata == METADATA
    for array in arrays.values():
        assert type(array) is np.ndarray
        assert array.flags.aligned and array.flags.c_contiguous
        assert not array.flags.writeable and not array.flags.owndata


def test_the_safetensors_library_agrees_both_ways(path, tmp_path):
    with safe_open(path, "numpy") as file:
        assert_same({name: file.get_tensor(name) for name in ARRAYS})
        assert file.metadata() == METADATA
    save_file({name: array.copy() for name, array in ARRAYS.items()}, tmp_path / "theirs")
    arrays, metadata = read_tensors(tmp_path / "theirs")
    assert_same(arrays)
    assert metadata == {}


def test_the_same_content_gives_the_same_bytes(path, tmp_path):
    write_tensors(tmp_path / "b", dict(reversed(ARRAYS.items())), dict(reversed(METADATA.items())))
    assert (tmp_path / "b").read_bytes() == path.read_bytes()


def test_loaded_arrays_outlive_the_file(path):
    arrays, _ = read_tensors(path)
    path.write_bytes(b"")  # In place, as `cp` does.
    assert_same(arrays)
    write_tensors(path, {}, {})
    assert_same(arrays)
    assert read_tensors(path) == ({}, {})


def test_truncation_at_any_byte_is_reported(path):
    content = path.read_bytes()
    for length in [0, *range(9, len(content))]:  # The ninth byte marks the format.
        path.write_bytes(content[:length])
        with pytest.raises(ModelError, match="truncated" if length else "empty"):
            read_tensors(path)


def test_missing_files_and_directories(tmp_path):
    with pytest.raises(ModelError, match="No such file"):
        read_tensors(tmp_path / "absent")
    with pytest.raises(ModelError, match="Check the path"):
        read_tensors(tmp_path)
    with pytest.raises(FofeError, match="cannot write"):
        write_tensors(tmp_path / "absent" / "m.fofe", ARRAYS, {})


@pytest.mark.parametrize("content", [b"Ada B-PER\n", b"PK\x03\x04" + bytes(40), b"hi\n", bytes(64)])
def test_foreign_files(tmp_path, content):
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(ModelError, match="not a fofe model"):
        read_tensors(tmp_path / "m")


def make_header(**changes):
    return json.dumps({"x": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8], **changes}})


@pytest.mark.parametrize(
    "header",
    [
        "{oops",
        "{}",
        '{"x": 1}',
        '{"__metadata__": {"a": 1}}',
        pytest.param('{"x":' + "[" * 100_000, id="deep"),
        make_header(dtype="object"),
        make_header(shape=[3]),
        make_header(shape=[-1, -2]),
        make_header(shape=[2.0]),
        make_header(data_offsets=[4, 12]),
        make_header(data_offsets=[0.0, 8.0]),
    ],
)
def test_corrupt_headers(tmp_path, header):
    text = header.encode() + b" " * (-len(header) % 8)
    (tmp_path / "m").write_bytes(len(text).to_bytes(8, "little") + text + bytes(8))
    with pytest.raises(ModelError, match="corrupt"):
        read_tensors(tmp_path / "m")
