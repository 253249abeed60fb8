"""Reporting the library's errors and warnings, with parameters named as flags."""

import errno
import shlex
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import click

from fofe.cli.standard_output import flush_or_discard_standard_output, print_message
from fofe.corpora.escaping import escape_control_characters
from fofe.errors import (
    Diagnostic,
    FofeError,
    FofeWarning,
    Parameter,
    unwrap_keyboard_interrupt,
)

RUNNING_COMMAND_KEY = "fofe.running_command"
"""The key in `click.Context.meta` of the command whose flags a message may name."""


def format_diagnostic(diagnostic: Diagnostic, context: click.Context | None = None) -> str:
    """Return the message with each `Parameter` as a flag of the running command."""
    context = context or click.get_current_context()
    command = context.meta.get(RUNNING_COMMAND_KEY, context.command)
    return diagnostic.format(partial(format_flag, command))


def format_flag(command: click.Command, parameter: Parameter) -> str:
    """Return `parameter` as a user would type it, as in `--map PER=PERSON` or `--flat`."""
    name, value = parameter
    option = next((option for option in command.params if option.name == name), None)
    if option is None:
        return str(parameter)
    if not isinstance(option, click.Option):
        return option.human_readable_name if value is None else shlex.quote(str(value))
    flag = max(option.opts, key=len)
    if value is False and option.secondary_opts:
        return option.secondary_opts[0]
    if value is None or option.is_flag:
        return flag
    if isinstance(value, Mapping):
        values = [f"{key}={item}" for key, item in value.items()]
    elif isinstance(value, list | tuple):
        values = list(map(str, value))
    else:
        values = [str(value)]
    if not option.multiple or "," in (option.metavar or ""):
        values = [",".join(values)]
    return " ".join(f"{flag} {shlex.quote(item)}" for item in values)


@contextmanager
def report_errors(context: click.Context) -> Iterator[None]:
    """Raise each error that is not a bug as a ClickException, which prints no traceback."""
    try:
        with unwrap_keyboard_interrupt():
            yield
    except click.ClickException as error:
        error.message = escape_control_characters(error.message)  # type: ignore[misc]
        raise
    except FofeError as error:
        raise _make_click_exception(format_diagnostic(error, context)) from error
    except MemoryError as error:
        raise _make_click_exception("out of memory. Use a smaller input or model.") from error
    except OSError as error:
        if error.errno == errno.EPIPE:  # click exits without a message.
            raise
        flush_or_discard_standard_output()
        prefix = f"{error.filename}: " if error.filename else ""
        raise _make_click_exception(f"{prefix}{error.strerror or error}.") from error


@contextmanager
def report_warnings(context: click.Context) -> Iterator[None]:
    """Print every FofeWarning as one line. Other warnings keep Python's format and filters."""

    def show_warning(message: Warning | str, *details: Any) -> None:
        if isinstance(message, FofeWarning):
            print_message(f"Warning: {format_diagnostic(message, context)}")
        else:
            print_message(warnings.formatwarning(message, *details[:3]).rstrip())

    with warnings.catch_warnings(action="always", category=FofeWarning):
        warnings.showwarning = show_warning  # type: ignore[assignment]
        yield


def _make_click_exception(message: str) -> click.ClickException:
    return click.ClickException(escape_control_characters(message))
