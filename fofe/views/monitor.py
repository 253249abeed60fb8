"""A page that follows a training run: loss, dev F1 and each layer's statistics."""

import math
import time
from collections import defaultdict
from itertools import cycle

from fofe.errors import FofeError
from fofe.storage.files import (
    PathLike,
    check_output,
    is_pipe_or_device,
    remove_temporary_files,
    write_text_atomically,
)
from fofe.training.events import EpochEnded, Event, Finished, Health, Notice, Progress, Started
from fofe.views.chart import Line, render_line_chart
from fofe.views.html import PAGE_END, escape, page_start

REFRESH_SECONDS = 2
MAX_POINTS = 400
TARGET_UPDATE_RATIO = 1e-3
COLOURS = (
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#7f7f7f"),
    *("#bcbd22", "#17becf", "#4b4bff", "#f2b701", "#00806b", "#c2008f", "#8fb8de", "#7ad17a"),
)
STYLE = """<style>
h2 { margin: 1.4rem 0 .1rem; font-size: 1.05rem }
svg { display: block; margin-top: .4rem }
svg:has(.line:hover) .line:not(:hover) { opacity: .15 }
</style>
"""


class History:
    """A value over steps. Runs of values are averaged, so the page's size stays bounded."""

    def __init__(self) -> None:
        self.points: list[tuple[int, float]] = []
        self.values_per_point = 1
        self.values_in_last = 1

    def add(self, step: int, value: float) -> None:
        if self.values_in_last < self.values_per_point:
            self.values_in_last += 1
            mean = self.points[-1][1]
            self.points[-1] = (step, mean + (value - mean) / self.values_in_last)
            return
        if len(self.points) == MAX_POINTS:
            pairs = zip(self.points[::2], self.points[1::2], strict=True)
            self.points = [(later, (first + second) / 2) for (_, first), (later, second) in pairs]
            self.values_per_point *= 2
        self.points.append((step, value))
        self.values_in_last = 1


class Curves:
    """The values so far of one stage of training."""

    def __init__(self, stage: Started) -> None:
        self.stage = stage
        self.loss = History()
        self.dev_f1 = History()
        self.update_ratios: defaultdict[str, History] = defaultdict(History)
        self.activation_stds: defaultdict[str, History] = defaultdict(History)

    def add_event(self, event: Progress | Health | EpochEnded) -> None:
        if isinstance(event, Progress):
            self.loss.add(event.step, event.loss)
        elif isinstance(event, Health):
            for layer, ratio in event.update_ratios.items():
                self.update_ratios[layer].add(event.step, ratio)
            for layer, std in event.activation_stds.items():
                self.activation_stds[layer].add(event.step, std)
        elif event.dev_f1 is not None:
            self.dev_f1.add(event.step, event.dev_f1)

    def to_html(self) -> str:
        # A layer has the same colour in both of its charts.
        colours = dict(zip(self.update_ratios | self.activation_stds, cycle(COLOURS)))

        def render_section(
            title: str,
            hint: str,
            histories: dict[str, History],
            log: bool = True,
            reference: float | None = None,
        ) -> str:
            lines = [
                Line(name, colours.get(name, COLOURS[0]), history.points)
                for name, history in histories.items()
                if history.points
            ]
            chart = render_line_chart(lines, self.stage.total_steps, log=log, reference=reference)
            return f"<h2>{title}</h2><small>{hint}</small>{chart if lines else '<p>No data.</p>'}\n"

        return (
            render_section("Loss", "On the training data. Log scale.", {"loss": self.loss})
            + render_section(
                "Dev F1", "Per entity, in percent.", {"dev F1": self.dev_f1}, log=False
            )
            + render_section(
                "Update-to-weight ratio",
                "Healthy near the dashed line, 0.001. Far above it, lower the learning rate; "
                "far below it, the layer hardly learns. Log scale.",
                self.update_ratios,
                reference=TARGET_UPDATE_RATIO,
            )
            + render_section(
                "Activation standard deviation",
                "Of each layer's output. It should neither vanish nor explode. Log scale.",
                self.activation_stds,
            )
        )


class Monitor:
    """A listener that keeps one self-contained HTML page up to date with the current stage."""

    def __init__(self, path: PathLike, mode_source: PathLike | None = None) -> None:
        """The page takes the permissions of `mode_source`, if that exists."""
        if is_pipe_or_device(path):
            cause = "the report cannot go to a pipe or a device."
            raise FofeError(cause, location=path, hint="Name a file.")
        check_output(path, file_type="HTML")
        self.path, self.mode_source = path, mode_source
        self.curves = Curves(Started(total_steps=0, epochs=0, first_step=0, stage=""))
        self.position = "starting"
        self.notices: list[str] = []
        self.written_at = -math.inf

    def __call__(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.notices.append(event.message)
        elif isinstance(event, Started):
            self.curves = Curves(event)
            self.position = "starting"
        elif not isinstance(event, Finished):
            self.curves.add_event(event)
        if isinstance(event, Progress | EpochEnded):
            stage = self.curves.stage
            self.position = (
                f"epoch {event.epoch} of {stage.epochs}, "
                f"step {event.step:,} of {stage.total_steps:,}"
            )

        finished = isinstance(event, Finished)
        if finished or time.monotonic() - self.written_at >= REFRESH_SECONDS:
            self.write_page(finished)

    def write_page(self, finished: bool) -> None:
        refresh = "" if finished else f'<meta http-equiv="refresh" content="{REFRESH_SECONDS}">\n'
        # The time of day shows when a killed run stopped.
        state = f"{'finished' if finished else 'updated'} at {time.strftime('%H:%M:%S')}"
        status = " · ".join(filter(None, (self.curves.stage.stage, self.position, state)))
        notices = "".join(f"<p><small>{escape(notice)}</small></p>\n" for notice in self.notices)
        if finished:
            remove_temporary_files(self.path)
        with write_text_atomically(self.path, self.mode_source) as page:
            page.write(page_start("Training", head=refresh + STYLE))
            page.write(f"<p>{escape(status)}</p>\n{self.curves.to_html()}{notices}{PAGE_END}")
        self.written_at = time.monotonic()
