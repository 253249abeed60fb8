"""The English models' training text: gold corpora in one convention, and filtered raw text."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import fofe
from benchmarks.corpora import find_file, read_text
from benchmarks.raw_text import (
    COARSE_LABELS,
    DEV_SETS,
    TEST_SETS,
    make_document,
    normalize_spans,
    read_detokenized,
)
from fofe import Document

SHARED_WORD_COUNT = 8
"""Text that shares this many consecutive words with an evaluation set is not trained on."""

_WITH_MISC = COARSE_LABELS | {"MISC": "MISC"}
_WNUT_LABELS = {"person": "PER", "location": "LOC", "corporation": "ORG", "group": "ORG"}
ONTONOTES_LABELS = COARSE_LABELS | dict.fromkeys(
    ["NORP", "LANGUAGE", "EVENT", "PRODUCT", "WORK_OF_ART", "LAW"], "MISC"
)


class GoldCorpus(NamedTuple):
    paths: list[str]
    label_map: dict[str, str]
    """A corpus that does not mark MISC throughout maps nothing to it, so it is unknown there."""

    def read(self, data_directory: Path) -> list[Document]:
        return [
            normalize_document(sentence, self.label_map)
            for path in self.paths
            for sentences in read_detokenized(data_directory, path)
            for sentence in sentences
        ]


GOLD_CORPORA = {
    "conll": GoldCorpus(["conll2003/eng.train"], _WITH_MISC),
    "tweebank": GoldCorpus(["tweebank/train.bio"], _WITH_MISC),
    "ewt": GoldCorpus(["uner/en_ewt-ud-train.iob2"], COARSE_LABELS),
    "btc": GoldCorpus([f"btc/{section}.conll" for section in "abefg"], COARSE_LABELS),
    "wnut": GoldCorpus(["wnut17/wnut17train.conll", "wnut17/emerging.dev.conll"], _WNUT_LABELS),
}
RAW_SOURCES = (
    "wikipedia_recent wikipedia_core wikinews_archive wikinews oanc congress_tweets topicalchat "
    "stackexchange ubuntu_irc 18f sgd_dialogues globalvoices onestop"
).split()
_EVALUATION_PATHS = [
    *(raw_set.path for raw_set in (DEV_SETS | TEST_SETS).values()),
    *("conll2003/eng.testa", "conll2003/eng.testb", "wnut17/emerging.test.annotated"),
    *(f"crossner/{field}/test.txt" for field in ("ai", "literature", "politics")),
    *("labelled/en_ontonotes_dev.jsonl", "labelled/en_ontonotes_test.jsonl"),
]


def normalize_document(document: Document, label_map: dict[str, str]) -> Document:
    """Return the document in the models' convention: no handles, articles or possessives."""
    spans = normalize_spans(document.text, document.mentions, label_map)
    return make_document(document.text, [span for span in spans if span[0] < span[1]])


def read_transformer_labelled(data_directory: Path, split: str) -> list[Document]:
    """Return the passages that spaCy's `en_core_web_trf` labelled with OntoNotes' types."""
    return fofe.read_corpus(find_file(data_directory, f"labelled/en_ontonotes_{split}.jsonl"))


class OverlapFilter:
    """Recognises text of the dev and test sets."""

    def __init__(self, data_directory: Path) -> None:
        self._ngrams: set[tuple[str, ...]] = set()
        self._short_texts: set[tuple[str, ...]] = set()
        for path in _EVALUATION_PATHS:
            for document in fofe.read_corpus(find_file(data_directory, path)):
                words = _split_words(document.text)
                self._ngrams.update(_iter_ngrams(words))
                if 3 < len(words) < SHARED_WORD_COUNT:
                    self._short_texts.add(tuple(words))

    def is_unseen(self, text: str) -> bool:
        words = _split_words(text)
        return tuple(words) not in self._short_texts and self._ngrams.isdisjoint(
            _iter_ngrams(words)
        )


def read_raw_documents(data_directory: Path, source: str, overlap: OverlapFilter) -> Iterator[str]:
    """Yield each document without the paragraphs that overlap an evaluation set."""
    for document in read_text(data_directory, f"raw/en_{source}.txt").split("\n\n"):
        if text := "\n\n".join(filter(overlap.is_unseen, document.splitlines())):
            yield text


def _split_words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _iter_ngrams(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[offset:] for offset in range(SHARED_WORD_COUNT)), strict=False)
