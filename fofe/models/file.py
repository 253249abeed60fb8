"""The model file: one safetensors file, which docs/model-file.md describes.

Loading runs no code and validates everything, since kernels index these arrays without checks.
"""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from fofe.corpora.text import TOKENIZER_VERSION
from fofe.decoding.calibration import Calibration
from fofe.errors import Excerpt, FofeError, ModelError
from fofe.models.external import reject_external_model
from fofe.models.migration import Arrays, migrate_from_format_1
from fofe.models.model import MAX_LABELS, Model, get_network_class
from fofe.models.network import Network
from fofe.models.registry import DATA_DIRECTORY, find_bundled_model, resolve_model_path
from fofe.nn import Chain, ReGLU, ReLU, named_parameters
from fofe.nn.parameters import copy_weights, find_all, get_layer_types
from fofe.settings import make_config
from fofe.storage.files import PathLike
from fofe.storage.tensors import read_tensors, write_tensors
from fofe.vectors.lookup import Lexicon
from fofe.vectors.table import MAX_DIM, VectorTable

FORMAT = 2
BUNDLED = DATA_DIRECTORY / "english.fofe"
MAX_TABLES = 16
MAX_METADATA_DEPTH = 200

_MAX_CALIBRATION = 100
_ACTIVATIONS = {"ReLU": ReLU, "ReGLU": ReGLU}
_SOURCE_HINT = "Load it with the source code that trained it, or retrain."

type Description = dict[str, Any]
type Groups = defaultdict[str, Arrays]


class IncompatibleModelError(ModelError):
    """The file is intact, but this installation cannot run it."""


def save_model(model: Model, path: PathLike, mode_source: PathLike | None = None) -> None:
    """Write a self-contained file atomically, with the permissions of `mode_source` if given."""
    write_tensors(path, *pack_model(model), mode_source=mode_source)


def save_bundled_model(model: Model, path: PathLike) -> None:
    """Write a model that refers to table files in the package, so that models can share one."""
    arrays, description = _describe_model(model)
    for table in model.network.lexicon.tables:
        table_arrays, table_description = table.to_arrays()
        checksum = compute_checksum(table_arrays, "")
        write_tensors(_get_table_path(checksum), table_arrays, {})
        description["tables"].append(table_description | {"checksum": checksum})
    write_tensors(path, arrays, _make_metadata(arrays, description))


def load_model(name_or_path: PathLike | None) -> Model:
    """Read a model file or a bundled model. None is the default model."""
    reject_external_model(name_or_path)
    path = resolve_model_path(name_or_path)
    model = unpack_model(*read_tensors(path), str(path))
    if bundled_model := find_bundled_model(name_or_path):
        model.tagging_options.setdefault("language", bundled_model.language)
    return model


def load_tables(name_or_path: PathLike | None) -> list[VectorTable]:
    """Read only the vector tables of a model file, whatever layers its networks have."""
    path = resolve_model_path(name_or_path)
    arrays, metadata = read_tensors(path)
    with _locate_errors(str(path)):
        return _build_tables(*_parse(arrays, metadata))


def pack_model(model: Model) -> tuple[Arrays, dict[str, str]]:
    """Return the arrays and the metadata of a self-contained file."""
    arrays, description = _describe_model(model)
    for index, table in enumerate(model.network.lexicon.tables):
        table_arrays, table_description = table.to_arrays()
        arrays |= _add_prefix(f"table{index}", table_arrays)
        description["tables"].append(table_description)
    return arrays, _make_metadata(arrays, description)


def unpack_model(arrays: Arrays, metadata: Mapping[str, str], name: str) -> Model:
    """Invert `pack_model`. `name` is the location in error messages."""
    with _locate_errors(name):
        return _build_model(*_parse(arrays, metadata))


def compute_checksum(arrays: Arrays, text: str) -> str:
    checksum = zlib.crc32(text.encode(errors="replace"))
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].ravel().data, checksum)
    return f"{checksum:08x}"


def _describe_model(model: Model) -> tuple[Arrays, Description]:
    """Return everything but the vector tables."""
    arrays = _add_prefix("words", model.network.word_lists)
    for index, network in enumerate(model.networks):
        arrays |= _add_prefix(f"weights{index}", copy_weights(network))
    for index, precomputed in enumerate(model.precomputed):
        arrays |= _add_prefix(f"precomputed{index}", precomputed)
    return arrays, {
        "settings": model.get_settings(),
        "layer_types": get_layer_types(model.network),
        "constants": model.network.get_constants(),
        "tokenizer_version": model.tokenizer_version,
        "labels": model.labels,
        "threshold": model.threshold,
        "calibration": model.calibration,
        "tables": [],
        "tagging_options": model.tagging_options,
        "record": model.training_metadata,
    }


def _add_prefix(group: str, arrays: Arrays) -> Arrays:
    return {f"{group}/{name}": array for name, array in arrays.items()}


def _make_metadata(arrays: Arrays, description: Description) -> dict[str, str]:
    text = json.dumps(description, sort_keys=True)
    return {"fofe_format": str(FORMAT), "model": text, "crc32": compute_checksum(arrays, text)}


def _get_table_path(checksum: str) -> Path:
    return DATA_DIRECTORY / f"{checksum}.table"


@contextmanager
def _locate_errors(name: str) -> Iterator[None]:
    """Convert whatever invalid content raises to a ModelError that names the file."""
    try:
        yield
    except IncompatibleModelError as error:
        error.location = name
        raise
    except MemoryError as error:
        raise ModelError(
            "its settings require more memory than is available.",
            location=name,
            hint="Free some memory. If the file is small, it is corrupt.",
        ) from error
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        cause = str(error).rstrip(".") if isinstance(error, FofeError) else "invalid metadata"
        raise ModelError(
            f"the file is corrupt: {cause}.",
            location=name,
            hint="Restore it from a backup, or retrain.",
        ) from error


def _parse(arrays: Arrays, metadata: Mapping[str, str]) -> tuple[Groups, Description]:
    """Return the arrays by group and the description, both in the current format."""
    if not re.fullmatch(r"[1-9][0-9]{0,8}", metadata.get("fofe_format", "")):
        raise IncompatibleModelError("not a fofe model.", hint="Give a file that training wrote.")
    version = int(metadata["fofe_format"])
    _check_version("format", version, FORMAT)
    checksum = compute_checksum(arrays, metadata["model"])
    _require(metadata["crc32"] == checksum, "its checksum differs")
    description = json.loads(metadata["model"])
    if version == 1:
        arrays, description = migrate_from_format_1(arrays, description)
    groups: Groups = defaultdict(dict)
    for key, array in arrays.items():
        group, _, name = key.partition("/")
        groups[group][name] = array
    return groups, description


def _check_version(name: str, version: Any, max_version: int) -> None:
    _require(isinstance(version, int) and version >= 1, f"{name} must be a positive integer")
    if version > max_version:
        raise IncompatibleModelError(
            f"a newer fofe wrote this model ({name} {version}; this release reads up to "
            f"{max_version}).",
            hint="Upgrade fofe.",
        )


def _build_tables(groups: Groups, description: Description) -> list[VectorTable]:
    table_count = len(description["tables"])
    _require(table_count <= MAX_TABLES, f"it has {table_count} tables, more than {MAX_TABLES}")
    tables = []
    for index, entry in enumerate(description["tables"]):
        is_reference = "checksum" in entry
        arrays = _read_table(entry["checksum"]) if is_reference else groups[f"table{index}"]
        tables.append(VectorTable.from_arrays(arrays, entry))
        # A table with no rows takes no space in the file, whatever dimension it declares.
        _require(tables[-1].dim <= MAX_DIM, f"a vector table has over {MAX_DIM:,} dimensions")
    return tables


def _read_table(checksum: str) -> Arrays:
    _require(re.fullmatch(r"[0-9a-f]{8}", checksum), "a table's checksum must be 8 hex digits")
    path = _get_table_path(checksum)
    arrays = read_tensors(path)[0] if path.is_file() else None
    if arrays is None or compute_checksum(arrays, "") != checksum:
        raise IncompatibleModelError(
            f"its vector table {path} is missing or has changed.",
            hint="Reinstall the release of fofe that this model came with.",
        )
    return arrays


def _build_model(groups: Groups, description: Description) -> Model:
    _check_version("tokenizer_version", description["tokenizer_version"], TOKENIZER_VERSION)
    # A model that predates document pooling was calibrated without it.
    config = make_config({"document_pooling": False} | description["settings"])
    model = Model(
        networks=[],
        labels=tuple(description["labels"]),
        threshold=float(description["threshold"]),
        calibration=Calibration(*map(float, description["calibration"])),
        training_metadata=description["record"],
        tagging_options=description["tagging_options"],
        tokenizer_version=description["tokenizer_version"],
    )
    _check_metadata(model)
    lexicon, word_lists = Lexicon(_build_tables(groups, description)), groups["words"]
    for name, word_list in word_lists.items():
        is_bytes = (word_list.dtype, word_list.ndim) == (np.uint8, 1)
        _require(is_bytes, f"the word list {Excerpt(name)} must be a uint8 vector")
    network_class = get_network_class(config.preset)
    for index in range(config.model.ensemble_size):
        network = network_class.create(config, len(model.labels), lexicon, word_lists, None)
        _restore_activations(network, description["layer_types"])
        _check_same_code("layer", description["layer_types"], get_layer_types(network))
        _check_same_code("constant", description["constants"], network.get_constants())
        _load_weights(network, groups[f"weights{index}"])
        _check_floats(groups[f"precomputed{index}"], network.get_precomputed_shapes())
        model.networks.append(network)
        model.precomputed.append(groups[f"precomputed{index}"])
    return model


def _check_metadata(model: Model) -> None:
    labels, (slope, shift) = model.labels, model.calibration
    _require(all(map(_is_valid_unicode, labels)), "a label is not valid Unicode text")
    _require(len(set(labels)) == len(labels), "a label is repeated")
    _require(0 < len(labels) <= MAX_LABELS, f"it must have 1 to {MAX_LABELS:,} labels")
    _require(0 <= model.threshold <= 1, f"threshold must be in [0, 1], got {model.threshold}")
    _require(
        0 < slope < _MAX_CALIBRATION and abs(shift) < _MAX_CALIBRATION,
        f"calibration is out of range, with slope {slope} and shift {shift}",
    )
    for name, value in (
        ("record", model.training_metadata),
        ("tagging_options", model.tagging_options),
    ):
        _require(
            isinstance(value, dict) and _is_within_depth(value, MAX_METADATA_DEPTH),
            f"{name} must be an object of at most {MAX_METADATA_DEPTH} levels",
        )


def _is_valid_unicode(label: Any) -> bool:
    """JSON can contain a lone surrogate, which no output could."""
    return isinstance(label, str) and label.encode(errors="replace").decode() == label


def _is_within_depth(value: Any, max_depth: int) -> bool:
    """Deeper values could overflow the stack of code that traverses them."""
    if not isinstance(value, dict | list):
        return True
    children = value.values() if isinstance(value, dict) else value
    return max_depth > 0 and all(_is_within_depth(child, max_depth - 1) for child in children)


def _restore_activations(network: Network[Any], layer_types: Mapping[str, str]) -> None:
    """Keep standard models running after someone replaces an activation in the source code."""
    for path, chain in find_all(network, Chain).items():
        for index, layer in enumerate(chain.layers):
            type_name = layer_types.get(f"{path}.layers.{index}")
            if type_name in _ACTIVATIONS and type_name != type(layer).__name__:
                chain.layers[index] = _ACTIVATIONS[type_name]()


def _check_same_code(category: str, stored: Mapping[str, Any], actual: Mapping[str, Any]) -> None:
    for name in sorted(stored.keys() | actual.keys()):
        if stored.get(name) != actual.get(name):
            raise IncompatibleModelError(
                f"the {category} {name!r} is {stored.get(name)!r} in this model, but "
                f"{actual.get(name)!r} in this installation.",
                hint=_SOURCE_HINT,
            )


def _load_weights(network: Network[Any], weights: Arrays) -> None:
    parameters = named_parameters(network)
    _check_floats(weights, {name: p.value.shape for name, p in parameters.items()})
    for name, parameter in parameters.items():
        if name.endswith("variance"):
            _require((weights[name] >= 0).all(), f"{name} is negative")
        parameter.value = weights[name].copy()


def _check_floats(arrays: Arrays, shapes: Mapping[str, tuple[int, ...]]) -> None:
    _require(arrays.keys() == shapes.keys(), "its arrays do not match its settings")
    for name, array in arrays.items():
        _require(
            (array.dtype, array.shape) == (np.float32, shapes[name]),
            f"{name} must be float32 {shapes[name]}, got {array.dtype} {array.shape}",
        )
        _require(np.isfinite(array).all(), f"{name} is not finite")


def _require(condition: Any, cause: str) -> None:
    if not condition:
        raise ModelError(cause)
