"""Plot CoNLL-2003 test F1 against tokens a second on one core, for fofe and its peers.

    python -m benchmarks.plot DATA --model NAME MODEL... -o docs/speed-and-f1.svg

Everything is measured in this one run. spaCy's own pipelines know other types, so --spacy takes
one trained on CoNLL-2003, as `benchmarks.accuracy --peer spacy --keep DIRECTORY` leaves it.
"""

from pathlib import Path

import click
from threadpoolctl import threadpool_limits

import fofe
from benchmarks.accuracy import compute_tagger_f1
from benchmarks.corpora import CORPORA, data_argument, read_wikipedia, split_into_sentences
from benchmarks.peers import Tagger, load_spacy, make_spacy_tagger, train_crfsuite
from benchmarks.speed import TextSample, measure_fofe_throughput, measure_peer_throughput
from fofe.errors import import_extra

Points = dict[str, tuple[float, float]]


def draw_plot(fofe_result: Points, peers: Points, output: Path) -> None:
    figure = import_extra("matplotlib.figure", "bench").Figure((7, 3.6), layout="constrained")
    axes = figure.subplots()
    for points, colour in [(fofe_result, "#c2410c"), (peers, "#475569")]:
        for number, (name, point) in enumerate(points.items()):
            axes.scatter(*point, color=colour)
            offset = (0, -15 if number % 2 else 8)
            axes.annotate(
                name, point, offset, textcoords="offset points", ha="center", color=colour
            )
    axes.set(xscale="log", xlabel="Tokens a second on one core", ylabel="F1 on CoNLL-2003")
    axes.margins(0.13)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.savefig(output)


@click.command(help=__doc__)
@data_argument
@click.option("--model", "models", type=(str, str), multiple=True, help="A name and a model file.")
@click.option("--spacy", "spacy_directory", required=True)
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True)
def main(data: Path, models: list[tuple[str, str]], spacy_directory: str, output: Path) -> None:
    corpus, bert = CORPORA["conll2003"], fofe.load("hf:dslim/bert-base-NER")
    test, text = corpus.read(data, "test"), TextSample(read_wikipedia(data, 1), 2_000_000)
    taggers: dict[str, Tagger] = {
        "BERT-base": lambda documents: list(bert.pipe(documents)),
        "spaCy": make_spacy_tagger(load_spacy(spacy_directory)),
        "CRFsuite": train_crfsuite(corpus.read(data, "train")),
    }
    scores = {
        name: compute_tagger_f1(tagger, split_into_sentences(test))
        for name, tagger in taggers.items()
    }
    import_extra("torch", "bench").set_num_threads(1)
    threadpool_limits(1)
    samples = {
        name: TextSample(text.lines, 2000 if name == "BERT-base" else 1e5) for name in taggers
    }
    peers = {
        name: (measure_peer_throughput(samples[name], tag), scores[name])
        for name, tag in taggers.items()
    }
    fofe_result = {
        n: (measure_fofe_throughput(text, path, runs=3), fofe.evaluate(path, test).f1)
        for n, path in models
    }
    for name, (throughput, f1) in (fofe_result | peers).items():
        print(f"{name}: F1 {f1:.2f}, {throughput:,.0f} tokens a second")
    draw_plot(fofe_result, peers, output)


if __name__ == "__main__":
    main()
