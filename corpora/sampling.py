"""Sampling the start of an input for format detection, without consuming a pipe."""

import io
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fofe.corpora.format_spec import ContentSample
from fofe.errors import FofeError
from fofe.storage.files import STANDARD_STREAM, PathLike, get_compression, open_bytes

SAMPLE_BYTES = 1 << 16
STANDARD_INPUT_NAME = "<stdin>"


class Pipe(io.RawIOBase):
    """An open pipe that replays its sample. It stands in for a path in `lines.open_text`."""

    def __init__(self, path: PathLike, stream: Any) -> None:
        name = str(Path(path).with_suffix("") if get_compression(path) else path)
        self._name = STANDARD_INPUT_NAME if name == STANDARD_STREAM else name
        self._stream = stream
        self._unread = b""

    def __str__(self) -> str:
        return self._name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # read1 returns what has arrived, where read would wait for a full buffer.
        data = self._unread[: len(buffer)] or self._stream.read1(len(buffer))
        self._unread = self._unread[len(data) :]
        buffer[: len(data)] = data
        return len(data)

    def read_sample(
        self, encoding: str, is_sufficient: Callable[[ContentSample], bool]
    ) -> ContentSample:
        """Return a full sample, or what has arrived once `is_sufficient` accepts it."""
        while data := self._stream.read1(SAMPLE_BYTES - len(self._unread)):
            self._unread += data
            if b"\n" in data and is_sufficient(_decode_sample(self._unread, encoding)):
                break
        return _decode_sample(self._unread, encoding)


@dataclass(frozen=True)
class _SpooledPath:
    """Opens as the copy on disk, and has the pipe's name in messages."""

    name: str
    copy_path: str

    def __fspath__(self) -> str:
        return self.copy_path

    def __str__(self) -> str:
        return self.name


def read_sample(path: PathLike, encoding: str) -> ContentSample:
    """Return the start of a file. If it is unreadable, its reader raises or skips it later."""
    try:
        with open_bytes(path) as stream:
            return _decode_sample(stream.read(SAMPLE_BYTES), encoding)
    except FofeError, OSError:
        return _decode_sample(b"", encoding)


@contextmanager
def spool_pipe(pipe: Pipe) -> Iterator[PathLike]:
    """Copy a pipe to disk, for a reader that needs a file."""
    with tempfile.TemporaryDirectory() as directory:
        copy_path = Path(directory, "input")
        with copy_path.open("wb") as stream:
            shutil.copyfileobj(pipe, stream)
        yield _SpooledPath(str(pipe), str(copy_path))


def _decode_sample(data: bytes, encoding: str) -> ContentSample:
    text = data.decode(encoding, "replace").removeprefix("\ufeff")
    return ContentSample(data, text, is_complete=len(data) < SAMPLE_BYTES)
