import json
import shutil
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import fofe
from fofe.cli.main import main

FAST_TRAINING_FLAGS = (
    "--vectors none --device cpu --width 16 --word-hidden 32 --learning-rate 0.01 --min-steps 0"
)


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch, sample_path):
    monkeypatch.chdir(tmp_path)
    shutil.copy(sample_path, "sample.conll")


def run_cli(command, status=0):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def get_model_info(path):
    return json.loads(run_cli(f"info {path} --json").stdout)


def split_sample_corpus():
    """Write each fifth sentence to test.conll, and the others to train.conll."""
    sentences = Path("sample.conll").read_text(encoding="utf-8").strip().split("\n\n")
    Path("test.conll").write_text("\n\n".join(sentences[::5]), encoding="utf-8")
    del sentences[::5]
    Path("train.conll").write_text("\n\n".join(sentences), encoding="utf-8")


def test_the_model_generalises_to_unseen_sentences():
    split_sample_corpus()
    result = run_cli(
        f"train train.conll --dev test.conll -o model --epochs 80 {FAST_TRAINING_FLAGS}"
    )
    f1 = json.loads(run_cli("eval model test.conll --json").stdout)["f1"]
    assert f1 > 50
    assert result.stdout == ""
    assert "Training on the CPU." in result.stderr
    assert f"dev F1 {f1:.2f} at threshold" in result.stderr.splitlines()[-1]
    assert {path.name for path in Path().iterdir() if path.suffix != ".conll"} == {"model"}


def test_every_dev_file_is_used():
    split_sample_corpus()
    flags = f"--dev train.conll --dev test.conll --epochs 1 {FAST_TRAINING_FLAGS}"
    run_cli(f"train sample.conll -o model {flags}")
    metadata = fofe.load("model").model.training_metadata
    assert (metadata["dev_files"], metadata["dev"]["gold"]) == (["train.conll", "test.conll"], 419)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_the_report_of_a_private_model_is_private():
    Path("model").touch(0o600)
    for _ in range(2):  # The second run replaces the first's report.
        run_cli(f"train sample.conll -o model --report run.html --epochs 1 {FAST_TRAINING_FLAGS}")
        assert Path("run.html").stat().st_mode & 0o777 == 0o600


def test_flags_override_the_config_and_the_model_keeps_both():
    Path("run.toml").write_text(
        "epochs = 1\nseed = 5\nspan-hidden = 8\nnested = true\n", encoding="utf-8"
    )
    run_cli(f"train sample.conll -o model --config run.toml --seed 0 --flat {FAST_TRAINING_FLAGS}")
    expected = {"epochs": 1, "span_hidden": 8, "seed": 0, "nested": False, "width": 16}
    assert get_model_info("model")["settings"].items() >= expected.items()


def test_an_ensemble_counts_all_its_parameters():
    run_cli(f"train sample.conll -o one --epochs 1 {FAST_TRAINING_FLAGS}")
    assert (
        "network 2 of 2"
        in run_cli(
            f"train sample.conll -o two --epochs 1 --ensemble 2 {FAST_TRAINING_FLAGS}"
        ).stderr
    )
    assert get_model_info("two")["parameters"] == 2 * get_model_info("one")["parameters"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.conll", "missing.conll: No such file"),
        ("bad.conll", "bad.conll:2: "),
        ("empty.conll", "empty.conll:1: "),
        ("plain.conll", "plain.conll:1: no mentions"),
        ("sample.conll --dev other.conll", "other.conll:1: the dev data shares no type"),
        ("sample.conll --dev missing.conll", "missing.conll: No such file"),
        ("sample.conll --epochs 0", "epochs cannot be 0"),
        ("sample.conll --dropout nan", "dropout cannot be nan"),
        ("sample.conll --hidden 8", "The stacked preset has no setting 'hidden'"),
        ("sample.conll --config bad.toml", "bad.toml:2: The stacked preset has no setting 'epoch'"),
        ("sample.conll -o missing/model", "missing/model: its directory is missing"),
        ("sample.conll -o .", ".: Is a directory"),
        ("sample.conll -o -", "-: a model cannot go to a pipe"),
        pytest.param(f"sample.conll -o {'m' * 250}", "m" * 250, id="long name"),
        ("sample.conll -o sample.conll", "sample.conll: the output"),
        ("sample.conll --dev small.conll -o small.conll", "small.conll: the output"),
        ("sample.conll --report model", "model: the report would replace the model"),
        ("sample.conll -o new --report ./new", "./new: the report would replace the model"),
        ("sample.conll --report model.checkpoint", "model.checkpoint: the report would replace"),
        ("sample.conll --report -", "-: the report cannot go to a pipe"),
        ("sample.conll -o small.conll", "small.conll: the output would replace a file that is no"),
        ("sample.conll --report small.conll", "small.conll: the output would replace a file"),
        ("sample.conll --init model", "The --init model has its own vectors"),
    ],
)
def test_a_user_error_is_one_line_and_changes_no_file(arguments, message, model_path):
    contents = {
        "bad.conll": "Oslo B-LOC\nis\nnice O\n",
        "empty.conll": "",
        "plain.conll": "It O\nrains O\n",
        "other.conll": "Oslo B-CITY\n",
        "small.conll": "Oslo B-LOC\n",
        "bad.toml": "seed = 1\nepoch = 2\n",
    }
    for name, content in contents.items():
        Path(name).write_text(content, encoding="utf-8")
    shutil.copy(model_path, "model")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    output = "" if " -o " in arguments else "-o model"
    [line] = run_cli(
        f"train {output} {arguments} {FAST_TRAINING_FLAGS}", status=1
    ).stderr.splitlines()
    assert line.startswith(f"Error: {message}")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
