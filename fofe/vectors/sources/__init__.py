"""Loading a table from a source: a file, a spaCy model's directory or `hf:NAME`."""

import os
from pathlib import Path

from fofe.storage.files import STANDARD_STREAM
from fofe.vectors.raw import RawVectors, build_table
from fofe.vectors.sources.cache import compute_stamp, read_cached, write_cached
from fofe.vectors.sources.spacy_package import find_vocab, read_spacy_package
from fofe.vectors.table import VectorTable

HUB_PREFIX = "hf:"


def load_table(source: str) -> VectorTable:
    """Return a source's table, from the cache if the source is unchanged."""
    name, origin, stamp = _identify_source(source)
    if stamp and (table := read_cached(origin, stamp)):
        table.name = name  # A link may give the same file another name.
        return table
    table = build_table(name, read_source(source))
    if stamp:
        write_cached(origin, stamp, table)
    return VectorTable.from_arrays(*table.to_arrays())  # Read-only, like a cached one.


def read_source(source: str) -> RawVectors:
    """Return the vectors as the source stores them, before centring."""
    # These two readers import Numba and an HTTP client, which a cached table does not need.
    if source.startswith(HUB_PREFIX):
        from fofe.vectors.sources.hub import read_hub_model

        return read_hub_model(source.removeprefix(HUB_PREFIX))
    if os.path.isdir(source):  # noqa: PTH112, which would raise for a forbidden path
        return read_spacy_package(Path(source))
    from fofe.vectors.sources.word2vec import read_vector_file

    return read_vector_file(source)


def _identify_source(source: str) -> tuple[str, str, str | None]:
    """Return a source's base name, its full name, and its stamp if it can be cached."""
    path = Path(source.removeprefix(HUB_PREFIX))
    try:
        if source.startswith(HUB_PREFIX):
            if not path.is_dir():  # A model on the hub is taken never to change.
                return source, source, compute_stamp([])
            files = sorted(file for file in path.iterdir() if file.is_file())
        elif path.is_dir():
            files = sorted(find_vocab(path).iterdir())
        elif path.is_file() and source != STANDARD_STREAM:
            files = [path]
        else:  # A pipe has no stamp.
            return path.name, source, None
        return path.name or path.resolve().name, str(path.resolve()), compute_stamp(files)
    except OSError:  # The reader will report the cause.
        return path.name, source, None
