"""A stream of texts as batches of documents, and results in the order of the input."""

from collections.abc import Callable, Iterable, Iterator, Sized

from fofe.corpora.document import Document
from fofe.tagging.inputs import Text, to_document

MAX_BATCH_CHARACTERS = 200_000
DEFAULT_BATCH_SIZE = 2000
_BATCH_GROWTH_FACTOR = 8


def iter_batches(texts: Iterable[Text], batch_size: int | None) -> Iterator[list[Document]]:
    """Group whole documents. A batch ends at `batch_size` texts or MAX_BATCH_CHARACTERS.

    By default, the batches of a stream start at one text and grow, so that the first result
    does not wait for more input. If the input raises, the texts before the error are yielded.
    """
    max_size = batch_size or DEFAULT_BATCH_SIZE
    size = max_size if batch_size or isinstance(texts, Sized) else 1
    batch: list[Document] = []
    character_count = 0
    try:
        for text in texts:
            batch.append(to_document(text))
            character_count += len(batch[-1].text)
            if len(batch) >= size or character_count >= MAX_BATCH_CHARACTERS:
                yield batch
                batch, character_count = [], 0
                size = min(size * _BATCH_GROWTH_FACTOR, max_size)
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def map_in_order[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`, in threads, with a bounded read-ahead."""
    from concurrent.futures import ThreadPoolExecutor

    input_errors: list[Exception] = []

    def iter_until_error() -> Iterator[Item]:
        # `Executor.map` would raise this at once, and discard the results that precede it.
        try:
            yield from items
        except Exception as error:
            input_errors.append(error)

    with ThreadPoolExecutor(threads) as executor:
        yield from executor.map(function, iter_until_error(), buffersize=2 * threads)
    if input_errors:
        raise input_errors[0]
