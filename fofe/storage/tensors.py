"""Named arrays and text metadata in one safetensors file.

The layout is: the header's length in 8 bytes, a JSON header that gives each array's type,
shape and offsets, then the arrays' bytes. The safetensors library reads these files, but is not
used here: it does not align arrays for vector instructions, and writes metadata in a random order.
"""

import json
import math
import os
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np

from fofe.errors import ModelError
from fofe.storage.files import PathLike, write_atomically

DTYPES: dict[str, np.dtype] = {
    "BOOL": np.dtype("?"),
    **{f"F{bits}": np.dtype(f"<f{bits // 8}") for bits in (16, 32, 64)},
    **{f"I{bits}": np.dtype(f"<i{bits // 8}") for bits in (8, 16, 32, 64)},
    **{f"U{bits}": np.dtype(f"<u{bits // 8}") for bits in (8, 16, 32, 64)},
}
DTYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}
METADATA = "__metadata__"
LENGTH_BYTES = 8
MAX_HEADER_BYTES = 100_000_000  # The format's own limit.
ALIGNMENT = 64


def write_tensors(
    path: PathLike,
    arrays: dict[str, np.ndarray],
    metadata: dict[str, str],
    mode_source: PathLike | None = None,
) -> None:
    """Write the file atomically. The same content always gives the same bytes."""
    # The format allows no gaps, so the widest types go first: that keeps every array aligned.
    names = sorted(arrays, key=lambda name: (-arrays[name].itemsize, name))
    entries: dict[str, Any] = {METADATA: metadata}
    offset = 0
    for name in names:
        array = arrays[name]
        entries[name] = {
            "dtype": DTYPE_NAMES[array.dtype],
            "shape": array.shape,
            "data_offsets": (offset, offset + array.nbytes),
        }
        offset += array.nbytes
    header = json.dumps(entries, sort_keys=True, separators=(",", ":")).encode()
    header += b" " * (-(LENGTH_BYTES + len(header)) % ALIGNMENT)
    with write_atomically(path, mode_source) as stream:
        stream.write(len(header).to_bytes(LENGTH_BYTES, "little") + header)
        for name in names:
            stream.write(arrays[name].ravel().data)


def read_tensors(path: PathLike) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """Return the arrays, which are read-only, and the metadata.

    The file is read and not memory-mapped, so that overwriting it cannot crash this process.
    """
    try:
        with Path(path).open("rb") as stream:
            header = _read_header(stream, path)
            entries = json.loads(header)
            metadata = entries.pop(METADATA, None) or {}
            if not all(isinstance(value, str) for value in metadata.values()):
                raise ValueError("metadata must be text")
            data = _read_data(stream, _compute_data_length(entries), path)
        return {name: _make_view(data, entry) for name, entry in entries.items()}, metadata
    except ModelError:
        raise
    except OSError as error:
        raise ModelError(f"{error.strerror}.", location=path, hint="Check the path.") from error
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise ModelError(
            "the file is corrupt: its header does not describe its content.",
            location=path,
            hint="Restore the file from a backup, or retrain.",
        ) from error


def _read_header(stream: BufferedReader, path: PathLike) -> bytes:
    prefix = stream.read(LENGTH_BYTES + 1)
    if not prefix:
        raise ModelError("the file is empty.", location=path, hint="Copy or download it again.")
    header_length = int.from_bytes(prefix[:LENGTH_BYTES], "little")
    if not 0 < header_length <= MAX_HEADER_BYTES or prefix[LENGTH_BYTES:] != b"{":
        raise ModelError(
            "not a fofe model.", location=path, hint="Name a file that `fofe train` wrote."
        )
    header = b"{" + stream.read(header_length - 1)
    if len(header) < header_length:
        raise _make_truncation_error(path)
    return header


def _read_data(stream: BufferedReader, length: int, path: PathLike) -> np.ndarray:
    """Read the rest of the file, which must be `length` bytes, into an aligned buffer."""
    remaining_length = os.fstat(stream.fileno()).st_size - stream.tell()
    if remaining_length > length:
        raise ValueError("bytes follow the last array")
    buffer = np.empty(remaining_length + ALIGNMENT, np.uint8)
    padding = -buffer.ctypes.data % ALIGNMENT
    data = buffer[padding : padding + remaining_length]
    if stream.readinto(data.data) < length:
        raise _make_truncation_error(path)
    data.flags.writeable = False
    return data


def _make_truncation_error(path: PathLike) -> ModelError:
    return ModelError("the file is truncated.", location=path, hint="Copy or download it again.")


def _compute_data_length(entries: dict[str, Any]) -> int:
    """Return the arrays' total size, checking that they are contiguous and fit their shapes."""
    length = 0
    for entry in sorted(entries.values(), key=lambda entry: entry["data_offsets"]):
        shape = entry["shape"]
        if len(shape) > 32 or not all(isinstance(size, int) and size >= 0 for size in shape):
            raise ValueError("bad shape")
        end = length + math.prod(shape) * DTYPES[entry["dtype"]].itemsize
        if entry["data_offsets"] != [length, end]:
            raise ValueError("bad offsets")
        length = end
    return length


def _make_view(data: np.ndarray, entry: dict[str, Any]) -> np.ndarray:
    start, end = entry["data_offsets"]
    array = data[start:end].view(DTYPES[entry["dtype"]]).reshape(entry["shape"])
    if not array.flags.aligned:
        raise ValueError("misaligned array")
    return array
