import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from fofe.cli.main import main
from fofe.corpora.text.words import pack_words
from fofe.models.file import save_model
from fofe.models.model import Model, get_network_class
from fofe.settings import make_config
from fofe.vectors.lookup import Lexicon
from fofe.vectors.raw import RawVectors, build_table


def run_info(*arguments, status=0):
    result = CliRunner().invoke(main, ["info", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def get_lines(output):
    return [" ".join(line.split()) for line in output.splitlines()]


def test_json_gives_what_training_chose_and_recorded(model_path, recognizer):
    summary = json.loads(run_info(model_path, "--json"))
    assert summary["labels"] == list(recognizer.labels)
    assert summary["threshold"] == recognizer.threshold
    assert summary["settings"]["preset"] == "stacked"
    assert summary["tables"] == []
    assert summary["record"] == recognizer.model.training_metadata
    assert summary["record"]["training_files"] == ["sample.conll"]


def test_text_gives_labels_data_and_settings(model_path, recognizer):
    assert {
        f"Labels {', '.join(recognizer.labels)}",
        "Vectors none",
        "training files sample.conll",
        "preset stacked",
    } <= set(get_lines(run_info(model_path)))


def test_tables_and_parameters_are_counted(tmp_path):
    lexicon = Lexicon([build_table("tiny.vec", RawVectors({"a": 0, "b": 1}, np.eye(2, 3)))])
    config = make_config({"preset": "thesis", "layers": 1, "hidden": 2, "character_width": 1})
    words = dict.fromkeys(["cased", "lower"], pack_words(["a"]))
    network = get_network_class("thesis").create(config, 1, lexicon, words, None)
    save_model(Model([network], ("PER",)), tmp_path / "m.fofe")
    projections, hidden, norm, output = 2 * 4 * 3 + 256, (10 * 3 + 4) * 2 + 2, 2 * 2, 2 * 2 + 2
    assert {
        "Vectors tiny.vec (2 words, 3 wide)",
        f"Trained parameters {projections + hidden + norm + output}",
        "nothing recorded",
    } <= set(get_lines(run_info(tmp_path / "m.fofe")))


def test_scores_and_an_earlier_models_record_are_shown_safely(recognizer, tmp_path):
    earlier = {"training_files": ["\x1b[2Jold.conll"], "dev": {"f1": 90.5}}
    record = {"dev": {"f1": 88.25}, "adapted_from": earlier}
    save_model(replace(recognizer.model, training_metadata=record), tmp_path / "m.fofe")
    shown = get_lines(run_info(tmp_path / "m.fofe"))
    assert "adapted from: training files \\x1b[2Jold.conll" in shown
    assert "dev: f1 88.25" in shown
    assert "adapted from: dev: f1 90.5" in shown


def test_saved_options_are_shown_with_the_gazetteer_as_a_count(recognizer, tmp_path):
    options = {"threshold": 0.25, "gazetteer": {"aspirin": "DRUG", "ibuprofen": "DRUG"}}
    save_model(replace(recognizer.model, tagging_options=options), tmp_path / "m.fofe")
    output = run_info(tmp_path / "m.fofe")
    assert {"threshold 0.25", "gazetteer: names 2"} <= set(get_lines(output))
    assert "aspirin" not in output


@pytest.mark.parametrize("arguments", [[], ["bundled"]])
def test_the_bundled_model_is_the_default(arguments, model_path):
    assert run_info(*arguments) == run_info("en") != run_info(model_path)


def test_a_file_that_is_no_model_is_one_line(sample_path, tmp_path):
    for path in (sample_path, tmp_path / "missing.fofe"):
        (line,) = run_info(path, status=1).splitlines()
        assert path.name in line
