"""Damage the stored models, then load them and tag with whatever is accepted.

    pip install atheris
    NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(mktemp -d) python tests/fuzz/fuzz_models.py \
        -max_total_time=60 -timeout=10 -len_control=0 -max_len=64

The private cache matters: cached kernels were compiled without bounds checks.
"""

import inspect
import json
import math
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris
import numpy as np

import fofe
from fofe import settings
from fofe.models import file, migration
from fofe.models.file import compute_checksum
from fofe.models.summary import summarize_model
from fofe.storage import tensors
from fofe.storage.tensors import DTYPES, read_tensors, write_tensors
from fofe.vectors.table import VectorTable
from fofe.views.model import format_model_summary

# Numba cannot compile instrumented code, so only the loader's own functions are instrumented.
for owner in (file, migration, settings, tensors, VectorTable):
    for _, function in inspect.getmembers(owner, inspect.isfunction):
        if function.__module__.startswith("fofe."):
            atheris.instrument_func(function)

DIRECTORY = TemporaryDirectory()
PATH = Path(DIRECTORY.name, "input")
STORED_PATHS = sorted((Path(__file__).parents[1] / "stored_models").rglob("*.fofe"))
TEXTS = ["Halvex will open a plant in Sweden. Jean-Paul's 北京 3.5", "", "x" * 300, "a " * 80]
VALUES = [
    *(None, True, False, -1, 0, 1, 2, 4, 16, 32, 64, 1024, 4096, 10**30),
    *(1e-300, 0.5, 0.999, 99.0, math.inf, math.nan),
    *("", "thesis", "stacked", "length", "\ud800", [], [[1, 2]], ["cased_bag"], {}, {"a": {}}),
]
SIZES = [0, 1, 2, 3, 8, 256, 4096]


def iter_entries(value):
    """Yield every container in a JSON value with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from iter_entries(value[key])


def change_description(description, data_provider):
    container, key = data_provider.PickValueInList(list(iter_entries(description)))
    if data_provider.ConsumeIntInRange(0, 7):
        container[key] = json.loads(json.dumps(data_provider.PickValueInList(VALUES)))
    else:
        del container[key]


def change_array(arrays, data_provider):
    name = data_provider.PickValueInList(sorted(arrays))
    array = arrays[name] = arrays[name].copy()
    match data_provider.ConsumeIntInRange(0, 5):
        case 0:
            arrays[name] = np.resize(
                array, (data_provider.PickValueInList(SIZES), *array.shape[1:])
            )
        case 1:
            arrays[name] = np.resize(
                array, (*array.shape[:-1], data_provider.PickValueInList(SIZES))
            )
        case 2:
            arrays[name] = array.astype(data_provider.PickValueInList(list(DTYPES.values())))
        case 3:
            array.view(np.uint8).fill(data_provider.ConsumeIntInRange(0, 255))
        case _ if array.size:
            content = array.reshape(-1).view(np.uint8)
            content[data_provider.ConsumeIntInRange(0, len(content) - 1)] = (
                data_provider.ConsumeUInt(1)
            )


def test_one_input(data):
    data_provider = atheris.FuzzedDataProvider(data)
    arrays, metadata = read_tensors(data_provider.PickValueInList(STORED_PATHS))
    description = json.loads(metadata["model"])
    for _ in range(data_provider.ConsumeIntInRange(0, 3)):
        if data_provider.ConsumeBool():
            change_description(description, data_provider)
        else:
            change_array(arrays, data_provider)
    text = json.dumps(description)
    write_tensors(PATH, arrays, metadata | {"model": text, "crc32": compute_checksum(arrays, text)})
    if data_provider.ConsumeIntInRange(0, 7) == 7:  # The checksum does not cover the header.
        with PATH.open("r+b") as stream:
            stream.seek(
                data_provider.ConsumeIntInRange(0, int.from_bytes(stream.read(8), "little"))
            )
            stream.write(data_provider.ConsumeBytes(1))
    load_and_tag(PATH)


def load_and_tag(path):
    with suppress(fofe.FofeError):
        recognizer = fofe.load(path)
        format_model_summary(summarize_model(recognizer.model))
        for text, mentions in zip(TEXTS, recognizer.pipe(TEXTS), strict=True):
            for mention in mentions:
                assert text[mention.start : mention.end] == mention.text
                assert 0 <= mention.score <= 1
                mention.label.encode()


if __name__ == "__main__":
    np.seterr(all="ignore")
    for path in STORED_PATHS:  # Compile the kernels before the clock starts.
        load_and_tag(path)
    atheris.Setup(sys.argv, test_one_input)
    atheris.Fuzz()
