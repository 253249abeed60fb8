"""`fofe models`: the bundled models."""

import json

import click

from fofe.cli.options import json_option
from fofe.cli.standard_output import print_result
from fofe.models.registry import list_bundled_models
from fofe.views.model import format_bundled_models


@click.command("models")
@json_option
def command(as_json: bool) -> None:
    """List the bundled models.

    A name works wherever a model file does, unless a file of that name exists.
    The size excludes a vector table that several models share.

    \b
    Example:
      fofe models
      fofe tag -m en --text "Ada Lovelace lived in London."
    """
    summaries = [
        {
            "name": model.name,
            "language": model.language,
            "labels": model.labels,
            "size_bytes": model.path.stat().st_size,
            "description": model.description,
        }
        for model in list_bundled_models()
    ]
    print_result(json.dumps(summaries) if as_json else format_bundled_models(summaries))
