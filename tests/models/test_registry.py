import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import fofe
from fofe.cli.main import main
from fofe.errors import ModelError
from fofe.jobs.recognizer_config import RecognizerConfig
from fofe.models.file import BUNDLED, load_model
from fofe.models.registry import BundledModel, list_bundled_models, resolve_model_path

SMALL_MODEL_PATH = Path(__file__).parents[1] / "stored_models" / "format_2" / "thesis.fofe"
TEXT = "Ada Lovelace lived in London."


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def second_model(monkeypatch):
    entry = BundledModel("xx-small", SMALL_MODEL_PATH, "en", ["LOC", "PER"], "For tests")
    models = (*list_bundled_models(), entry)
    monkeypatch.setattr("fofe.models.registry.list_bundled_models", lambda: models)


def run_cli(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("entry", list_bundled_models(), ids=lambda entry: entry.name)
def test_each_entry_describes_its_file(entry):
    model = load_model(entry.name)
    assert list(model.labels) == entry.labels
    assert model.tagging_options["language"] == entry.language


@pytest.mark.parametrize("name", [None, "bundled", "en"])
def test_the_default_model_has_three_names(name):
    assert resolve_model_path(name) == BUNDLED


def test_a_file_takes_precedence_over_a_name_but_a_directory_does_not():
    Path("en").mkdir()
    assert resolve_model_path("en") == BUNDLED
    Path("en").rmdir()
    for name in ("en", "bundled"):
        shutil.copy(SMALL_MODEL_PATH, name)
    assert load_model("en").labels == ("LOC", "PER")
    assert load_model("en").tagging_options == {}
    assert resolve_model_path("bundled") == resolve_model_path(None) == BUNDLED


@pytest.mark.parametrize("path", [Path("en"), "./en", "en.fofe"])
def test_a_path_is_never_a_name(path):
    with pytest.raises(ModelError, match="No such file or directory"):
        load_model(path)


def test_a_misspelt_name_gets_a_suggestion(second_model):
    with pytest.raises(ModelError, match=r"^XX_small: .*Did you mean xx-small\? .*en, .*xx-small"):
        fofe.load("XX_small")


@pytest.mark.parametrize(
    "arguments",
    [
        ["tag", "--text", TEXT, "-m"],
        ["explain", TEXT, "-m"],
        ["info", "--json"],
    ],
)
def test_commands_accept_a_name(second_model, arguments):
    by_name = run_cli(*arguments, "xx-small").replace('{"language": "en"}', "{}")
    assert by_name == run_cli(*arguments, SMALL_MODEL_PATH)


def test_jobs_evaluation_and_adapting_accept_a_name(second_model, sample_path):
    Path("input.txt").write_text(TEXT, "utf-8")
    run_cli("tag", "input.txt", "-m", "xx-small", "--output-dir", "parts")
    assert Path("parts", "_SUCCESS").exists()
    mentions = [fofe.Mention(0, 12, "PER", "Ada Lovelace"), fofe.Mention(22, 28, "LOC", "London")]
    gold = [fofe.Document(TEXT, mentions)]
    assert fofe.evaluate("xx-small", gold).f1 == 100
    adapted = fofe.train(sample_path, "adapted", init="xx-small", epochs=1, min_steps=0)
    assert adapted.labels[:2] == ("LOC", "PER")


def test_a_worker_receives_the_name_and_checks_the_content(second_model):
    config = RecognizerConfig("xx-small").with_absolute_paths()
    assert config.path == "xx-small"
    assert config.compute_checksums() == RecognizerConfig(str(SMALL_MODEL_PATH)).compute_checksums()


def test_the_models_command_lists_each_model():
    default, *_ = summaries = json.loads(run_cli("models", "--json"))
    assert [summary["name"] for summary in summaries] == [m.name for m in list_bundled_models()]
    assert (default["name"], default["size_bytes"]) == ("en", BUNDLED.stat().st_size)
    assert all(text in run_cli("models") for text in ("MB", "LOC, MISC", default["description"]))
