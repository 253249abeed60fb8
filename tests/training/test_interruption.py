import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import fofe
from fofe.errors import TrainingError, unwrap_keyboard_interrupt
from fofe.training import checkpoint
from fofe.training.events import EpochEnded, Notice, Progress, Started
from fofe.training.trainer import Trainer
from fofe.vectors.raw import RawVectors, build_table

# Forks a run for each kill point, which sends itself SIGKILL at that call of that function.
KILLED_RUNS = """
import json, os, signal, sys
import fofe
from fofe.training import checkpoint, trainer

corpus, options, kill_points = json.loads(sys.argv[1])
checkpoint._SAVE_INTERVAL_FACTOR = 0
fofe.train(corpus, "uninterrupted", **options)
for name, call_count in kill_points:
    if os.fork() == 0:
        owner = trainer.Trainer if name == "_take_step" else os
        original, calls = getattr(owner, name), []
        def kill_on_nth_call(*arguments):
            calls.append(name)
            if len(calls) == call_count:
                os.kill(os.getpid(), signal.SIGKILL)
            return original(*arguments)
        setattr(owner, name, kill_on_nth_call)
        try:
            fofe.train(corpus, f"{name}{call_count}", **options)
        finally:
            os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(checkpoint, "_SAVE_INTERVAL_FACTOR", 0)


@pytest.fixture
def train(small_model_settings, sample_path):
    """Train for three epochs, with Ctrl-C after `interrupt_after` of them. Return the notices."""

    def run(output="model", corpus=sample_path, interrupt_after=None, **options):
        events = []

        def listener(event):
            events.append(event)
            if isinstance(event, Progress) and count_events(events, EpochEnded) == interrupt_after:
                raise KeyboardInterrupt

        options = small_model_settings["stacked"] | {"epochs": 3, "listener": listener} | options
        if interrupt_after is None:
            fofe.train(corpus, output, **options)
        else:
            with pytest.raises(KeyboardInterrupt):
                fofe.train(corpus, output, **options)
        return " ".join(event.message for event in events if isinstance(event, Notice))

    return run


def count_events(events, event_type):
    return sum(isinstance(event, event_type) for event in events)


def list_files():
    return sorted(path.name for path in Path().iterdir())


def has_same_bytes(first, second):
    return Path(first).read_bytes() == Path(second).read_bytes()


def test_ctrl_c_keeps_the_best_so_far_beside_a_finished_model(train):
    train(seed=1)
    finished = Path("model").read_bytes()
    assert "The best model so far is model.unfinished." in train(interrupt_after=2)
    assert Path("model").read_bytes() == finished
    assert fofe.load("model.unfinished").model.training_metadata["best_epoch"] == 2


def test_ctrl_c_in_the_first_epoch_leaves_nothing(train):
    train(interrupt_after=0)
    assert list_files() == []


def test_ctrl_c_within_a_kernel_is_still_ctrl_c(train):
    def as_numba_raises_it(event):
        if isinstance(event, EpochEnded):
            inner = SystemError()
            inner.__cause__ = KeyboardInterrupt()
            raise SystemError from inner

    train(interrupt_after=1, listener=as_numba_raises_it)
    assert "model.unfinished" in list_files()
    with pytest.raises(SystemError), unwrap_keyboard_interrupt():
        raise SystemError


@pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has loaded NumPy")
@pytest.mark.parametrize("preset", ["stacked", "thesis"])
def test_a_killed_run_resumes_to_the_same_bytes(preset, small_model_settings, sample_path):
    options = small_model_settings[preset] | {"epochs": 3, "dev": str(sample_path)}
    # Before any checkpoint, within an epoch, writing a checkpoint, and writing the model.
    kill_points = [("_take_step", 1), ("_take_step", 11), ("fsync", 1), ("fsync", 3), ("fsync", 4)]
    job = json.dumps([str(sample_path), options, kill_points])
    result = subprocess.run([sys.executable, "-c", KILLED_RUNS, job], stdout=subprocess.PIPE)
    assert list(map(int, result.stdout.split())) == [-signal.SIGKILL] * len(kill_points)
    assert sum(name.endswith(".part") for name in list_files()) == 3
    outputs, first_steps = [f"{name}{call_count}" for name, call_count in kill_points], []
    for output in outputs:
        events = []
        fofe.train(sample_path, output, resume=True, listener=events.append, **options)
        first_steps += [event.first_step for event in events if isinstance(event, Started)]
        assert has_same_bytes(output, "uninterrupted")
    assert [step > 0 for step in first_steps] == [False, True, False, True, True]
    assert list_files() == sorted([*outputs, "uninterrupted"])


@pytest.mark.parametrize("interrupt_after", [1, 3, 5])
def test_an_ensemble_resumes_to_the_same_bytes(train, interrupt_after):
    train("uninterrupted", ensemble=2)
    train(ensemble=2, interrupt_after=interrupt_after)
    assert len(fofe.load("model.unfinished").model.networks) == (2 if interrupt_after > 3 else 1)
    assert "Resuming after" in train(ensemble=2, resume=True)
    assert has_same_bytes("model", "uninterrupted") and list_files() == ["model", "uninterrupted"]


@pytest.mark.parametrize("options", [{}, {"seed": 7}], ids=str)
def test_a_checkpoint_is_never_overwritten_without_resume(train, options):
    train(interrupt_after=1)
    contents = {name: Path(name).read_bytes() for name in list_files()}
    with pytest.raises(TrainingError, match=r"model\.checkpoint: .*resume=True, or delete"):
        train(**options)
    assert {name: Path(name).read_bytes() for name in list_files()} == contents


def test_a_new_run_keeps_an_earlier_unfinished_model(train):
    train(interrupt_after=1)
    Path("model.checkpoint").unlink()
    train(seed=7)
    assert list_files() == ["model", "model.unfinished"]


def test_resuming_without_a_checkpoint_starts_from_the_beginning(train):
    assert "starts from the beginning" in train(resume=True)


@pytest.mark.parametrize("resume", [False, True])
def test_a_second_run_on_one_output_is_rejected(train, resume):
    def start_second_run(event):
        if isinstance(event, EpochEnded):
            with pytest.raises(fofe.FofeError, match="another run is writing this output"):
                train(resume=resume)

    train("uninterrupted")
    train(listener=start_second_run)
    assert has_same_bytes("model", "uninterrupted")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_the_files_beside_a_private_model_are_private(train):
    Path("model").touch(0o600)
    train(interrupt_after=1)
    modes = {name: Path(name).stat().st_mode & 0o777 for name in list_files()}
    assert modes == dict.fromkeys(["model", "model.checkpoint", "model.unfinished"], 0o600)


def test_resuming_rejects_any_change(train, sample_path):
    words = {word: row for row, word in enumerate(["the", "in", "a", "of", "to"])}
    table, other = (build_table("t", RawVectors(words, sign * np.eye(5))) for sign in (1, -1))
    train(vectors=table, interrupt_after=1)
    changes = {
        "data": {"corpus": fofe.read_corpus(sample_path)[1:]},
        "settings": {"seed": 1},
        "vectors": {"vectors": other},
    }
    for part, change in changes.items():
        with pytest.raises(TrainingError, match=f"model.checkpoint: the {part} changed"):
            train(resume=True, **{"vectors": table} | change)
    assert "Resuming after epoch 1" in train(vectors=table, resume=True)


@pytest.mark.parametrize("corrupt", [lambda data: data[:-9], lambda data: data[:-4] + b"fofe"])
def test_a_damaged_checkpoint_is_rejected(train, corrupt):
    train(interrupt_after=1)
    path = Path("model.checkpoint")
    path.write_bytes(corrupt(path.read_bytes()))
    with pytest.raises(TrainingError, match="checkpoint is corrupt"):
        train(resume=True)


def test_an_unfinished_model_is_not_lost_by_adapting_it(train):
    train(interrupt_after=1)
    with pytest.raises(fofe.FofeError, match=r"model\.unfinished: the output is also an input"):
        train(init="model.unfinished", vectors="auto")


def test_a_full_disk_is_found_before_training(train, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**6))
    events = []
    with pytest.raises(TrainingError, match="the disk has 1 MB free"):
        train(listener=events.append)
    assert count_events(events, Started) == 0


def test_a_disk_that_fills_up_leaves_a_run_to_resume(train, monkeypatch):
    def fail_after_the_first(descriptor):
        if Path("model.checkpoint").exists():
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(fofe.FofeError, match="No space left"):
        patch.setattr(os, "fsync", fail_after_the_first)
        train()
    assert list_files() == ["model.checkpoint"]
    assert "Resuming after epoch 1" in train(resume=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("preset", ["stacked", "thesis"])
def test_a_loss_that_is_not_finite_keeps_the_last_good_model(
    preset, small_model_settings, sample_path, monkeypatch
):
    step = Trainer._take_step

    def too_large_after_an_epoch(self, batch, rng, learning_rate, *rest):
        return step(self, batch, rng, 1e30 if self.state.epochs_done else learning_rate, *rest)

    monkeypatch.setattr(Trainer, "_take_step", too_large_after_an_epoch)
    fofe.train(sample_path, "model", epochs=1, **small_model_settings[preset])
    finished = Path("model").read_bytes()
    with pytest.raises(TrainingError, match=r"finite in epoch 2.*learning_rate below 0\.01"):
        fofe.train(sample_path, "model", epochs=3, **small_model_settings[preset])
    assert Path("model").read_bytes() == finished
    assert fofe.load("model.unfinished").model.training_metadata["best_epoch"] == 1
    assert list_files() == ["model", "model.unfinished"]
