"""Train on a corpus with several seeds, and report the mean F1 and its standard deviation.

python -m benchmarks.accuracy DATA conll2003 --vectors SOURCE... [--set NAME=VALUE]...
"""

import random
import statistics
import time
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import fofe
from benchmarks.corpora import CORPORA, data_argument, split_into_sentences, vectors_option
from benchmarks.peers import Tagger, train_crfsuite, train_spacy
from fofe import Document
from fofe.evaluation.scores import score_entities, to_mention_keys

Splits = tuple[list[Document], list[Document] | None, list[Document]]


def read_splits(data: Path, name: str) -> Splits:
    corpus = CORPORA[name]
    train = corpus.read(data, "train")
    if corpus.test is None:  # Every fifth sentence is then the test set.
        return [d for n, d in enumerate(train) if n % 5], None, train[::5]
    return train, corpus.read(data, "dev") if corpus.dev else None, corpus.read(data, "test")


def compute_tagger_f1(tagger: Tagger, documents: Sequence[Document]) -> float:
    predicted = tagger([Document(d.text, [], d.tokens, d.sentences) for d in documents])
    return score_entities(
        to_mention_keys(d.mentions for d in documents), to_mention_keys(predicted)
    ).f1


def measure_fofe(splits: Splits, test: bool, options: dict[str, Any]) -> dict[str, float]:
    train, dev, test_documents = splits
    started = time.perf_counter()
    recognizer = fofe.train(train, dev=dev, **options)
    figures = {"training seconds": time.perf_counter() - started}
    if dev:
        report = fofe.evaluate(recognizer, dev, train=train)
        figures |= {"dev": report.f1, "dev, unseen names": report.seen_and_unseen["unseen"].f1}
    if test:
        report = fofe.evaluate(recognizer, test_documents)
        figures |= {
            "test": report.f1,
            "test per token": report.per_token.f1,
            "test per fragment": report.per_fragment.f1,
            "test, raw documents": fofe.evaluate(recognizer, test_documents, raw=True).f1,
            "test, raw sentences": fofe.evaluate(
                recognizer, split_into_sentences(test_documents), raw=True
            ).f1,
        }
    return figures


def measure_peer(
    peer: str, splits: Splits, spacy_vectors: str | None, output_directory: Path | None
) -> dict[str, float]:
    train, dev, test = splits
    if peer == "crfsuite":
        started = time.perf_counter()
        tagger, seconds = train_crfsuite(train), time.perf_counter() - started
    elif dev:
        tagger, seconds = train_spacy(
            split_into_sentences(train),
            split_into_sentences(dev),
            spacy_vectors,
            1600,
            output_directory,
        )
    else:  # It needs dev data to stop. A few sentences are learnt in a few hundred steps.
        tagger, seconds = train_spacy(train, train, spacy_vectors, 200, output_directory)
    return {
        "training seconds": seconds,
        "test": compute_tagger_f1(tagger, split_into_sentences(test)),
    }


@click.command(help=__doc__)
@data_argument
@click.argument("corpus", type=click.Choice(list(CORPORA)))
@vectors_option
@click.option("--seeds", default=3)
@click.option("--set", "settings", multiple=True, help="An argument of fofe.train, as in TOML.")
@click.option("--sentences", type=int, help="Train on so many random sentences, with no dev data.")
@click.option("--test/--dev-only", default=True)
@click.option("--peer", type=click.Choice(["crfsuite", "spacy"]), help="Train this instead.")
@click.option("--spacy-vectors", help="The spaCy pipeline whose vectors the peer gets.")
@click.option(
    "--keep",
    "output_directory",
    type=click.Path(path_type=Path),
    help="A directory for the models.",
)
def main(
    data: Path,
    corpus: str,
    vectors: tuple[str, ...],
    seeds: int,
    settings: tuple[str, ...],
    sentences: int | None,
    test: bool,
    peer: str | None,
    spacy_vectors: str | None,
    output_directory: Path | None,
) -> None:
    all_splits, results = read_splits(data, corpus), defaultdict(list)
    for seed in range(seeds):
        splits = all_splits
        if sentences:
            splits = (
                random.Random(seed).sample(split_into_sentences(all_splits[0]), sentences),
                None,
                all_splits[2],
            )
        options = {"vectors": vectors, "seed": seed, **tomllib.loads("\n".join(settings))}
        if output_directory:
            output_directory.mkdir(exist_ok=True)
            options["output"] = output_directory / f"{corpus}-{seed}.fofe"
        figures = (
            measure_peer(peer, splits, spacy_vectors, output_directory)
            if peer
            else measure_fofe(splits, test, options)
        )
        for name, figure in figures.items():
            results[name].append(figure)
    lines = [f"{corpus}, {peer or 'fofe'}, {sentences or 'all'} sentences {' '.join(settings)}"]
    for name, values in results.items():
        deviation = f" ± {statistics.stdev(values):.2f}" if seeds > 1 else ""
        lines.append(f"  {name}: {statistics.mean(values):.2f}{deviation}")
    print("\n".join(lines))


if __name__ == "__main__":
    main()
