"""Keeping two runs from writing the same output."""

import os
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from fofe.errors import FofeError


def lock_output_file(path: str) -> AbstractContextManager[None]:
    """Lock a hidden file beside `path`, whose name has a bounded length."""
    target = Path(path).resolve()
    checksum = zlib.crc32(os.fsencode(target.name))
    return lock_output(Path(path), target.with_name(f".fofe-{checksum:08x}.lock"))


@contextmanager
def lock_output(output: Path, lock_path: Path) -> Iterator[None]:
    """Raise if another process is writing `output`. A killed process loses its lock."""
    import filelock  # It is slow to import, and a run that writes to a pipe needs no lock.

    lock = filelock.FileLock(lock_path, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout as error:
        raise FofeError(
            "another run is writing this output.",
            location=output,
            hint="Wait for it to finish, or choose another path.",
        ) from error
    try:
        yield
    finally:
        # Unlinking after the release could remove the next run's lock. Windows rejects this
        # call, and filelock removes the file there.
        with suppress(OSError):
            lock_path.unlink()
        lock.release()
