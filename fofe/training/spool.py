"""Tokenised text in a temporary file, for corpora that need not fit in memory."""

import os
import pickle
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from compression import zstd
from itertools import groupby, pairwise
from typing import IO, Any, NamedTuple

import numpy as np

from fofe.corpora.document import Document
from fofe.corpora.labels import check_label_spelling, copy_with_mapped_labels
from fofe.corpora.options import ReadOptions
from fofe.corpora.reading import disable_gc, read_documents
from fofe.errors import CorpusWarning
from fofe.fragments.examples import Examples
from fofe.storage.files import PathLike
from fofe.training.annotation import FileStatistics, get_file_name
from fofe.training.data import is_unspaced
from fofe.training.shards import split_long_sentences

BLOCK_TOKEN_COUNT = 1000

_CHUNK_CHARACTER_COUNT = 500_000


class Block(NamedTuple):
    """The location of about BLOCK_TOKEN_COUNT tokens of adjacent sentences from one file."""

    offset: int
    size: int
    file_index: int
    token_count: int
    mention_count: int


class Spool:
    """Appends blocks of examples to `stream`, and reads any selection of them back."""

    def __init__(self, stream: IO[bytes], characters: bool | None) -> None:
        self.characters = characters
        """If None, the first documents decide."""
        self.blocks: list[Block] = []
        self.files: list[FileStatistics] = []
        self.checksum = 0
        self._stream = stream
        self._labels: dict[str, None] = {}  # In order of appearance, as the blocks index them.

    @property
    def labels(self) -> list[str]:
        return sorted(self._labels)

    @disable_gc()
    def add_corpus(
        self, parts: Iterable[PathLike | Document], read_options: Mapping[str, Any]
    ) -> None:
        options = ReadOptions(**read_options)
        documents = (
            document
            for part in parts
            for document in (
                copy_with_mapped_labels([part], options.type_map)
                if isinstance(part, Document)
                else read_documents(part, options)
            )
        )
        with warnings.catch_warnings():
            # A model has labelled every record, even those in which it found nothing.
            warnings.filterwarnings("ignore", ".*may not be annotated yet", CorpusWarning)
            for name, file_documents in groupby(check_label_spelling(documents), get_file_name):
                self.files.append(FileStatistics(name))
                for chunk in _iter_chunks(file_documents):
                    self._add_documents(chunk)

    def read_blocks(self, blocks: Sequence[Block]) -> Examples:
        """Return the blocks' sentences, with label indices into `labels`."""
        parts = []
        for block in blocks:
            self._stream.seek(block.offset)
            # Only this process can open the file, so unpickling it is safe.
            parts.append(pickle.loads(zstd.decompress(self._stream.read(block.size))))
        examples = Examples.concatenate(parts)
        label_indices = np.searchsorted(self.labels, list(self._labels))
        gold = examples.gold._replace(labels=label_indices[examples.gold.labels])
        return examples._replace(gold=gold)

    def _add_documents(self, documents: list[Document]) -> None:
        if self.characters is None:
            self.characters = is_unspaced(documents)
        self._labels |= dict.fromkeys(m.label for document in documents for m in document.mentions)
        labels = list(self._labels)
        # Tokens are not split at a model's mentions, so that any block can serve as dev data.
        examples = Examples.from_documents(documents, labels, self.characters, training=False)
        self.files[-1].add_text(examples.token_count, examples.gold, labels)
        examples = split_long_sentences(examples)
        offsets = examples.token_batch.sentence_offsets
        limits = [*range(0, examples.token_count, BLOCK_TOKEN_COUNT), examples.token_count]
        for start, end in pairwise(np.unique(offsets.searchsorted(limits))):
            self._add_block(examples.select_sentences(slice(start, end)))

    def _add_block(self, examples: Examples) -> None:
        batch = examples.token_batch
        char_start = batch.starts[0]
        batch = batch._replace(
            chars=batch.chars[char_start : batch.ends[-1]],
            starts=batch.starts - char_start,
            ends=batch.ends - char_start,
            visible_text=None,
        )
        for array in (batch.chars, batch.ends, batch.sentence_offsets, *examples.gold):
            self.checksum = zlib.crc32(array.tobytes(), self.checksum)
        data = zstd.compress(pickle.dumps(examples._replace(token_batch=batch)), level=1)
        offset, file_index = self._stream.seek(0, os.SEEK_END), len(self.files) - 1
        self._stream.write(data)
        self.blocks.append(
            Block(offset, len(data), file_index, examples.token_count, examples.mention_count)
        )


def _iter_chunks(documents: Iterable[Document]) -> Iterator[list[Document]]:
    chunk, character_count = [], 0
    for document in documents:
        chunk.append(document)
        character_count += len(document.text) + 1
        if character_count >= _CHUNK_CHARACTER_COUNT:
            yield chunk
            chunk, character_count = [], 0
    if chunk:
        yield chunk
