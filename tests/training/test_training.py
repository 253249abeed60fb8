import random

import pytest

import fofe
from fofe.errors import CorpusWarning, TrainingWarning
from fofe.training import data
from fofe.training.events import EpochEnded, Notice
from fofe.training.trainer import Trainer


def train(corpus, **options):
    events = []
    recognizer = fofe.train(corpus, listener=events.append, **options)
    notices = " ".join(event.message for event in events if isinstance(event, Notice))
    return recognizer, notices, [event for event in events if isinstance(event, EpochEnded)]


def get_names(mentions):
    return [(mention.text, mention.label) for mention in mentions]


@pytest.mark.parametrize("preset", ["stacked", "thesis"])
def test_a_seed_repeats_a_run_byte_for_byte(preset, small_model_settings, sample_path, tmp_path):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        fofe.train(
            sample_path, tmp_path / name, seed=seed, epochs=2, **small_model_settings[preset]
        )
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    a, c = (fofe.load(tmp_path / name, threshold=0)("Halvex") for name in "ac")
    assert a != c


def test_a_small_corpus_is_all_trained_on(small_model_settings, sample_path):
    recognizer, notices, _ = train(sample_path, epochs=1, **small_model_settings["stacked"])
    assert "too small to hold out" in notices
    assert (recognizer.model.training_metadata["sentences"], recognizer.threshold) == (300, 0.5)


def test_dev_data_is_held_out_of_a_large_corpus(small_model_settings, sample_path):
    recognizer, notices, epochs = train(
        [sample_path] * 4, epochs=3, **small_model_settings["stacked"]
    )
    training_metadata = recognizer.model.training_metadata
    assert "Holding out 120 of 1,200 sentences" in notices
    assert (
        training_metadata["sentences"],
        training_metadata["mentions"] + training_metadata["dev"]["gold"],
    ) == (1080, 4 * 419)
    assert all(epoch.dev_f1 is not None for epoch in epochs)


def test_the_epoch_and_the_threshold_are_the_best_on_dev_data(
    small_model_settings, sample_path, monkeypatch
):
    step = Trainer._take_step

    def diverge_in_last_epoch(self, batch, rng, learning_rate, *rest):
        return step(self, batch, rng, 1.0 if self.state.epochs_done == 19 else learning_rate, *rest)

    monkeypatch.setattr(Trainer, "_take_step", diverge_in_last_epoch)
    recognizer, _, epochs = train(
        sample_path, dev=sample_path, epochs=20, **small_model_settings["stacked"]
    )
    best, training_metadata = (
        max(reversed(epochs), key=lambda epoch: epoch.dev_f1),
        recognizer.model.training_metadata,
    )
    assert training_metadata["best_epoch"] == best.epoch < 20
    assert training_metadata["dev"]["f1"] == pytest.approx(best.dev_f1, abs=0.01)

    def compute_f1(threshold):
        configured = recognizer.with_options(threshold=threshold)
        return fofe.evaluate(configured, sample_path).to_dict()["f1"]

    assert compute_f1(recognizer.threshold) == training_metadata["dev"]["f1"] > compute_f1(0.5)


def test_a_gold_mention_that_no_fragment_can_match_is_missed(small_model_settings, make_document):
    corpus = [make_document("We saw ", ("Oslo", "LOC"), " today.")] * 20
    dev = [
        corpus[0],
        make_document("We saw ", ("Osl", "LOC"), "o today."),
        make_document("We saw ", ("a b c d e f g h i", "LOC"), " today."),
        make_document("We saw ", ("it", "OTHER"), " today."),
    ]
    with pytest.warns(TrainingWarning, match="too few to select an epoch"):
        recognizer = fofe.train(corpus, dev=dev, epochs=40, **small_model_settings["stacked"])
    for score in (
        recognizer.model.training_metadata["dev"],
        fofe.evaluate(recognizer, dev).to_dict(),
    ):
        assert (score["correct"], score["gold"]) == (1, 4)


def test_a_span_that_cuts_a_token_is_learnt(small_model_settings, make_document):
    corpus = [make_document("We read ", ("Oslo", "LOC"), "posten today.")] * 20
    with pytest.warns(TrainingWarning, match="20 of 20 mentions start or end inside a token"):
        recognizer = fofe.train(corpus, epochs=40, **small_model_settings["stacked"])
    assert get_names(recognizer("We read Oslo posten today.")) == [("Oslo", "LOC")]


@pytest.mark.parametrize("preset", ["stacked", "thesis"])
def test_segmented_chinese_gives_a_model_for_unsegmented_text(
    preset, small_model_settings, tmp_path
):
    choose = random.Random(0).choice
    people, cities = ["王小明", "李华", "张伟", "陈美玲"], ["北京", "上海", "哈尔滨", "广州"]
    rows = (
        f"{choose(['昨天', '今年'])} O\n{choose(people)} B-PER\n{choose(['访问', '离开'])} O\n"
        f"了 O\n{choose(cities)} B-LOC\n。 O\n\n"
        for _ in range(50)
    )
    (tmp_path / "zh.conll").write_text("".join(rows), encoding="utf-8")
    recognizer = fofe.train(tmp_path / "zh.conll", epochs=60, **small_model_settings[preset])
    mentions = recognizer("昨天陈美玲离开了上海。今年李华访问了哈尔滨。")
    assert get_names(mentions) == [
        ("陈美玲", "PER"),
        ("上海", "LOC"),
        ("李华", "PER"),
        ("哈尔滨", "LOC"),
    ]


@pytest.mark.filterwarnings("ignore:.*inside a token")
@pytest.mark.parametrize("preset", ["stacked", "thesis"])
def test_a_mention_of_500_tokens_is_reported_and_skipped(
    preset, small_model_settings, make_document
):
    corpus = [
        make_document("In ", ("Oslo", "LOC")),
        make_document("In ", ("la " * 499 + "la", "LOC")),
    ]
    with pytest.warns(TrainingWarning, match="1 of 2 mentions cannot be learnt"):
        recognizer = fofe.train(corpus, epochs=1, **small_model_settings[preset])
    assert recognizer.model.network.config.model.max_span_length == 7


def test_a_thousand_types_are_the_limit(small_model_settings, tmp_path, make_document):
    corpus = [make_document(("Oslo", f"T{number}")) for number in range(1001)]
    with pytest.raises(fofe.FofeError, match="1,001 types"):
        fofe.train(corpus, **small_model_settings["stacked"])
    fofe.train(corpus[:1000], tmp_path / "model", epochs=1, **small_model_settings["stacked"])
    assert len(fofe.load(tmp_path / "model").labels) == 1000


def test_an_overlong_sentence_is_rejected(small_model_settings, tmp_path, monkeypatch):
    monkeypatch.setattr(data, "MAX_SENTENCE_LENGTH", 10)
    (tmp_path / "long.conll").write_text("Oslo B-LOC\n\n" + "la O\n" * 11, encoding="utf-8")
    with pytest.raises(fofe.FofeError, match=r"long\.conll:3: .* sentence of 11 tokens"):
        fofe.train(tmp_path / "long.conll", **small_model_settings["stacked"])


@pytest.mark.filterwarnings("ignore::fofe.errors.TrainingWarning")
@pytest.mark.parametrize(("suffix", "expected_f1"), [("s", 0), ("", 100)])
def test_held_out_f1_agrees_with_evaluate(small_model_settings, make_document, suffix, expected_f1):
    corpus = [make_document(("Oslo", "LOC"), f"{suffix} port {n}.") for n in range(1500)]
    recognizer = fofe.train(corpus, epochs=10, **small_model_settings["stacked"])
    assert recognizer.model.training_metadata["dev"]["f1"] == expected_f1
    assert fofe.evaluate(recognizer, corpus).f1 == expected_f1


def test_a_small_corpus_is_repeated_to_min_steps_whatever_the_epochs(
    small_model_settings, make_document
):
    options = {
        name: value
        for name, value in small_model_settings["stacked"].items()
        if name != "min_steps"
    }
    _, _, epochs = train([make_document("In ", ("Oslo", "LOC"))], epochs=2, **options)
    assert [epoch.step for epoch in epochs] == [250, 500]


def test_the_device_is_named(small_model_settings, sample_path):
    _, notices, _ = train(sample_path, epochs=1, **small_model_settings["stacked"])
    assert "Training on the CPU." in notices


def test_word_dropout_is_resolved_from_the_vectors(small_model_settings, sample_path):
    for vectors, expected in [("none", 0.3), ("bundled", 0.8)]:
        recognizer = fofe.train(
            sample_path, epochs=1, **small_model_settings["stacked"] | {"vectors": vectors}
        )
        assert recognizer.model.network.config.training.word_dropout == expected


def test_skipped_rows_raise_a_warning(small_model_settings, sample_path, tmp_path):
    path = tmp_path / "bad.conll"
    path.write_bytes(sample_path.read_bytes() + b"\nOslo B-LOC\nis\nnice O\n")
    with pytest.warns(CorpusWarning, match="skipped a record"):
        fofe.train(
            path, epochs=1, read_options={"skip_bad_rows": True}, **small_model_settings["stacked"]
        )
