"""Parsed tables kept on disk. The cache only saves time: its failures are ignored."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from fofe.errors import FofeError
from fofe.storage.files import get_cache_directory
from fofe.storage.tensors import read_tensors, write_tensors
from fofe.vectors.table import VectorTable

VERSION = 2
"""Increment this when the same source would give another table."""


def compute_stamp(files: list[Path]) -> str:
    """Return text that changes whenever one of the files does."""
    statuses = [file.stat() for file in files]
    return json.dumps([VERSION, [(status.st_size, status.st_mtime_ns) for status in statuses]])


def read_cached(origin: str, stamp: str) -> VectorTable | None:
    """Return the table cached for this origin, unless it is missing, out of date or corrupt."""
    with suppress(KeyError, ValueError):
        arrays, metadata = read_tensors(_get_entry_path(origin))
        if metadata["stamp"] == stamp:
            return VectorTable.from_arrays(arrays, json.loads(metadata["table"]))
    return None


def write_cached(origin: str, stamp: str, table: VectorTable) -> None:
    """Cache the table, replacing any older one from the same origin."""
    arrays, description = table.to_arrays()
    with suppress(FofeError, OSError):
        entry = _get_entry_path(origin)
        entry.parent.mkdir(parents=True, exist_ok=True)
        write_tensors(entry, arrays, {"stamp": stamp, "table": json.dumps(description)})


def _get_entry_path(origin: str) -> Path:
    digest = hashlib.sha256(origin.encode(errors="surrogatepass")).hexdigest()
    return get_cache_directory("vectors") / f"{digest[:32]}.safetensors"
