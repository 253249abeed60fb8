import gzip
import os
import stat
import sys

import numpy as np
import pytest

from fofe.errors import FofeError
from fofe.storage.files import (
    check_output,
    open_bytes,
    protect_outputs,
    remove_temporary_files,
    write_atomically,
    write_text_atomically,
)
from fofe.storage.tensors import write_tensors

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs named pipes and file modes")


@pytest.mark.parametrize("name", ["out.txt", "out.txt.gz"])
def test_an_interrupted_write_leaves_the_old_file(tmp_path, name):
    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt), write_text_atomically(tmp_path / name) as stream:
        stream.write("new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_text_is_gzipped_by_its_name(tmp_path):
    with write_text_atomically(tmp_path / "out.GZ") as stream:
        stream.write("Malmö\r\n")
    assert gzip.decompress((tmp_path / "out.GZ").read_bytes()).decode() == "Malmö\r\n"


@posix_only
def test_a_replaced_file_keeps_its_permissions(tmp_path):
    path = tmp_path / "private"
    path.touch(0o600)
    with write_atomically(path) as stream:
        assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()} == {0o600}
        stream.write(b"new")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o600)


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        check_output(pipe)
        with write_text_atomically(pipe) as stream:
            stream.write("Oslo")
        assert reader.read() == b"Oslo"
    assert pipe.is_fifo() and list(tmp_path.iterdir()) == [pipe]


@posix_only
def test_a_redirected_descriptor_keeps_its_existing_content(tmp_path):
    with (tmp_path / "log").open("ab", buffering=0) as log:
        log.write(b"before ")
        check_output(f"/dev/fd/{log.fileno()}")
        with write_atomically(f"/dev/fd/{log.fileno()}") as stream:
            stream.write(b"Oslo")
        log.write(b" after")
    assert (tmp_path / "log").read_bytes() == b"before Oslo after"


@pytest.mark.parametrize(
    ("name", "cause"), [(".", "Is a directory"), ("in", "also an input"), ("no/out", "is missing")]
)
def test_outputs_that_are_rejected(tmp_path, name, cause):
    (tmp_path / "in").touch()
    with pytest.raises(FofeError, match=cause):
        check_output(tmp_path / name, [tmp_path / "in"])


@pytest.mark.parametrize("name", ["out.gz", "out.zst"])
def test_compression_round_trip_and_truncation(tmp_path, name):
    path = tmp_path / name
    with write_text_atomically(path) as stream:
        stream.write("Malmö\n" * 1000)
    with open_bytes(path) as stream:
        assert stream.read().decode() == "Malmö\n" * 1000
    assert path.stat().st_size < 1000
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(FofeError, match="truncated or corrupt"), open_bytes(path) as stream:
        stream.read()


@posix_only
def test_a_side_file_takes_the_permissions_of_its_output(tmp_path):
    (tmp_path / "output").touch(0o600)
    (tmp_path / "output.rejects").touch(0o644)
    with write_atomically(tmp_path / "output.rejects", mode_source=tmp_path / "output"):
        pass
    assert stat.S_IMODE((tmp_path / "output.rejects").stat().st_mode) == 0o600


def test_standard_streams_count_as_their_files(tmp_path, monkeypatch):
    path = tmp_path / "text"
    path.touch()
    with path.open("ab") as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        monkeypatch.setattr(sys, "stdout", stream)
        for output, input_path in [(path, "-"), ("-", path), ("-", "-")]:
            with pytest.raises(FofeError, match="also an input"):
                check_output(output, [input_path])


def test_a_protected_output_cannot_be_read(tmp_path):
    path = tmp_path / "text"
    path.write_bytes(b"Oslo")
    with pytest.raises(FofeError, match="also an input"), protect_outputs(path), open_bytes(path):
        pass
    with open_bytes(path) as stream:
        assert stream.read() == b"Oslo"


@pytest.mark.parametrize("file_type", ["model", "HTML", None])
@pytest.mark.parametrize("existing_type", ["model", "HTML", None])
def test_an_output_never_replaces_a_file_of_another_type(tmp_path, file_type, existing_type):
    path = tmp_path / "existing"
    path.write_bytes(b"<!DOCTYPE html>" if existing_type == "HTML" else b"Ada B-PER")
    if existing_type == "model":
        write_tensors(path, {"weights": np.ones(1)}, {})
    if file_type == existing_type or (file_type, existing_type) == (None, "HTML"):
        check_output(path, file_type=file_type)
    else:
        with pytest.raises(FofeError, match="would replace"):
            check_output(path, file_type=file_type)


def test_a_name_that_is_too_long_is_rejected_first(tmp_path):
    with pytest.raises(FofeError, match="Choose another path"):
        check_output(tmp_path / ("x" * 300))


def test_a_long_multibyte_name_can_be_written_and_cleaned_up(tmp_path):
    path = tmp_path / ("名" * 80)
    with write_atomically(path) as stream:
        temporary_name = stream.name
    with open(temporary_name, "wb"):  # noqa: PTH123
        pass
    remove_temporary_files(path)
    assert list(tmp_path.iterdir()) == [path]
