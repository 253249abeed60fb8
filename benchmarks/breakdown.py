"""Show where tagging's time goes, how near it is to its matrix products, and how it scales.

python -m benchmarks.breakdown DATA
"""

import cProfile
import pstats
import time
import timeit
from pathlib import Path
from typing import Any

import click
import numpy as np
from threadpoolctl import threadpool_limits

import fofe
from benchmarks.corpora import CORPORA, data_argument, read_wikipedia
from benchmarks.speed import TextSample, measure_fofe_throughput
from fofe.fragments.examples import Examples
from fofe.nn import named_parameters
from fofe.nn.kernels.matmul import copy_aligned, multiply


def print_profile(text: TextSample) -> None:
    recognizer, profile = fofe.load(), cProfile.Profile()
    profile.runcall(lambda: sum(map(len, recognizer.pipe(text.lines))))
    entries = pstats.Stats(profile).get_stats_profile()
    for name, entry in sorted(entries.func_profiles.items(), key=lambda e: -e[1].tottime)[:7]:
        print(f"{entry.tottime / entries.total_tt:4.0%}  {name}")


def measure_matmul_limit(text: TextSample) -> float:
    """Return the tokens a second that the blocks' and spans' products alone would allow."""
    network: Any = fofe.load().model.network
    documents = [fofe.Document(line) for line in text.lines[:2000]]
    batch = network.make_input(
        Examples.from_documents(documents, (), characters=False, training=False), None
    )
    passed = network.encode(batch)[0].is_passed.mean()
    layers, ungated_count = network.layers, network.config.model.blocks

    def count_weights(part: Any) -> int:
        return sum(p.value.size for n, p in named_parameters(part).items() if "weight" in n)

    per_token = count_weights(layers.blocks[:ungated_count]) + passed * count_weights(
        [layers.blocks[ungated_count:], layers.spans]
    )
    x, weight, out = (
        copy_aligned(np.ones(shape)) for shape in [(252, 192), (192, 128), (252, 128)]
    )
    seconds = min(timeit.repeat(lambda: multiply(x, weight, out[:1], out), number=1, repeat=500))
    print(f"{passed:.1%} of tokens pass the gate: {per_token:,.0f} multiply-adds a token")
    return len(x) * weight.size / seconds / per_token


def print_scaling(data: Path, large: TextSample) -> None:
    small = TextSample(large.lines, large.tokens / 10)
    ratio = measure_fofe_throughput(small, "bundled") / measure_fofe_throughput(large, "bundled")
    print(f"Ten times the text: {10 * ratio:.1f}")
    recognizer, words = fofe.load(), " ".join(small.lines).split()
    seconds = [
        min(timeit.repeat(lambda n=n: recognizer(words[:n]), number=1, repeat=5))  # type: ignore[misc]
        for n in (500, 5000)
    ]
    print(f"Ten times the sentence: {seconds[1] / seconds[0]:.1f}")
    train, seconds = CORPORA["conll2003"].read(data, "train"), []
    for documents in (train[:10], train[::10], train):  # The first only warms up.
        started = time.perf_counter()
        fofe.train(documents, dev=train[:1], epochs=3, min_steps=0, device="cpu")
        seconds.append(time.perf_counter() - started)
    print(f"Ten times the corpus: {seconds[2] / seconds[1]:.1f}")


@click.command(help=__doc__)
@data_argument
def main(data: Path) -> None:
    text = TextSample(read_wikipedia(data, 1), 2_000_000)
    threadpool_limits(1)
    throughput = measure_fofe_throughput(text, "bundled", runs=3)
    limit = measure_matmul_limit(text)
    print(f"{throughput:,.0f} tokens a second, {throughput / limit:.0%} of the limit {limit:,.0f}")
    print_profile(text)
    print_scaling(data, text)


if __name__ == "__main__":
    main()
