"""Options that several commands share."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import click

from fofe.corpora.options import MARKUP_TYPES, OFFSET_UNITS
from fofe.storage.files import DEFAULT_ENCODING

type Command = Callable[..., Any]


def _parse_type_map(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> dict[str, str]:
    type_map: dict[str, str] = {}
    for value in values:
        for pair in value.split(",") if value.count("=") > 1 else [value]:
            old, _, new = (part.strip() for part in pair.partition("="))
            if not old or not new:
                raise click.BadParameter(f"{pair!r} is not OLD=NEW, as in person=PER.")
            if type_map.setdefault(old, new) != new:
                raise click.BadParameter(
                    f"{old!r} is mapped to both {type_map[old]!r} and {new!r}."
                )
    return type_map


def _parse_names(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> tuple[str, ...] | None:
    """Join the comma-separated lists of a repeated option."""
    return tuple(name.strip() for value in values if value for name in value.split(",")) or None


encoding_option = click.option(
    "--encoding",
    default=DEFAULT_ENCODING,
    metavar="NAME",
    help="The input's encoding, such as latin-1, if not UTF-8.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
threshold_option = click.option(
    "--threshold", type=click.FloatRange(0, 1), help="The lowest score of a mention."
)
nested_option = click.option(
    "--nested/--flat", default=None, help="Whether mentions may lie inside others."
)
document_pooling_option = click.option(
    "--document-pooling/--no-document-pooling",
    default=None,
    help="Whether the repeats of a name in a document influence each other's scores.",
)
_markup_option = click.option(
    "--markup",
    type=click.Choice(MARKUP_TYPES),
    help="The markup in the texts. By default, the file extension or the text decides.",
)
_labels_option = click.option(
    "--labels",
    multiple=True,
    metavar="PER,LOC,...",
    callback=_parse_names,
    help="Keep only these types.",
)

# Each key is a field of `ReadOptions`.
_READ_OPTIONS = {
    "format": click.option(
        "--format",
        metavar="NAME",
        help="The input's format if not detected, such as text, lines, jsonl, csv or conll, "
        "or your own reader as module:function.",
    ),
    "encoding": encoding_option,
    "field": click.option(
        "--field", metavar="NAME", help="The field or column with the text, if not `text`."
    ),
    "delimiter": click.option(
        "--delimiter",
        metavar="CHARACTER",
        help="What separates a row's cells, if not detected: a character, or `tab`.",
    ),
    "markup": _markup_option,
    "type_map": click.option(
        "--map",
        "type_map",
        multiple=True,
        metavar="OLD=NEW",
        callback=_parse_type_map,
        help="Rename a type. OLD may be * for all others; NEW may be O to drop it. Repeatable.",
    ),
    "word_column": click.option(
        "--word-column", type=int, metavar="N", help="The words' column: 1 is first, -1 last."
    ),
    "tag_columns": click.option(
        "--tag-column",
        "tag_columns",
        type=int,
        multiple=True,
        metavar="N",
        help="The tags' column. Repeat it for layers of nested mentions.",
    ),
    "label_names": click.option(
        "--label-names",
        multiple=True,
        metavar="O,B-PER,...",
        callback=_parse_names,
        help="The names of the integer tags 0, 1, ...",
    ),
    "offsets": click.option(
        "--offsets",
        type=click.Choice(OFFSET_UNITS),
        metavar="NAME",
        help=f"How the input counts span offsets: {', '.join(OFFSET_UNITS)}.",
    ),
    "source": click.option(
        "--source", metavar="DIRECTORY", help="The XML files that a TAC table points into."
    ),
    "skip_bad_rows": click.option(
        "--skip-bad-rows", is_flag=True, help="Count and skip rows that cannot be read."
    ),
}


def corpus_options(command: Command) -> Command:
    """Add the reading options, and pass them as `read_options`: keywords of `ReadOptions`."""

    @functools.wraps(command)
    def with_read_options(*arguments: Any, **keywords: Any) -> Any:
        values = {name: keywords.pop(name) for name in _READ_OPTIONS}
        read_options = {name: value for name, value in values.items() if value is not None}
        return command(*arguments, read_options=read_options, **keywords)

    return _add_options(with_read_options, _READ_OPTIONS.values())


def order_option(command: Command) -> Command:
    from fofe.settings import ORDERS  # Slow to import, and only commands that decode need it.

    summary = "Which of two overlapping fragments wins."
    return click.option("--order", type=click.Choice(ORDERS), help=summary)(command)


def decoding_options(command: Command) -> Command:
    """Add the options of `fofe.load` that select mentions. An omitted one is None."""
    return _add_options(
        command,
        [threshold_option, _labels_option, nested_option, order_option, document_pooling_option],
    )


def _add_options(command: Command, options: Iterable[Callable[[Command], Command]]) -> Command:
    for option in reversed(list(options)):
        command = option(command)
    return command
