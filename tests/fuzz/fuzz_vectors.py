"""Feed arbitrary bytes to the readers of vector files and of stored tables.

pip install atheris
python tests/fuzz/fuzz_vectors.py -max_total_time=60 $(mktemp -d) tests/cases/vectors
"""

import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris
import numpy as np

with atheris.instrument_imports(include=["fofe.storage.tensors", "fofe.vectors"]):
    from fofe.errors import FofeError
    from fofe.storage.tensors import read_tensors, write_tensors
    from fofe.vectors.raw import RawVectors, build_table
    from fofe.vectors.sources.word2vec import read_vector_file
    from fofe.vectors.table import VectorTable

DIRECTORY = TemporaryDirectory()
PATH = Path(DIRECTORY.name, "input")
ARRAYS, DESCRIPTION = build_table("t", RawVectors({"a": 0, "b": 1}, np.eye(2))).to_arrays()
write_tensors(PATH, ARRAYS, {"key": "value"})
STORED = PATH.read_bytes()


def read_as_vector_file(data):
    PATH.write_bytes(data)
    with suppress(FofeError):
        table = build_table("t", read_vector_file(str(PATH)))
        assert table._find_problem() is None


def read_as_stored_table(data):
    """Patch a valid file, since random bytes would never get past its header."""
    offset = int.from_bytes(data[:2]) % len(STORED)
    patch = data[2 : 3 + len(data) % 8]
    PATH.write_bytes(STORED[:offset] + patch + STORED[offset + len(patch) :])
    with suppress(FofeError):
        table = VectorTable.from_arrays(read_tensors(PATH)[0], DESCRIPTION)
        assert table.decode(table.rows).shape == (len(table.rows), table.dim)


def read_both_ways(data):
    read_as_vector_file(data)
    read_as_stored_table(data)


if __name__ == "__main__":
    atheris.Setup(sys.argv, read_both_ways)
    atheris.Fuzz()
