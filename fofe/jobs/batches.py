"""Tagging a stream of documents in bounded memory, without delaying results when input stalls."""

import contextvars
import pickle
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING

from fofe.corpora.document import Document

if TYPE_CHECKING:
    from fofe.tagging.recognizer import Recognizer

BATCH_SIZE = 200_000
"""In characters, counting every field of a record."""
DOCUMENT_OVERHEAD = 100
"""Even an empty document takes memory and time: about as much as this many characters."""
MAX_PENDING_BATCHES = 40
STALL_TIMEOUT_SECONDS = 0.1


def iter_batches(documents: Iterable[Document], can_stall: bool) -> Iterator[list[Document]]:
    """Yield lists of about `BATCH_SIZE` characters, and an empty list when the input stalls.

    The documents that precede a stall or an error are yielded first. If `can_stall`, a helper
    thread reads each batch, because a read from a pipe has no timeout.
    """
    iterator = iter(documents)
    buffer: deque[Document] = deque()

    def fill_buffer() -> bool:
        size = 0
        for document in iterator:
            buffer.append(document)
            size += _get_size(document)
            if size >= BATCH_SIZE:
                return True
        return False

    def drain_buffer() -> list[Document]:
        return [buffer.popleft() for _ in range(len(buffer))]

    has_more = True
    while has_more:
        filling = _run_in_thread(fill_buffer) if can_stall else _run_now(fill_buffer)
        while not wait([filling], STALL_TIMEOUT_SECONDS).done:
            if batch := drain_buffer():
                yield batch
            yield []
        if batch := drain_buffer():
            yield batch
        has_more = filling.result()


def tag_batches(
    recognizer: Recognizer,
    batches: Iterable[list[Document]],
    threads: int = 1,
    flush: Callable[[], object] | None = None,
) -> Iterator[Document]:
    """Yield each document, in order, with the recognizer's mentions in place of its own.

    At an empty batch, all earlier documents are yielded and `flush` is called.
    """
    iterator = iter(batches)
    pending: deque[Document] = deque()  # `pipe` reads ahead of the results that it yields.
    is_exhausted = False

    def iter_until_pause() -> Iterator[Document]:
        nonlocal is_exhausted
        for batch in iterator:
            pending.extend(batch)
            yield from batch
            # `pipe` counts only the texts, so large records could fill the memory.
            if not batch or len(pending) > (MAX_PENDING_BATCHES + 2 * threads) * len(batch):
                return
        is_exhausted = True

    while not is_exhausted:
        for mentions in recognizer.pipe(iter_until_pause(), threads=threads):
            document = pending.popleft()
            document.mentions = mentions
            yield document
        if flush:
            flush()


def _get_size(document: Document) -> int:
    # Pickling is a fast way to measure nested values of any type.
    fields_size = len(pickle.dumps(document.extra_fields)) if document.extra_fields else 0
    return DOCUMENT_OVERHEAD + max(fields_size, len(document.text))


def _run_now[T](function: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()
    _set_result(future, function)
    return future


def _run_in_thread[T](function: Callable[[], T]) -> Future[T]:
    """Use a daemon thread: an executor would wait on exit for a read that may never end."""

    def run(standard_input: object) -> None:
        # The argument keeps sys.stdin open on exit. Closing it during a read aborts Python.
        _set_result(future, function)

    future: Future[T] = Future()
    context = contextvars.copy_context()
    threading.Thread(target=run, args=[sys.stdin], daemon=True, context=context).start()
    return future


def _set_result[T](future: Future[T], function: Callable[[], T]) -> None:
    try:
        future.set_result(function())
    except Exception as error:
        future.set_exception(error)
