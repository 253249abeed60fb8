"""Printing the library's log records. It is a module of its own, as `logging` is slow to import."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import click

from fofe.cli.diagnostics import format_diagnostic
from fofe.cli.standard_output import print_message
from fofe.errors import Diagnostic


@contextmanager
def report_log_records(context: click.Context) -> Iterator[None]:
    """Print the records of the `fofe` logger, from the INFO level up."""
    logger = logging.getLogger("fofe")
    handler = _MessageHandler(context)
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False  # A library may have added a handler to the root logger.
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate


class _MessageHandler(logging.Handler):
    """Prints a record's message, which may be a `Diagnostic` that names parameters."""

    def __init__(self, context: click.Context) -> None:
        super().__init__()
        self._context = context

    def emit(self, record: logging.LogRecord) -> None:
        if isinstance(record.msg, Diagnostic):
            print_message(format_diagnostic(record.msg, self._context))
        else:
            print_message(record.getMessage())
