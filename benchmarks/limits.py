"""Measure CPU time and peak memory on extreme input, each case in a process of its own.

python -m benchmarks.limits
"""

import resource
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.resources import files
from itertools import cycle, islice
from typing import Any

import fofe
from fofe import Document, Mention

WORDS = "Ada Lovelace met the mayor of London and".split()
TRAINING_OPTIONS: dict[str, Any] = {"vectors": "none", "device": "cpu", "epochs": 1, "min_steps": 0}


def make_words(count: int) -> list[str]:
    return list(islice(cycle(WORDS), count))


def make_corpus(text: str) -> list[Document]:
    return [Document(f"Ada {text}", [Mention(0, 3, "PER", "Ada")])]


def make_typed_corpus(type_count: int) -> list[Document]:
    labels = [f"TYPE{index}" for index in range(type_count)]
    return [Document("Ada left.", [Mention(0, 3, label, "Ada")]) for label in labels]


TAGGING_CASES: dict[str, Callable[[int], Any]] = {
    "Tagging N tokens with no sentence end": lambda count: " ".join(make_words(count)),
    "Tagging one given sentence of N tokens": make_words,
    "Tagging N distinct words": lambda count: " ".join(f"w{index}x" for index in range(count)),
    "Tagging a token of 1 MB": lambda count: "a" * 10**6,
    "Tagging 1 MB of combining marks": lambda count: "a" + "\u0301" * 500_000,
}
TRAINING_CASES: dict[str, Callable[[int], list[Document]]] = {
    "Training on N tokens with no sentence end": lambda n: make_corpus(" ".join(make_words(n))),
    "Training on a token of 1 MB": lambda count: make_corpus("a" * 10**6),
    "Training on 1,000 types, a sentence each": lambda count: make_typed_corpus(1000),
}
TOKEN_COUNTS = {"stacked": 1_000_000, "thesis": 20_000}


def measure_case(name: str, preset: str) -> str:
    warnings.simplefilter("ignore")
    options: dict[str, Any] = {**TRAINING_OPTIONS, "preset": preset}
    recognizer = fofe.train(str(files("fofe.data") / "sample.conll"), **options)
    if preset == "stacked":  # An untrained gate passes every token.
        recognizer = fofe.load()
    recognizer("This loads the kernels. So does this.")
    data: Any = (TAGGING_CASES | TRAINING_CASES)[name](TOKEN_COUNTS[preset])
    start_time = time.process_time()
    if name in TAGGING_CASES:
        recognizer(data)
    else:
        fofe.train(data, **options)
    seconds = time.process_time() - start_time
    return f"{seconds:.1f} s, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:,.0f} MB"


def main() -> None:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as executor:
        for name in TAGGING_CASES | TRAINING_CASES:
            cells = [
                executor.submit(measure_case, name, preset).result() for preset in TOKEN_COUNTS
            ]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
