import sys

from fofe.cli.progress import TrainingProgress
from fofe.training.events import EpochEnded, Finished, Notice, Progress, Started


def test_a_log_gets_plain_lines(capsys):
    listener = TrainingProgress()
    for event in [
        Notice("Types: \x1b[2J"),
        Started(total_steps=20, epochs=2, first_step=0, stage="teacher 1 of 3"),
        Progress(step=5, epoch=1, examples=500, loss=0.7, learning_rate=1e-3),
        EpochEnded(epoch=1, step=10, loss=0.5, dev_f1=81.5, best=True, seconds=1.0),
        Started(total_steps=10, epochs=1, first_step=0, stage=""),
        EpochEnded(epoch=1, step=10, loss=0.25, dev_f1=None, best=True, seconds=2.0),
        Finished(),
    ]:
        listener(event)
    assert capsys.readouterr() == (
        "",
        "Types: \\x1b[2J\n"
        "teacher 1 of 3, epoch 1/2: 1.0 s, loss 0.5000, dev F1 81.50 (best so far)\n"
        "epoch 1/1: 2.0 s, loss 0.2500\n",
    )


def test_a_terminal_gets_a_bar_that_resumes_and_is_cleared(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with TrainingProgress() as listener:
        listener(Started(total_steps=20, epochs=2, first_step=10, stage=""))
        listener(Progress(step=15, epoch=2, examples=500, loss=0.7, learning_rate=1e-3))
        listener(Notice("Printing this draws the bar again."))
    output = capsys.readouterr().err
    for part in ("50%", "epoch 2/2  75%", "left, loss 0.7000, lr 1.0e-03"):
        assert part in output
    assert output.endswith(" \r")
