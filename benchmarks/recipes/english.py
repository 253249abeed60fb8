"""Write the training files of the English models. english.sh runs these steps in order."""

import random
import re
from collections.abc import Collection, Iterable
from pathlib import Path

import click

import fofe
from benchmarks.corpora import data_argument
from benchmarks.raw_text import COARSE_LABELS, DEV_SETS, make_document
from benchmarks.recipes.augmentation import (
    collect_frequent_locations,
    collect_names,
    generate_layouts,
    generate_results,
    normalize_hashtags,
    read_source_code,
    sample_documents,
    swap_names,
    to_hashtags,
    to_title_case,
)
from benchmarks.recipes.english_data import (
    GOLD_CORPORA,
    ONTONOTES_LABELS,
    RAW_SOURCES,
    OverlapFilter,
    normalize_document,
    read_raw_documents,
    read_transformer_labelled,
)
from fofe import Document, Recognizer
from fofe.corpora.writing import write_corpus
from fofe.models.file import load_model, save_bundled_model

MAX_DEV_TEXTS = 800
MAX_HEADLINE_LENGTH = 90
# None of these marks MISC, and the tweets' crowd workers missed many other names too.
COMPLETED_LABELS = {
    "ewt": ["MISC"],
    "btc": ["PER", "ORG", "LOC", "MISC"],
    "wnut": ["PER", "ORG", "LOC", "MISC"],
}

work_argument = click.argument("work", type=click.Path(file_okay=False, path_type=Path))


def write_spans(documents: Iterable[Document], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_corpus(documents, path.with_suffix(".jsonl"), "spans")


def sample_headlines(documents: list[Document], count: int, rng: random.Random) -> list[Document]:
    short_documents = [d for d in documents if len(d.text) < MAX_HEADLINE_LENGTH]
    return [to_title_case(document) for document in rng.sample(short_documents, count)]


def complete_labels(
    documents: list[Document], teacher: Recognizer, labels: Collection[str]
) -> list[Document]:
    """Add the teacher's mentions of these types wherever a document has none."""
    completed = []
    for document, predictions in zip(documents, teacher.pipe(documents), strict=True):
        additions = [
            new
            for new in predictions
            if new.label in labels
            and all(new.end <= old.start or old.end <= new.start for old in document.mentions)
        ]
        spans = sorted(mention[:3] for mention in [*document.mentions, *additions])
        completed.append(make_document(document.text, spans))
    return completed


def split_paragraphs(documents: list[Document]) -> list[Document]:
    return [
        make_document(
            paragraph[0],
            [
                (mention.start - paragraph.start(), mention.end - paragraph.start(), mention.label)
                for mention in document.mentions
                if paragraph.start() <= mention.start and mention.end <= paragraph.end()
            ],
        )
        for document in documents
        for paragraph in re.finditer(".+", document.text)
    ]


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@data_argument
@work_argument
def write_teacher_data(data: Path, work: Path) -> None:
    """Write the gold, transformer-labelled, synthetic and dev files."""
    overlap, rng = OverlapFilter(data), random.Random(0)
    corpora = {name: corpus.read(data) for name, corpus in GOLD_CORPORA.items()}
    corpora["ontonotes"] = read_transformer_labelled(data, "train")
    corpora = {
        name: [document for document in documents if overlap.is_unseen(document.text)]
        for name, documents in corpora.items()
    }
    corpora["transformer"] = [normalize_document(d, ONTONOTES_LABELS) for d in corpora["ontonotes"]]
    pools = collect_names(corpora["transformer"])
    for name, documents, count in [
        ("swapped_web", corpora["ewt"] + corpora["btc"] + corpora["wnut"], 6000),
        ("swapped_tweebank", corpora["tweebank"], 1500),
    ]:
        corpora[name] = [swap_names(d, pools, rng) for d in sample_documents(documents, count, rng)]
    corpora["layouts"] = generate_layouts(3000, pools, rng)
    corpora["layouts"] += sample_headlines(corpora["transformer"] + corpora["conll"], 1000, rng)
    corpora["dev"] = [
        normalize_document(document, COARSE_LABELS)
        for dev_set in DEV_SETS.values()
        for document in dev_set.read(data)[:MAX_DEV_TEXTS]
    ]
    corpora["ontonotes_dev"] = read_transformer_labelled(data, "dev")
    for name, documents in corpora.items():
        write_spans(documents, work / name)


@main.command()
@data_argument
@work_argument
def write_raw_text(data: Path, work: Path) -> None:
    """Write the text for a teacher to label, without what overlaps a dev or test set."""
    overlap = OverlapFilter(data)
    for source in RAW_SOURCES:
        write_spans(map(Document, read_raw_documents(data, source, overlap)), work / "raw" / source)


@main.command()
@work_argument
def write_student_data(work: Path) -> None:
    """Write gold files that the teacher has completed, and synthetic text with its names."""
    rng, teacher = random.Random(0), fofe.load(work / "teacher.fofe", threshold=0.3)
    pools = collect_names(fofe.read_corpus(work / "labelled" / "wikipedia_recent.jsonl"))
    news = split_paragraphs(fofe.read_corpus(work / "labelled" / "wikinews_archive.jsonl"))
    locations = collect_frequent_locations(news)
    hashtags = {location.replace(" ", "") for location in locations}

    gold = {}
    for name, labels in COMPLETED_LABELS.items():
        documents = complete_labels(fofe.read_corpus(work / f"{name}.jsonl"), teacher, labels)
        gold[name] = [normalize_hashtags(document, hashtags) for document in documents]
        write_spans(gold[name], work / "completed" / name)
    path = work / "labelled" / "congress_tweets.jsonl"
    write_spans([normalize_hashtags(d, hashtags) for d in fofe.read_corpus(path)], path)

    def swap_sample(documents: list[Document], count: int) -> list[Document]:
        return [swap_names(d, pools, rng) for d in sample_documents(documents, count, rng)]

    tweets = gold["btc"] + gold["wnut"]
    results = generate_results(30_000, locations, pools, rng)
    synthetic = {
        "swapped_tweets": swap_sample(tweets, 30_000),
        "swapped_web": swap_sample(gold["ewt"], 15_000),
        "tweets": tweets * 2,
        "hashtags": [
            to_hashtags(d) for d in sample_documents(gold["ewt"] + gold["wnut"], 5000, rng)
        ],
        "layouts": generate_layouts(40_000, pools, rng),
        "code": read_source_code(),
        "headlines": sample_headlines(news + tweets, 12_000, rng),
        "results": complete_labels(results, teacher, teacher.labels),
    }
    for name, documents in synthetic.items():
        write_spans(documents, work / "synthetic" / name)
    # The gold stage needs some too, or it unlearns them.
    sample = [
        d for name in ("results", "hashtags", "layouts", "code") for d in synthetic[name][::10]
    ]
    write_spans(sample, work / "completed" / "synthetic")


@main.command()
@click.argument("model")
@click.argument("output")
def bundle(model: str, output: str) -> None:
    """Write a model whose word table is in a shared file beside it."""
    save_bundled_model(load_model(model), output)


if __name__ == "__main__":
    main()
