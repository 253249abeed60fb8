"""Accuracy and speed on HTML, Markdown, quoted mail, PDF text and invisible characters.

    python -m benchmarks.markup DATA [--dev] [--only accuracy|documents|plain|html|scaling]

The rewritten test sets are seeded, and their gold mentions are moved with their characters.
Timings are CPU time on one core.
"""

import random
import re
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import click

import fofe
from benchmarks.corpora import (
    CORPORA,
    data_argument,
    find_file,
    read_text,
    read_wikipedia,
    split_into_sentences,
)
from benchmarks.peers import load_spacy
from benchmarks.raw_text import ATTACHED_TOKEN, make_document
from fofe import Document
from fofe.errors import import_extra
from fofe.evaluation.scores import score_sets, to_mention_keys

LABELS = ("PER", "ORG", "LOC")
SENTENCES_PER_PARAGRAPH = 3
PAGE_START = (
    "<!DOCTYPE html><html><head><style>p { font-family: Georgia }</style>"
    '<script>var author = "John Smith";</script></head><body>\n'
)
INVISIBLE_CHARACTERS = "\xad\u200b\u200d\u2060\u200e\ufeff"


def find_hyphenation_point(word: str, max_length: int) -> int:
    """Return the last index up to `max_length` with two letters before it and three after, or 0."""
    letters = re.match("[A-Za-z][a-z]*", word)
    index = min(max_length, letters.end() - 3) if letters else 0
    return index if index >= 2 else 0


class Rewriter:
    """A text whose characters can each be replaced, or be given a prefix and a suffix."""

    def __init__(self, document: Document, seed: int) -> None:
        self.text, self.mentions = document.text, document.mentions
        self.random = random.Random(seed)
        self.chars = list(self.text)
        self.prefixes, self.suffixes = [""] * len(self.text), [""] * len(self.text)

    def find_spans(self, pattern: str) -> list[tuple[int, int]]:
        return [match.span() for match in re.finditer(pattern, self.text)]

    def wrap_span(self, start: int, end: int, prefix: str, suffix: str) -> None:
        self.prefixes[start] = prefix + self.prefixes[start]
        self.suffixes[end - 1] += suffix

    def wrap_words(self, styles: Sequence[tuple[str, str]]) -> None:
        """Mark up a tenth of the words, and half of the capitalised runs, whatever the gold."""
        for start, end in self.find_spans(r"(?<!\S)(?:[A-Z]\w+(?: [A-Z]\w+)*|[a-z]+)(?=[ ,.])"):
            if self.random.random() < (0.5 if self.text[start].isupper() else 0.1):
                self.wrap_span(start, end, *self.random.choice(styles))

    def wrap_lines(self, width: int, line_prefix: str = "", hyphenate: bool = False) -> None:
        column = 0
        for start, end in self.find_spans(r"\S+"):
            word = self.text[start:end]
            if start == 0 or self.text[start - 1] == "\n":
                self.prefixes[start], column = line_prefix, len(word)
            elif column + 1 + len(word) <= width:
                column += 1 + len(word)
            elif hyphenate and (split := find_hyphenation_point(word, width - column - 2)):
                self.suffixes[start + split - 1], column = "-\n", len(word) - split
            else:
                self.chars[start - 1], column = "\n" + line_prefix, len(word)

    def make_document(self) -> Document:
        parts, starts, ends, length = [], [], [], 0
        for prefix, char, suffix in zip(self.prefixes, self.chars, self.suffixes, strict=True):
            starts.append(length + len(prefix))
            ends.append(starts[-1] + len(char))
            length = ends[-1] + len(suffix)
            parts.append(prefix + char + suffix)
        spans = [(starts[m.start], ends[m.end - 1], m.label) for m in self.mentions]
        return make_document("".join(parts), spans)


def rewrite_as_html(rewriter: Rewriter) -> None:
    rewriter.chars = [escape(char) for char in rewriter.chars]
    link = ('<a href="/wiki/Main_Page" title="Main Page">', "</a>")
    rewriter.wrap_words([link, ("<b>", "</b>"), ('<span class="Name">', "</span>")])
    for start, end in rewriter.find_spans(r".+"):
        rewriter.wrap_span(start, end, '<p class="Story">', "</p>")
    rewriter.wrap_span(0, len(rewriter.text), PAGE_START, "\n</body></html>")


def rewrite_as_markdown(rewriter: Rewriter) -> None:
    rewriter.chars = ["\\" + char if char in "\\`*_[]<" else char for char in rewriter.chars]
    link = ("[", "](https://example.org/wiki/Main_Page)")
    rewriter.wrap_words([link, ("**", "**"), ("_", "_")])
    for start, end in rewriter.find_spans(r".+"):
        rewriter.wrap_span(start, end, rewriter.random.choice(["", "", "- ", "> ", "## "]), "")


def rewrite_as_quoted_mail(rewriter: Rewriter) -> None:
    rewriter.wrap_lines(68, rewriter.random.choice(["> ", ">> ", "> > "]))


def rewrite_as_pdf_text(rewriter: Rewriter) -> None:
    """A narrow column, with hyphenation and ligatures, and no blank line between paragraphs."""
    rewriter.wrap_lines(rewriter.random.randint(45, 80), hyphenate=True)
    for start, end in rewriter.find_spans("f[il]"):
        if not rewriter.suffixes[start]:
            rewriter.chars[start:end] = ["ﬁ" if rewriter.text[end - 1] == "i" else "ﬂ", ""]
    for start, _ in rewriter.find_spans("\n\n"):
        rewriter.chars[start] = ""


def add_invisible_characters(rewriter: Rewriter) -> None:
    for start, end in rewriter.find_spans(r"\w{4,}"):
        if rewriter.random.random() < 0.5:
            index = rewriter.random.randrange(start + 1, end)
            rewriter.prefixes[index] = rewriter.random.choice(INVISIBLE_CHARACTERS)


REWRITES: dict[str, Callable[[Rewriter], None]] = {
    "HTML": rewrite_as_html,
    "Markdown": rewrite_as_markdown,
    "Quoted mail": rewrite_as_quoted_mail,
    "PDF text": rewrite_as_pdf_text,
    "Invisible characters": add_invisible_characters,
}


def rewrite_documents(
    documents: Iterable[Document], rewrite: Callable[[Rewriter], None]
) -> list[Document]:
    rewriters = [Rewriter(document, seed) for seed, document in enumerate(documents)]
    for rewriter in rewriters:
        rewrite(rewriter)
    return [rewriter.make_document() for rewriter in rewriters]


def put_sentences_on_lines(document: Document) -> Document:
    """Return a pre-tokenised document as raw text, a sentence a line."""
    rewriter = Rewriter(document, 0)
    tokens = document.tokens or []
    for token in (document.sentences or [])[1:]:
        rewriter.chars[tokens[token][0] - 1] = "\n"
    return rewriter.make_document()


def make_clean_text(document: Document) -> Document:
    """Return a pre-tokenised document as it would be typed, in paragraphs."""
    tokens, sentences = document.tokens or [], document.sentences or []
    rewriter = Rewriter(document, 0)
    for start, end in tokens[1:]:
        if ATTACHED_TOKEN.fullmatch(document.text, start, end) or document.text[start - 2] in "($":
            rewriter.chars[start - 1] = ""
    for index, token in enumerate(sentences[1:], 1):
        start = tokens[token][0]
        is_heading = document.text[start - 2] not in ".!?\"'"
        is_paragraph_start = is_heading or index % SENTENCES_PER_PARAGRAPH == 0
        rewriter.chars[start - 1] = "\n\n" if is_paragraph_start else " "
    return rewriter.make_document()


def compute_f1(
    recognizer: fofe.Recognizer, documents: Sequence[Document], labels: Sequence[str]
) -> float:
    """Return the exact-match F1 of tagging the documents' text, with markup auto-detected."""
    predictions = recognizer.pipe(document.text for document in documents)
    gold, predicted = (
        to_mention_keys([m for m in mentions if m.label in labels] for mentions in side)
        for side in ((document.mentions for document in documents), predictions)
    )
    return score_sets(gold, predicted).f1


def measure_seconds(run: Callable[[], Any], repeat_count: int = 5) -> float:
    """Return the median CPU time, after one run that compiles the kernels and fills the caches."""
    seconds = []
    for _ in range(repeat_count + 1):
        start = time.process_time()
        run()
        seconds.append(time.process_time() - start)
    return statistics.median(seconds[1:])


def count_mentions(recognizer: fofe.Recognizer, texts: Iterable[str]) -> int:
    return sum(map(len, recognizer.pipe(texts)))


def report_accuracy(recognizer: fofe.Recognizer, data: Path, split: str) -> None:
    corpora = {
        "CoNLL-2003": CORPORA["conll2003"].read(data, split),
        "EWT": fofe.read_corpus(find_file(data, f"uner/en_ewt-ud-{split}.iob2")),
    }
    for corpus_name, documents in corpora.items():
        clean = [make_clean_text(document) for document in documents]
        print(f"{corpus_name}, clean text: F1 {compute_f1(recognizer, clean, LABELS):.2f}")
        for name, rewrite in REWRITES.items():
            f1 = compute_f1(recognizer, rewrite_documents(clean, rewrite), LABELS)
            print(f"{corpus_name}, {name}: F1 {f1:.2f}", flush=True)


def report_documents(recognizer: fofe.Recognizer, data: Path, split: str) -> None:
    documents = CORPORA["conll2003"].read(data, split)
    variants = {
        "one text a sentence": split_into_sentences(documents),
        "one text a document, a sentence a line": list(map(put_sentences_on_lines, documents)),
        "one text a document, on one line": documents,
    }
    for name, texts in variants.items():
        print(f"CoNLL-2003, {name}: F1 {compute_f1(recognizer, texts, recognizer.labels):.2f}")


def report_plain_speed(recognizer: fofe.Recognizer, data: Path) -> None:
    """Run this on two versions to compare them."""
    paragraphs = read_wikipedia(data, 1)[:5000]
    sentences = read_text(data, "raw/newstest2019-src.eng.txt").splitlines()
    runs: dict[str, tuple[list[str], Callable[[], Any]]] = {
        "Wikipedia paragraphs": (paragraphs, partial(count_mentions, recognizer, paragraphs)),
        "News sentences": (sentences, partial(count_mentions, recognizer, sentences)),
        "News, one sentence a call": (sentences, lambda: list(map(recognizer, sentences))),
    }
    for name, (texts, run) in runs.items():
        token_count = sum(len(fofe.tokenize(text)) for text in texts)
        print(f"{name}: {token_count / measure_seconds(run):,.0f} tokens a second", flush=True)


def make_pages(data: Path) -> tuple[list[str], int]:
    """Return Wikipedia articles as HTML pages, and their count of visible tokens."""
    articles = read_text(data, "raw/en_wikipedia.txt").split("\n\n")[1:200:2]
    pages = rewrite_documents(map(Document, articles), rewrite_as_html)
    return [page.text for page in pages], sum(len(fofe.tokenize(text)) for text in articles)


def report_html_speed(model: str, data: Path, spacy_name: str) -> None:
    lxml_html = import_extra("lxml.html", "bench")
    nlp = load_spacy(spacy_name)

    def extract_text(page: str) -> str:
        root = lxml_html.fromstring(page)
        for element in root.xpath("//script | //style"):
            element.drop_tree()
        return str(root.text_content())

    pages, token_count = make_pages(data)
    # Each run has a new recogniser, whose word cache has not seen the text.
    recognizers = [fofe.load(model) for _ in range(6)]
    throughput = token_count / measure_seconds(lambda: count_mentions(recognizers.pop(), pages))
    peer_rate = token_count / measure_seconds(
        lambda: sum(len(doc.ents) for doc in nlp.pipe(map(extract_text, pages))), 1
    )
    print(
        f"HTML, {token_count:,} tokens: {throughput:,.0f} tokens a second; "
        f"{throughput / peer_rate:.1f} x lxml and spaCy ({peer_rate:,.0f})"
    )


def report_scaling(recognizer: fofe.Recognizer, data: Path, max_megabytes: int) -> None:
    units = {
        "HTML": "".join(make_pages(data)[0]),
        "Unclosed elements": "<div><b>Ada in Oslo ",
        "Unterminated tags and comments": '<a href="x <!-- <script ',
    }
    count_mentions(recognizer, units.values())
    for name, unit in units.items():
        for megabytes in (max_megabytes / 100, max_megabytes / 10, max_megabytes):
            length = int(megabytes * 1e6)
            text = "<html>" + (unit * (length // len(unit) + 1))[:length]
            start = time.process_time()
            recognizer(Document(text, markup_type="html"))
            seconds = time.process_time() - start
            print(f"{name}, one document of {megabytes:g} MB: {seconds:.2f} s", flush=True)


@click.command(help=__doc__)
@data_argument
@click.option("-m", "--model", default="bundled")
@click.option("--spacy", "spacy_name", default="en_core_web_sm")
@click.option("--dev", is_flag=True, help="Score the development sets instead of the test sets.")
@click.option("--max-megabytes", default=100)
@click.option(
    "--only",
    type=click.Choice(["accuracy", "documents", "plain", "html", "scaling"]),
    multiple=True,
    help="Run only this part. Repeatable.",
)
def main(
    data: Path, model: str, spacy_name: str, dev: bool, max_megabytes: int, only: Sequence[str]
) -> None:
    recognizer, split = fofe.load(model), "dev" if dev else "test"
    reports = {
        "accuracy": partial(report_accuracy, recognizer, data, split),
        "documents": partial(report_documents, recognizer, data, split),
        "plain": partial(report_plain_speed, recognizer, data),
        "html": partial(report_html_speed, model, data, spacy_name),
        "scaling": partial(report_scaling, recognizer, data, max_megabytes),
    }
    for name in only or reports:
        reports[name]()


if __name__ == "__main__":
    main()
