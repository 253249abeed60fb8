import json
import pickle
import sys

import pytest
from click.testing import CliRunner

import fofe
from fofe.cli.main import main
from fofe.errors import FofeError, ModelError
from fofe.jobs.recognizer_config import RecognizerConfig
from fofe.tagging.external import spacy_tagger

spacy = pytest.importorskip("spacy")

TEXT = "😀 Ada Lovelace left\r\n\r\nNew York."
EXPECTED = [(2, 14, "PERSON"), (23, 31, "GPE")]
NAMES = {"Ada Lovelace": "PERSON", "New York": "GPE"}


def save_pipeline(directory, names=NAMES, component="entity_ruler"):
    nlp = spacy.blank("en")
    patterns = [{"label": label, "pattern": name} for name, label in names.items()]
    nlp.add_pipe(component).add_patterns(patterns)
    nlp.to_disk(directory)


def get_spans(mentions):
    return [mention[:3] for mention in mentions]


def run_cli(command):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False)


@pytest.fixture(scope="module")
def pipeline_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pipeline")
    save_pipeline(directory)
    return directory


@pytest.fixture(scope="module")
def pipeline_recognizer(pipeline_directory):
    return fofe.load(pipeline_directory)


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_directory(pipeline_recognizer):
    assert get_spans(pipeline_recognizer(TEXT)) == EXPECTED
    assert get_spans(pipeline_recognizer(["in", "New", "York"])) == [(3, 11, "GPE")]


@pytest.mark.parametrize("name", ["en_test_pipeline", "spacy:en_test_pipeline"])
def test_package_is_loaded_without_running_its_code(name, tmp_path, monkeypatch):
    package = tmp_path / "site-packages" / "en_test_pipeline"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("raise SystemExit", "utf-8")
    (package / "meta.json").write_text("{}", "utf-8")
    save_pipeline(package / "en_test_pipeline-1.0")
    monkeypatch.syspath_prepend(package.parent)
    assert get_spans(fofe.load(name)(TEXT)) == EXPECTED
    assert RecognizerConfig(name).with_absolute_paths().path == "spacy:en_test_pipeline"


def test_span_group_is_read_if_nothing_sets_entities():
    save_pipeline("spans", NAMES | {"York": "GPE"}, "span_ruler")
    assert get_spans(fofe.load("spans", nested=True)(TEXT)) == [*EXPECTED, (27, 31, "GPE")]


def test_windows_neither_lose_nor_repeat_mentions(pipeline_recognizer, monkeypatch):
    monkeypatch.setattr(spacy_tagger, "MAX_WINDOW_LENGTH", 11)
    monkeypatch.setattr(spacy_tagger, "CONTEXT_LENGTH", 2)
    [candidates] = pipeline_recognizer.fragments(["in New York " * 50])
    assert [mention.start for mention in candidates] == list(range(3, 600, 12))


def test_pickle_loads_in_another_directory(tmp_path, monkeypatch):
    save_pipeline("pipeline")
    pickled = pickle.dumps(fofe.load("pipeline", labels=["GPE"]))
    monkeypatch.chdir(tmp_path.parent)
    assert get_spans(pickle.loads(pickled)(TEXT)) == EXPECTED[1:]


def test_eval_maps_the_model_labels(pipeline_directory, tmp_path):
    rows = "Ada B-PER\nLovelace I-PER\nleft O\nNew B-LOC\nYork I-LOC\nGreek B-MISC\n"
    (tmp_path / "gold.conll").write_text(rows, "utf-8")
    result = run_cli(f"eval {pipeline_directory} gold.conll --json --map PERSON=PER,GPE=LOC,*=O")
    assert (json.loads(result.stdout)["f1"], result.stderr) == (100, "")


def test_job_resumes_only_with_the_same_pipeline(tmp_path):
    save_pipeline("pipeline")
    (tmp_path / "in.txt").write_text("in New York", "utf-8")
    command = "tag in.txt -m pipeline --output-dir out --map GPE=LOC"
    assert run_cli(command).exit_code == 0
    [part] = (tmp_path / "out").glob("*.jsonl")
    assert json.loads(part.read_text("utf-8"))["spans"][0]["label"] == "LOC"
    assert "already there: 1" in run_cli(command).stderr
    save_pipeline("pipeline", {"York": "GPE"})
    result = run_cli(command)
    assert result.exit_code == 1
    assert "model or gazetteer" in result.stderr


def test_save_is_rejected(pipeline_recognizer):
    with pytest.raises(ModelError, match="Only a fofe model can be saved"):
        pipeline_recognizer.save("model.fofe")


def test_pipeline_without_recognizer_is_rejected():
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.to_disk("pipeline")
    with pytest.raises(ModelError, match=r"no entity recogniser.*are: sentencizer"):
        fofe.load("pipeline")


def test_unknown_component_is_reported(tmp_path):
    save_pipeline("pipeline")
    path = tmp_path / "pipeline" / "config.cfg"
    config = path.read_text("utf-8").replace('factory = "entity_ruler"', 'factory = "custom"')
    path.write_text(config, "utf-8")
    with pytest.raises(ModelError, match=r"a component is not installed.*'custom'"):
        fofe.load("pipeline")


def test_removed_torch_function_is_reported(pipeline_directory, monkeypatch):
    def raise_error(directory):
        raise AttributeError("module 'torch.jit' has no attribute 'script'")

    monkeypatch.setattr(spacy, "load", raise_error)
    with pytest.raises(ModelError, match=r"torch<2\.16"):
        fofe.load(pipeline_directory)


def test_unknown_name_is_reported():
    with pytest.raises(ModelError, match="spacy download en_missing"):
        fofe.load("spacy:en_missing")


def test_missing_extra_is_reported(pipeline_directory, monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(FofeError, match=r"pip install '\.\[spacy\]'"):
        fofe.load(pipeline_directory)
