"""Time whole commands from start to exit: start-up, a large file, and the corpus tools.

    python -m benchmarks.commands DATA [--spacy en_core_web_sm] [--megabytes 500]

Run it where PyTorch is not installed: spaCy imports it if it can, which would flatter fofe.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click

import fofe
from benchmarks.corpora import data_argument, read_text, read_wikipedia
from benchmarks.speed import TextSample, measure_fofe_throughput

FOFE = Path(sys.executable).with_name("fofe")
SENTENCE = "Ada Lovelace lived in London."
SPACY = "import sys, spacy; print(spacy.load(sys.argv[1])(sys.argv[2]).ents)"
SEQEVAL = """import sys
from seqeval.metrics import f1_score
blocks = open(sys.argv[1], encoding="utf-8").read().split("\\n\\n")
sentences = [[row.split() for row in block.splitlines()] for block in blocks]
print(f1_score(*([[row[column] for row in s] for s in sentences] for column in (-2, -1))))"""
# A child's peak memory includes its parent's at the fork, so a small parent measures it.
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure_command(*command: str | Path, **environment: str) -> Cost:
    started = time.perf_counter()
    kilobytes = subprocess.check_output(
        [sys.executable, "-S", "-c", MEASURE, *command], env=os.environ | environment
    )
    return Cost(time.perf_counter() - started, int(kilobytes) / 1000)


def measure_median_seconds(runs: int, *command: str | Path) -> float:
    return statistics.median(measure_command(*command).seconds for _ in range(runs))


def time_start_up(spacy_name: str, directory: Path) -> None:
    first_run = measure_command(
        FOFE, "tag", "--text", SENTENCE, NUMBA_CACHE_DIR=str(directory / "kernels")
    )
    seconds = measure_median_seconds(7, FOFE, "tag", "--text", SENTENCE)
    spacy_seconds = measure_median_seconds(5, sys.executable, "-c", SPACY, spacy_name, SENTENCE)
    print(f"fofe tag --text, first run: {first_run.seconds:.1f} s")
    print(f"Later runs: {seconds:.2f} s, {seconds / spacy_seconds:.2f} of {spacy_seconds:.2f} s")


def time_large_file(data: Path, megabytes: int, directory: Path) -> None:
    text = TextSample(read_wikipedia(data, 1), 2_000_000)
    content = "\n\n".join(text.lines).encode() + b"\n\n"
    copies = -(-megabytes * 10**6 // len(content))
    with (directory / "large.txt").open("wb") as stream:
        stream.writelines([content] * copies)
    cost = measure_command(FOFE, "tag", directory / "large.txt", "-o", directory / "large.jsonl")
    throughput = text.tokens * copies / cost.seconds
    pipe_throughput = measure_fofe_throughput(text, "bundled", runs=3)
    print(
        f"fofe tag on {len(content) * copies / 1e6:.0f} MB: {throughput:,.0f} tokens a second, "
        f"{throughput / pipe_throughput:.0%} of pipe's rate, {cost.megabytes:.0f} MB"
    )


def time_corpus_tools(data: Path, directory: Path) -> None:
    corpus, scored = directory / "corpus.conll", directory / "scored.txt"
    corpus.write_text(read_text(data, "conll2003/eng.train") * 5, encoding="utf-8")
    scored.write_text(read_text(data, "scorer/fofe.testb") * 20, encoding="utf-8")
    spacy_convert = [sys.executable, "-m", "spacy", "convert", "--converter", "ner"]
    commands: dict[str, list[str | Path]] = {
        "score": [FOFE, "score", scored],
        "seqeval": [sys.executable, "-c", SEQEVAL, scored],
        "spacy convert": [*spacy_convert, corpus, directory],
        "inspect": [FOFE, "inspect", corpus],
        **{
            f"convert --to {format}": [FOFE, "convert", "--to", format, corpus]
            for format in ("jsonl", "conll", "layers")
        },
    }
    tokens = {
        path: sum(len(d.tokens or ()) for d in fofe.read_corpus(path, tag_columns=[-1]))
        for path in (corpus, scored)
    }
    for name, command in commands.items():
        token_count = tokens[scored if scored in command else corpus]
        throughput = token_count / measure_median_seconds(1 if "spacy" in name else 3, *command)
        print(f"{name}: {throughput:,.0f} tokens a second")


@click.command(help=__doc__)
@data_argument
@click.option("--spacy", "spacy_name", default="en_core_web_sm")
@click.option("--megabytes", default=500)
def main(data: Path, spacy_name: str, megabytes: int) -> None:
    with TemporaryDirectory() as name:
        time_start_up(spacy_name, Path(name))
        time_corpus_tools(data, Path(name))
        time_large_file(data, megabytes, Path(name))


if __name__ == "__main__":
    main()
