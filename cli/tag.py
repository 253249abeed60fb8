"""`fofe tag`: find the names in text, files and directories."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import click

from fofe.cli.diagnostics import format_diagnostic
from fofe.cli.options import corpus_options, decoding_options
from fofe.cli.standard_output import open_output
from fofe.corpora.document import Document
from fofe.corpora.escaping import to_single_line
from fofe.corpora.options import ReadOptions
from fofe.jobs.outputs import OUTPUT_FORMATS, OutputConfig, get_output_format
from fofe.jobs.recognizer_config import RecognizerConfig
from fofe.storage.files import STANDARD_STREAM


@click.command("tag")
@click.argument("paths", metavar="[FILE]...", nargs=-1)
@click.option("--text", help="Tag this text instead of files.")
@click.option(
    "-m",
    "--model",
    metavar="MODEL",
    help="A model file, a name from `fofe models`, hf:NAME or spacy:NAME.",
)
@decoding_options
@click.option(
    "--gazetteer",
    multiple=True,
    metavar="FILE",
    help="Names to find too, as rows of NAME,LABEL. Repeatable.",
)
@click.option(
    "--to",
    type=click.Choice(OUTPUT_FORMATS),
    metavar="NAME",
    help=f"The output format: {', '.join(OUTPUT_FORMATS)}.",
)
@click.option(
    "-o", "--output", metavar="FILE", help="Write here, in the format of the file extension."
)
@click.option(
    "--output-dir",
    "output_directory",
    metavar="DIRECTORY",
    help="Write parts here. A rerun skips the finished ones.",
)
@click.option(
    "--part-size",
    type=click.IntRange(min=1),
    default=2_000_000,
    show_default=True,
    metavar="N",
    help="Characters of input in each part.",
)
@click.option(
    "--on-error",
    type=click.Choice(["stop", "skip"]),
    help="What to do at an invalid record. Skipped ones are listed beside the output.  [stop]",
)
@click.option(
    "--threads", type=click.IntRange(min=1), default=1, metavar="N", help="Cores to tag on."
)
@click.option("--scheduler", metavar="ADDRESS", help="Tag the parts on this Dask cluster.")
@corpus_options
def command(
    paths: tuple[str, ...],
    text: str | None,
    model: str | None,
    gazetteer: tuple[str, ...],
    to: str | None,
    output: str | None,
    output_directory: str | None,
    part_size: int,
    on_error: str | None,
    threads: int,
    scheduler: str | None,
    read_options: dict[str, Any],
    **decoding: Any,
) -> None:
    """Find the names in text, files or directories.

    Without FILE or --text, it reads standard input. A plain text file is one
    document, and so is each record of JSON Lines, CSV or Parquet. Results are
    highlighted on a terminal, and JSON Lines anywhere else.

    \b
    Examples:
      fofe tag --text "Ada Lovelace lived in London."
      fofe tag reviews.csv --field body -o tagged.jsonl
      fofe tag crawl/ --output-dir tagged/ --on-error skip --threads 4
    """
    from fofe.jobs.job import Job

    output = output or STANDARD_STREAM
    if text is not None and (paths or output_directory):
        raise click.UsageError("--text cannot be combined with FILE or --output-dir.")
    if text is None and not paths and sys.stdin.isatty():
        raise click.UsageError("There is nothing to tag. Pass FILE or --text, or pipe text in.")
    if output != STANDARD_STREAM and output_directory:
        raise click.UsageError("Pass either -o or --output-dir.")
    if scheduler and not output_directory:
        raise click.UsageError("--scheduler writes parts, so it requires --output-dir.")
    if on_error == "stop" and read_options["skip_bad_rows"]:
        raise click.UsageError("--skip-bad-rows contradicts --on-error stop.")

    read_options["skip_bad_rows"] |= on_error == "skip"
    options = ReadOptions(**read_options)
    is_on_terminal = output == STANDARD_STREAM and not output_directory and sys.stdout.isatty()
    to = to or ("terminal" if is_on_terminal else get_output_format(output))
    output_config = OutputConfig(to, options.type_map)
    if output_config.writes_directory and output == STANDARD_STREAM:
        raise click.UsageError(f"--to {to} writes a directory, so it requires -o DIRECTORY.")
    recognizer = RecognizerConfig(
        None if model == "bundled" else model,
        gazetteers=gazetteer,
        gazetteer_encoding=options.encoding,
        **decoding,
    )
    with _show_progress(text is None and not is_on_terminal) as on_document:
        job = Job(
            paths or (STANDARD_STREAM,),
            options,
            recognizer,
            output_config,
            threads,
            text,
            on_document,
            partial(format_diagnostic, context=click.get_current_context()),
        )
        if output_directory:
            job.run_in_parts(output_directory, part_size, scheduler)
        elif output_config.writes_directory:
            job.run_to_directory(output)
        else:
            job.run_to_output(output, partial(open_output, styled=to == "terminal"))


@contextmanager
def _show_progress(is_enabled: bool) -> Iterator[Callable[[Document], None] | None]:
    """Yield a function that adds a document to a progress bar, if standard error is a terminal."""
    if not (is_enabled and sys.stderr.isatty()):
        yield None
        return
    from tqdm import tqdm

    def add_document(document: Document) -> None:
        bar.set_description_str(to_single_line(str(document.source_location)), refresh=False)
        bar.update(len(document.text))

    with tqdm(unit=" characters", unit_scale=True, dynamic_ncols=True, leave=False) as bar:
        yield add_document
