"""`fofe encode`: a sequence's FOFE code, step by step."""

import click

from fofe.cli.standard_output import print_result


@click.command("encode")
@click.argument("sequence")
@click.option(
    "--alpha",
    type=float,
    default=0.5,
    show_default=True,
    help="The forgetting factor: from 0 up to, but not including, 1.",
)
def command(sequence: str, alpha: float) -> None:
    """Show a FOFE code step by step, and decode it again.

    Spaces separate the symbols of SEQUENCE. If it has none, each character is one.

    \b
    Example:
      fofe encode "A B B A C" --alpha 0.5
    """
    from fofe.views.encoding import format_encoding_steps

    words = sequence.split()
    if not words:
        raise click.ClickException('The sequence is empty. Give symbols, such as "A B B A C".')
    print_result(format_encoding_steps(words if len(words) > 1 else list(words[0]), alpha))
