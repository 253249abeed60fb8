import json
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from fofe.cli.main import main
from fofe.errors import FofeError
from fofe.jobs import cluster, job, parts
from fofe.jobs.outputs import OutputConfig
from fofe.jobs.recognizer_config import RecognizerConfig

distributed = pytest.importorskip("distributed")
dask = pytest.importorskip("dask")

LOOPBACK_ONLY = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
STORED_MODEL = str(Path(__file__).parents[1] / "stored_models" / "stacked.fofe")


class LocalCluster(NamedTuple):
    address: str
    workers: list[subprocess.Popen]


@pytest.fixture
def start_cluster(tmp_path, monkeypatch):
    """Return a function that starts a real scheduler and workers, in an empty directory."""
    monkeypatch.chdir(tmp_path)
    scheduler_file = str(tmp_path / "scheduler.json")

    def start_process(*arguments, **options):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK_ONLY]
        process = subprocess.Popen([*command, "--scheduler-file", scheduler_file], **options)
        stack.enter_context(process)
        stack.callback(process.kill)
        return process

    def start(worker_count, **worker_options):
        start_process("scheduler", "--port", "0")
        workers = [
            start_process("worker", "--nthreads", "1", "--no-nanny", **worker_options)
            for _ in range(worker_count)
        ]
        with distributed.Client(scheduler_file=scheduler_file, timeout=120) as client:
            client.wait_for_workers(worker_count, timeout=120)
            return LocalCluster(client.scheduler.address, workers)

    with ExitStack() as stack:
        yield start


def run_tag(*arguments):
    return CliRunner().invoke(main, ["tag", *arguments], catch_exceptions=False)


def read_parts(directory):
    return b"".join(path.read_bytes() for path in sorted(Path(directory).glob("part-*")))


def test_every_document_is_written_once_when_a_worker_dies(start_cluster, monkeypatch):
    address, workers = start_cluster(2)
    text = "Los diputados de Madrid creen que la nueva ley es mala para el país."
    lines = [json.dumps({"id": index, "text": text}) for index in range(600)]
    Path("in.jsonl").write_text("\n".join(lines), encoding="utf-8")
    arguments = ["in.jsonl", "--part-size", "3000", "--output-dir"]
    assert run_tag(*arguments, "local").exit_code == 0

    def split_and_kill_worker(*arguments):
        for part in parts.split_into_parts(*arguments):
            if part.number == 15:
                workers[0].kill()
            yield part

    monkeypatch.setattr(job, "split_into_parts", split_and_kill_worker)
    result = run_tag(*arguments, "remote", "--scheduler", address)
    assert result.exit_code == 0, result.output
    assert result.stderr.count("Warning: ") == 1 and "English" in result.stderr
    assert workers[0].poll() is not None
    content = read_parts("remote")
    assert [json.loads(line)["id"] for line in content.splitlines()] == list(range(600))
    assert content == read_parts("local")


def test_a_worker_without_the_same_fofe_is_rejected(start_cluster, tmp_path, monkeypatch):
    Path("shadow").mkdir()
    Path("shadow/fofe.py").write_text("raise ImportError('not installed')", encoding="utf-8")
    address, [worker] = start_cluster(1, cwd=tmp_path / "shadow")
    Path("in.txt").write_text("Oslo", encoding="utf-8")
    arguments = ["in.txt", "--output-dir", "out", "--scheduler", address]
    assert "a worker cannot import fofe" in run_tag(*arguments).stderr
    monkeypatch.setattr(cluster, "version", lambda name: "99.0")
    assert "expected 99.0" in run_tag(*arguments).stderr
    assert worker.poll() is None and not list(Path("out").iterdir())


def test_a_worker_loads_the_model_once_and_checks_it():
    config = RecognizerConfig(STORED_MODEL)
    recognizer = cluster._load_cached(config, config.compute_checksums())
    assert cluster._load_cached(config, config.compute_checksums()) is recognizer
    with pytest.raises(FofeError, match="or a different one"):
        cluster._load_cached(config, ("another checksum",))


def test_a_missing_scheduler_is_explained():
    timeout = dask.config.set({"distributed.comm.timeouts.connect": "0.2s"})
    with socket.socket() as unused_socket, timeout:
        unused_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused_socket.getsockname()[1]}"
        with pytest.raises(FofeError, match="no Dask scheduler answers"):
            list(cluster.tag_on_cluster(address, RecognizerConfig(), [], OutputConfig(), 1))
