from unittest.mock import Mock

import numpy as np
import pytest

import fofe
from fofe.corpora.text.words import Words, pack_words
from fofe.errors import VectorsError
from fofe.vectors import auto
from fofe.vectors.raw import RawVectors, build_table

ENGLISH = "The mayor of Oslo said that she and the council have agreed to it ."
OTHER_TEXT = {
    "Spanish": "He dicho que el alcalde de Oslo está de acuerdo con el consejo .",
    "Swedish": "Borgmästaren i Oslo sade att hon och rådet är överens .",
    "Danish, with words that look English": "Det er svært for to at have en by for sig selv .",
    "Chinese": "奥 斯 陆 市 长 表 示 同 意 。",
}


def make_table(name, text):
    rows = {word: row for row, word in enumerate(dict.fromkeys(text.split()))}
    matrix = np.random.default_rng(0).standard_normal((len(rows), 4), np.float32)
    return build_table(name, RawVectors(rows, matrix))


def get_table_names(sources, text):
    words = Words.unpack(pack_words(text.split()))
    bundled = [make_table("bundled", ENGLISH)]
    lexicon = auto.choose_tables(sources, words, lambda: bundled)
    return [table.name for table in lexicon.tables]


@pytest.fixture(autouse=True)
def loader(monkeypatch):
    loader = Mock(return_value=make_table("loaded", " ".join(OTHER_TEXT.values())))
    monkeypatch.setattr(auto, "load_table", loader)
    return loader


@pytest.mark.parametrize("text", [ENGLISH, ENGLISH.lower(), ENGLISH.title()])
def test_english_takes_the_bundled_table(text, loader):
    assert get_table_names(["auto"], text) == ["bundled"]
    loader.assert_not_called()


def test_training_on_english_takes_the_bundled_models_own_table(
    loader, small_model_settings, sample_path
):
    trained = fofe.train(
        sample_path, epochs=1, **small_model_settings["stacked"] | {"vectors": "auto"}
    )
    (ours,), (bundled,) = (each.model.network.lexicon.tables for each in (trained, fofe.load()))
    assert np.array_equal(ours.codes, bundled.codes)
    loader.assert_not_called()


@pytest.mark.parametrize("language", OTHER_TEXT)
def test_other_text_asks_for_multilingual_bert(language, loader):
    assert get_table_names(["auto"], OTHER_TEXT[language]) == ["loaded"]
    assert [call.args[0] for call in loader.call_args_list] == [
        "hf:google-bert/bert-base-multilingual-cased"
    ]


def test_none_takes_no_table_and_excludes_others():
    assert get_table_names(["none"], OTHER_TEXT["Swedish"]) == []
    with pytest.raises(VectorsError, match="cannot be combined"):
        get_table_names(["none", "auto"], ENGLISH)


def test_coverage_is_reported_without_punctuation(caplog):
    caplog.set_level("INFO", "fofe")
    get_table_names(["bundled"], "mayor of Oslo resigns . . .")
    assert caplog.messages == ["bundled covers 75.0% of the training text's words."]


def test_a_table_that_covers_next_to_nothing_is_rejected():
    with pytest.raises(VectorsError, match=r"bundled: these vectors cover only 2\.0% .*none"):
        get_table_names(["bundled"], "Oslo" + " överens" * 49)
