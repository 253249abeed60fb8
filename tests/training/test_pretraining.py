import json
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

import fofe
from fofe.cli.main import main
from fofe.errors import SettingsError, TrainingError, TrainingWarning
from fofe.fragments.examples import Examples, get_words
from fofe.training import checkpoint, pretraining, spool
from fofe.training.events import Progress, Started
from fofe.training.pretraining import interleave_files
from fofe.training.spool import Block, Spool


@pytest.fixture(autouse=True)
def use_small_shards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(spool, "BLOCK_TOKEN_COUNT", 100)
    monkeypatch.setattr(spool, "_CHUNK_CHARACTER_COUNT", 5000)
    monkeypatch.setattr(pretraining, "SHARD_TOKEN_COUNT", 1200)
    monkeypatch.setattr(checkpoint, "_SAVE_INTERVAL_FACTOR", 0)


@pytest.fixture
def drugs(make_document):
    return [
        make_document(prefix, (drug, "DRUG"), suffix)
        for prefix, suffix in [("She took ", " on Monday."), ("The price of ", " rose.")]
        for drug in ["aspirin", "insulin", "morphine"]
    ] * 20


def get_mentions(examples, labels):
    words = get_words(examples.token_batch).to_strings()
    return [(words[start:end], labels[label]) for start, end, label in examples.gold.identities()]


def test_spool_round_trip(sample_path):
    with tempfile.TemporaryFile() as stream:
        corpus = Spool(stream, characters=None)
        corpus.add_corpus([sample_path], {})
        actual = corpus.read_blocks(corpus.blocks)
    expected = Examples.from_documents(fofe.read_corpus(sample_path), corpus.labels, False, False)
    assert len(corpus.blocks) > 20
    assert get_mentions(actual, corpus.labels) == get_mentions(expected, corpus.labels)
    assert (actual.token_batch.sentence_offsets == expected.token_batch.sentence_offsets).all()


def test_every_shard_has_each_file_in_proportion():
    blocks = [Block(index, 1, int(index >= 300), 1, 1) for index in range(400)]
    shuffled = interleave_files(blocks, seed=0)
    assert sorted(shuffled) == blocks
    for start in range(0, 400, 40):
        assert Counter(block.file_index for block in shuffled[start : start + 40]) == {0: 30, 1: 10}


def test_the_gold_stage_adds_a_type_and_keeps_the_pretrained_ones(
    small_model_settings, sample_path, drugs
):
    events = []
    options = small_model_settings["stacked"] | {
        "min_steps": 150,
        "learning_rate": 0.02,
        "epochs": 10,
        "listener": events.append,
    }
    recognizer = fofe.train(drugs, pretrain=sample_path, **options)
    assert [e.stage for e in events if isinstance(e, Started)] == ["pretraining", "gold data"]
    assert fofe.evaluate(recognizer, drugs, labels=["DRUG"]).f1 == 100
    assert fofe.evaluate(recognizer, sample_path, labels=["PER", "LOC", "ORG", "MISC"]).f1 > 50


@pytest.mark.parametrize("preset", ["stacked", "thesis"])
def test_without_gold_data_dev_data_is_held_out(preset, small_model_settings, sample_path):
    recognizer = fofe.train(
        pretrain=[sample_path] * 4, pretrain_epochs=1, **small_model_settings[preset]
    )
    metadata = recognizer.model.training_metadata
    assert 100 <= metadata["dev"]["gold"] < 250
    assert metadata["pretraining_files"] == ["sample.conll"] * 4


@pytest.mark.parametrize("report_count", [2, 4, 7, 8])
def test_an_interrupted_run_resumes_to_the_same_bytes(
    report_count, small_model_settings, sample_path, drugs
):
    def train(output, listener, **options):
        options = small_model_settings["stacked"] | {"pretrain": sample_path, "epochs": 2} | options
        fofe.train(drugs, output, listener=listener, **options)

    def interrupt(event):
        reports.extend([event] if isinstance(event, Progress) else [])
        if len(reports) == report_count and isinstance(event, Progress):
            raise KeyboardInterrupt

    reports, events, resumed_events = [], [], []
    train("uninterrupted", events.append)
    with pytest.raises(KeyboardInterrupt):
        train("model", interrupt)
    with pytest.raises(TrainingError, match="pretraining data"):
        train("model", print, resume=True, pretrain=fofe.read_corpus(sample_path)[1:])
    train("model", resumed_events.append, resume=True)
    assert Path("model").read_bytes() == Path("uninterrupted").read_bytes()
    # Each of these small shards has one report, so only the interrupted shard is repeated.
    all_reports, resumed_reports = (
        [(event.step, event.loss) for event in run if isinstance(event, Progress)]
        for run in (events, resumed_events)
    )
    assert resumed_reports == all_reports[report_count - 1 :]


@pytest.mark.filterwarnings("error")
def test_records_without_mentions_raise_no_warning_and_leak_no_word(
    small_model_settings, sample_path
):
    records = [{"text": f"In Oslo {n}.", "spans": [[3, 7, "LOC"]]} for n in range(300)]
    records += [{"text": "It rains.", "spans": []}] * 300
    records.append({"text": "Zebulon has herpes.", "spans": []})
    Path("labelled.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    fofe.train(
        output="model",
        pretrain="labelled.jsonl",
        pretrain_epochs=1,
        **small_model_settings["stacked"],
    )
    assert b"herpes" not in Path("model").read_bytes()


def test_the_command_needs_no_gold_data(sample_path):
    arguments = ["train", "-o", "model", "--pretrain-epochs", "1", "--min-steps", "0"]
    result = CliRunner().invoke(main, [*arguments, "--pretrain", str(sample_path)])
    assert "pretraining, epoch 1/1" in result.stderr
    assert fofe.load("model").labels == ("LOC", "MISC", "ORG", "PER")


def test_invalid_combinations_are_reported(small_model_settings, sample_path):
    with pytest.raises(SettingsError, match="no training data"):
        fofe.train()
    with pytest.raises(SettingsError, match="pretrain cannot be combined with init"):
        fofe.train(pretrain=sample_path, init="bundled")
    with pytest.warns(TrainingWarning, match="^epochs has no effect"):
        fofe.train(pretrain=sample_path, epochs=3, **small_model_settings["stacked"])
