import csv
import gzip
import io
import json
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import fofe
from fofe.cli.main import main
from fofe.corpora.reading import read_corpus
from fofe.corpora.records import plain_text
from fofe.jobs.partitioned_output import LOCK_NAME
from fofe.storage.locking import lock_output, lock_output_file

TAG_COMMAND = [sys.executable, "-c", "from fofe.cli.main import run; run()", "tag"]
TEXT = "Ada Lovelace flew to London."
VALID_LINE = json.dumps({"text": TEXT}) + "\n"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and permissions")


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_tag(*arguments, input=None, exit_code=0):
    result = CliRunner().invoke(main, ["tag", *arguments], input, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def get_error_message(*arguments, input=None):
    return run_tag(*arguments, input=input, exit_code=1).stderr


def write_file(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(text.encode())


def read_file(path):
    return Path(path).read_bytes().decode()


def parse_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def parse_table(text):
    return list(csv.DictReader(io.StringIO(text)))


def get_names(result):
    return [(span["text"], span["label"]) for span in result["spans"]]


def read_directory(directory):
    return {path.name: path.read_bytes() for path in sorted(Path(directory).iterdir())}


def test_text_gives_what_the_library_gives():
    spans = [pytest.approx(mention._asdict(), abs=1e-4) for mention in fofe.load()(TEXT)]
    assert len(spans) == 2
    assert parse_lines(run_tag("--text", TEXT).stdout) == [{"text": TEXT, "spans": spans}]


def test_standard_input_is_one_document_or_one_for_each_line():
    [whole] = parse_lines(run_tag(input=b"\xef\xbb\xbfWe flew to\r\nLondon\r\n").stdout)
    assert (whole["text"], whole["file"]) == ("We flew to\r\nLondon\r\n", "-")
    assert [(span["start"], span["end"]) for span in whole["spans"]] == [(12, 18)]
    lines = parse_lines(run_tag("--format", "lines", "--threads", "2", input="a\nb\n").stdout)
    assert [(each["text"], each["line"]) for each in lines] == [("a", 1), ("b", 2)]
    assert parse_lines(run_tag(input="").stdout)[0]["spans"] == []


def test_labels_and_gazetteers_accumulate():
    write_file("a.csv", "aspirin,DRUG\n")
    write_file("b.csv", "migraine,DISEASE\n")
    result = run_tag(
        *("--text", f"{TEXT} She took aspirin for a migraine."),
        *("--gazetteer", "a.csv", "--gazetteer", "b.csv"),
        *("--labels", "LOC,DRUG", "--labels", "DISEASE"),
    )
    expected = [("London", "LOC"), ("aspirin", "DRUG"), ("migraine", "DISEASE")]
    assert get_names(json.loads(result.stdout)) == expected


def test_a_name_with_two_labels_is_rejected():
    write_file("a.csv", "Jordan,LOC\nJordan,PER\n")
    assert "Jordan" in get_error_message("--text", "Jordan", "--gazetteer", "a.csv")


def test_map_renames_the_predicted_types():
    result = run_tag("--text", TEXT, "--map", "PER=PERSON", "--map", "LOC=O")
    assert get_names(json.loads(result.stdout)) == [("Ada Lovelace", "PERSON")]
    assert "--map names 'PERR'" in run_tag("--text", TEXT, "--map", "PERR=O").stderr


def test_another_language_gets_one_warning():
    write_file("in.txt", "Los diputados creen que la nueva ley es mala para el país.\n" * 5)
    result = run_tag("in.txt", "--format", "lines", "--output-dir", "out", "--part-size", "1")
    assert result.stderr.count("Warning: ") == 1 and "English" in result.stderr


def test_a_corpus_keeps_its_tokens_and_loses_its_tags():
    write_file("eng.testb", "We PRP O\nleft VBD B-OLD\nLondon NNP O\n. . O\n")
    run_tag("eng.testb", "-o", "out.conll")
    [document] = read_corpus("out.conll")
    assert document.text == "We left London ."
    assert [(mention.text, mention.label) for mention in document.mentions] == [("London", "LOC")]


def test_tac_source_gives_a_tac_table():
    write_file("D1.xml", "<doc><p>We left London.</p></doc>")
    assert "\tLondon\tD1:16-21\t" in run_tag("D1.xml", "--format", "tac", "--to", "tac").stdout


def test_the_file_extension_selects_the_output_format():
    write_file("a.txt", f"a <script> {TEXT}")
    write_file("b.txt", TEXT)
    run_tag("a.txt", "-o", "out.html.gz", "--markup", "none")
    page = gzip.decompress(Path("out.html.gz").read_bytes()).decode()
    assert "<mark" in page and "<script>" not in page
    run_tag("a.txt", "b.txt", "-o", "out.json")
    assert json.loads(read_file("out.json")) == parse_lines(run_tag("a.txt", "b.txt").stdout)
    assert "cannot write a .parquet file" in get_error_message("a.txt", "-o", "out.parquet")


def test_brat_output_is_a_directory():
    write_file("a.txt", TEXT)
    run_tag("a.txt", "--to", "brat", "-o", "out")
    [document] = read_corpus("out")
    assert [mention.text for mention in document.mentions] == ["Ada Lovelace", "London"]
    assert "also an input" in get_error_message("a.txt", "--to", "brat", "-o", ".")
    assert "requires -o" in run_tag("a.txt", "--to", "brat", exit_code=2).stderr


def test_a_table_keeps_the_other_fields():
    write_file("in.csv", f"key,title,body,date\n17,News,{TEXT},1843-08-01\n")
    run_tag("in.csv", "--field", "body", "-o", "out.csv")
    rows = parse_table(read_file("out.csv"))
    assert [(row["text"], row["key"], row["title"], row["date"]) for row in rows] == [
        (name, "17", "News", "1843-08-01") for name in ("Ada Lovelace", "London")
    ]
    assert "body" not in rows[0]


def test_a_name_with_markup_has_its_visible_text():
    text = "<p>We met <b>Ada</b> Lovelace in London.</p>"
    write_file("in.html", text)
    person, city = json.loads(run_tag("in.html").stdout)["spans"]
    assert person["text"] == text[person["start"] : person["end"]] == "Ada</b> Lovelace"
    assert person["visible_text"] == "Ada Lovelace" and "visible_text" not in city
    assert parse_table(run_tag("in.html", "--to", "csv").stdout)[0]["text"] == "Ada Lovelace"


def test_a_long_text_file_has_the_same_offsets_in_every_output():
    text = "\n" * 1_200_000 + TEXT
    write_file("in.txt", text)
    [result] = parse_lines(run_tag("in.txt").stdout)
    rows = parse_table(run_tag("in.txt", "--to", "csv").stdout)
    expected = [text.index("Ada"), text.index("London")]
    assert [span["start"] for span in result["spans"]] == expected
    assert [int(row["start"]) for row in rows] == expected
    assert result["offset"] == 0


def test_a_file_above_the_document_limit_gives_passages_with_offsets(monkeypatch):
    monkeypatch.setattr(plain_text, "MAX_DOCUMENT_LENGTH", 100)
    monkeypatch.setattr(plain_text, "MAX_PASSAGE_LENGTH", 50)
    write_file("in.txt", f"{TEXT}\n\n" * 5)
    results = parse_lines(run_tag("in.txt").stdout)
    starts = [result["offset"] + span["start"] for result in results for span in result["spans"]]
    assert len(results) == 5
    assert starts == [30 * index + start for index in range(5) for start in (0, 21)]
    rows = parse_table(run_tag("in.txt", "--to", "csv").stdout)
    assert [int(row["start"]) for row in rows] == starts


def test_an_invalid_record_stops_the_job_and_keeps_the_old_output():
    write_file("in.jsonl", VALID_LINE + "{broken\n" + VALID_LINE)
    write_file("out.jsonl", "old")
    assert "in.jsonl:2: " in get_error_message("in.jsonl", "-o", "out.jsonl")
    assert read_file("out.jsonl") == "old"
    assert set(read_directory(".")) == {"in.jsonl", "out.jsonl"}


@pytest.mark.parametrize(
    ("options", "line_count"), [([], 1500), (["--threads", "2"], 1500), (["--to", "tsv"], 3001)]
)
def test_results_before_an_invalid_record_are_printed(options, line_count):
    write_file("in.jsonl", VALID_LINE * 1500 + "{broken\n")
    assert run_tag("in.jsonl", *options, exit_code=1).stdout.count("\n") == line_count


@pytest.mark.parametrize("skip", [["--on-error", "skip"], ["--skip-bad-rows"]])
def test_skipped_records_are_saved_and_counted(skip):
    write_file("in.jsonl", VALID_LINE + "{broken\n" + VALID_LINE)
    assert "Skipped 1 of 3" in run_tag("in.jsonl", "-o", "out.jsonl", *skip).stderr
    assert [each["line"] for each in parse_lines(read_file("out.jsonl"))] == [1, 3]
    [entry] = parse_lines(read_file("out.jsonl.rejects"))
    assert entry.pop("error").startswith("in.jsonl:2: ")
    assert entry == {"file": "in.jsonl", "line": 2, "record": "{broken"}
    assert "in.jsonl:2:" in run_tag("in.jsonl", *skip).stderr
    assert "No record" in get_error_message("in.jsonl", *skip, "--field", "x")


def test_a_rerun_removes_stale_rejects_and_temporary_files():
    write_file("in.jsonl", VALID_LINE + "{broken\n")
    run_tag("in.jsonl", "-o", "out", "--on-error", "skip")
    write_file(".out.0a0a0a0a.part", "left by a killed run")
    write_file(".out.rejects.0a0a0a0a.part", "left by a killed run")
    run_tag("--text", TEXT, "-o", "out")
    assert set(read_directory(".")) == {"in.jsonl", "out"}


def test_another_file_named_like_the_rejects_is_kept():
    write_file("out.rejects", "Applicants that we turned down")
    run_tag("--text", TEXT, "-o", "out")
    assert "no such list" in get_error_message("--text", TEXT, "-o", "out", "--on-error", "skip")
    assert read_file("out.rejects") == "Applicants that we turned down"


@posix_only
def test_rejects_and_parts_are_as_private_as_their_output():
    write_file("in.jsonl", VALID_LINE + "{broken\n")
    Path("out").touch(mode=0o600)
    run_tag("in.jsonl", "-o", "out", "--on-error", "skip")
    job = ("in.jsonl", "--output-dir", "parts", "--on-error", "skip")
    run_tag(*job)
    Path("parts/_job.json").chmod(0o600)
    Path("parts/part-000000.jsonl").unlink()
    run_tag(*job)
    paths = [Path("out.rejects"), *Path("parts").iterdir()]
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o600}


@pytest.mark.parametrize("output", ["in/a.txt", "names.csv", "d.txt"])
def test_no_input_is_overwritten(output):
    for path in ("in/a.txt", "d.txt"):
        write_file(path, TEXT)
    write_file("d.ann", "T1\tPER 0 12\tAda Lovelace\n")
    write_file("names.csv", "London,LOC\n")
    content = read_file(output)
    message = get_error_message("in", "d.ann", "--gazetteer", "names.csv", "-o", output)
    assert "also an input" in message
    assert read_file(output) == content


@pytest.mark.parametrize("arguments", [["-o", "f"], ["--format", "lines"], ["f"]])
def test_a_redirected_input_is_not_written_to(arguments):
    write_file("f", TEXT)
    with Path("f").open("rb") as stdin, Path("f").open("ab") as stdout:
        process = subprocess.run(
            [*TAG_COMMAND, *arguments], stdin=stdin, stdout=stdout, stderr=subprocess.PIPE
        )
    assert process.returncode == 1 and b"also an input" in process.stderr
    assert read_file("f") == TEXT


def test_a_redirection_into_the_input_directory_is_not_read():
    write_file("in/a.txt", TEXT)
    with Path("in/z.txt").open("wb") as output:
        subprocess.run([*TAG_COMMAND, "in"], stdout=output, check=True)
    assert [each["text"] for each in parse_lines(read_file("in/z.txt"))] == [TEXT]


def test_a_rerun_writes_only_the_missing_parts():
    write_file("in/a.jsonl", VALID_LINE * 10 + "{broken\n" + VALID_LINE * 10)
    job = ("in", "--output-dir", "in/out", "--part-size", "500")
    run_tag(*job, "--field", "mistyped", exit_code=1)
    run_tag(*job, exit_code=1)
    assert set(read_directory("in/out")) == {"_job.json", "part-000000.jsonl", "part-000001.jsonl"}
    write_file("in/out/.part-000002.jsonl.0a0a.part", "left by a killed run")
    assert "written: 3; skipped as already there: 2" in run_tag(*job, "--on-error", "skip").stderr
    finished = read_directory("in/out")
    assert "_SUCCESS" in finished and len(finished) == 8
    assert len(parse_lines(finished["_rejects.ndjson"].decode())) == 1
    parts = b"".join(data for name, data in finished.items() if name.startswith("part"))
    assert [each["line"] for each in parse_lines(parts.decode())] == [*range(1, 11), *range(12, 22)]

    Path("in/out/part-000001.jsonl").unlink()
    assert "written: 1;" in run_tag(*job, "--on-error", "skip").stderr
    assert read_directory("in/out") == finished


def test_the_directory_of_another_job_is_rejected():
    write_file("in.txt", TEXT)
    job = ("in.txt", "--output-dir", "out")
    run_tag(*job)
    before = read_directory("out")
    assert "differs in: threshold" in get_error_message(*job, "--threshold", "0.9")
    assert "differs in: markup" in get_error_message(*job, "--markup", "html")
    write_file("in.txt", TEXT.upper())
    assert "differs in: files" in get_error_message(*job)
    assert read_directory("out") == before
    assert "contains other files" in get_error_message("in.txt", "--output-dir", ".")
    assert "--output-dir must be able" in get_error_message("--output-dir", "new", input=TEXT)


def test_a_second_run_on_one_output_is_rejected():
    write_file("in.txt", TEXT)
    Path("parts").mkdir()
    with lock_output(Path("parts"), Path("parts", LOCK_NAME)), lock_output_file("out"):
        assert "another run" in get_error_message("in.txt", "--output-dir", "parts")
        assert "another run" in get_error_message("in.txt", "-o", "out")
        run_tag("in.txt", "-o", "other")
    assert {path.name for path in Path().rglob("*")} == {"in.txt", "other", "parts"}


def test_compiling_is_announced(monkeypatch):
    monkeypatch.setattr("fofe.tagging.recognizer.is_compiled", lambda: False)
    assert "Compiling" in run_tag("--text", TEXT).stderr


def start_tag_on_pipe(*arguments):
    """Start the command, and write one line to its standard input, which stays open."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen([*TAG_COMMAND, *arguments], bufsize=0, **pipes)
    process.stdin.write(VALID_LINE.encode())
    return process


def read_error_lines(process):
    return [line for line in process.stderr if not line.startswith(b"Compiling")]


@pytest.mark.parametrize("options", [[], ["--format", "lines", "--threads", "2"]])
def test_results_appear_while_the_input_is_open_and_a_closed_pipe_ends_quietly(options):
    with start_tag_on_pipe(*options) as process:
        assert ("London", "LOC") in get_names(json.loads(process.stdout.readline()))
        process.stdout.close()
        process.stdin.write(VALID_LINE.encode())
        assert (read_error_lines(process), process.wait()) == ([], 0)


@posix_only
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGHUP"])
def test_termination_leaves_no_temporary_file(signal_name):
    if signal.getsignal(signal.Signals[signal_name]) == signal.SIG_IGN:
        pytest.skip("the signal is ignored, as under nohup")
    with start_tag_on_pipe("-o", "out") as process:
        # This exceeds a pipe's capacity, so it returns only after the output has been opened.
        process.stdin.write(VALID_LINE.encode() * 5000)
        assert list(Path().glob(".out.*.part"))
        process.send_signal(signal.Signals[signal_name])
        assert process.wait() == -signal.Signals[signal_name]
    assert read_directory(".") == {}


@pytest.mark.parametrize(
    "value", ["NaN", "[-Infinity,null]", "1" + "0" * 30, "1e400", r'"ö\ud83d"', r'"ö\u2028"', "0.1"]
)
def test_the_values_of_other_fields_are_unchanged(value):
    prefix = f'{{"text":"","own":{value},'
    assert run_tag("--format", "jsonl", input=prefix + '"id":1}').stdout.startswith(prefix)


@pytest.mark.parametrize("format", ["doccano", "prodigy", "label-studio"])
def test_pre_annotations_keep_the_other_fields(tmp_path, format):
    path = tmp_path / "articles.csv"
    path.write_text("id,title,body\n7,Travel,Ada flew to Oslo.\n", encoding="utf-8")
    result = CliRunner().invoke(main, ["tag", str(path), "--field", "body", "--to", format])
    task = json.loads(result.stdout)
    task = task[0] if format == "label-studio" else task
    assert task["meta"] == {"id": "7", "title": "Travel"}
