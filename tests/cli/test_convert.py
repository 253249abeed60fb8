import json
import subprocess
import sys
from compression import zstd

import pytest
from click.testing import CliRunner

from fofe.cli.main import main

ROWS = "Åsa\tB-PER\nleft\tO\n\n"


def run_cli(*arguments, stdin=None):
    return CliRunner().invoke(main, ["convert", *map(str, arguments)], input=stdin)


def test_standard_input_to_json_lines_and_back():
    converted = run_cli("-", "--to", "jsonl", "--map", "PER=person", stdin=ROWS)
    assert json.loads(converted.stdout)["spans"] == [
        {"start": 0, "end": 3, "label": "person", "text": "Åsa"}
    ]
    assert (
        run_cli("-", "--to", "conll", "--map", "person=PER", stdin=converted.stdout).stdout == ROWS
    )


def test_several_files_become_one(tmp_path):
    (tmp_path / "a").write_text(ROWS, encoding="latin-1")
    run_cli(*[tmp_path / "a"] * 2, "--encoding", "latin-1", "--to", "conll", "-o", tmp_path / "b")
    assert (tmp_path / "b").read_bytes() == ROWS.encode() * 2


def test_an_input_is_never_overwritten(tmp_path):
    (tmp_path / "a").write_bytes(ROWS.encode())
    result = run_cli(tmp_path / "a", "--to", "jsonl", "-o", tmp_path / "a")
    assert (result.exit_code, (tmp_path / "a").read_bytes()) == (1, ROWS.encode())


def test_a_rejected_corpus_prints_nothing():
    result = run_cli("-", "--to", "conll", stdin="a O O\n\nb B-X B-Y\nc I-X O\n")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith("Error: <stdin>:3: ")


def test_skipped_rows_are_counted_on_standard_error():
    result = run_cli(
        "-", "--to", "conll", "--skip-bad-rows", stdin=ROWS.replace("\n", "\nodd\n", 1)
    )
    assert result.stdout == ROWS
    assert "skipped" in result.stderr.lower()


def test_a_map_without_a_new_name():
    result = run_cli("-", "--to", "conll", "--map", "PER", stdin=ROWS)
    assert (result.exit_code, "OLD=NEW" in result.stderr) == (2, True)


def test_a_users_reader(tmp_path, monkeypatch):
    (tmp_path / "own_reader.py").write_text(
        "from fofe import Document\n"
        "def read(path, options): yield Document('hi', [], [(0, 2)], [0])\n",
        "utf-8",
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert run_cli("any", "--format", "own_reader:read", "--to", "conll").stdout == "hi\tO\n\n"


@pytest.mark.parametrize("arguments", [["convert", "-", "--to", "jsonl"], ["inspect", "-"]])
def test_column_files_need_no_numpy(arguments):
    script = (
        f"import sys; from fofe.cli.main import main; main({arguments}, standalone_mode=False); "
        "sys.exit('numpy' in sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script], input=b"a O", capture_output=True)
    assert result.returncode == 0, result.stderr


def test_a_file_that_a_reader_opens_is_never_overwritten(tmp_path):
    (tmp_path / "d.txt").write_bytes(b"Oslo")
    (tmp_path / "d.ann").write_bytes(b"T1\tLOC 0 4\tOslo\n")
    result = run_cli(tmp_path / "d.ann", "--to", "conll", "-o", tmp_path / "d.txt")
    assert (result.exit_code, (tmp_path / "d.txt").read_bytes()) == (1, b"Oslo")


def test_the_file_behind_standard_input_is_never_overwritten(tmp_path, monkeypatch):
    path = tmp_path / "a"
    path.write_bytes(ROWS.encode())
    with path.open(encoding="utf-8") as stream, pytest.raises(Exception, match="also an input"):
        monkeypatch.setattr("sys.stdin", stream)
        main(["convert", "-", "--to", "jsonl", "-o", str(path)], standalone_mode=False)
    assert path.read_bytes() == ROWS.encode()


def test_zstandard_round_trip(tmp_path):
    run_cli("-", "--to", "jsonl", "-o", tmp_path / "a.zst", stdin=ROWS)
    assert json.loads(zstd.decompress((tmp_path / "a.zst").read_bytes()))["text"] == "Åsa left"
    assert run_cli(tmp_path / "a.zst", "--to", "conll").stdout == ROWS


def test_brat_round_trip_through_a_directory(tmp_path):
    assert run_cli("-", "--to", "brat", stdin=ROWS).exit_code == 2
    run_cli("-", "--to", "brat", "-o", tmp_path / "brat", stdin=ROWS)
    assert run_cli(tmp_path / "brat", "--to", "conll").stdout.endswith(ROWS)


def test_a_killed_runs_temporary_file_is_removed(tmp_path):
    (tmp_path / ".a.0123abcd.part").touch()
    run_cli("-", "--to", "conll", "-o", tmp_path / "a", stdin=ROWS)
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
