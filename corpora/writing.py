"""Writing documents in any format.

A writer is a function `write(documents, stream)`, or `write(documents, directory)`. It takes
documents one at a time, and raises `CorpusError` if its format cannot represent a mention.
"""

from collections.abc import Callable, Iterable
from typing import Any

from fofe.corpora.document import Document
from fofe.corpora.formats import FORMATS, WRITE_FORMATS, import_function
from fofe.errors import CorpusError
from fofe.storage.files import PathLike, check_output, write_text_atomically

type Writer = Callable[[Iterable[Document], Any], None]


def find_writer(format: str) -> Writer:
    """Return the writer of one of `WRITE_FORMATS`."""
    if format not in WRITE_FORMATS:
        hint = f"Choose from {', '.join(WRITE_FORMATS)}."
        raise CorpusError(f"there is no writer called {format!r}.", hint=hint)
    writer: Writer = import_function(str(FORMATS[format].write))
    return writer


def write_corpus(documents: Iterable[Document], path: PathLike, format: str = "jsonl") -> None:
    """Write a file atomically, in UTF-8, and compressed if its extension is `.gz` or `.zst`."""
    write = find_writer(format)
    if FORMATS[format].writes_directory:
        write(documents, path)
    else:
        check_output(path)
        with write_text_atomically(path) as stream:
            write(documents, stream)
