"""The kernel cache. Each case runs in a new process, on a small package of its own."""

import os
import subprocess
import sys

import pytest

KERNEL = """
from fofe.jit import kernel
from fofe.constant import INCREMENT

@kernel
def increment(number):
    return number + INCREMENT
"""
SETUP = """
import fofe
fofe.__path__.append("modules")
from fofe.increment import increment
"""
REPORT = "print(increment(1), len(increment.stats.cache_hits))"
READ_ONLY = """
import builtins, tempfile
def open_read_only(path, mode="r", *arguments, open=open, **keywords):
    if mode not in ("r", "rb"):
        raise PermissionError(path)
    return open(path, mode, *arguments, **keywords)
builtins.open = open_read_only
tempfile.TemporaryFile = lambda dir: open_read_only(dir, "w")
"""
FORK_WHILE_COMPILING = """
import os, signal, threading
from numba.core.compiler_lock import global_compiler_lock
is_locked, is_forking = threading.Event(), threading.Event()
def compile_slowly():
    with global_compiler_lock:
        is_locked.set()
        is_forking.wait()
os.register_at_fork(before=is_forking.set)
threading.Thread(target=compile_slowly).start()
is_locked.wait()
if os.fork() == 0:
    signal.alarm(60)
    print(increment(1), flush=True)
    os._exit(0)
os.wait()
"""


@pytest.fixture
def run_python(tmp_path):
    (tmp_path / "modules").mkdir()
    (tmp_path / "modules" / "increment.py").write_text(KERNEL, encoding="utf-8")
    (tmp_path / "modules" / "constant.py").write_text("INCREMENT = 1", encoding="utf-8")
    environment = os.environ | {"FOFE_CACHE": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}

    def run_code(code):
        command = [sys.executable, "-B", "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, encoding="utf-8")

    return run_code


def test_editing_an_imported_module_invalidates_the_cache(run_python, tmp_path):
    assert run_python(SETUP + REPORT) == "2 0\n"
    assert run_python(READ_ONLY + SETUP + REPORT) == "2 1\n"
    (tmp_path / "modules" / "constant.py").write_text("INCREMENT = 5", encoding="utf-8")
    assert run_python(READ_ONLY + SETUP + REPORT) == "6 0\n"
    assert len(list((tmp_path / "modules").rglob("*"))) == 2  # Nothing is cached in the package.


@pytest.mark.parametrize("pattern", ["*.nbc", "*.nbi"])
def test_a_truncated_cache_file_is_replaced(run_python, tmp_path, pattern):
    run_python(SETUP + REPORT)
    [path] = (tmp_path / "cache").rglob(pattern)
    path.write_bytes(path.read_bytes()[:50])
    assert run_python(SETUP + REPORT) == "2 0\n"
    assert run_python(SETUP + REPORT) == "2 1\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_process_forked_during_compilation_can_compile(run_python):
    assert run_python(SETUP + FORK_WHILE_COMPILING) == "2\n"
