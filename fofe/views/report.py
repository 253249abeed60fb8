"""A model's evaluation as text for the terminal."""

from collections import Counter
from collections.abc import Mapping, Sequence

from fofe.corpora.document import Mention
from fofe.corpora.escaping import to_single_line
from fofe.evaluation.prediction_errors import NO_MENTION, ErrorType, PredictionError
from fofe.evaluation.report import Report
from fofe.views.scores import format_overview, format_score_table
from fofe.views.terminal import format_table, highlight

MAX_MATRIX_TYPES = 12


def format_report(report: Report, max_errors: int) -> str:
    """Return the whole report, with the first `max_errors` errors of each error type."""
    other_scores = {"per token": report.per_token, "per fragment": report.per_fragment}
    other_scores |= {f"{name} names": score for name, score in report.seen_and_unseen.items()}
    thresholds = [(f"{threshold:g}", score) for threshold, score in report.thresholds.items()]
    low, high, resampled = report.interval
    sections = [
        format_overview(report.per_entity, other_scores),
        f"F1 per entity is {report.f1:.2f} at threshold {report.recognizer.threshold:g} "
        f"(95% interval over {resampled}: {low:.2f} to {high:.2f}).\n"
        f"The expected calibration error of the scores is {report.calibration_error:.3f}.",
        format_score_table("Threshold", thresholds),
        _format_confusion_matrix(report.confusion),
    ]
    for error_type, errors in report.errors.items():
        sections.append(_format_errors(error_type, errors, max_errors))
    return "\n\n".join(sections)


def _format_confusion_matrix(counts: Mapping[str, Counter[str]]) -> str:
    """Return the matrix for the most frequent types that fit on a screen."""
    types = [label for label in counts if label != NO_MENTION]
    frequent_types = sorted(types, key=lambda label: -counts[label].total())[:MAX_MATRIX_TYPES]
    labels = [*sorted(frequent_types), NO_MENTION]
    rows = [[gold, *(counts[gold][predicted] or "." for predicted in labels)] for gold in labels]
    note = f"{NO_MENTION}: no mention with the same boundaries."
    if len(frequent_types) < len(types):
        note += (
            f" These are the {len(frequent_types)} most frequent types; the JSON report has all."
        )
    return format_table([["Gold \\ predicted", *labels], *rows]) + f"\n{note}"


def _format_errors(
    error_type: ErrorType, errors: Sequence[PredictionError], max_errors: int
) -> str:
    lines = [f"{error_type.capitalize()}: {len(errors):,}"]
    for error in errors[:max_errors]:
        if location := error.document.source_location or error.document.id:
            lines.append(f"  In the document at {to_single_line(str(location))}")
        for side, mentions in (("gold", error.gold), ("predicted", error.predicted)):
            if mentions:
                lines.append(f"    {side:<9}  {_format_in_context(error, mentions)}")
    return "\n".join(lines)


def _format_in_context(error: PredictionError, mentions: Sequence[Mention]) -> str:
    """Return the text around an error on one line, with these mentions highlighted."""
    text, window = error.document.text, error.get_context_window()
    shifted_mentions = [
        mention._replace(start=mention.start - window.start, end=mention.end - window.start)
        for mention in mentions
    ]
    prefix = "…" if window.start > 0 else ""
    suffix = "…" if window.stop < len(text) else ""
    return prefix + " ".join(highlight(text[window], shifted_mentions).split()) + suffix
