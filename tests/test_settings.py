import json
import math
import re
import tomllib
from pathlib import Path

import pytest

from fofe.errors import FofeError, SettingsError
from fofe.settings import FEATURES, PRESETS, SettingKeywords, make_config, read_config

MANUAL = (Path(__file__).parents[1] / "docs" / "settings.md").read_text(encoding="utf-8")


def test_the_default_preset_is_stacked():
    assert make_config({}) == make_config({"preset": "stacked"})


@pytest.mark.parametrize(
    "values", [{"nested": True, "threshold": 0.4}, {"preset": "thesis", "without": ["cased_bag"]}]
)
def test_settings_json_round_trip(values):
    config = make_config(values)
    assert make_config(json.loads(json.dumps(config.to_settings()))) == config


def test_flat_names_map_to_the_three_configs():
    config = make_config({"preset": "thesis", "longest": 9, "favour_short": 1, "threshold": 0.3})
    assert config.model.max_span_length == 9
    assert config.training.negative_length_exponent == 1
    assert config.decoding.fixed_threshold == 0.3


def test_none_resolves_to_the_default():
    config = make_config(dict.fromkeys(["longest", "characters", "nested", "word_dropout"]))
    assert config == make_config({})


def test_epochs_keeps_min_steps():
    assert make_config({"epochs": 2}).training.min_steps == 500
    assert make_config(read_config("published")).training.min_steps == 0


def test_the_typed_keywords_are_the_settings():
    names = {name for config_class in PRESETS.values() for name in config_class.get_specs()}
    assert SettingKeywords.__optional_keys__ == {"preset", *names}


def test_an_integer_is_converted_to_a_float():
    assert repr(make_config({"dropout": 0}).training.dropout) == "0.0"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"preset": "big"}, "Give stacked or thesis"),
        ({"preset": ["thesis"]}, "Give stacked or thesis"),
        ({"epocs": 3}, "Did you mean epochs"),
        ({"word_alpha": 0.5}, "Did you mean preset='thesis'"),
        ({"zzz": 1}, "See docs/settings.md"),
        ({"epochs": 0}, "epochs cannot be 0. Give an integer from 1 to"),
        ({"epochs": 2.5}, "integer"),
        ({"epochs": True}, "integer"),
        ({"epochs": "3"}, "integer"),
        ({"epochs": None}, "integer"),
        ({"longest": 65}, "from 1 to 64"),
        ({"learning_rate": math.nan}, "learning_rate cannot be nan"),
        ({"learning_rate": math.inf}, "learning_rate cannot be inf"),
        ({"learning_rate": 10**400}, "learning_rate cannot be"),
        ({"dropout": 1}, "dropout cannot be 1"),
        ({"nested": "yes"}, "true or false"),
        ({"order": "size"}, "probability or length"),
        ({"preset": "thesis", "word_alpha": 1}, "word_alpha cannot be 1"),
        ({"preset": "thesis", "without": "cased_bag"}, "a list of any of cased_bag"),
        ({"preset": "thesis", "without": ["bag"]}, "a list of any of cased_bag"),
        ({"preset": "thesis", "without": FEATURES}, "Every feature is disabled"),
        ({"preset": "thesis", "without": FEATURES[:10], "characters": True}, "Every feature"),
    ],
)
def test_a_bad_setting_raises_with_a_hint(values, message):
    with pytest.raises(SettingsError, match=message):
        make_config(values)


def test_a_config_may_spell_names_as_flags_and_open_with_a_byte_order_mark(tmp_path):
    (tmp_path / "c.toml").write_text("Learning-Rate = 0.01\n", encoding="utf-8-sig")
    assert read_config(tmp_path / "c.toml") == {"learning_rate": 0.01}


@pytest.mark.parametrize("content", [b"epochs: 3", b"order = '\xff'", None])
def test_an_unreadable_config_is_named(tmp_path, content):
    if content:
        (tmp_path / "c.toml").write_bytes(content)
    with pytest.raises(FofeError, match=r"c\.toml:(1:)? "):
        read_config(tmp_path / "c.toml")


def iter_documented_settings(preset):
    """Yield the row of each setting in a table that has a column for the preset."""
    for table in re.findall(r"(?m)^\| Setting \|.*\n(?:\|.*\n)+", MANUAL):
        headings, _, *rows = (
            [cell.strip(" `") for cell in line.split("|")] for line in table.splitlines()
        )
        if preset in headings:
            yield from (dict(zip(headings, row, strict=True)) for row in rows)


@pytest.mark.parametrize("preset", PRESETS)
def test_every_setting_is_documented_with_its_default(preset):
    rows = iter_documented_settings(preset)
    assert {row["Setting"]: (row[preset], bool(row["Fixed"])) for row in rows} == {
        name: ("from the data" if spec.inferred else json.dumps(spec.default), spec.fixed)
        for name, spec in PRESETS[preset].get_specs().items()
    }


def test_every_feature_is_documented():
    assert [feature for feature in FEATURES if f"`{feature}`" not in MANUAL] == []


def test_the_documented_settings_file_is_valid():
    (example,) = re.findall(r"(?s)```toml\n(.*?)```", MANUAL)
    settings = tomllib.loads(example)
    assert make_config(settings).to_settings().items() >= settings.items()
