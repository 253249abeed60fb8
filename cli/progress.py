"""Training progress on standard error."""

import sys

from tqdm import tqdm

from fofe.cli.standard_output import print_message
from fofe.training.events import EpochEnded, Event, Finished, Notice, Progress, Started

BAR_FORMAT = "{desc} {percentage:3.0f}%|{bar}| {remaining} left{postfix}"


class TrainingProgress:
    """A listener that prints a line an epoch and, on a terminal, a bar with the time left.

    Use it in a `with` block, so that an error or Ctrl-C does not print into the bar.
    """

    def __init__(self) -> None:
        self.bar: tqdm | None = None
        self.stage = Started(total_steps=0, epochs=0, first_step=0, stage="")

    def __enter__(self) -> TrainingProgress:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close_bar()

    def __call__(self, event: Event) -> None:
        match event:
            case Notice():
                print_message(event.message)
            case Started():
                self.start_stage(event)
            case Progress():
                self.update_bar(event)
            case EpochEnded():
                print_message(self.format_epoch_summary(event))
            case Finished():
                self.close_bar()

    def start_stage(self, stage: Started) -> None:
        self.close_bar()
        self.stage = stage
        if sys.stderr.isatty():
            self.bar = tqdm(
                desc=stage.stage,
                total=stage.total_steps,
                initial=stage.first_step,
                bar_format=BAR_FORMAT,
                dynamic_ncols=True,
                leave=False,
                smoothing=0,  # The mean speed, so that the time left allows for scoring dev data.
            )

    def update_bar(self, progress: Progress) -> None:
        if self.bar is None:
            return
        seconds = self.bar.format_dict["elapsed"]
        speed = progress.examples / seconds if seconds else 0
        self.bar.set_description_str(self.format_epoch(progress.epoch), refresh=False)
        self.bar.set_postfix_str(
            f"loss {progress.loss:.4f}, lr {progress.learning_rate:.1e}, "
            f"{tqdm.format_sizeof(speed)}/s",
            refresh=False,
        )
        self.bar.update(progress.step - self.bar.n)

    def format_epoch(self, epoch: int) -> str:
        stage = f"{self.stage.stage}, " if self.stage.stage else ""
        return f"{stage}epoch {epoch}/{self.stage.epochs}"

    def format_epoch_summary(self, end: EpochEnded) -> str:
        line = f"{self.format_epoch(end.epoch)}: {end.seconds:.1f} s, loss {end.loss:.4f}"
        if end.dev_f1 is None:
            return line
        return f"{line}, dev F1 {end.dev_f1:.2f}{' (best so far)' if end.best else ''}"

    def close_bar(self) -> None:
        if self.bar is not None:
            self.bar.close()
            self.bar = None
