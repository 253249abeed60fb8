from collections import Counter

import numpy as np
import pytest

from fofe.corpora.document import Mention
from fofe.corpora.text.token_batch import make_token_batch
from fofe.corpora.text.words import pack_words
from fofe.fragments.examples import Examples
from fofe.models.thesis.features import (
    ALPHABET,
    SPECIAL_ROW_COUNT,
    UNKNOWN,
    Sequences,
    encode_fragments,
    feature_groups,
)
from fofe.models.thesis.network import ThesisNetwork
from fofe.models.thesis.projection import get_words_by_case
from fofe.models.thesis.sampling import Sampler
from fofe.settings import FEATURES, make_config, read_config
from fofe.tagging.inputs import to_document
from fofe.vectors.lookup import Lexicon

SENTENCES = ["Before .", "The the Al Bo al ran", "After"]
AL_BO = 4, 6
WORDS = ["Before", ".", "The", "the", "Al", "Bo", "al", "ran", "After", "bo"]
ROW_NAMES = ["unknown", "<s>", "</s>", *WORDS]

EXPECTED_FEATURES = {
    "cased_bag": {"Al": 1, "Bo": 1},
    "cased_left": {"<s>": 1 / 4, "The": 1 / 2, "the": 1},
    "cased_left_with": {"<s>": 1 / 16, "The": 1 / 8, "the": 1 / 4, "Al": 1 / 2, "Bo": 1},
    "cased_right": {"al": 1, "ran": 1 / 2, "</s>": 1 / 4},
    "cased_right_with": {"Al": 1, "Bo": 1 / 2, "al": 1 / 4, "ran": 1 / 8, "</s>": 1 / 16},
    "lower_bag": {"al": 1, "bo": 1},
    "lower_left": {"<s>": 1 / 4, "the": 3 / 2},
    "lower_left_with": {"<s>": 1 / 16, "the": 3 / 8, "al": 1 / 2, "bo": 1},
    "lower_right": {"al": 1, "ran": 1 / 2, "</s>": 1 / 4},
    "lower_right_with": {"al": 5 / 4, "bo": 1 / 2, "ran": 1 / 8, "</s>": 1 / 16},
    "characters_left": {"A": 0.4096, "l": 0.512, " ": 0.64, "B": 0.8, "o": 1},
    "characters_right": {"A": 1, "l": 0.8, " ": 0.64, "B": 0.512, "o": 0.4096},
    "initials_left": {"initial A": 0.8, "initial B": 1},
    "initials_right": {"initial A": 1, "initial B": 0.8},
}


def create_network(config):
    word_lists = dict.fromkeys(["cased", "lower"], pack_words(WORDS))
    return ThesisNetwork.create(config, 2, Lexicon([]), word_lists, np.random.default_rng(0))


def make_small_config(**values):
    sizes = {"hidden": 4, "word_width": 3, "character_width": 2}
    return make_config(read_config("published") | sizes | values)


def extract_features(config, sentences=SENTENCES, span=AL_BO):
    """Return each feature of one fragment as weights by symbol."""
    batch = make_token_batch([to_document(sentence.split()) for sentence in sentences])
    projections, words = (
        create_network(config).layers.get_word_projections(),
        get_words_by_case(batch),
    )
    sequences = Sequences.from_batch(
        batch, {case: projections[case].find_rows(words[case]) for case in words}
    )
    groups, weights = feature_groups(config.model), {}
    codes = encode_fragments(sequences, *np.array([span]).T, groups, config.model)
    characters = [prefix + chr(code) for prefix in ("", "initial ") for code in range(ALPHABET)]
    for group, names in groups.items():
        symbols, prefix = (characters, "") if group == "characters" else (ROW_NAMES, f"{group}_")
        for name, row in zip(names, codes[group].to_csr(len(symbols)).toarray(), strict=True):
            weights[prefix + name] = {symbols[k]: row[k] for k in np.flatnonzero(row)}
    return weights


def make_examples(sentence_count=20):
    """Each sentence has 15 words, of which the seventh and eighth are a mention."""
    document = to_document(["w"] * 15)
    document.mentions = [Mention(12, 15, "LOC", "w w")]
    return Examples.from_documents([document] * sentence_count, ["PER", "LOC"], False, True)


@pytest.mark.parametrize("feature", FEATURES)
def test_each_feature_has_its_expected_value(feature):
    assert extract_features(make_small_config())[feature] == pytest.approx(
        EXPECTED_FEATURES[feature]
    )


def test_a_whole_sentence_has_only_its_boundaries_as_context():
    weights = extract_features(make_small_config(), span=(8, 9))
    assert (weights["cased_left"], weights["cased_right"]) == ({"<s>": 1}, {"</s>": 1})


def test_characters_are_taken_modulo_128_and_a_new_word_is_unknown():
    weights = extract_features(make_small_config(), ["é"], (0, 1))  # 233 is 128 more than i.
    assert (weights["characters_left"], weights["initials_left"]) == ({"i": 1}, {"initial i": 1})
    assert weights["cased_bag"] == {"unknown": 1}


def test_the_alphas_are_settings():
    weights = extract_features(make_small_config(word_alpha=0.0, character_alpha=0.25))
    assert weights["cased_left"] == {"the": 1}
    assert weights["initials_left"] == {"initial A": 0.25, "initial B": 1}
    assert weights["cased_bag"] == EXPECTED_FEATURES["cased_bag"]


@pytest.mark.parametrize("feature", FEATURES)
def test_each_switch_removes_its_feature_alone(feature):
    config, rest = make_small_config(without=[feature]), extract_features(make_small_config())
    del rest[feature]
    assert extract_features(config) == rest
    width = 3 if feature.startswith(("cased", "lower")) else 2
    assert len(create_network(config).layers.dense[0].weight.value) == 10 * 3 + 4 * 2 - width


def test_characters_as_words_have_no_character_features():
    assert list(extract_features(make_small_config(characters=True))) == list(FEATURES[:10])


def test_each_epoch_samples_10_60_30_anew():
    sampler, rng = (
        Sampler.from_examples(make_examples(), make_small_config()),
        np.random.default_rng(0),
    )

    def get_pool_name(span):
        start, end = span[0] % 15, (span[1] - 1) % 15 + 1
        return "mention" if (start, end) == (6, 8) else "overlap" if start < 8 and end > 6 else "no"

    epochs = [sampler.sample_spans(rng) for _ in range(2)]
    for spans in epochs:
        names = [get_pool_name(span) for span in spans]
        assert Counter(names) == {"mention": 20, "overlap": 120, "no": 60}
        assert len(np.unique(spans, axis=0)) == 200
        assert set(names[:20]) != {"mention"}
        targets = sampler.make_targets(*spans.T, 3).tolist()
        assert targets == [[0, 0, 1] if name == "mention" else [1, 0, 0] for name in names]
    first, second = ({*map(tuple, spans)} for spans in epochs)
    assert {get_pool_name(span) for span in first - second} == {"overlap", "no"}


@pytest.mark.parametrize("exponent", [0, 1, 2])
def test_a_negative_is_sampled_in_proportion_to_a_power_of_its_length(exponent):
    config = make_small_config(favour_short=exponent, overlapping=0, disjoint=0.2)
    sampler, rng = Sampler.from_examples(make_examples(200), config), np.random.default_rng(0)
    starts, ends = np.concatenate([sampler.sample_spans(rng) for _ in range(100)]).T
    counts = np.bincount((ends - starts)[starts % 15 != 6], minlength=8)[1:]
    # Each sentence has 6 tokens before its mention and 7 after it.
    lengths = np.arange(1, 8)
    expected = ((7 - lengths) + (8 - lengths)) / lengths**exponent
    assert counts.sum() == 100 * 40
    assert counts / counts.sum() == pytest.approx(expected / expected.sum(), abs=0.025)


def test_a_dropped_word_is_unknown_in_both_cases_and_keeps_its_characters():
    batch = make_examples(100).token_batch
    rows = {
        "cased": np.full(1500, SPECIAL_ROW_COUNT),
        "lower": np.full(1500, SPECIAL_ROW_COUNT + 1),
    }
    whole = Sequences.from_batch(batch, rows)
    seen = whole.hide_words(0.2, np.random.default_rng(0))
    hidden = seen.words["cased"] == UNKNOWN
    assert hidden.sum() == hidden[whole.word_indices].sum() == pytest.approx(300, abs=45)
    for case in rows:
        assert UNKNOWN not in whole.words[case]
        assert (seen.words[case] == np.where(hidden, UNKNOWN, whole.words[case])).all()
    assert (seen.characters == whole.characters).all()


@pytest.mark.parametrize("word_dropout", [0, 0.5])
def test_training_applies_word_dropout(word_dropout):
    document = to_document(WORDS)
    document.mentions = [Mention(0, 6, "LOC", "Before")]
    examples = Examples.from_documents([document] * 20, ["PER", "LOC"], False, True)
    batch = next(
        create_network(make_small_config(word_dropout=word_dropout))
        .make_data_loader(examples)
        .iter_batches(np.random.default_rng(0))
    )
    assert (UNKNOWN in batch.inputs.codes["cased"].columns) == bool(word_dropout)


def test_overlapping_mentions_are_all_positives_and_a_small_pool_is_taken_whole():
    document = to_document(["a", "b"])
    document.mentions = [Mention(0, 3, "ORG", "a b"), Mention(2, 3, "LOC", "b")]
    examples = Examples.from_documents([document], ["ORG", "LOC"], False, True)
    sampler = Sampler.from_examples(examples, make_small_config())
    spans = np.unique(sampler.sample_spans(np.random.default_rng(0)), axis=0)
    assert sampler.make_targets(*spans.T, 3).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_pass_is_cut_into_batches_and_the_next_differs():
    loader, rng = (
        create_network(make_small_config(batch_fragments=50)).make_data_loader(make_examples()),
        np.random.default_rng(0),
    )
    first, second = list(loader.iter_batches(rng)), list(loader.iter_batches(rng))
    assert [batch.size for batch in first] == [50] * loader.steps_per_pass == [50] * 4
    assert (
        first[0].inputs.codes["cased"].starts.tolist()
        != second[0].inputs.codes["cased"].starts.tolist()
    )


def test_the_published_config_is_the_thesis_network():
    config = make_config(read_config("published"))
    layers = create_network(config).layers
    shapes = [dense.weight.value.shape for dense in layers.dense]
    assert shapes == [(10 * 256 + 4 * 64, 512), (512, 512), (512, 512), (512, 3)]
    assert layers.cased.projection.table.value.shape == (SPECIAL_ROW_COUNT + len(WORDS), 256)
    assert [chain.layers[1].dropout for chain in layers.activations] == [0.1024] * 3
    assert layers.input_dropout.rate == 0
    expected = {
        **dict.fromkeys(["word_dropout", "weight_decay", "shape_weight", "favour_short"], 0),
        **{"word_alpha": 0.5, "character_alpha": 0.8, "longest": 7},
        **{"epochs": 128, "batch_fragments": 512, "overlapping": 6, "disjoint": 3},
        **{"threshold": 0.5, "order": "probability"},
    }
    assert config.to_settings().items() >= expected.items()


def test_the_published_rate_falls_by_a_constant_factor_to_a_sixteenth():
    network = create_network(make_config(read_config("published") | {"hidden": 4}))
    factors = [network.get_lr_multiplier((epoch + 0.5) / 128, epoch) for epoch in range(128)]
    rates = network.config.training.learning_rate * np.array(factors)
    assert rates[[0, -1]] == pytest.approx([0.1024, 0.0064])
    assert rates[1:] / rates[:-1] == pytest.approx(16 ** (-1 / 127))
    assert network.optimizers()[1].lr_multiplier == 0.5
