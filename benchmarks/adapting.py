"""Add a type to a model from 200 sentences that label only it, and see what the old types lose.

python -m benchmarks.adapting DATA [-m MODEL] [--dev-only]
"""

import random
import re
import statistics
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click

import fofe
from benchmarks.corpora import CORPORA, data_argument, read_text
from fofe import Document, Mention

SENTENCES = 200
_WEEKDAY = re.compile(r"\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b")
_FRAMES = ("Take {} twice a day.", "The nurse gave her {}.", "{} can cause nausea.", "Is {} safe?")

Task = tuple[list[Document], list[Document]]


def make_product_task(data: Path) -> Task:
    """Tweets, far from the old text. The model has so far called some products MISC."""

    def read_products(split: str) -> list[Document]:
        return [
            replace(d, mentions=[m for m in d.mentions if m.label == "product"])
            for d in CORPORA["wnut17"].read(data, split)
        ]

    train = sorted(read_products("train"), key=lambda document: not document.mentions)
    return train[:SENTENCES], read_products("dev")


def make_weekday_task(data: Path) -> Task:
    """News, full of unmarked mentions of the old types. A regular expression labels it."""
    documents = [
        Document(
            line, [Mention(*match.span(), "DAY", match[0]) for match in _WEEKDAY.finditer(line)]
        )
        for line in read_text(data, "raw/newstest2019-src.eng.txt").splitlines()
    ]
    train = sorted(documents[:1400], key=lambda document: not document.mentions)
    return train[:SENTENCES], documents[1400:]


def make_drug_task(data: Path) -> Task:
    """Invented names in four frames: text so narrow that it is the easiest to forget on."""
    rng, documents = random.Random(0), []
    for _ in range(2 * SENTENCES):
        name = "".join(rng.choices(["ve", "lo", "tra", "mi", "xa", "du"], k=3))
        name += rng.choice(["cin", "zole", "pril", "mab"])
        frame = rng.choice(_FRAMES)
        start = frame.index("{")
        mention = Mention(start, start + len(name), "DRUG", name)
        documents.append(Document(frame.format(name), [mention]))
    return documents[:SENTENCES], documents[SENTENCES:]


@click.command(help=__doc__)
@data_argument
@click.option("-m", "--model", default="bundled")
@click.option("--seeds", default=3)
@click.option("--test/--dev-only", default=True)
def main(data: Path, model: str, seeds: int, test: bool) -> None:
    old = fofe.load(model)
    test_documents = CORPORA["conll2003"].read(data, "test" if test else "dev")
    print(f"Old types before: {fofe.evaluate(old, test_documents).f1:.2f}")
    tasks: list[Callable[[Path], Task]] = [make_product_task, make_weekday_task, make_drug_task]
    for task in tasks:
        train, held_out = task(data)
        new_label = [train[0].mentions[0].label]
        scores = []
        for seed in range(seeds):
            adapted = fofe.train(train, init=model, seed=seed, device="cpu")
            old_f1 = fofe.evaluate(adapted, test_documents, labels=old.labels).f1
            scores.append((old_f1, fofe.evaluate(adapted, held_out, labels=new_label).f1))
        old_f1, new_f1 = map(statistics.mean, zip(*scores, strict=True))
        print(f"{task.__name__}: old types {old_f1:.2f}, the new type {new_f1:.2f}")


if __name__ == "__main__":
    main()
