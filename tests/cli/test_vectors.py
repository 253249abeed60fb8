import json
import sys

import pytest
from click.testing import CliRunner

from fofe.cli.main import main
from fofe.vectors.skipgram import choose_sample

TEXT = "The ferry left the harbour. A ferry came back.\n" * 20
NO_GENSIM = "PyPI has no gensim build for Python 3.14; conda-forge has one"


def run_cli(*arguments, stdin=None):
    return CliRunner().invoke(main, ["vectors", *map(str, arguments)], input=stdin)


def test_info_gives_the_row_as_in_the_file(cases):
    path = cases / "vectors" / "words_with_spaces.txt"
    result = run_cli("info", path, "--json", "--word", "Port Ansel")
    assert json.loads(result.stdout) == {"words": 4, "dim": 3, "vector": [-1.5, 0, 0.25]}
    assert json.loads(run_cli("info", path, "--json").stdout) == {
        "words": 4,
        "dim": 3,
        "vector": None,
    }
    assert run_cli("info", path, "--word", "Port").stdout == "words   4\ndim     3\nvector  1 2 3\n"


def test_info_reads_standard_input_afresh():
    for word_count in (1, 2):
        rows = "".join(f"w{i} {i} 1\n" for i in range(word_count))
        assert json.loads(run_cli("info", "-", "--json", stdin=rows).stdout)["words"] == word_count


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("no_header.txt", "no vector for 'quay'"),
        ("truncated_row.txt", "truncated_row.txt:3: "),
        ("absent.txt", "No such file"),
    ],
)
def test_an_error_is_one_line(cases, name, message):
    result = run_cli("info", cases / "vectors" / name, "--word", "quay")
    assert (result.exit_code, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert message in line


@pytest.mark.parametrize("name", ["v.vec", "v.vec.gz", "v.bin", "v.bin.zst"])
def test_trained_vectors_read_back(tmp_path, name):
    pytest.importorskip("gensim", reason=NO_GENSIM)
    result = run_cli("train", "-", "-o", tmp_path / name, "--dim", 8, "--lowercase", stdin=TEXT)
    assert result.exit_code == 0, result.stderr
    info = json.loads(run_cli("info", tmp_path / name, "--json", "--word", "harbour").stdout)
    assert (info["words"], info["dim"], len(info["vector"])) == (8, 8, 8)


def test_one_thread_repeats_a_run(tmp_path):
    pytest.importorskip("gensim", reason=NO_GENSIM)
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        run_cli("train", "-", "-o", tmp_path / name, "--threads", 1, "--seed", seed, stdin=TEXT)
    a, b, c = ((tmp_path / name).read_bytes() for name in "abc")
    assert a == b != c


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("text.txt", [], "also an input"),
        ("old.vec", ["--min-count", 100], "lower --min-count"),
        ("old.vec", ["--negatives", 0, "--no-hierarchical-softmax"], "Nothing would be learnt"),
    ],
)
def test_failed_training_changes_no_file(tmp_path, output, options, message):
    pytest.importorskip("gensim", reason=NO_GENSIM)
    files = {"text.txt": TEXT, "old.vec": "old 1 2\n"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    result = run_cli("train", tmp_path / "text.txt", "-o", tmp_path / output, *options)
    assert result.exit_code == 1
    assert message in result.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_training_without_gensim_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    result = run_cli("train", "-", "-o", tmp_path / "v.vec", stdin=TEXT)
    [line] = result.stderr.splitlines()
    assert result.exit_code == 1
    assert "conda install -c conda-forge gensim" in line


@pytest.mark.parametrize(("token_count", "expected"), [(500, 0), (10**6, 1e-3), (10**9, 1e-5)])
def test_subsampling_scales_with_the_corpus(token_count, expected):
    assert choose_sample(token_count) == expected
