"""Time tagging from raw text to mentions on one core, beside spaCy and CRFsuite.

    python -m benchmarks.speed DATA [-m MODEL] [--spacy en_core_web_sm]

Every timing of fofe starts with a freshly loaded model, so its word cache holds only what the
model file does. Loading is not timed, for fofe or for a peer. Tokens are counted by fofe.
"""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, takewhile
from pathlib import Path
from typing import Any

import click
from threadpoolctl import threadpool_limits

import fofe
from benchmarks.corpora import CORPORA, data_argument, read_text, read_wikipedia
from benchmarks.peers import load_spacy, make_spacy_tagger, train_crfsuite
from fofe import Document
from fofe.errors import import_extra

PEER_TOKENS = 200_000
"""A peer is timed on at most so much of a text. Its rate no longer changes by then."""


class TextSample:
    """Lines, each tagged as one document."""

    def __init__(self, lines: Iterable[str], tokens: float) -> None:
        lines = list(lines)
        totals = accumulate(len(fofe.tokenize(line)) for line in lines)
        counts = list(takewhile(lambda total: total <= tokens, totals))
        self.lines, self.tokens = lines[: len(counts)], counts[-1]


def measure_throughput(
    text: TextSample, make_tagger: Callable[[], Callable[[list[str]], Any]], runs: int
) -> float:
    """Return the median of tokens a second."""
    make_tagger()(text.lines[:3])  # Compiling and other work that is done once.
    seconds = []
    for _ in range(runs):
        tag = make_tagger()
        started = time.perf_counter()
        tag(text.lines)
        seconds.append(time.perf_counter() - started)
    return text.tokens / statistics.median(seconds)


def measure_fofe_throughput(
    text: TextSample, model: str, threads: int = 1, runs: int = 5, **options: Any
) -> float:
    def make_tagger() -> Callable[[list[str]], int]:
        recognizer = fofe.load(model, **options)
        return lambda lines: sum(map(len, recognizer.pipe(lines, threads)))

    return measure_throughput(text, make_tagger, runs)


def measure_peer_throughput(text: TextSample, tagger: Callable[[Sequence[Document]], Any]) -> float:
    part = TextSample(text.lines, PEER_TOKENS)
    runs = 3 if part.tokens < PEER_TOKENS / 2 else 1
    return measure_throughput(
        part, lambda: lambda lines: tagger([Document(line) for line in lines]), runs
    )


def measure_call_throughput(text: TextSample, load: Callable[[], Callable[[str], Any]]) -> float:
    def make_tagger() -> Callable[[list[str]], list[Any]]:
        tag = load()
        return lambda lines: [tag(line) for line in lines]

    return measure_throughput(text, make_tagger, 3)


def print_throughput(name: str, fofe_result: float, **others: float) -> None:
    ratios = "".join(
        f"; {fofe_result / throughput:.2f} x {peer} ({throughput:,.0f})"
        for peer, throughput in others.items()
    )
    print(f"{name}: {fofe_result:,.0f} tokens a second{ratios}", flush=True)


def read_news(data: Path, language: str) -> list[str]:
    side = "src" if language == "eng" else "ref"
    return read_text(data, f"raw/newstest2019-{side}.{language}.txt").splitlines()


@click.command(help=__doc__)
@data_argument
@click.option("-m", "--model", default="bundled")
@click.option("--spacy", "spacy_name", default="en_core_web_sm")
@click.option(
    "--other",
    type=(click.Choice(["eng", "spa", "swe", "zho-CN"]), str),
    multiple=True,
    help="Also time this model on news in this language. Repeatable.",
)
def main(data: Path, model: str, spacy_name: str, other: Sequence[tuple[str, str]]) -> None:
    nlp = load_spacy(spacy_name)
    peers = {
        "spaCy": make_spacy_tagger(nlp),
        "CRFsuite": train_crfsuite(CORPORA["conll2003"].read(data, "train")),
    }
    small, large = (
        TextSample(read_news(data, "eng"), 20_000),
        TextSample(read_wikipedia(data, 1), 2_000_000),
    )
    threadpool_limits(1)
    for name, text in [("News", small), ("Wikipedia", large)]:
        throughputs = {
            peer: measure_peer_throughput(text, tagger) for peer, tagger in peers.items()
        }
        one_thread = measure_fofe_throughput(text, model)
        print_throughput(f"{name}, {text.tokens:,} tokens", one_thread, **throughputs)
    print_throughput(
        "Wikipedia, two threads", measure_fofe_throughput(large, model, threads=2), one=one_thread
    )
    print_throughput(
        "Wikipedia, nested",
        measure_fofe_throughput(large, model, runs=3, nested=True),
        spaCy=throughputs["spaCy"],
    )

    sentences = TextSample(
        (line for line in read_news(data, "eng") if 18 <= len(line.split()) <= 22), 1e9
    )
    fofe_result, peer_result = (
        measure_call_throughput(sentences, lambda: fofe.load(model)),
        measure_call_throughput(sentences, lambda: nlp),
    )
    print_throughput("One sentence of about 20 words a call", fofe_result, spaCy=peer_result)

    component = import_extra("spacy", "bench").blank("en")
    component.add_pipe("fofe", config={"model": model})
    print_throughput(
        "The spaCy component",
        measure_peer_throughput(large, make_spacy_tagger(component)),
        spaCy=throughputs["spaCy"],
    )
    for language, path in other:
        text = TextSample(read_news(data, language), 1e9)
        print_throughput(
            f"{Path(path).name}, {text.tokens:,} tokens of {language}",
            measure_fofe_throughput(text, path),
            spaCy=throughputs["spaCy"],
        )


if __name__ == "__main__":
    main()
