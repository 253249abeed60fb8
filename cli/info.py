"""`fofe info`: a model file's metadata."""

import json

import click

from fofe.cli.options import json_option
from fofe.cli.standard_output import print_result


@click.command("info")
@click.argument("model", required=False)
@json_option
def command(model: str | None, as_json: bool) -> None:
    """Show a model's labels, settings, data and scores.

    MODEL is a file, or a name from `fofe models`. The default is the English model.

    \b
    Example:
      fofe info model.fofe
    """
    from fofe.models.file import load_model
    from fofe.models.summary import summarize_model
    from fofe.views.model import format_model_summary

    summary = summarize_model(load_model(model))
    print_result(json.dumps(summary) if as_json else format_model_summary(summary))
