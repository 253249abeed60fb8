"""Every corpus case, through the command line."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from fofe.cli.main import main

CASES = Path(__file__).parents[1] / "cases"
EXPECTED = {
    name: case
    for name, case in json.loads((CASES / "expected.json").read_text("utf-8")).items()
    if name.startswith("corpus/")
}
VALID_NAMES = [name for name, case in EXPECTED.items() if "error" not in case]
INVALID_NAMES = [name for name, case in EXPECTED.items() if "error" in case]


def run_case(command, name, *flags, is_piped=False):
    if name.endswith(".parquet"):
        pytest.importorskip("pyarrow")
    path = CASES / name
    arguments = [command, "-" if is_piped else str(path), *flags, *EXPECTED[name].get("args", [])]
    return CliRunner().invoke(main, arguments, input=path.read_bytes() if is_piped else None)


def parse_records(result):
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.split("\n") if line]


@pytest.mark.parametrize("name", VALID_NAMES)
def test_convert_gives_the_expected_mentions(name):
    records = parse_records(run_case("convert", name, "--to", "jsonl"))
    mentions = [
        [record["text"][span["start"] : span["end"]], span["label"]]
        for record in records
        for span in record["spans"]
    ]
    assert mentions == EXPECTED[name]["mentions"]


@pytest.mark.parametrize("name", VALID_NAMES)
def test_inspect_gives_the_expected_counts(name):
    [summary] = parse_records(run_case("inspect", name, "--json"))
    expected = EXPECTED[name] | {"mentions": len(EXPECTED[name]["mentions"])}
    keys = expected.keys() & {"documents", "sentences", "mentions"}
    assert {key: summary[key] for key in keys} == {key: expected[key] for key in keys}


@pytest.mark.parametrize("name", INVALID_NAMES)
def test_an_invalid_corpus_is_rejected_at_its_line(name):
    result = run_case("convert", name, "--to", "jsonl")
    expected = EXPECTED[name]["error"]
    assert (result.exit_code, result.stdout) == (1, "")
    assert f"{Path(name).name}:{expected['line']}: " in result.stderr
    assert all(word in result.stderr for word in expected["names"])


@pytest.mark.parametrize("is_piped", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize("name", VALID_NAMES)
def test_tag_reads_the_same_texts_as_convert(name, is_piped):
    converted = parse_records(run_case("convert", name, "--to", "spans"))
    tagged = parse_records(run_case("tag", name, "--to", "spans", is_piped=is_piped))
    assert [record["text"] for record in tagged] == [record["text"] for record in converted]
