import sys
from unittest.mock import Mock

import huggingface_hub
import pytest
from click.testing import CliRunner
from huggingface_hub import errors

import fofe
from fofe.cli.main import main
from fofe.errors import FofeError, ModelError
from fofe.jobs.recognizer_config import RecognizerConfig
from fofe.models.external import ExternalModel, find_external_model


@pytest.fixture(autouse=True)
def make_model_directories(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "bert/config.json bert/checkpoint-1/config.json ruler/config.cfg en_file".split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("hf:owner/name", ExternalModel("hf", "owner/name")),
        ("spacy:en_name", ExternalModel("spacy", "en_name")),
        ("bert", ExternalModel("hf", "bert")),
        ("ruler", ExternalModel("spacy", "ruler")),
        *[(name, None) for name in (None, "en", "en_file", "en_missing", "py_compile", ".")],
    ],
)
def test_find_external_model(name, expected):
    assert find_external_model(name) == expected


def test_prefix_without_name_is_rejected():
    with pytest.raises(ModelError, match="expected a name or a directory after hf:"):
        find_external_model("hf:")


def test_job_identifies_directory_by_its_files(tmp_path):
    config = RecognizerConfig("bert").with_absolute_paths()
    assert config.files == (str(tmp_path / "bert" / "config.json"),)


def test_job_identifies_hub_model_by_its_commit(monkeypatch):
    download = Mock(return_value="cache/snapshots/abc123/config.json")
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    config = RecognizerConfig("hf:owner/name").with_absolute_paths()
    assert (config.path, config.compute_checksums()) == ("hf:owner/name", ("abc123",))


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (errors.RepositoryNotFoundError("404", response=Mock()), "no such directory or public"),
        (errors.GatedRepoError("403", response=Mock()), "gated"),
        (errors.RemoteEntryNotFoundError("404", response=Mock()), "has no config.json"),
        (errors.LocalEntryNotFoundError("Offline.\nCheck it."), r"download failed \(.*Offline\)"),
    ],
)
def test_hub_errors(error, message, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", Mock(side_effect=error))
    with pytest.raises(ModelError, match=message):
        ExternalModel("hf", "owner/name").fetch_revision()


def test_missing_extra_is_reported(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(FofeError, match=r"pip install '\.\[transformers\]'"):
        fofe.load("hf:owner/name")


@pytest.mark.parametrize(
    "command", ["info hf:owner/name", "explain Oslo -m ruler", "train {} -o m.fofe --init bert"]
)
def test_commands_that_need_a_fofe_model(command, sample_path):
    result = CliRunner().invoke(main, [part.format(sample_path) for part in command.split()])
    [message] = result.stderr.splitlines()
    assert result.exit_code == 1
    assert "expected a fofe model" in message
