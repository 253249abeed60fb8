import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from fofe.cli.main import main

CASES = Path(__file__).parents[1] / "cases"
EXPECTED = {
    name: case
    for name, case in json.loads((CASES / "expected.json").read_text(encoding="utf-8")).items()
    if name.startswith("score/")
}


def run_score(*arguments, stdin=None):
    return CliRunner().invoke(main, ["score", *map(str, arguments)], input=stdin)


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "f1" in case])
def test_scores_as_conlleval_does(name):
    scores = json.loads(run_score(CASES / name, "--json").stdout)
    for key in ("precision", "recall", "f1"):
        assert scores[key] == EXPECTED[name][key]


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "error" in case])
def test_bad_file_gives_one_line(name):
    result, error = run_score(CASES / name), EXPECTED[name]["error"]
    assert (result.exit_code, result.stdout) == (1, "")
    [message] = result.stderr.splitlines()
    assert f"{CASES / name}:{error['line']}: " in message
    assert all(word in message.lower() for word in error["names"])


def test_tables_from_standard_input():
    result = run_score("-", stdin="Orla B-PER B-PER\nVenn I-PER O\nof O O\nHalvex B-ORG B-ORG\n")
    assert result.stdout.splitlines() == [
        "Overall     Precision  Recall     F1  Correct  Predicted  Gold",
        "per entity      50.00   50.00  50.00        1          2     2",
        "per token      100.00   66.67  80.00        2          2     3",
        "",
        "Type  Precision  Recall      F1  Correct  Predicted  Gold",
        "ORG      100.00  100.00  100.00        1          1     1",
        "PER        0.00    0.00    0.00        0          1     1",
    ]


def test_scoring_does_not_import_numpy():
    program = "import sys; sys.modules['numpy'] = None; from fofe.cli.main import main; main()"
    arguments = [sys.executable, "-c", program, "score", CASES / "score/i_start.txt"]
    assert "80.00" in subprocess.check_output(arguments, encoding="utf-8")


@pytest.mark.corpora
def test_published_predictions(data_directory):
    chunks = json.loads(run_score(data_directory / "scorer/output.txt.gz", "--json").stdout)
    names = json.loads(run_score(data_directory / "scorer/fofe.testb.gz", "--json").stdout)
    assert (chunks["f1"], names["f1"], names["per_token"]["f1"]) == (74.35, 90.99, 91.85)
