"""`fofe vectors`: inspect word vectors, or train your own."""

import json
import logging
import os
from typing import Any

import click

from fofe.cli.options import encoding_option
from fofe.vectors.skipgram import SkipGramSettings, train_vectors

logger = logging.getLogger(__name__)

THESIS = SkipGramSettings()
POSITIVE = click.IntRange(1, 10_000)


@click.group("vectors", context_settings={"show_default": True})
def command() -> None:
    """Inspect word vectors, or train your own.

    \b
    Example:
      fofe vectors info glove.6B.100d.txt --word london
    """


@command.command("info")
@click.argument("source")
@click.option("--word", metavar="WORD", help="Also show this word's vector, before centring.")
@click.option("--json", "as_json", is_flag=True, help='Print {"words", "dim", "vector"}.')
def show_info(source: str, word: str | None, as_json: bool) -> None:
    """Check a source of vectors and show its size.

    SOURCE is a word2vec, GloVe or fastText file, a spaCy model's directory, or
    hf:NAME for a Hugging Face model.

    \b
    Example:
      fofe vectors info hf:google-bert/bert-base-cased --word London
    """
    from fofe.vectors.summary import summarise_source

    summary = summarise_source(source, word)
    if as_json:
        click.echo(json.dumps(summary._asdict()))
        return
    click.echo(f"words   {summary.words:,}\ndim     {summary.dim}")
    if summary.vector is not None:
        click.echo("vector  " + " ".join(f"{number:.7g}" for number in summary.vector))


@command.command("train")
@click.argument("texts", metavar="TEXT...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE",
    help="The file to write; binary if it ends in .bin.",
)
@click.option("--dim", type=POSITIVE, default=THESIS.dim, help="The vector dimension.")
@click.option("--window", type=POSITIVE, default=THESIS.window, help="Context words on each side.")
@click.option(
    "--negatives",
    type=click.IntRange(0, 1000),
    default=THESIS.negatives,
    help="Negative samples for each context word.",
)
@click.option(
    "--hierarchical-softmax/--no-hierarchical-softmax",
    default=THESIS.hierarchical_softmax,
    help="Also predict neighbours through a Huffman tree.",
)
@click.option(
    "--sample",
    type=click.FloatRange(0, 1, max_open=True),
    help="Subsample words above this frequency; 0 keeps all. By default it scales with the text.",
)
@click.option("--epochs", type=POSITIVE, default=THESIS.epochs, help="Passes over the text.")
@click.option("--min-count", type=POSITIVE, default=THESIS.min_count, help="Drop rarer words.")
@click.option("--lowercase", is_flag=True, help="Lower-case the text first.")
@click.option(
    "--threads",
    type=POSITIVE,
    default=os.process_cpu_count() or 1,
    help="Cores to use. Only 1 repeats a run exactly.",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=THESIS.seed, help="Random seed.")
@encoding_option
def train(texts: tuple[str, ...], output: str, encoding: str, **settings: Any) -> None:
    """Train word2vec vectors on raw text, with the thesis's settings.

    TEXT is plain or compressed, or - for standard input. A line contains a sentence
    or more. This command needs gensim.

    \b
    Example:
      fofe vectors train wikipedia.txt.gz -o wikipedia.vec
    """
    train_vectors(texts, output, SkipGramSettings(**settings), encoding)
    logger.info(f"Wrote {output}.")
