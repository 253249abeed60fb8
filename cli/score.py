"""`fofe score`: score any tagger's predictions."""

import json
from typing import Any

import click

from fofe.cli.options import corpus_options, json_option
from fofe.cli.standard_output import print_result


@click.command("score")
@click.argument("file")
@json_option
@corpus_options
def command(file: str, as_json: bool, read_options: dict[str, Any]) -> None:
    """Score a file of predictions, as conlleval does.

    Each row of FILE contains a token first, and the gold and the predicted tag last.
    Give - to read standard input.

    \b
    Example:
      fofe score predictions.txt
    """
    from fofe.corpora.columns.conlleval import read_predictions
    from fofe.corpora.reading import disable_gc
    from fofe.evaluation.scores import score_entities, score_tokens, to_mention_keys
    from fofe.views.scores import format_overview

    click.get_current_context().with_resource(disable_gc())
    documents, tagged = read_predictions(file, **read_options)
    gold = to_mention_keys(document.mentions for document in documents)
    predicted = to_mention_keys(document.mentions for document in tagged)
    per_entity = score_entities(gold, predicted)
    per_token = score_tokens(gold, predicted, [document.tokens or [] for document in documents])
    if as_json:
        print_result(json.dumps(per_entity.to_dict() | {"per_token": per_token.to_dict()}))
    else:
        print_result(format_overview(per_entity, {"per token": per_token}))
