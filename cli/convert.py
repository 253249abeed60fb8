"""`fofe convert`: write a corpus in another format."""

import io
import shutil
import tempfile
from collections.abc import Iterable
from typing import Any

import click

from fofe.cli.options import corpus_options
from fofe.cli.standard_output import open_output
from fofe.corpora.document import Document
from fofe.corpora.formats import FORMATS, WRITE_FORMATS
from fofe.corpora.options import ReadOptions
from fofe.corpora.reading import read_documents
from fofe.corpora.writing import find_writer, write_corpus
from fofe.storage.files import (
    STANDARD_STREAM,
    check_output,
    is_pipe_or_device,
    protect_outputs,
    remove_temporary_files,
)


@click.command("convert")
@click.argument("corpora", metavar="CORPUS...", nargs=-1, required=True)
@click.option("--to", type=click.Choice(WRITE_FORMATS), required=True, help="The format to write.")
@click.option(
    "-o",
    "--output",
    default=STANDARD_STREAM,
    metavar="FILE",
    help="Write here instead of to standard output. For brat, a directory.",
)
@corpus_options
def command(corpora: tuple[str, ...], to: str, output: str, read_options: dict[str, Any]) -> None:
    """Write a corpus in another format.

    Several files become one, and - is standard input. A format that cannot
    represent every mention is rejected: nested mentions need jsonl or layers.

    \b
    Example:
      fofe convert train.conll --to jsonl -o train.jsonl
    """
    output = output or STANDARD_STREAM
    is_output_stream = is_pipe_or_device(output)
    if not FORMATS[to].writes_directory:
        check_output(output, corpora)
    elif is_output_stream:
        raise click.UsageError(f"--to {to} writes several files. Name their directory with -o.")
    with protect_outputs(output):
        documents = read_documents(corpora, ReadOptions(**read_options))
        if is_output_stream:
            _write_spooled(documents, output, to)
        else:
            write_corpus(documents, output, to)
            remove_temporary_files(output)  # Those of an earlier run that was killed.


def _write_spooled(documents: Iterable[Document], output: str, format: str) -> None:
    """Write nothing unless every document can be written, so that no pipe gets half a corpus."""
    with tempfile.TemporaryFile() as spool, io.TextIOWrapper(spool, "utf-8", newline="") as text:
        find_writer(format)(documents, text)
        text.flush()
        spool.seek(0)
        with open_output(output) as stream:
            shutil.copyfileobj(spool, stream.buffer)
