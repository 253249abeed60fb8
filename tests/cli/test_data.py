import hashlib
import re
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from click.testing import CliRunner

from fofe.cli.main import main
from fofe.corpora import datasets

CONTENT = b"Orla B-PER\nwon O\n"


def run_cli(*arguments):
    return CliRunner().invoke(main, ["data", *map(str, arguments)])


@pytest.fixture
def served_path(tmp_path, monkeypatch):
    """The one file of a corpus called `toy`, served on loopback."""
    path = tmp_path / "server" / "toy.conll"
    path.parent.mkdir()
    path.write_bytes(CONTENT)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=path.parent))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    toy = datasets.Dataset(
        *("toy", "English", "One sentence", "CC0", "The toy's makers"),
        url=f"http://127.0.0.1:{server.server_port}/",
        checksums={path.name: hashlib.sha256(CONTENT).hexdigest()},
    )
    monkeypatch.setattr(datasets, "list_datasets", lambda: [toy])
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield path
    server.shutdown()
    server.server_close()


def test_list_names_every_corpus_with_its_licence():
    rows = run_cli("list").stdout.splitlines()[1:]
    for row, dataset in zip(rows, datasets.list_datasets(), strict=True):
        assert row.startswith(dataset.name) and dataset.licence in row


def test_every_download_is_pinned():
    sample, *downloads = datasets.list_datasets()
    assert sample.name == "sample"
    for dataset in downloads:
        assert re.match("https://.*/[0-9a-f]{40}/", dataset.url)
        assert {len(checksum) for checksum in dataset.checksums.values()} == {64}


def test_the_sample_needs_no_network():
    result = run_cli("get", "sample")
    assert Path(result.stdout.strip()).read_text("utf-8").startswith("-DOCSTART-")
    assert "model-labelled" in result.stderr


def test_a_corpus_is_downloaded_once(served_path):
    first = run_cli("get", "toy")
    assert Path(first.stdout.strip()).read_bytes() == CONTENT
    assert "CC0" in first.stderr and "The toy's makers" in first.stderr
    served_path.unlink()
    assert run_cli("get", "toy").stdout == first.stdout


def test_a_corrupt_copy_is_fetched_again(served_path):
    cached = Path(run_cli("get", "toy").stdout.strip())
    cached.write_bytes(b"Orla")
    run_cli("get", "toy")
    assert cached.read_bytes() == CONTENT


def test_a_changed_download_is_discarded(served_path):
    served_path.write_bytes(b"something else")
    result = run_cli("get", "toy")
    assert result.exit_code == 1 and "checksum" in result.stderr
    assert not list((datasets.get_cache_directory("corpora") / "toy").iterdir())


def test_a_failed_download_points_to_the_sample(served_path):
    served_path.unlink()
    result = run_cli("get", "toy")
    assert result.exit_code == 1 and "fofe data get sample" in result.stderr


def test_an_unusable_cache_names_the_variable(served_path, monkeypatch):
    monkeypatch.setenv("FOFE_CACHE", str(served_path))
    assert "FOFE_CACHE" in run_cli("get", "toy").stderr


def test_copies_never_replace_a_changed_file(tmp_path):
    copy = tmp_path / "new" / "sample.conll"
    for _ in range(2):
        assert run_cli("get", "sample", "-o", copy.parent).stdout.strip() == str(copy)
    copy.write_text("corrected", "utf-8")
    assert run_cli("get", "sample", "-o", copy.parent).exit_code == 1
    assert copy.read_text("utf-8") == "corrected"


def test_an_unknown_name_lists_the_known_ones():
    result = run_cli("get", "conll2003")
    assert result.exit_code == 1 and "wikigold" in result.stderr
