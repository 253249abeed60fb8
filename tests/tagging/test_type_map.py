import pytest

import fofe
from fofe import Document, Mention
from fofe.errors import SettingsError

TEXT = "Ada Lovelace lived in London."


@pytest.fixture(scope="module")
def english():
    return fofe.load()


def get_labels(recognizer):
    return [mention.label for mention in recognizer(TEXT)]


def test_labels_are_renamed_merged_and_dropped(english):
    recognizer = english.with_options(type_map={"PER": "NAME", "ORG": "NAME", "*": "O"})
    assert (recognizer.labels, get_labels(recognizer)) == (("NAME",), ["NAME"])
    assert get_labels(english) == ["PER", "LOC"]


def test_later_options_use_the_new_names(english):
    recognizer = english.with_options(type_map={"PER": "A", "LOC": "O"})
    assert get_labels(recognizer.with_options(type_map={"*": "B"})) == ["B"]
    assert get_labels(recognizer.with_options(labels=["A"], gazetteer={"lived": "X"})) == ["A"]
    with pytest.raises(SettingsError, match="no label 'PER'"):
        recognizer.with_options(labels=["PER"])


def test_type_map_is_saved(english, tmp_path):
    english.with_options(type_map={"LOC": "GPE"}).save(tmp_path / "model.fofe")
    assert get_labels(fofe.load(tmp_path / "model.fofe")) == ["PER", "GPE"]


@pytest.mark.parametrize("type_map", ["PER=A", {"PER": None}, {"PER": ""}])
def test_invalid_type_map_is_rejected(english, type_map):
    with pytest.raises(SettingsError, match="type_map"):
        english.with_options(type_map=type_map)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("person", "city", "type_map"),
    [
        ("PERSON", "GPE", {"PER": "PERSON", "LOC": "GPE", "*": "O"}),
        ("PERSON", "GPE", {"PERSON": "PER", "GPE": "LOC"}),
        ("PERSON", "LOC", {"PER": "PERSON"}),
        ("LOC", "PER", {"LOC": "PER", "PER": "LOC"}),
        ("PER", "LOC", {"LOC": "O"}),
    ],
)
def test_evaluate_maps_corpus_and_model(english, tmp_path, person, city, type_map):
    path = tmp_path / "gold.conll"
    rows = f"Ada B-{person}\nLovelace I-{person}\nlived O\nin O\nLondon B-{city}\n. O\n"
    path.write_text(rows, "utf-8")
    assert fofe.evaluate(english, path, type_map=type_map).f1 == 100


def test_evaluate_maps_the_model_for_documents(english):
    document = Document(TEXT, [Mention(0, 12, "PERSON", "Ada Lovelace")])
    assert fofe.evaluate(english, [document], type_map={"PER": "PERSON", "*": "O"}).f1 == 100
