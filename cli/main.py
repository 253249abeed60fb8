"""The `fofe` command group."""

import gc
import io
import os
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import cast

import click

from fofe.cli.diagnostics import RUNNING_COMMAND_KEY, report_errors, report_warnings

# Each is defined in the module of its name. With the summaries here, `--help` imports none.
COMMANDS = {
    "tag": "Find the names in text, files or directories.",
    "train": "Train a model on labelled text.",
    "eval": "Score a model on a corpus, and show its errors.",
    "score": "Score a file of predictions, as conlleval does.",
    "info": "Show a model's labels, settings, data and scores.",
    "models": "List the bundled models.",
    "convert": "Write a corpus in another format.",
    "inspect": "Show a corpus's format, counts and problems.",
    "data": "List and fetch openly licensed corpora.",
    "vectors": "Inspect word vectors, or train your own.",
    "encode": "Show a FOFE code step by step, and decode it again.",
    "explain": "Show why a sentence is tagged as it is.",
}
# These log nothing, and importing `logging` would add a tenth to a short run.
_COMMANDS_WITHOUT_LOGGING = ("convert", "inspect", "score")


class Commands(click.Group):
    """Imports a command on demand, and reports its errors, warnings and log records."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"fofe.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with report_errors(ctx):  # `--help` and `--version` print while they are parsed.
            return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        context, arguments = _find_innermost_command(ctx, args)
        ctx.meta[RUNNING_COMMAND_KEY] = context.command
        if not ctx.resilient_parsing:
            _reject_repeated_options(context, arguments)
        if args[0] not in _COMMANDS_WITHOUT_LOGGING:
            from fofe.cli.log_records import report_log_records

            ctx.with_resource(report_log_records(ctx))
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with report_errors(ctx), report_warnings(ctx):
            return super().invoke(ctx)


def _find_innermost_command(
    context: click.Context, arguments: list[str]
) -> tuple[click.Context, list[str]]:
    """Return a context for the command that will run, such as `data get`, and its arguments."""
    while isinstance(context.command, click.Group) and arguments:
        command = context.command.get_command(context, arguments[0])
        if command is None:
            break
        context = click.Context(command, parent=context, info_name=arguments[0])
        arguments = arguments[1:]
    return context, arguments


def _reject_repeated_options(context: click.Context, arguments: list[str]) -> None:
    """Raise for a repeated single-valued option, of which click would keep the last value."""
    _, _, parameters = context.command.make_parser(context).parse_args(list(arguments))
    for option, count in Counter(parameters).items():
        if count == 1 or not isinstance(option, click.Option) or option.multiple:
            continue
        if option.secondary_opts or not option.is_flag:
            flags = "/".join(option.opts + option.secondary_opts)
            raise click.UsageError(
                f"{flags} takes one value, but was passed {count} times.", context
            )


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="fofe-ner")
def main() -> None:
    """Find the names in text, and train models that do.

    `fofe COMMAND --help` explains each command.

    \b
    Examples:
      fofe tag --text "Ada Lovelace lived in London."
      fofe train "$(fofe data get sample)" -o sample.fofe
    """


def run() -> None:
    """Run the command as a process: the entry point of the `fofe` script."""
    # Numba makes a million objects that live to the end. Searching them for cycles, again and
    # again and once more on exit, would take a third of a short run's time.
    gc.set_threshold(500_000)
    _configure_standard_streams()
    try:
        with _unwind_on_termination():
            main()
    finally:
        if "torch" not in sys.modules:  # Its extensions report uncollected objects as leaks.
            gc.freeze()


def _configure_standard_streams() -> None:
    """Write UTF-8 in every locale, and replace the streams that were closed, which are None."""
    null = os.open(os.devnull, os.O_RDONLY)
    sys.stdin = sys.stdin or os.fdopen(null, encoding="utf-8")
    sys.stdout = sys.stdout or os.fdopen(null, "w", encoding="utf-8")  # Each write is an error.
    sys.stderr = sys.stderr or io.TextIOWrapper(io.BytesIO(), "utf-8")
    for stream in (sys.stdout, sys.stderr):
        cast(io.TextIOWrapper, stream).reconfigure(encoding="utf-8", errors="backslashreplace")


@contextmanager
def _unwind_on_termination() -> Iterator[None]:
    """Handle SIGTERM and SIGHUP like Ctrl-C, which removes temporary files, and exit by them."""
    received_signal = None

    def interrupt(signal_number: int, frame: object) -> None:
        nonlocal received_signal
        received_signal = signal_number
        signal.signal(signal_number, signal.SIG_DFL)
        raise KeyboardInterrupt

    # Windows has no SIGHUP, and under nohup it must stay ignored.
    for signal_number in {signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}:
        if signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(signal_number, interrupt)
    try:
        yield
    finally:
        if received_signal:
            signal.raise_signal(received_signal)
