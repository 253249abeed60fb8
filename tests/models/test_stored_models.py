"""Users keep their models. Never regenerate these files to make this test pass."""

import json
from pathlib import Path

import pytest

import fofe
from fofe.models.file import FORMAT, load_model
from fofe.settings import PRESETS
from fofe.storage.tensors import read_tensors

ROOT = Path(__file__).parents[1] / "stored_models"
DIRECTORIES = {1: ROOT, 2: ROOT / "format_2"}


def assert_expected_mentions(path, directory, preset):
    recognizer = fofe.load(path)
    for case in json.loads((directory / "expected.json").read_text("utf-8"))[preset]:
        actual, expected = recognizer(case["text"]), case["mentions"]
        assert [list(mention[:4]) for mention in actual] == [mention[:4] for mention in expected]
        assert [m.score for m in actual] == pytest.approx([m[4] for m in expected], abs=1e-4)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_model_finds_the_same_mentions_before_and_after_saving(version, preset, tmp_path):
    directory, saved_path = DIRECTORIES[version], tmp_path / "saved.fofe"
    path = directory / f"{preset}.fofe"
    assert read_tensors(path)[1]["fofe_format"] == str(version)
    assert_expected_mentions(path, directory, preset)
    fofe.load(path).save(saved_path)
    assert read_tensors(saved_path)[1]["fofe_format"] == str(FORMAT)
    assert_expected_mentions(saved_path, directory, preset)


def test_a_model_older_than_a_setting_does_not_claim_to_have_used_it():
    settings = load_model(ROOT / "thesis.fofe").get_settings()
    names = ["word_dropout", "weight_decay", "shape_weight", "favour_short"]
    assert [settings[name] for name in names] == [0] * 4
