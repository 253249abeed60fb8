"""`fofe inspect`: statistics of a corpus."""

import json
from typing import Any

import click

from fofe.cli.options import corpus_options, json_option
from fofe.cli.standard_output import print_result
from fofe.corpora.options import ReadOptions
from fofe.views.corpus import format_corpus_summary


@click.command("inspect")
@click.argument("corpora", metavar="CORPUS...", nargs=-1, required=True)
@json_option
@corpus_options
def command(corpora: tuple[str, ...], as_json: bool, read_options: dict[str, Any]) -> None:
    """Show a corpus's format, counts and problems.

    With several files, it also counts the sentences that they have in common.
    Test sentences that are in the training data inflate a model's scores.

    \b
    Example:
      fofe inspect train.conll test.conll
    """
    from fofe.corpora.statistics import inspect_corpora

    summary = inspect_corpora(corpora, ReadOptions(**read_options))
    print_result(json.dumps(summary) if as_json else format_corpus_summary(summary))
