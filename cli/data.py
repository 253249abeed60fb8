"""`fofe data`: openly licensed corpora to train on."""

from pathlib import Path

import click

from fofe.cli.standard_output import print_message, print_result
from fofe.errors import FofeError
from fofe.storage.files import write_atomically
from fofe.views.terminal import format_table


@click.group("data")
def command() -> None:
    """List and fetch openly licensed corpora.

    \b
    Example:
      fofe train "$(fofe data get sample)" -o sample.fofe
    """


@command.command("list")
def list_corpora() -> None:
    """Show the corpora that can be fetched.

    \b
    Example:
      fofe data list
    """
    from fofe.corpora.datasets import list_datasets

    rows = [("NAME", "LANGUAGE", "LICENCE", "TEXT")]
    rows += [
        (dataset.name, dataset.language, dataset.licence, dataset.description)
        for dataset in list_datasets()
    ]
    print_result(format_table(rows, text_columns=4))


@command.command("get")
@click.argument("name")
@click.option(
    "-o",
    "--output",
    "directory",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIRECTORY",
    help="Copy the files into this directory.",
)
def get_corpus(name: str, directory: Path | None) -> None:
    """Fetch a corpus and print the paths of its files.

    Files are downloaded once and checked against their checksums. The licence
    and credit go to standard error.

    \b
    Example:
      fofe data get wnut17 -o wnut17
    """
    from fofe.corpora.datasets import find_dataset

    dataset = find_dataset(name)
    paths = dataset.fetch()
    if directory is not None:
        paths = [_copy_file(directory, path) for path in paths]
    terms = f"Licence: {dataset.licence}\nCredit: {dataset.credit}\n{dataset.note}"
    print_message(terms.rstrip())
    print_result("\n".join(map(str, paths)))


def _copy_file(directory: Path, source: Path) -> Path:
    """Copy a file, but never over another, which may contain the user's corrections."""
    target = directory / source.name
    content = source.read_bytes()
    hint = "Choose another directory."
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if not target.exists():
            with write_atomically(target) as stream:
                stream.write(content)
        elif target.read_bytes() != content:
            raise FofeError("a different file exists.", location=target, hint=hint)
    except OSError as error:
        raise FofeError(f"{error.strerror}.", location=error.filename, hint=hint) from error
    return target
