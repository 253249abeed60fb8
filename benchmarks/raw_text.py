"""Tokenised corpora restored to raw text, and their scoring on PER, ORG and LOC."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import fofe
from benchmarks.corpora import find_file, read_text, split_into_sentences
from fofe import Document, Mention
from fofe.evaluation.scores import score_sets

COARSE_LABELS = {
    **{label: label for label in ("PER", "ORG", "LOC")},
    **{"PERSON": "PER", "GPE": "LOC", "FAC": "LOC"},
}
ATTACHED_TOKEN = re.compile(r"[,.;:!?%)\]]+|['’](s|re|ve|ll|d|m)?|n['’]t")
_ATTACHES_RIGHT = ("(", "$", "@")
_AFFIXES = re.compile(r"(?s)(?:[Tt]he )?(.*?)(?: ?['’]s?)?")


class RawTextSet(NamedTuple):
    path: str
    joins_sentences: bool
    """Whether a document is one text. If not, each sentence is."""

    def read(self, data_directory: Path) -> list[Document]:
        documents = read_detokenized(data_directory, self.path)
        if self.joins_sentences:
            return [join_documents(sentences) for sentences in documents]
        return [sentence for sentences in documents for sentence in sentences]


DEV_SETS = {
    "EWT dev": RawTextSet("uner/en_ewt-ud-dev.iob2", True),
    "WikiNEuRal dev": RawTextSet("wikineural/en_val.conllu", False),
    "Tweebank dev": RawTextSet("tweebank/dev.bio", False),
}
TEST_SETS = {
    "EWT": RawTextSet("uner/en_ewt-ud-test.iob2", True),
    "WikiGold": RawTextSet("wikigold/wikigold.conll.txt", True),
    "Tweebank": RawTextSet("tweebank/test.bio", False),
}


def read_detokenized(data_directory: Path, name: str) -> list[list[Document]]:
    """Return each document's sentences, spaced as in their `# text` comments or else by rule."""
    written_texts = iter(re.findall(r"(?m)^# text = (.*)", read_text(data_directory, name)))
    return [
        [
            detokenize(sentence, "".join(islice(written_texts, 1)))
            for sentence in split_into_sentences([document])
        ]
        for document in fofe.read_corpus(find_file(data_directory, name))
    ]


def detokenize(sentence: Document, written_text: str = "") -> Document:
    """Return the sentence without tokens, as `written_text` if that contains its words."""
    tokens = sentence.tokens or []
    words = [sentence.text[start:end] for start, end in tokens]
    text = written_text or _join_words(words)
    new_starts, new_ends, position = {}, {}, 0
    for (start, end), word in zip(tokens, words, strict=True):
        new_starts[start] = text.find(word, position)
        if new_starts[start] < 0:  # The treebank expanded a contraction.
            return detokenize(sentence)
        new_ends[end] = position = new_starts[start] + len(word)
    spans = [(new_starts[m.start], new_ends[m.end], m.label) for m in sentence.mentions]
    return make_document(text, spans)


def make_document(text: str, spans: Iterable[tuple[int, int, str]]) -> Document:
    mentions = [Mention(start, end, label, text[start:end]) for start, end, label in spans]
    return Document(text, mentions)


def join_documents(documents: Iterable[Document], separator: str = "\n\n") -> Document:
    texts, spans, offset = [], [], 0
    for document in documents:
        texts.append(document.text)
        spans += [(offset + m.start, offset + m.end, m.label) for m in document.mentions]
        offset += len(document.text) + len(separator)
    return make_document(separator.join(texts), spans)


def normalize_spans(
    text: str, mentions: Iterable[Mention], label_map: dict[str, str] = COARSE_LABELS
) -> list[tuple[int, int, str]]:
    """Map labels, and drop what guidelines disagree on: handles, a leading "the", possessives."""
    spans = []
    for start, end, label, *_ in mentions:
        if label in label_map and "@" not in text[max(start - 1, 0) : start + 1]:
            name = _AFFIXES.fullmatch(text, start, end)
            assert name
            spans.append((name.start(1), name.end(1), label_map[label]))
    return spans


def compute_f1(documents: Sequence[Document], predictions: Iterable[Iterable[Mention]]) -> float:
    """Return the F1 of PER, ORG and LOC, in percent."""
    gold, predicted = set(), set()
    for index, (document, mentions) in enumerate(zip(documents, predictions, strict=True)):
        gold |= {(index, span) for span in normalize_spans(document.text, document.mentions)}
        predicted |= {(index, span) for span in normalize_spans(document.text, mentions)}
    return score_sets(gold, predicted).f1


def _join_words(words: list[str]) -> str:
    parts = words[:1]
    for previous, word in pairwise(words):
        is_attached = ATTACHED_TOKEN.fullmatch(word) or previous in _ATTACHES_RIGHT
        parts.append(word if is_attached else f" {word}")
    return "".join(parts)
