"""Time `fofe tag` on one Dask worker and on two, and check that both write the same parts.

python -m benchmarks.cluster TEXT [-m MODEL] [--tokens 20000000]
"""

import argparse
import filecmp
import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from distributed import Client

import fofe
from fofe.corpora.lines import read_text

PROGRAMS = Path(sys.executable).parent
LOOPBACK_ONLY = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
# Enough for every worker to load the model before the clock starts.
WARM_UP_CHARACTERS, WARM_UP_PART = 200_000, 5_000


@contextmanager
def run_dask_process(*arguments: str | Path) -> Iterator[None]:
    with subprocess.Popen([PROGRAMS / "dask", *arguments], stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


@contextmanager
def start_cluster(workers: int, directory: Path) -> Iterator[str]:
    """Start a scheduler and workers of one thread each, and give the scheduler's address."""
    scheduler_file = directory / f"scheduler-{workers}.json"
    shared = (*LOOPBACK_ONLY, "--scheduler-file", str(scheduler_file))
    with ExitStack() as stack:
        stack.enter_context(run_dask_process("scheduler", "--port", "0", *shared))
        for _ in range(workers):
            stack.enter_context(
                run_dask_process("worker", "--nthreads", "1", "--no-nanny", *shared)
            )
        with Client(scheduler_file=str(scheduler_file)) as client:
            client.wait_for_workers(workers)
        yield json.loads(scheduler_file.read_bytes())["address"]


def time_tagging(*arguments: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run([PROGRAMS / "fofe", "tag", *arguments], check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", help="plain text, repeated or cut to about --tokens")
    parser.add_argument("-m", "--model", default="bundled")
    parser.add_argument("--tokens", type=int, default=20_000_000)
    arguments = parser.parse_args()

    text = read_text(arguments.text)
    sample = text[:2_000_000]
    length = arguments.tokens * len(sample) // len(fofe.tokenize(sample))
    text = (text * math.ceil(length / len(text)))[:length]
    seconds = {}
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "text.txt").write_bytes(text.encode())
        (directory / "warm.txt").write_bytes(text[:WARM_UP_CHARACTERS].encode())
        for workers in (1, 2):
            with start_cluster(workers, directory) as address:
                job = ("-m", arguments.model, "--scheduler", address, "--output-dir")
                lines = ("--format", "lines", "--part-size", str(WARM_UP_PART))
                time_tagging(directory / "warm.txt", *lines, *job, directory / f"warm-{workers}")
                seconds[workers] = time_tagging(
                    directory / "text.txt", *job, directory / str(workers)
                )
            speed = arguments.tokens / seconds[workers]
            print(f"{workers} worker(s): {seconds[workers]:.1f} s, {speed:,.0f} tokens a second")
        names = {path.name for path in directory.glob("[12]/*")}
        _, different, missing = filecmp.cmpfiles(
            directory / "1", directory / "2", names, shallow=False
        )
    if different or missing:
        sys.exit(f"The outputs differ: {', '.join(sorted(different + missing))}")
    print(f"Two workers are {seconds[1] / seconds[2]:.2f} times as fast, with the same output.")


if __name__ == "__main__":
    main()
