"""Time the first load of a text file of word vectors, beside gensim's.

    python -m benchmarks.vectors glove.6B.100d.txt

fofe's time includes centring, rounding and writing its cache, none of which gensim does.
"""

import os
import time
from collections.abc import Callable
from tempfile import TemporaryDirectory

import click
from gensim.models import KeyedVectors

from fofe.storage.files import open_bytes
from fofe.vectors.sources import load_table
from fofe.vectors.sources.word2vec import HEADER


def measure_seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


@click.command(help=__doc__)
@click.argument("path", type=click.Path(exists=True, dir_okay=False))
def main(path: str) -> None:
    with open_bytes(path) as stream:
        has_header = bool(HEADER.match(stream.readline()))
        while stream.read(1 << 20):  # So that neither reader waits for the disk.
            pass
    with TemporaryDirectory() as empty_cache:
        os.environ["FOFE_CACHE"] = empty_cache
        first_run = measure_seconds(lambda: load_table(path))
        cached = measure_seconds(lambda: load_table(path))
        table = load_table(path)
    peer = measure_seconds(
        lambda: KeyedVectors.load_word2vec_format(path, no_header=not has_header)
    )
    print(f"{len(table.rows):,} words, {table.dim} wide")
    print(f"gensim        {peer:7.3f} s")
    print(f"fofe          {first_run:7.3f} s  ({peer / first_run:.1f} times as fast)")
    print(f"fofe, cached  {cached:7.3f} s")


if __name__ == "__main__":
    main()
