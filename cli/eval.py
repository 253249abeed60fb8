"""`fofe eval`: score a model on a corpus, and show where it goes wrong."""

import json
from typing import Any

import click

from fofe.cli.options import corpus_options, decoding_options, json_option
from fofe.cli.standard_output import print_result


@click.command("eval")
@click.argument("model")
@click.argument("corpus", nargs=-1, required=True)
@json_option
@click.option(
    "--errors",
    type=click.IntRange(min=0),
    default=2,
    show_default=True,
    metavar="N",
    help="Show the first N errors of each error type in context.",
)
@click.option(
    "--train",
    multiple=True,
    metavar="FILE",
    help="The model's training data, to score unseen names separately. Repeatable.",
)
@click.option("--raw", is_flag=True, help="Ignore the corpus's tokens and sentences.")
@decoding_options
@corpus_options
def command(
    model: str,
    corpus: tuple[str, ...],
    as_json: bool,
    errors: int,
    train: tuple[str, ...],
    raw: bool,
    labels: tuple[str, ...] | None,
    read_options: dict[str, Any],
    **decoding: Any,
) -> None:
    """Score a model on a corpus, and show its errors.

    MODEL is a model file, `bundled`, a name from `fofe models`, hf:NAME or
    spacy:NAME. Threshold, nesting and order are the model's own unless you give them.

    \b
    Example:
      fofe eval model.fofe test.conll --train train.conll --errors 10
    """
    from fofe.evaluation.report import evaluate
    from fofe.tagging.recognizer import load
    from fofe.views.report import format_report

    recognizer = load(model, **decoding)
    report = evaluate(
        recognizer, corpus, labels=labels, raw=raw, train=train or None, **read_options
    )
    if as_json:
        print_result(json.dumps(report.to_dict(errors)))
    else:
        print_result(format_report(report, errors), styled=True)
