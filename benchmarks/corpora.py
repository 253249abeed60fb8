"""The public corpora that the benchmarks use, by their path in the data directory."""

import gzip
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

import fofe
from fofe import Document
from fofe.corpora.text.tokens import with_tokens


@dataclass
class Corpus:
    train: str
    dev: str | None
    test: str | None
    read_options: dict[str, Any] = field(default_factory=dict)

    def read(self, data: Path, split: str) -> list[Document]:
        return fofe.read_corpus(find_file(data, getattr(self, split)), **self.read_options)


def _make_corpus(pattern: str, names: str = "train dev test", **read_options: Any) -> Corpus:
    train, dev, test = (pattern.format(name) for name in names.split())
    return Corpus(train, dev, test, read_options)


CORPORA = {
    "conll2003": _make_corpus("conll2003/eng.{}", "train testa testb"),
    "conll2002": _make_corpus("conll2002/esp.{}", "train testa testb"),
    "lines": _make_corpus("uner/sv_lines-ud-{}.iob2"),
    "talbanken": _make_corpus("uner/sv_talbanken-ud-{}.iob2"),
    "gsdsimp": _make_corpus("uner/zh_gsdsimp-ud-{}.iob2"),
    "resume": _make_corpus("chinese/resume.{}.char.bmes"),
    "weibo": _make_corpus("chinese/weiboNER_2nd_conll.{}"),
    "germeval": _make_corpus("nested/germ.{}.iob2"),
    "wnut17": _make_corpus(
        "wnut17/{}", "wnut17train.conll emerging.dev.conll emerging.test.annotated"
    ),
    "webbnyheter": Corpus(
        "swedish/train_corpus.txt", None, "swedish/test_corpus.txt", {"skip_bad_rows": True}
    ),
    "suc-sample": Corpus("swedish/sucx3_removed_sents.txt", None, None, {"tag_columns": [2]}),
}


def find_file(data: Path, name: str) -> Path:
    """Return the file, which may be gzipped."""
    return data / name if (data / name).exists() else data / f"{name}.gz"


def read_text(data: Path, name: str) -> str:
    path = find_file(data, name)
    content = path.read_bytes()
    return (gzip.decompress(content) if path.suffix == ".gz" else content).decode("utf-8-sig")


def read_wikipedia(data: Path, half: int) -> list[str]:
    """Return the paragraphs of every other article. Half 0 is trained on, and half 1 is timed."""
    articles = read_text(data, "raw/en_wikipedia.txt").split("\n\n")[half::2]
    return [line for article in articles for line in article.splitlines() if line.strip()]


def iter_sentence_tokens(document: Document) -> Iterator[list[tuple[int, int]]]:
    document = with_tokens(document)
    tokens = document.tokens or []
    for first_index, end_index in pairwise([*(document.sentences or []), len(tokens)]):
        yield tokens[first_index:end_index]


def split_into_sentences(documents: Sequence[Document]) -> list[Document]:
    sentences = []
    for document in documents:
        for tokens in iter_sentence_tokens(document):
            offset, sentence_end = tokens[0][0], tokens[-1][1]
            mentions = [
                mention._replace(start=mention.start - offset, end=mention.end - offset)
                for mention in document.mentions
                if offset <= mention.start < sentence_end
            ]
            shifted = [(start - offset, end - offset) for start, end in tokens]
            sentences.append(Document(document.text[offset:sentence_end], mentions, shifted, [0]))
    return sentences


data_argument: Callable[..., Any] = click.argument(
    "data", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
vectors_option: Callable[..., Any] = click.option(
    "--vectors", multiple=True, default=["auto"], help="As for fofe train. Repeatable."
)
