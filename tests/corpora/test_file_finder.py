import os
from pathlib import Path

import pytest

from fofe.corpora.file_finder import find_files
from fofe.errors import CorpusError, CorpusWarning

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links and named pipes")


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create_files(names):
    for path in map(Path, names.split()):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def test_a_directory_gives_its_files_in_order_without_metadata():
    create_files("in/b in/a/z in/_posts/_index.md in/.git/x in/.hidden in/out/part in/_SUCCESS")
    create_files("in/_committed_1 in/_temporary/0/x in/_metadata in/_job.json in/_delta_log/0")
    expected = ["in/_posts/_index.md", "in/a/z", "in/b"]
    assert [Path(file).as_posix() for file in find_files(["in"], "in/out")] == expected


@posix_only
def test_links_are_followed_and_cycles_end():
    create_files("in/a other/b")
    Path("in/link").symlink_to("../other")
    Path("other/back").symlink_to("../in")
    assert find_files(["in"]) == ["in/a", "in/link/b"]


@posix_only
def test_a_named_pipe_in_a_directory_is_skipped():
    create_files("in/a")
    os.mkfifo("in/pipe")
    with pytest.warns(CorpusWarning, match="in/pipe: skipped"):
        assert find_files(["in"]) == ["in/a"]


@pytest.mark.parametrize(
    ("path", "message"), [("missing", "No such file"), ("in", "no files"), ("", "is empty")]
)
def test_a_path_without_files(path, message):
    create_files("in/.hidden")
    with pytest.raises(CorpusError, match=message):
        find_files([path])
