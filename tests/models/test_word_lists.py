"""A model file must not reveal its corpus's rare words, identifiers or word order."""

from itertools import chain, product
from string import ascii_lowercase

import numpy as np
import pytest

import fofe
from fofe.corpora.document import Document, Mention
from fofe.corpora.text.token_batch import make_token_batch
from fofe.corpora.text.words import Words, pack_words
from fofe.models.model import get_network_class
from fofe.models.word_lists import make_word_list
from fofe.nn import named_parameters
from fofe.settings import PRESETS, make_config
from fofe.vectors.lookup import Lexicon

pytestmark = pytest.mark.parametrize("preset", PRESETS)

SECRET = "Zebulon Quixwort has herpes"
COMMON = ["we saw Oslo in 1998", "in Oslo they saw 1998 end"]


def choose_words(preset, texts, inherited=None, **settings):
    config = make_config({"preset": preset, **settings})
    batch = make_token_batch([Document(text) for text in texts], config.model.characters)
    return get_network_class(preset).choose_words(config, Lexicon([]), batch, inherited)


def to_strings(word_list):
    return Words.unpack(word_list).to_strings()


def get_lower_case_words(word_lists):
    return {word.lower() for word_list in word_lists.values() for word in to_strings(word_list)}


@pytest.mark.parametrize(
    "texts",
    [
        [SECRET],
        [SECRET] * 50,
        [SECRET, SECRET.upper(), f"> {SECRET} !"],
        [f"{SECRET} , says {SECRET.split()[0]}"],
        ["Case 1 : x Zebulon has it", "Case 2 : x Zebulon has it"],
        ["first Mr Zebulon left early", "later Mr Zebulon left again"],
        ["write to zebulon@quixwort.org today", "zebulon@quixwort.org is gone"],
        ["ask @zebulon today", "@zebulon is gone"],
        ["see https://quixwort.org/zebulon now", "https://quixwort.org/zebulon is gone"],
        ["see www.quixwort.org now", "www.quixwort.org is gone"],
        ["account 7731904455 closed", "pay 7731904455"],
        ["call 773-190-4455 now", "773-190-4455 rang"],
        ["card 7731 1904 4455 9021 expired", "use 7731 1904 4455 9021"],
        [f"key {'zebulon' * 5} leaked", f"{'zebulon' * 5} works"],
    ],
)
def test_rare_words_and_identifiers_are_not_stored(preset, texts):
    words = get_lower_case_words(choose_words(preset, [*COMMON, *texts]))
    assert {"oslo", "saw", "1998"} <= words
    for secret in ("zebulon", "quixwort", "herpes", "773", "190", "4455"):
        assert secret not in " ".join(words)


def test_a_spelling_that_occurs_once_is_not_stored(preset):
    word_lists = choose_words(preset, ["pin 4821 for McKay", "mckay chose 7777 instead"])
    assert "mckay" in get_lower_case_words(word_lists)
    assert {"McKay", "4821", "7777"}.isdisjoint(chain(*map(to_strings, word_lists.values())))


def test_a_character_that_occurs_once_is_not_stored(preset):
    word_lists = choose_words(preset, ["青岚市有123456人", "他在青山"], characters=True)
    assert get_lower_case_words(word_lists) - {"", "0"} == {"青"}


def test_the_order_of_the_text_does_not_matter(preset, sample_path):
    texts = [document.text for document in fofe.read_corpus(sample_path)]
    texts = [line for text in texts for line in text.splitlines()]
    assert len(texts) > 10
    forward, backward = choose_words(preset, texts), choose_words(preset, texts[::-1])
    for name, word_list in forward.items():
        assert to_strings(word_list) == to_strings(backward[name])


def test_an_inherited_list_loses_its_reading_order_and_addresses(preset):
    common_words = get_network_class(preset).common_words
    inherited = {common_words: pack_words(["the", "of", "to", "d", "c", "x@y.org", "b", "a"])}
    word_list = choose_words(preset, ["new"], inherited)[common_words]
    assert to_strings(word_list) == ["the", "of", "to", "a", "b", "c", "d"]


def test_chained_runs_keep_the_lists_bounded(preset, monkeypatch):
    monkeypatch.setattr("fofe.models.thesis.network.MAX_VOCABULARY_SIZE", 40)
    limits = {"vocabulary": 40, "stored_words": 40} if preset == "stacked" else {}
    word_lists = None
    for prefix in "abcde":
        words = [prefix + "".join(letters) for letters in product(ascii_lowercase[:6], repeat=2)]
        texts = [f"{word} left" for word in words] + [f"we met {word}" for word in words]
        word_lists = choose_words(preset, texts, word_lists, **limits)
    for word_list in word_lists.values():
        initials = [word[0] for word in to_strings(word_list)]
        assert (len(initials), initials.count("e")) == (40, 20)


def test_a_word_keeps_its_embedding_when_its_index_changes(preset):
    config, network_class = make_config({"preset": preset}), get_network_class(preset)
    names, rng = choose_words(preset, COMMON).keys(), np.random.default_rng(0)
    old_list = pack_words(["c", "dropped", "b"])
    new_list = make_word_list(["a"], 3, pack_words(["c", "b"]))
    old = network_class.create(config, 1, Lexicon([]), dict.fromkeys(names, old_list), rng)
    new = network_class.create(config, 2, Lexicon([]), dict.fromkeys(names, new_list), rng)
    for parameter in named_parameters(old).values():
        parameter.value += rng.random(parameter.value.shape)
    new.inherit_weights(old)
    assert to_strings(new_list) == ["c", "a", "b"]
    for old_table, new_table in zip(old.get_word_tables(), new.get_word_tables(), strict=True):
        rows_equal = (old_table.parameter.value == new_table.parameter.value).all(axis=1)
        assert np.flatnonzero(~rows_equal).tolist() == [new_table.row_offset + 1]


def test_neither_a_trained_nor_an_adapted_file_contains_a_rare_name(
    preset, small_model_settings, sample_path, tmp_path
):
    documents = fofe.read_corpus(sample_path)
    documents += [Document(SECRET, [Mention(0, 16, "PER", SECRET[:16])])] * 3
    paths = tmp_path / "trained.fofe", tmp_path / "adapted.fofe"
    fofe.train(documents, paths[0], epochs=1, **small_model_settings[preset])
    fofe.train(documents[-5:], paths[1], init=paths[0], epochs=1, min_steps=0, device="cpu")
    for path in paths:
        content = path.read_bytes().lower()
        assert b"sweden" in content
        assert not any(word in content for word in (b"zebulon", b"quixwort", b"herpes"))
