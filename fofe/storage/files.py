"""Reading plain or compressed files, and writing files atomically."""

import glob
import gzip
import io
import os
import re
import shutil
import stat
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple, TextIO, cast

from fofe.errors import FofeError

PathLike = str | os.PathLike[str]

DEFAULT_ENCODING = "utf-8-sig"
STANDARD_STREAM = "-"

# Real text decompresses to 3 to 30 times its size, and a bomb to 1,000 times or more.
MAX_COMPRESSION_RATIO = 200
UNCHECKED_DECOMPRESSED_BYTES = 16_000_000

_MAX_TEMPORARY_STEM_BYTES = 100
_SIGNATURES = {
    "model": re.compile(rb'.{4}\0{4}\{"__metadata__":', re.DOTALL),
    "HTML": re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html)", re.IGNORECASE),
}
_protected_outputs: ContextVar[tuple[PathLike, ...]] = ContextVar("protected_outputs", default=())


class Compression(NamedTuple):
    """How to wrap a binary stream in one compression format."""

    name: str
    open_reader: Callable[[BinaryIO], Any]
    open_writer: Callable[[BinaryIO], Any]


COMPRESSIONS = {
    ".gz": Compression(
        "gzip",
        lambda stream: gzip.GzipFile(fileobj=stream, mode="rb"),
        # With no name and no time in the header, the same text gives the same bytes.
        lambda stream: gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0),
    ),
    ".zst": Compression("Zstandard", zstd.ZstdFile, lambda stream: zstd.ZstdFile(stream, "wb")),
}


def get_cache_directory(name: str) -> Path:
    """Return the directory for one type of cached file. FOFE_CACHE overrides its parent."""
    import platformdirs  # It takes milliseconds to import, and most commands use no cache.

    return Path(os.environ.get("FOFE_CACHE") or platformdirs.user_cache_dir("fofe")) / name


def get_max_decompressed_size(compressed_size: int) -> int:
    """Return the most bytes that `compressed_size` bytes of real data decompress to."""
    return max(UNCHECKED_DECOMPRESSED_BYTES, MAX_COMPRESSION_RATIO * compressed_size)


def get_compression(path: PathLike) -> Compression | None:
    return COMPRESSIONS.get(Path(str(path)).suffix.lower())


def get_suffix(path: PathLike) -> str:
    """Return the file extension in lower case, before any `.gz` or `.zst`."""
    name = Path(str(path).lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSIONS else name.suffix


@contextmanager
def open_bytes(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file, or standard input for `-`, and decompress it if its extension says so."""
    for output in _protected_outputs.get():
        _check_distinct(output, path)
    if str(path) == STANDARD_STREAM:
        yield sys.stdin.buffer
        return
    with ExitStack() as stack:
        try:
            stream: BinaryIO = stack.enter_context(Path(path).open("rb"))
        except OSError as error:
            raise FofeError(f"{error.strerror}.", location=path, hint="Check the path.") from error
        if compression := get_compression(path):
            decompressed = io.BufferedReader(_Decompressor(path, stream, compression))
            stream = cast(BinaryIO, stack.enter_context(decompressed))
        yield stream


def is_stream(path: PathLike) -> bool:
    """Return whether a path is a device, a pipe or a descriptor, which no file may replace."""
    # Once the shell has redirected it, /dev/stdout looks like the regular file behind it.
    if str(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")):
        return True
    with suppress(OSError):
        return stat.S_IFMT(Path(path).stat().st_mode) not in (stat.S_IFREG, stat.S_IFDIR)
    return False


def is_pipe_or_device(path: PathLike) -> bool:
    """Return whether a path is `-` or any other stream, which cannot be read twice or replaced."""
    return str(path) == STANDARD_STREAM or is_stream(path)


@contextmanager
def write_atomically(path: PathLike, mode_source: PathLike | None = None) -> Iterator[BinaryIO]:
    """Write a file completely or not at all. A device or a pipe receives the bytes directly.

    The file takes the permissions of `mode_source`, or else of the file that it replaces. So a
    private output's checkpoints and reports are private too.
    """
    try:
        with Path(path).open("ab") if is_stream(path) else _replace(path, mode_source) as stream:
            yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FofeError(
            f"cannot write: {error.strerror}.",
            location=path,
            hint="Free some space or choose another path.",
        ) from error


@contextmanager
def write_text_atomically(path: PathLike, mode_source: PathLike | None = None) -> Iterator[TextIO]:
    """Write UTF-8 atomically, with line endings unchanged, compressed if the extension says so."""
    with write_atomically(path, mode_source) as stream, ExitStack() as stack:
        if compression := get_compression(path):
            stream = stack.enter_context(compression.open_writer(stream))
        text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
        yield text
        text.detach()


def check_output(
    path: PathLike,
    inputs: Iterable[PathLike] = (),
    file_type: Literal["model", "HTML"] | None = None,
) -> None:
    """Raise, before any work is done, if writing `path` would fail or destroy data.

    `-` is standard output as `path`, and standard input among `inputs`. With `file_type`, an
    existing file must be of that type. Without it, an existing file must not be a model.
    """
    for input_path in inputs:
        _check_distinct(path, input_path)
    if is_pipe_or_device(path):
        return
    hint = "Choose another path."
    if not os.access(Path(path).resolve().parent, os.W_OK | os.X_OK):
        raise FofeError("its directory is missing or read-only.", location=path, hint=hint)
    try:
        with Path(path).open("rb") as stream:
            header = stream.read(256)
    except FileNotFoundError:
        return
    except OSError as error:
        raise FofeError(f"{error.strerror}.", location=path, hint=hint) from error
    hint = "Choose another path, or delete the file."
    if file_type is None and _SIGNATURES["model"].match(header):
        raise FofeError("the output would replace a model file.", location=path, hint=hint)
    if file_type and header and not _SIGNATURES[file_type].match(header):
        cause = f"the output would replace a file that is no {file_type} file."
        raise FofeError(cause, location=path, hint=hint)


@contextmanager
def protect_outputs(*paths: PathLike) -> Iterator[None]:
    """Make `open_bytes` reject these outputs, since readers open files that no argument names."""
    token = _protected_outputs.set((*_protected_outputs.get(), *paths))
    try:
        yield
    finally:
        _protected_outputs.reset(token)


def is_same_file(output: PathLike, input_path: PathLike) -> bool:
    """Return whether both are one regular file. `-` is standard output and standard input."""
    try:
        output_status = _get_status(output, sys.stdout)
        input_status = _get_status(input_path, sys.stdin)
    except OSError, ValueError:  # The file is missing, or the stream has no descriptor.
        return False
    return stat.S_ISREG(output_status.st_mode) and os.path.samestat(output_status, input_status)


def remove_temporary_files(path: PathLike) -> None:
    """Remove the temporary files of processes that were killed while writing `path`."""
    target = Path(path).resolve()
    pattern = f"{glob.escape(_get_temporary_stem(target))}.{'[0-9a-f]' * 8}.part"
    for temporary_path in target.parent.glob(pattern):
        with suppress(OSError):
            temporary_path.unlink()


def _get_status(path: PathLike, standard_stream: TextIO) -> os.stat_result:
    return os.fstat(standard_stream.fileno()) if str(path) == STANDARD_STREAM else Path(path).stat()


def _check_distinct(output: PathLike, input_path: PathLike) -> None:
    if is_same_file(output, input_path):
        name = input_path if str(output) == STANDARD_STREAM else output
        raise FofeError(
            "the output is also an input.",
            location="<stdin>" if str(name) == STANDARD_STREAM else name,
            hint="Choose another name.",
        )


def _get_temporary_stem(target: Path) -> str:
    return "." + os.fsencode(target.name)[:_MAX_TEMPORARY_STEM_BYTES].decode(errors="ignore")


@contextmanager
def _replace(path: PathLike, mode_source: PathLike | None) -> Iterator[BinaryIO]:
    """Write to a temporary file, and rename it to `path` once everything is on disk."""
    target = Path(path).resolve()
    temporary_path = target.with_name(f"{_get_temporary_stem(target)}.{os.urandom(4).hex()}.part")
    try:
        with temporary_path.open("xb") as stream:
            # Permissions come first, so that private content is never readable by others.
            for source in (target, mode_source or target):
                with suppress(OSError):  # It is missing, or the file system has no permissions.
                    shutil.copymode(source, temporary_path)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temporary_path.replace(target)
    finally:
        with suppress(OSError):
            temporary_path.unlink()


class _Decompressor(io.RawIOBase):
    """Reports corrupt data as a FofeError, and rejects a decompression bomb."""

    def __init__(self, path: PathLike, compressed: BinaryIO, compression: Compression) -> None:
        self._path = path
        self._compressed = compressed
        self._name = compression.name
        self._reader = compression.open_reader(compressed)
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._reader.read1(len(buffer))
        except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError) as error:
            raise FofeError(
                f"the {self._name} data is truncated or corrupt.",
                location=self._path,
                hint="Download or compress the file again.",
            ) from error
        self._size += len(data)
        # A pipe cannot report how much of it has been read.
        is_measurable = self._compressed.seekable()
        if is_measurable and self._size > get_max_decompressed_size(self._compressed.tell()):
            raise FofeError(
                f"it decompresses to over {MAX_COMPRESSION_RATIO} times its size, "
                f"as a {self._name} bomb does.",
                location=self._path,
                hint="If you trust the file, decompress it first.",
            )
        buffer[: len(data)] = data
        return len(data)
