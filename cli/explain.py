"""`fofe explain`: why a sentence is tagged as it is."""

import click

from fofe.cli.options import document_pooling_option, nested_option, order_option, threshold_option
from fofe.cli.standard_output import print_result


@click.command("explain")
@click.argument("sentence")
@click.option("-m", "--model", metavar="MODEL", help="A model file, or a name from `fofe models`.")
@threshold_option
@nested_option
@order_option
@document_pooling_option
@click.option(
    "--contexts",
    type=click.IntRange(min=0),
    default=5,
    show_default=True,
    metavar="N",
    help="Show the contexts' weights for the first N spans.",
)
def command(
    sentence: str,
    model: str | None,
    threshold: float | None,
    nested: bool | None,
    order: str | None,
    document_pooling: bool | None,
    contexts: int,
) -> None:
    """Show why a sentence is tagged as it is.

    It lists the candidate fragments, their scores, why the decoder kept or
    dropped each, and the FOFE weights of the words around them.

    \b
    Example:
      fofe explain "Ada Lovelace lived in London."
    """
    from fofe.models.external import reject_external_model
    from fofe.tagging.explanation import explain
    from fofe.tagging.recognizer import load
    from fofe.views.explanation import format_explanation

    reject_external_model(model)
    recognizer = load(
        model, threshold=threshold, nested=nested, order=order, document_pooling=document_pooling
    )
    print_result(
        format_explanation(explain(recognizer, sentence), recognizer, contexts), styled=True
    )
