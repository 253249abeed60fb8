"""Reading the input embedding table of a Hugging Face model. No transformer is run."""

import json
import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import huggingface_hub
import numpy as np
from huggingface_hub.errors import EntryNotFoundError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status

from fofe.errors import FofeError, Parameter, VectorsError
from fofe.storage.files import get_cache_directory
from fofe.storage.tensors import DTYPES, LENGTH_BYTES, MAX_HEADER_BYTES, read_tensors, write_tensors
from fofe.vectors.raw import RawVectors
from fofe.vectors.sources.subwords import read_pieces

logger = logging.getLogger(__name__)

WEIGHTS = "model.safetensors"
TOKENIZERS = ("tokenizer.json", "vocab.txt")
# What BERT, T5 and their relatives call the table.
TABLE_NAMES = ("word_embeddings.weight", "shared.weight", "embed_tokens.weight")

type RangeReader = Callable[[int, int], bytes]
"""Returns bytes `start` up to `end` of the weights file."""


class TensorLocation(NamedTuple):
    start: int
    end: int
    dtype: np.dtype
    shape: tuple[int, ...]


def read_hub_model(name: str) -> RawVectors:
    """Read a model from a directory or from the hub, downloading only its tokeniser and table."""
    source = f"hf:{name}"
    with _translate_download_errors(source):
        # The tokeniser comes first, so that an unusable one is rejected before the large download.
        pieces = read_pieces(source, _fetch_file(name, TOKENIZERS))
        if weights_path := _find_local_file(name, WEIGHTS):
            read_range = partial(_read_file_range, weights_path)
            matrix = _read_tensor(read_range, _locate_table(read_range, source), source)
        elif Path(name).is_dir():
            raise EntryNotFoundError(WEIGHTS)
        else:
            matrix = _download_table(name, source)
    if not all(0 <= row < len(matrix) for row in pieces.word_rows.values()):
        raise VectorsError(
            "the tokeniser does not match the weights.", location=source, hint="Name another model."
        )
    return RawVectors(
        pieces.word_rows,
        matrix,
        pieces=True,
        piece_scores=pieces.scores,
        uncased=pieces.uncased,
        strips_accents=pieces.strips_accents,
    )


def _find_local_file(name: str, filename: str) -> Path | None:
    if Path(name).is_dir():
        return Path(name, filename) if Path(name, filename).is_file() else None
    cached = huggingface_hub.try_to_load_from_cache(name, filename)
    return Path(cached) if isinstance(cached, str) else None


def _fetch_file(name: str, filenames: tuple[str, ...]) -> Path:
    """Return the first of these files that the model has, preferring one that is already local."""
    for filename in filenames:
        if path := _find_local_file(name, filename):
            return path
    for filename in () if Path(name).is_dir() else filenames:
        try:
            return Path(huggingface_hub.hf_hub_download(name, filename))
        except EntryNotFoundError as error:
            if isinstance(error, FileNotFoundError):  # The hub is unreachable.
                raise
    raise EntryNotFoundError(filenames[0])


def _download_table(name: str, source: str) -> np.ndarray:
    """Download the table alone, which is about half of a multilingual model, and cache it."""
    cache_path = get_cache_directory("embeddings") / f"{name.replace('/', '--')}.safetensors"
    with suppress(FofeError, KeyError):
        return read_tensors(cache_path)[0]["table"]
    read_range = partial(_download_range, huggingface_hub.hf_hub_url(name, WEIGHTS))
    table = _locate_table(read_range, source)
    logger.info(f"Downloading the table of {source} ({(table.end - table.start) / 1e6:,.0f} MB).")
    matrix = _read_tensor(read_range, table, source)
    with suppress(FofeError, OSError):  # The cache only saves time.
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        write_tensors(cache_path, {"table": matrix}, {})
    return matrix


def _download_range(url: str, start: int, end: int) -> bytes:
    headers = build_hf_headers() | {"Range": f"bytes={start}-{end - 1}"}
    timeout = huggingface_hub.constants.HF_HUB_DOWNLOAD_TIMEOUT
    session = huggingface_hub.get_session()
    response = session.get(url, headers=headers, follow_redirects=True, timeout=timeout)
    hf_raise_for_status(response)
    return response.content


def _read_file_range(path: Path, start: int, end: int) -> bytes:
    return np.fromfile(path, np.uint8, end - start, offset=start).tobytes()


def _locate_table(read_range: RangeReader, source: str) -> TensorLocation:
    """Find the embedding table in the safetensors header."""
    data_start = LENGTH_BYTES + int.from_bytes(read_range(0, LENGTH_BYTES), "little")
    if data_start > MAX_HEADER_BYTES:
        raise _make_corruption_error(source)
    header = read_range(LENGTH_BYTES, data_start)
    try:
        for key, entry in json.loads(header).items():
            is_table = key.endswith(TABLE_NAMES) and len(entry["shape"]) == 2
            if is_table and entry["dtype"] in ("F16", "F32") and all(entry["shape"]):
                start, end = (data_start + offset for offset in entry["data_offsets"])
                return TensorLocation(start, end, DTYPES[entry["dtype"]], tuple(entry["shape"]))
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise _make_corruption_error(source) from error
    raise VectorsError(
        "there are no input embeddings in float32 or float16.",
        location=source,
        hint="Name a BERT-like model.",
    )


def _read_tensor(read_range: RangeReader, tensor: TensorLocation, source: str) -> np.ndarray:
    data = read_range(tensor.start, tensor.end)
    if len(data) != math.prod(tensor.shape) * tensor.dtype.itemsize:
        raise _make_corruption_error(source)
    return np.frombuffer(data, tensor.dtype).reshape(tensor.shape)


def _make_corruption_error(source: str) -> VectorsError:
    return VectorsError(f"{WEIGHTS} is corrupt.", location=source, hint="Download it again.")


@contextmanager
def _translate_download_errors(source: str) -> Iterator[None]:
    try:
        yield
    except VectorsError:
        raise
    except Exception as error:  # The hub's client passes on its HTTP library's own errors.
        if isinstance(error, HFValidationError | RepositoryNotFoundError):
            cause, action = "there is no such directory or public model.", "Check the name"
        elif isinstance(error, EntryNotFoundError) and not isinstance(error, FileNotFoundError):
            cause = f"it lacks {WEIGHTS}, or both {' and '.join(TOKENIZERS)}."
            action = "Name another model"
        else:
            reason = (str(error).strip() or type(error).__name__).splitlines()[0][:120]
            cause, action = f"the download failed ({reason}).", "Check the connection"
        hint = t"{action}, or train with {Parameter('vectors', 'none')}, which needs no network."
        raise VectorsError(cause, location=source, hint=hint) from error
