"""Scores as a table for the terminal."""

from collections.abc import Iterable, Mapping

from fofe.evaluation.scores import EntityScore, Score
from fofe.views.terminal import format_table

COLUMNS = ("Precision", "Recall", "F1", "Correct", "Predicted", "Gold")


def format_score_table(heading: str, scores: Iterable[tuple[str, Score]]) -> str:
    """Return a row for each named score."""
    rows = [(name, *_format_cells(score)) for name, score in scores]
    return format_table([(heading, *COLUMNS), *rows])


def format_overview(per_entity: EntityScore, other_scores: Mapping[str, Score]) -> str:
    """Return the score per entity, the other overall scores, and a table by type."""
    overall = format_score_table("Overall", [("per entity", per_entity), *other_scores.items()])
    if not per_entity.types:
        return overall
    return f"{overall}\n\n{format_score_table('Type', per_entity.types.items())}"


def _format_cells(score: Score) -> list[str]:
    percentages = [f"{value:.2f}" for value in (score.precision, score.recall, score.f1)]
    return percentages + [f"{count:,}" for count in (score.correct, score.predicted, score.gold)]
