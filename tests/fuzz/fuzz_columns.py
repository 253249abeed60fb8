"""Fuzz the column readers and writers. Needs `pip install atheris`.

python tests/fuzz/fuzz_columns.py -max_total_time=60 SCRATCH_DIRECTORY tests/cases/corpus
"""

import contextlib
import io
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["fofe"]):
    from fofe.corpora.columns.conlleval import read_predictions
    from fofe.corpora.columns.writers import write_layers
    from fofe.corpora.reading import read_corpus
    from fofe.errors import FofeError

OPTIONS = [
    {},
    {"skip_bad_rows": True},
    {"tag_columns": [-2, -1]},
    {"word_column": -1},
    {"format": "conll"},
    {"label_names": ["O", "B-X"], "skip_bad_rows": True},
]


def check_round_trip(path, data):
    """Any file is either rejected with a message, or read into documents that write back."""
    path.write_bytes(data)
    options = OPTIONS[len(data) % len(OPTIONS)]
    with contextlib.suppress(FofeError):
        read_predictions(path, **options)
    stream = io.StringIO()
    try:
        documents = read_corpus(path, on_ill_formed_tag=len, **options)
        write_layers(documents, stream)
    except FofeError:
        return
    path.write_bytes(stream.getvalue().encode())
    with contextlib.suppress(FofeError):
        reread = read_corpus(path, format="conll")
        assert [(document.text, sorted(document.mentions)) for document in reread] == [
            (document.text, sorted(document.mentions)) for document in documents
        ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        atheris.Setup(sys.argv, lambda data: check_round_trip(Path(directory, "corpus"), data))
        atheris.Fuzz()
