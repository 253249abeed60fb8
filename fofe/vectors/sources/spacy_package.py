"""Reading the word vectors in a spaCy model's directory, without loading the model."""

import json
from pathlib import Path

import numpy as np

from fofe.errors import Parameter, VectorsError, import_extra
from fofe.vectors.raw import RawVectors, index_words


def find_vocab(directory: Path) -> Path:
    """Return the `vocab` directory of a model, or of the package that contains one."""
    for pattern in ("key2row", "vocab/key2row", "*/vocab/key2row"):
        matches = list(directory.glob(pattern))
        if len(matches) == 1:
            return matches[0].parent
    raise VectorsError(
        "this directory does not contain exactly one spaCy model.",
        location=directory,
        hint="Name a model's directory, a vector file, or hf:DIRECTORY for a Hugging Face model.",
    )


def read_spacy_package(directory: Path) -> RawVectors:
    """Read a model's words and map its matrix into memory."""
    vocab = find_vocab(directory)
    # Words are stored as keys. Most are hashes, but only spaCy knows those of its own
    # symbols, which include everyday words such as "agent" and "mark".
    spacy = import_extra("spacy", "spacy")
    srsly = import_extra("srsly", "spacy")
    try:
        config = vocab / "vectors.cfg"
        is_floret = config.exists() and json.loads(config.read_bytes()).get("mode") == "floret"
        strings = spacy.strings.StringStore().from_disk(vocab / "strings.json")
        key_rows = srsly.read_msgpack(vocab / "key2row")
        matrix = np.load(vocab / "vectors", mmap_mode="r")
        rows = np.array(list(key_rows.values()), np.int64)
        words = [strings[key] if key in strings else "" for key in key_rows]  # noqa: SIM401
        if matrix.ndim != 2 or ((rows < 0) | (rows >= len(matrix))).any():
            raise ValueError("the words' rows are not in the matrix")
    except (AttributeError, EOFError, OSError, OverflowError, TypeError, ValueError) as error:
        raise VectorsError(
            "the vectors are corrupt.", location=vocab, hint="Install the model again."
        ) from error
    if is_floret:
        raise VectorsError(
            "these are floret vectors, which contain hashed n-grams and no words.",
            location=directory,
            hint=t"Name fastText's .vec file, or train with {Parameter('vectors', 'auto')}.",
        )
    if not words or not matrix.size:
        raise VectorsError(
            "this model has no word vectors.",
            location=directory,
            hint="Name one whose name ends in _md or _lg.",
        )
    # Rows are in order of frequency. In a pruned table, rarer words share them and go last.
    owners = np.unique(rows, return_index=True)[1]
    order = np.concatenate([owners, np.delete(np.arange(len(rows)), owners)])
    word_rows = index_words(zip([words[i] for i in order], rows[order].tolist(), strict=True))
    return RawVectors(word_rows, matrix)
