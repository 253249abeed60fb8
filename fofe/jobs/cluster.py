"""Tagging parts on Dask workers, which needs the `dask` extra.

Workers only compute: the calling process reads every input and writes every part. So a part
that Dask runs twice, because its worker died, is still written once.
"""

import logging
import pickle
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fofe.errors import FofeError, FofeWarning, ModelError, import_extra
from fofe.jobs.outputs import OutputConfig
from fofe.jobs.parts import Part, TaggedPart, tag_part
from fofe.jobs.recognizer_config import RecognizerConfig

logger = logging.getLogger(__name__)

if TYPE_CHECKING:
    from fofe.tagging.recognizer import Recognizer

# Enough that no worker waits for its next part, and few enough that memory stays flat.
PARTS_PER_THREAD = 3

_LOADING_LOCK = threading.Lock()


def tag_on_cluster(
    address: str,
    recognizer: RecognizerConfig,
    parts: Iterable[Part],
    output: OutputConfig,
    threads: int,
) -> Iterator[TaggedPart]:
    """Yield the tagged parts in order."""
    distributed = import_extra("distributed", "dask")
    recognizer = recognizer.with_absolute_paths()
    checksums = recognizer.compute_checksums()
    run_on_worker = _make_worker_function(version("fofe-ner"))
    futures: deque[Any] = deque()
    try:
        with _connect(distributed, address) as client:
            if not client.nthreads():
                logger.info(f"{address}: waiting for a worker.")
            for worker_address, reply in client.run(run_on_worker, None).items():
                _check_reply(reply, worker_address)
            for index, part in enumerate(parts):
                task = _Task(part, recognizer, checksums, output, threads, is_first=index == 0)
                futures.append(client.submit(run_on_worker, pickle.dumps(task), pure=False))
                while len(futures) > PARTS_PER_THREAD * sum(client.nthreads().values()):
                    yield _receive_part(futures.popleft(), address)
            while futures:
                yield _receive_part(futures.popleft(), address)
    except (OSError, CancelledError, distributed.KilledWorker) as error:
        raise FofeError(
            f"the cluster could not finish a part ({type(error).__name__}).",
            location=address,
            hint="Check its logs, then repeat the command: finished parts are kept.",
        ) from error


def _connect(distributed: Any, address: str) -> Any:
    try:
        return distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FofeError(
            "no Dask scheduler answers.",
            location=address,
            hint="Start `dask scheduler`, and pass the address that it prints, "
            "such as tcp://127.0.0.1:8786.",
        ) from error


def _make_worker_function(expected_version: str) -> Callable[[bytes | None], Any]:
    """Return a function that runs a pickled `_Task`, or returns why this worker cannot.

    A worker exits if it cannot unpickle what it receives. Dask sends a nested function as code,
    so this one runs even where fofe is missing. It must use none of this module's globals.
    """

    def run_on_worker(pickled_task: bytes | None) -> Any:
        import importlib.metadata
        import pickle

        try:
            actual_version = importlib.metadata.version("fofe-ner")
            if actual_version != expected_version:
                return f"a worker has fofe {actual_version}, expected {expected_version}."
            importlib.import_module("fofe.jobs.cluster")
        except ImportError as error:
            return f"a worker cannot import fofe {expected_version}: {error}."
        return pickle.loads(pickled_task).run() if pickled_task else None

    return run_on_worker


def _check_reply(reply: object, address: str) -> None:
    if isinstance(reply, str):
        hint = "Install the same version of fofe on every machine."
        raise FofeError(reply, location=address, hint=hint)


def _receive_part(future: Any, address: str) -> TaggedPart:
    reply = future.result()
    _check_reply(reply, address)  # The worker may have joined after the first check.
    for warning in reply.warnings:
        warnings.warn(warning, stacklevel=2)
    return reply.part


class _TaskResult(NamedTuple):
    part: TaggedPart
    warnings: list[FofeWarning]


@dataclass
class _Task:
    """The work of tagging one part."""

    part: Part
    recognizer: RecognizerConfig
    checksums: tuple[str, ...]
    output: OutputConfig
    threads: int
    is_first: bool

    def run(self) -> _TaskResult:
        if not self.is_first:
            with _LOADING_LOCK:
                recognizer = _load_cached(self.recognizer, self.checksums)
            return _TaskResult(tag_part(recognizer, self.part, self.output, self.threads), [])
        # Recording warnings is not thread-safe, so only one task of a job does it. It loads a new
        # recognizer, because a cached one has already issued its warnings.
        with warnings.catch_warnings(record=True, action="always", category=FofeWarning) as records:
            recognizer = _load_checked(self.recognizer, self.checksums)
            part = tag_part(recognizer, self.part, self.output, self.threads)
        messages = [record.message for record in records]
        return _TaskResult(part, [each for each in messages if isinstance(each, FofeWarning)])


def _load_checked(config: RecognizerConfig, checksums: tuple[str, ...]) -> Recognizer:
    has_files = all(Path(path).is_file() for path in config.files)
    if not has_files or config.compute_checksums() != checksums:
        raise ModelError(
            "a worker has no such file, or a different one.",
            location=", ".join(config.files),
            hint="Copy it to the same path on every machine.",
        )
    return config.load()


# The checksums are part of the key, so a worker notices a model that was retrained.
_load_cached = lru_cache(maxsize=2)(_load_checked)
