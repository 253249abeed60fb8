"""Whole networks: gradients, memory, optimised scorers, and agreement between devices."""

import tracemalloc
from copy import deepcopy
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fofe
from fofe.corpora.document import Document, Mention
from fofe.corpora.text.token_batch import make_token_batch
from fofe.corpora.text.words import Words, pack_words
from fofe.fragments import all_spans
from fofe.fragments.examples import AnnotationMask, Examples
from fofe.models.model import Model, get_network_class
from fofe.models.network import ReferenceScorer
from fofe.models.stacked import network as stacked_network
from fofe.models.stacked.cache import WordCache
from fofe.nn import check_gradients, import_cupy, named_parameters, softmax, to_host
from fofe.nn.parameters import move_to_device
from fofe.settings import PRESETS, make_config
from fofe.vectors.lookup import Lexicon
from fofe.vectors.table import VectorTable

WORDS = "Orla Venn met Tavi in Kelderby the 12 . - Unseen 青 岚 市 青岚 青岚市".split()
TEXT = "Orla Venn met Tavi in Kelderby. 青岚市 met the 12. Tavi met Orla."
MENTIONS = [(0, 9, "PER"), (14, 18, "PER"), (22, 30, "LOC"), (32, 35, "LOC")]
LABELS = ("LOC", "PER")
SMALL_THESIS = {"preset": "thesis", "hidden": 24, "character_width": 5}
VARIANTS = {
    "stacked": {"gate": 0.4},
    "odd widths": {"width": 12, "blocks": 2, "gated_blocks": 0, "span_hidden": 70, "gate": 0.4},
    "characters": {"characters": True, "gate": 0.4},
    "thesis": SMALL_THESIS,
    "some features": SMALL_THESIS | {"without": ["cased_left", "lower_bag", "initials_left"]},
    "thesis on characters": SMALL_THESIS | {"characters": True},
}


@cache
def make_network(variant):
    """Return a network with random weights, and the examples to train it on."""
    rng = np.random.default_rng(0)
    table_words = [word for word in WORDS if word != "Venn"]
    word_count = len(table_words)
    codes = rng.integers(-127, 128, (word_count, 6)).astype(np.int8)
    rows, scales = np.arange(word_count, dtype=np.int32), np.full(word_count, 0.005, np.float32)
    table = VectorTable("table", pack_words(table_words), rows, codes, scales)
    lexicon = Lexicon([VectorTable.from_arrays(*table.to_arrays())])
    config = make_config({"longest": 4, **VARIANTS[variant]})
    document = Document(TEXT, [Mention(*span, TEXT[span[0] : span[1]]) for span in MENTIONS])
    examples = Examples.from_documents([document], LABELS, config.model.characters, training=True)
    network_class = get_network_class(config.preset)
    word_lists = network_class.choose_words(config, lexicon, examples.token_batch)
    network = network_class.create(config, len(LABELS), lexicon, word_lists, rng)
    for parameter in named_parameters(network).values():
        if parameter.value.ndim == 1:
            parameter.value += rng.uniform(0, 0.3, parameter.value.shape)
    return network, examples


def make_batch(network, examples):
    return next(network.make_data_loader(examples).iter_batches(np.random.default_rng(0)))


def mask_labels(examples, *label_masks):
    """Apply the masks to the tokens in turn."""
    indices = np.arange(examples.token_count) % len(label_masks)
    return examples._replace(annotation_mask=AnnotationMask(np.array(label_masks), indices))


def compute_gradients(network, examples, xp=np, rng=None):
    """Return the loss and all gradients of a copy of the network."""
    network = deepcopy(network)
    move_to_device(network, xp)
    loss, backward = network.forward(make_batch(network, examples), rng)
    backward(1.0)
    return [to_host(loss), *(to_host(p.grad) for p in named_parameters(network).values())]


def assert_all_close(actual_arrays, expected_arrays):
    for actual, expected in zip(actual_arrays, expected_arrays, strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("variant", VARIANTS)
def test_gradients(variant):
    network, examples = make_network(variant)
    check_gradients(network, make_batch(network, examples), directions=1)


@pytest.mark.parametrize("preset", PRESETS)
def test_gradients_with_partial_annotation(preset):
    network, examples = make_network(preset)
    examples = mask_labels(examples, [True, False], [False, False], [False, False], [True, True])
    check_gradients(network, make_batch(network, examples), directions=1)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_loss_falls_as_fewer_labels_are_annotated(preset):
    network, examples = make_network(preset)
    complete, partial, empty = (
        compute_gradients(network, mask_labels(examples, mask))
        for mask in ([True, True], [True, False], [False, False])
    )
    assert_all_close(complete, compute_gradients(network, examples))
    assert complete[0] > partial[0] > empty[0]


def test_span_batches_give_the_gradients_of_one_batch(monkeypatch):
    network, examples = make_network("stacked")
    expected = compute_gradients(network, examples)
    monkeypatch.setattr(stacked_network, "MAX_SPAN_BATCH_VALUES", 3 * 128)
    assert_all_close(compute_gradients(network, examples), expected)
    check_gradients(network, make_batch(network, examples), directions=1)  # With dropout.


def measure_peak_memory(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_the_span_loss_does_not_store_every_class_of_every_span(monkeypatch):
    monkeypatch.setattr(stacked_network, "MAX_SPAN_BATCH_VALUES", 2**18)
    config, lexicon = make_config({"longest": 20, "width": 8, "span_hidden": 8}), Lexicon([])
    examples = Examples.from_documents([Document("a " * 400)], [], False, True)
    word_lists = dict.fromkeys(["learnt", "stored"], pack_words([]))
    rng = np.random.default_rng(0)
    network = get_network_class("stacked").create(config, 1000, lexicon, word_lists, rng)
    batch = network.make_input(examples)
    network.forward(batch, rng)[1](1.0)  # Loads the kernels.
    all_logits_size = 400 * 20 * 1001 * 4
    assert measure_peak_memory(lambda: network.forward(batch, rng)[1](1.0)) < all_logits_size / 2


def test_the_thesis_scorer_does_not_store_a_hidden_layer_for_every_token():
    config = make_config({"preset": "thesis", "longest": 1, "layers": 1, "characters": True})
    word_lists = dict.fromkeys(["cased", "lower"], pack_words([]))
    network = get_network_class("thesis").create(config, 1, Lexicon([]), word_lists, None)
    scorer, batch = network.make_scorer(), make_token_batch([Document("青岚市。" * 10_000)], True)
    scorer.find_candidates(make_token_batch([Document("青岚市")], True), 0.9)  # Loads the kernels.
    hidden_layer_size = 40_000 * 512 * 4
    assert measure_peak_memory(lambda: scorer.find_candidates(batch, 0.9)) < hidden_layer_size / 2


@pytest.mark.parametrize("variant", VARIANTS)
@settings(max_examples=15)
@given(texts=st.lists(st.lists(st.sampled_from(WORDS), max_size=120).map(" ".join), max_size=5))
def test_the_optimized_scorer_equals_the_reference(variant, texts):
    network, _ = make_network(variant)
    batch = make_token_batch([Document(text) for text in texts], network.config.model.characters)
    scorer = network.make_scorer(network.precompute())
    assert not isinstance(scorer, ReferenceScorer) and getattr(scorer, "factorized", True)
    for min_probability in (0.0, 0.45):
        actual = scorer.find_candidates(batch, min_probability)
        expected = network.find_reference_candidates(batch, min_probability)
        assert actual.identities() == expected.identities()
        np.testing.assert_allclose(actual.scores, expected.scores, atol=1e-4)


@pytest.mark.parametrize("variant", ["thesis", "some features", "thesis on characters"])
def test_the_thesis_scorer_gives_the_probabilities_of_training(variant, monkeypatch):
    """That includes words outside the vocabulary, whose rows are frozen."""
    monkeypatch.setattr("fofe.models.thesis.scoring.FRAGMENT_BATCH_SIZE", 7)
    network, examples = make_network(variant)
    network = deepcopy(network)
    network.config = make_config(network.config.to_settings() | {"word_dropout": 0})
    batch = make_batch(network, examples)
    assert batch.inputs.frozen_codes
    probabilities = softmax(network.layers.forward(batch.inputs)[0])[:, 1:].max(axis=1)
    scores = network.make_scorer().find_candidates(examples.token_batch, 0).scores
    assert np.abs(probabilities[:, None] - scores).min(axis=1).max() < 1e-5


def test_the_gate_excludes_some_spans_even_at_probability_0():
    network, examples = make_network("stacked")
    batch = examples.token_batch
    candidates = network.make_scorer().find_candidates(batch, 0.0)
    starts, _ = all_spans(np.ones(examples.token_count, bool), batch.sentence_offsets, 4)
    assert 0 < len({span[:2] for span in candidates.identities()}) < len(starts)


@pytest.mark.parametrize("member_count", [1, 2])
@pytest.mark.parametrize("preset", PRESETS)
def test_lowering_min_probability_only_adds_candidates(preset, member_count):
    network, examples = make_network(preset)
    other_network, rng = deepcopy(network), np.random.default_rng(0)
    for name, parameter in named_parameters(other_network).items():
        if name.endswith("weight"):  # So that some probabilities are negligible.
            parameter.value *= rng.uniform(1, 4, parameter.value.shape)
    scorer = Model([other_network, network][:member_count], LABELS).make_scorer()
    everything = scorer.find_candidates(examples.token_batch, 0)
    for min_probability in (1e-9, 0.001, 0.01, 0.2, 0.5):
        expected = everything.take(everything.scores >= min_probability)
        actual = scorer.find_candidates(examples.token_batch, min_probability)
        assert actual.identities() == expected.identities()
        assert actual.scores.tolist() == expected.scores.tolist()


def test_a_cache_with_more_stored_words_than_its_capacity_still_caches(monkeypatch):
    monkeypatch.setattr("fofe.models.stacked.cache.CAPACITY", 80)
    stored = Words.unpack(pack_words(map(str, range(100))))
    word_cache, encoded_words = WordCache(stored.compute_keys(), np.zeros((100, 1), np.float32)), []

    def encode(words):
        encoded_words.extend(words.to_strings())
        return np.ones((len(words.starts), 1))

    for word in "abab":
        word_cache.get_rows(Words.unpack(pack_words([word])), encode)
    assert encoded_words == ["a", "b"]


@pytest.mark.gpu
@pytest.mark.parametrize("is_partial", [False, True])
@pytest.mark.parametrize("variant", VARIANTS)
def test_cupy_and_numpy_agree_on_loss_and_gradients(variant, is_partial):
    network, examples = make_network(variant)
    if is_partial:
        examples = mask_labels(examples, [True, False], [True, True])
    assert_all_close(
        compute_gradients(network, examples, import_cupy(), np.random.default_rng(1)),
        compute_gradients(network, examples, np, np.random.default_rng(1)),
    )


@pytest.mark.gpu
@pytest.mark.parametrize("preset", PRESETS)
def test_a_model_trained_on_a_gpu_runs_on_the_cpu(preset, sample_path, tmp_path):
    path = tmp_path / "model.fofe"
    fofe.train(sample_path, path, dev=sample_path, vectors="none", preset=preset, device="cuda")
    assert fofe.evaluate(path, sample_path).f1 > 90
