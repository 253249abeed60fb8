import math
import re
from xml.etree import ElementTree

import pytest

from fofe.errors import FofeError
from fofe.training.events import EpochEnded, Finished, Health, Notice, Progress, Started
from fofe.views import monitor
from fofe.views.monitor import MAX_POINTS, History, Monitor

RUN = [
    Notice("<script>"),
    Started(total_steps=20, epochs=2, first_step=0, stage="teacher 1 of 3"),
    Progress(step=10, epoch=1, examples=1000, loss=0.5, learning_rate=1e-3),
    Health(step=10, update_ratios={"<hidden>": 2e-3}, activation_stds={"output": 1.25}),
    EpochEnded(epoch=1, step=10, loss=0.5, dev_f1=81.5, best=True, seconds=1.0),
]


def render_page(events, directory):
    listener = Monitor(directory / "report.html")
    for event in events:
        listener(event)
    return (directory / "report.html").read_text(encoding="utf-8")


def get_legends(page):
    charts = [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", page)]
    return [[" ".join(line.itertext()) for line in chart.iter("g")] for chart in charts]


def test_finished_page_has_four_charts_and_is_self_contained(tmp_path):
    page = render_page([*RUN, Finished()], tmp_path)
    assert get_legends(page) == [["loss 0.5"], ["dev F1 81.5"], ["<hidden> 0.002"], ["output 1.25"]]
    assert "teacher 1 of 3 · epoch 1 of 2, step 10 of 20 · finished" in page
    assert not re.search("<script|http|src=|href=|refresh", page)
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


@pytest.mark.parametrize(("seconds", "charts"), [(0, 4), (3600, 0)])
def test_page_follows_a_run_but_not_too_often(tmp_path, monkeypatch, seconds, charts):
    monkeypatch.setattr(monitor, "REFRESH_SECONDS", seconds)
    page = render_page(RUN, tmp_path)
    assert 'http-equiv="refresh"' in page
    assert len(get_legends(page)) == charts


def test_each_stage_resets_the_charts(tmp_path):
    page = render_page([*RUN, Started(20, 2, 0, "student"), Finished()], tmp_path)
    assert "student" in page
    assert get_legends(page) == []


def test_dead_and_exploded_layers_are_listed_but_not_drawn(tmp_path):
    health = Health(10, {"dead": 0.0, "exploded": math.inf}, {"lost": math.nan})
    page = render_page([Started(20, 2, 0, ""), health, Finished()], tmp_path)
    assert get_legends(page) == [["dead 0", "exploded inf"], ["lost nan"]]
    assert "<circle" not in page


def test_long_history_is_averaged_into_few_points():
    history = History()
    for step in range(1, 4 * MAX_POINTS + 1):
        history.add(step, step)
    assert history.points == [(step, step - 1.5) for step in range(4, 4 * MAX_POINTS + 1, 4)]


def test_bad_path_is_rejected_before_training(tmp_path):
    with pytest.raises(FofeError, match="directory is missing"):
        Monitor(tmp_path / "nowhere" / "report.html")
