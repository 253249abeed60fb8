"""Line charts of values over training steps, as inline SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fofe.views.html import escape

# The plotting area, with margins for the ticks to its left and below, and the legend to its right.
LEFT, RIGHT, TOP, BOTTOM = 56, 700, 12, 222
WIDTH = 960
LEGEND_ROW_HEIGHT = 15
MAX_LEGEND_LENGTH = 26
MAX_TICKS = 7
MAX_DOTS = 40


@dataclass(frozen=True)
class Line:
    """A named series of at min_spacing one (step, value)."""

    name: str
    colour: str
    points: Sequence[tuple[int, float]]


@dataclass(frozen=True)
class Axis:
    """Maps values from `low` to `high` to the coordinates from `start` to `end`."""

    low: float
    high: float
    start: int
    end: int

    def to_coordinate(self, value: float) -> float:
        fraction = (value - self.low) / (self.high - self.low)
        return round(self.start + fraction * (self.end - self.start), 1)


def render_line_chart(
    lines: Sequence[Line], last_step: int, *, log: bool = False, reference: float | None = None
) -> str:
    """Draw the lines from step 0 to `last_step`, with a dashed rule at the value `reference`."""

    def scale(value: float) -> float:
        return math.log10(value) if log else value

    def get_finite_points(line: Line) -> list[tuple[int, float]]:
        lower_bound = 0 if log else -math.inf
        return [
            (step, scale(value)) for step, value in line.points if lower_bound < value < math.inf
        ]

    curves = [(line, get_finite_points(line)) for line in lines]
    references = [] if reference is None else [scale(reference)]
    values = [value for _, points in curves for _, value in points] + references
    ticks = compute_ticks(min(values, default=0), max(values, default=1))
    x = Axis(0, max(last_step, 1), LEFT, RIGHT)
    y = Axis(ticks[0], ticks[-1], BOTTOM, TOP)

    parts = [render_step_tick(x, step) for step in compute_ticks(0, x.high) if step <= x.high]
    parts += [render_value_tick(y, tick, f"{10.0**tick if log else tick:g}") for tick in ticks]
    # The legend lists the lines in the order in which they end, from the top.
    curves.sort(key=lambda curve: curve[1][-1][1] if curve[1] else -math.inf, reverse=True)
    for row, (line, points) in enumerate(curves):
        shapes = render_curve(
            [(x.to_coordinate(step), y.to_coordinate(value)) for step, value in points]
        )
        parts.append(
            f'<g class="line" color="{line.colour}">{shapes}{render_legend(line, row)}</g>'
        )
    parts += [render_rule(y.to_coordinate(value), 'stroke-dasharray="6 4"') for value in references]
    height = max(BOTTOM + 24, TOP + LEGEND_ROW_HEIGHT * len(lines))
    return f'<svg viewBox="0 0 {WIDTH} {height}" font-size="12">{"".join(parts)}</svg>'


def compute_ticks(low: float, high: float) -> list[int]:
    """Return a few round integers, evenly spaced, that reach past both values."""
    min_spacing = max((high - low) / MAX_TICKS, 1)
    power = 10 ** math.floor(math.log10(min_spacing))
    spacing = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= min_spacing)
    start = math.floor(low / spacing)
    end = max(math.ceil(high / spacing), start + 1)
    return [count * spacing for count in range(start, end + 1)]


def render_text(x: float, y: float, content: str, anchor: str) -> str:
    return (
        f'<text x="{x}" y="{y}" dy=".35em" text-anchor="{anchor}" fill="CanvasText">'
        f"{escape(content)}</text>"
    )


def render_rule(y: float, attributes: str) -> str:
    return f'<path d="M{LEFT} {y}H{RIGHT}" stroke="CanvasText" {attributes}/>'


def render_step_tick(x: Axis, step: int) -> str:
    return render_text(
        x.to_coordinate(step), BOTTOM + 15, f"{step:,}" if step else "step 0", "middle"
    )


def render_value_tick(y: Axis, value: int, label: str) -> str:
    return render_rule(y.to_coordinate(value), 'opacity=".15"') + render_text(
        LEFT - 8, y.to_coordinate(value), label, "end"
    )


def render_curve(points: Sequence[tuple[float, float]]) -> str:
    """Join the points. A few get dots too, since one point alone makes no line."""
    path = " ".join(f"{x},{y}" for x, y in points)
    dotted = points if len(points) <= MAX_DOTS else []
    dots = "".join(f'<circle cx="{x}" cy="{y}" r="2" fill="currentColor"/>' for x, y in dotted)
    return f'<polyline points="{path}" fill="none" stroke="currentColor" stroke-width="1.5"/>{dots}'


def render_legend(line: Line, row: int) -> str:
    """Return the line's colour, name and latest value."""
    y = TOP + row * LEGEND_ROW_HEIGHT
    name = line.name
    if len(name) > MAX_LEGEND_LENGTH:
        name = "…" + name[1 - MAX_LEGEND_LENGTH :]
    return (
        f'<path d="M{RIGHT + 14} {y}h12" stroke="currentColor" stroke-width="8"/>'
        + render_text(RIGHT + 32, y, name, "start")
        + render_text(WIDTH, y, f"{line.points[-1][1]:.3g}", "end")
    )
