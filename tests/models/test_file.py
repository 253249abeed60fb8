import json
import pickle

import numpy as np
import pytest
from safetensors.numpy import load_file, save

import fofe
from fofe.corpora.text import TOKENIZER_VERSION
from fofe.corpora.text.words import Words, pack_words
from fofe.errors import ModelError
from fofe.models.file import compute_checksum, load_model, load_tables, save_bundled_model
from fofe.storage.tensors import read_tensors, write_tensors
from fofe.vectors.raw import RawVectors, build_table

GATE = "weights0/layers.gate.weight"


@pytest.fixture(scope="module")
def valid_model_path(small_model_settings, sample_path, tmp_path_factory):
    words = {word: row for row, word in enumerate(["the", "in", "a", "of", "to"])}
    options = small_model_settings["stacked"] | {
        "vectors": build_table("t", RawVectors(words, np.eye(5)))
    }
    path = tmp_path_factory.mktemp("valid") / "model"
    fofe.train(sample_path, path, epochs=1, **options)
    return path


def get_error_message(path):
    with pytest.raises(ModelError) as caught:
        load_model(path)
    assert str(caught.value).startswith(f"{path}: ")
    return str(caught.value)


def write_modified_model(valid_model_path, path, description=(), arrays=()):
    """Write a modified copy with a valid checksum."""
    old_arrays, metadata = read_tensors(valid_model_path)
    arrays = old_arrays | dict(arrays)
    text = json.dumps(json.loads(metadata["model"]) | dict(description))
    write_tensors(path, arrays, metadata | {"model": text, "crc32": compute_checksum(arrays, text)})
    return path


def test_loading_and_saving_gives_the_same_bytes(valid_model_path, tmp_path):
    fofe.load(valid_model_path).save(tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == valid_model_path.read_bytes()
    assert load_file(valid_model_path).keys() == read_tensors(valid_model_path)[0].keys()


def test_words_are_hashed_as_the_manual_says():
    key = 0xCBF29CE484222325
    for char in "Malmö":
        key = (key ^ ord(char)) * 0x9E3779B97F4A7C15 % 2**64
        key ^= key >> 32
    assert Words.unpack(pack_words(["Malmö"])).compute_keys().tolist() == [key]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: data[:100], "truncated"),
        (lambda data: data[:-1], "truncated"),
        (lambda data: data + b"\n", "corrupt: its header"),
        (lambda data: data[:-3] + b"???", "corrupt: its checksum differs"),
        (lambda data: data.replace(b"PER", b"PET", 1), "corrupt: its checksum differs"),
        (lambda data: b"Oslo B-LOC\nis O\n", "not a fofe model"),
        (lambda data: pickle.dumps({"weights": [1.0]}), "not a fofe model"),
        (lambda data: save({"weight": np.ones(2)}), "not a fofe model"),
        (lambda data: data.replace(b'format":"2', b'format":"0'), "not a fofe model"),
        (lambda data: data.replace(b'format":"2', b'format":"3'), "a newer fofe"),
    ],
)
def test_each_invalid_file_has_its_message(valid_model_path, tmp_path, damage, message):
    (tmp_path / "bad").write_bytes(damage(valid_model_path.read_bytes()))
    assert message in get_error_message(tmp_path / "bad")


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ({"labels": ["A", "B", "C"]}, "bias must be float32 (4,), got float32 (5,)"),
        ({"labels": ["A", "B", "C", "C"]}, "label is repeated"),
        ({"labels": ["A", "B", "C", "\ud800"]}, "not valid Unicode"),
        ({"threshold": float("nan")}, "threshold must be in [0, 1], got nan"),
        ({"calibration": [0, 0]}, "calibration is out of range"),
        ({"settings": {"longest": 65}}, "longest cannot be 65"),
        ({"settings": {"longest": 7, "preset": "os"}}, "preset cannot be 'os'"),
        ({"record": [[1, 2]]}, "record must be an object"),
        ({"record": {"a": json.loads("[" * 300 + "]" * 300)}}, "record must be an object"),
        ({"tables": [{}] * 17}, "17 tables, more than 16"),
        ({"tables": [{"checksum": "../../x"}]}, "8 hex digits"),
        ({"tagging_options": []}, "tagging_options must be an object"),
        ({"layer_types": []}, "invalid metadata"),
        ({"tokenizer_version": TOKENIZER_VERSION + 1}, "a newer fofe"),
        ({"tokenizer_version": "1"}, "must be a positive integer"),
        ({"constants": {"alphas": [0.5]}}, "the constant 'alphas' is [0.5] in this model"),
    ],
)
def test_an_invalid_description_is_rejected(valid_model_path, tmp_path, description, message):
    assert message in get_error_message(
        write_modified_model(valid_model_path, tmp_path / "bad", description)
    )


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({GATE: np.ones((47, 2), np.float32)}, "must be float32"),
        ({GATE: np.ones((48, 2), np.float64)}, "got float64"),
        ({GATE: np.full((48, 2), np.inf, np.float32)}, "not finite"),
        ({"weights0/layers.norms.0.variance": np.full(16, -1, np.float32)}, "negative"),
        ({"words/learnt": pack_words(map(str, range(5000)))}, "must be float32"),
        ({"words/stored": pack_words(map(str, range(5000)))}, "must be float32"),
        ({"table0/rows": np.arange(1, 6, dtype=np.int32)}, "out of range"),
        (
            {
                "table0/words": pack_words([]),
                "table0/rows": np.zeros(0, np.int32),
                "table0/scales": np.zeros(0, np.float32),
                "table0/codes": np.zeros((0, 10**12), np.int8),
            },
            "over 20,000 dimensions",
        ),
    ],
)
def test_invalid_arrays_are_rejected(valid_model_path, tmp_path, arrays, message):
    assert message in get_error_message(
        write_modified_model(valid_model_path, tmp_path / "bad", arrays=arrays)
    )


@pytest.fixture
def data_directory(tmp_path, monkeypatch):
    monkeypatch.setattr("fofe.models.file.DATA_DIRECTORY", tmp_path)
    return tmp_path


def test_bundled_models_share_a_table_file(valid_model_path, data_directory):
    model = load_model(valid_model_path)
    for name in ("a.fofe", "b.fofe"):
        save_bundled_model(model, data_directory / name)
    assert len(list(data_directory.glob("*.table"))) == 1
    assert not any(key.startswith("table") for key in load_file(data_directory / "a.fofe"))
    (table,) = load_tables(data_directory / "b.fofe")
    np.testing.assert_array_equal(table.codes, model.network.lexicon.tables[0].codes)


def test_a_saved_or_pickled_bundled_model_is_self_contained(valid_model_path, data_directory):
    save_bundled_model(load_model(valid_model_path), data_directory / "bundled.fofe")
    recognizer = fofe.load(data_directory / "bundled.fofe")
    pickled = pickle.dumps(recognizer)
    recognizer.save(data_directory / "saved.fofe")
    next(data_directory.glob("*.table")).unlink()
    assert (data_directory / "saved.fofe").read_bytes() == valid_model_path.read_bytes()
    assert pickle.loads(pickled).model.network.lexicon.dim == 5
    assert "is missing or has changed" in get_error_message(data_directory / "bundled.fofe")


def test_a_changed_table_file_is_rejected(valid_model_path, data_directory):
    save_bundled_model(load_model(valid_model_path), data_directory / "bundled.fofe")
    (table_path,) = data_directory.glob("*.table")
    table_path.write_bytes(table_path.read_bytes().replace(b"the\0", b"thy\0"))
    assert "is missing or has changed" in get_error_message(data_directory / "bundled.fofe")
