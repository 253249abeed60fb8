"""Finding the input files in directories, and what their paths say about them."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from fofe.errors import CorpusError, CorpusWarning
from fofe.storage.files import COMPRESSIONS, STANDARD_STREAM, PathLike

# Hidden files, and the metadata of Spark, Hadoop, Delta Lake, zip archives and `fofe tag`.
_IGNORED_NAME = re.compile(
    r"\..*|.*_\$folder\$|__MACOSX|_(SUCCESS|temporary|logs|delta_log|(common_|spark_)?metadata"
    r"|(committed|started)_.*|job\.json|rejects\.ndjson)"
)
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def find_files(paths: Iterable[PathLike], excluded_directory: PathLike | None = None) -> list[str]:
    """Replace each directory with its files, recursively and in sorted order."""
    files = []
    for path in [os.fspath(path) for path in paths]:
        if not path:  # pathlib would take it for the current directory.
            raise CorpusError("a path is empty.", hint="Name a file or a directory.")
        if path != STANDARD_STREAM and Path(path).is_dir():
            contents = sorted(_walk_directory(path, excluded_directory))
            if not contents:
                raise CorpusError("the directory has no files.", location=path, hint="Check it.")
            files += contents
        elif path == STANDARD_STREAM or Path(path).exists():
            files.append(path)
        else:
            raise CorpusError("No such file or directory.", location=path, hint="Check the path.")
    return files


def split_suffix(file: str) -> tuple[str, str]:
    """Return the path without its extension, and the extension before any `.gz` or `.zst`."""
    stem, suffix = os.path.splitext(file)  # noqa: PTH122 (several times faster than pathlib)
    return split_suffix(stem) if suffix in COMPRESSIONS else (stem, suffix)


def get_partition_fields(path: PathLike) -> dict[str, str | None]:
    """Spark and Hive store a partition column only in the path, as in `lang=fr/x.parquet`."""
    directories = reversed(Path(str(path)).parent.parts)
    fields = {}
    for directory in reversed(list(takewhile(re.compile("[^=]+=").match, directories))):
        from urllib.parse import unquote  # It takes milliseconds to import.

        name, _, value = directory.partition("=")
        fields[unquote(name)] = None if value == _NULL_PARTITION else unquote(value)
    return fields


def _walk_directory(top: str, excluded_directory: PathLike | None) -> Iterator[str]:
    """Follow symbolic links, but enter no directory twice, since links may form a cycle."""

    def raise_error(error: OSError) -> None:
        hint = "Check the directory's permissions."
        raise CorpusError(f"{error.strerror}.", location=error.filename, hint=hint) from error

    visited = {Path(excluded_directory).resolve()} if excluded_directory else set()
    for parent, directories, names in os.walk(top, onerror=raise_error, followlinks=True):
        real_path = Path(parent).resolve()
        if real_path in visited and parent != top:
            directories.clear()
            continue
        visited.add(real_path)
        directories[:] = sorted(name for name in directories if not _IGNORED_NAME.fullmatch(name))
        for path in (Path(parent, name) for name in names if not _IGNORED_NAME.fullmatch(name)):
            if path.is_file():
                yield str(path)
            else:  # Opening a named pipe would block.
                warning = CorpusWarning("skipped, as it is no regular file.", location=path)
                warnings.warn(warning, stacklevel=2)
