"""Summaries of models as text for the terminal."""

from collections.abc import Iterator, Mapping, Sequence
from textwrap import indent
from typing import Any

from fofe.views.terminal import format_table


def format_model_summary(summary: Mapping[str, Any]) -> str:
    """Return the result of `fofe.models.summary.summarize_model` as aligned tables."""
    vectors = [f"{t['name']} ({t['words']:,} words, {t['dim']} wide)" for t in summary["tables"]]
    overview = [
        ("Labels", _format_value(summary["labels"])),
        ("Threshold", _format_value(summary["threshold"])),
        ("Trained parameters", _format_value(summary["parameters"])),
        *(("Vectors", description) for description in vectors or ["none"]),
    ]
    rows_by_heading = {
        "Training": list(_iter_rows(summary["record"])) or [("nothing recorded", "")],
        "Saved tagging options": list(_iter_rows(summary["tagging_options"])),
        "Settings": [
            (name, "chosen in training" if value is None else _format_value(value))
            for name, value in summary["settings"].items()
        ],
    }
    sections = [
        f"{heading}\n{indent(format_table(rows, text_columns=2), '  ')}"
        for heading, rows in rows_by_heading.items()
        if rows
    ]
    return "\n\n".join([format_table(overview, text_columns=2), *sections])


def format_bundled_models(summaries: Sequence[Mapping[str, Any]]) -> str:
    """Return a paragraph for each model, since 18 labels would not fit in a table's row."""
    paragraphs = []
    for summary in summaries:
        rows = [
            ("Language", summary["language"]),
            ("Labels", _format_value(summary["labels"])),
            ("Size", f"{summary['size_bytes'] / 1e6:.1f} MB"),
        ]
        table = indent(format_table(rows, text_columns=2), "  ")
        paragraphs.append(f"{summary['name']}: {summary['description']}\n{table}")
    return "\n\n".join(paragraphs)


def _iter_rows(metadata: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """The keys are not fixed, and an adapted model's metadata contains its initial model's."""
    for key, value in sorted(metadata.items(), key=lambda item: isinstance(item[1], Mapping)):
        name = prefix + key.replace("_", " ")
        if isinstance(value, Mapping):
            yield from _iter_rows(value, f"{name}: ")
        elif value is not None:
            yield name, _format_value(value)


def _format_value(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_format_value, value)) or "none"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:,}" if isinstance(value, int) else str(value)
