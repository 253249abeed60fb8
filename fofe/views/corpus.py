"""The statistics of corpora as tables."""

from pathlib import Path
from typing import Any

from fofe.views.terminal import format_table, to_single_line

_COUNT_KEYS = (
    "documents",
    "sentences",
    "tokens",
    "mentions",
    "longest_sentence",
    "nested_mentions",
    "crossing_mentions",
    "ill_formed_tags",
    "unmatchable_mentions",
)


def format_corpus_summary(summary: dict[str, Any]) -> str:
    """Return the result of `inspect_corpora` as text, with a column for each file."""
    files = summary["files"]
    names = [Path(file["file"]).name for file in files]

    def format_breakdown(heading: str, key: str) -> str:
        rows = [[row, *(f"{file[key].get(row, 0):,}" for file in files)] for row in summary[key]]
        return format_table([[heading, *names], *rows])

    def format_lines(lines: list[str]) -> str:
        return "\n".join(map(to_single_line, lines))

    formats = [
        f"{file['file']}: read as {file['format']}. {file['format_reason']}" for file in files
    ]
    counts = [
        [key.replace("ill_", "ill-").replace("_", " "), *(f"{file[key]:,}" for file in files)]
        for key in _COUNT_KEYS
    ]
    overlaps = [
        f"{pair['sentences']:,} sentences of {pair['file']} are also in {pair['also_in']}"
        for pair in summary["shared_sentences"]
    ]
    sections = [format_lines(formats), format_table([["", *names], *counts])]
    if summary["mentions"]:
        sections.append(format_breakdown("type", "types"))
        sections.append(format_breakdown("tokens in mention", "mention_lengths"))
    sections += [format_lines(overlaps), format_lines(summary["examples"])]
    return "\n\n".join(filter(None, sections))
