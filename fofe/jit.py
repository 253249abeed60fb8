"""Numba compilation, and the disk cache of compiled kernels.

Numba's own cache checks only a kernel's file, so it goes stale when a callee in another file
changes, and it writes into the installed package. This one is in the user's cache directory,
keyed on every source file that the kernel's module imports.
"""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import caching
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

import fofe
from fofe.errors import FofeError
from fofe.storage.files import get_cache_directory

# Sums may be reordered and fused, which lets loops use vector instructions.
# Unlike full `fastmath`, infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}
_IMPORT = re.compile(rb"\nfrom (fofe[\w.]*) import (\([^)]*|.*)")

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
    raise FofeError(
        "NUMBA_DISABLE_JIT is set, but fofe's kernels use LLVM intrinsics and must be compiled.",
        hint="Unset NUMBA_DISABLE_JIT.",
    )

if hasattr(os, "register_at_fork"):  # Not on Windows.
    # A child would inherit the lock without the compiling thread that could release it.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on the first call, release the GIL, and cache the machine code on disk."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a small helper that only kernels call, directly into its callers."""
    options = {"forceinline": True, "no_cpython_wrapper": True, **_OPTIONS}
    return cast(Function, numba.njit(**options)(function))


def is_cached(compiled: Any) -> bool:
    """Return whether a kernel has machine code on disk."""
    return any(Path(compiled.stats.cache_path).glob(f"*.{compiled.__name__}-*.nbi"))


@cache
def hash_sources(module_name: str, module_path: str) -> str:
    """Return a digest of a module's source and of all fofe sources that it imports."""
    paths = {module_name: Path(module_path)}
    pending = [Path(module_path)]
    while pending:
        for name, path in _read_source(pending.pop())[1].items():
            if name not in paths:
                paths[name] = path
                pending.append(path)
    digests = b"".join(_read_source(paths[name])[0] for name in sorted(paths))
    return hashlib.sha256(digests).hexdigest()[:16]


@cache
def _read_source(path: Path) -> tuple[bytes, dict[str, Path]]:
    """Return a file's digest, and the fofe modules that it imports at its top level."""
    source = path.read_bytes()
    imports = {}
    for package, names in _IMPORT.findall(source):
        package_name = package.decode()
        if package_path := _find_source(package_name):
            imports[package_name] = package_path
            if package_path.name == "__init__.py":  # Any imported name may be a submodule.
                submodules = [f"{package_name}.{n}" for n in re.findall(r"\w+", names.decode())]
                imports |= {name: file for name in submodules if (file := _find_source(name))}
    return hashlib.sha256(source).digest(), imports


@cache
def _find_source(module_name: str) -> Path | None:
    for root in fofe.__path__:
        base = Path(root, *module_name.split(".")[1:])
        for path in (base / "__init__.py", base.with_suffix(".py")):
            if path.is_file():
                return path
    return None


class _KernelLocator(caching._CacheLocator):
    """Locates a kernel's cache without writing to it, so that a read-only cache still loads."""

    def __init__(self, function: Callable[..., Any], path: str) -> None:
        self._py_file = path
        self._digest = hash_sources(function.__module__, path)
        root = numba.config.CACHE_DIR or get_cache_directory("kernels")  # type: ignore[attr-defined]
        self._directory = Path(root, f"{function.__module__}-{self._digest}")

    @classmethod
    def from_function(cls, py_func: Callable[..., Any], py_file: str) -> _KernelLocator:
        return cls(py_func, py_file)

    def get_cache_path(self) -> str:
        return str(self._directory)

    def get_source_stamp(self) -> str:
        return self._digest

    def get_disambiguator(self) -> str:
        return numba.__version__


class _KernelCacheImpl(caching.CompileResultCacheImpl):
    _locator_classes = [_KernelLocator]  # noqa: RUF012


class _KernelCache(caching.FunctionCache):
    """The cache only saves time, so a corrupt or unwritable one is a cache miss."""

    _impl_class = _KernelCacheImpl

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # The base class first imports everything that the compiler needs, SciPy included.
            # That is a third of a short run, and machine code needs only Numba's runtime.
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        except Exception:  # Unpickling a corrupt file can raise any exception.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # A read-only index may also be corrupt.
            super().save_overload(sig, data)
