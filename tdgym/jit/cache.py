"""Kernels on disk, each under a digest of all the code that it was compiled from."""

import functools
import inspect
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core import caching

from tdgym.jit.bytecode import code_digest, digest
from tdgym.jit.structs import FUNCTIONS

MOST_FILES = 4000


def attach(kernel: Any, name: str, identity: str) -> None:
    """Give a kernel that is yet to be compiled its place on disk, if there is anywhere to write."""
    # Numba checks only the entry's own file for changes, and two processes can mix up the
    # signatures that share a cache file. So the name holds both the sources and the signature.
    kernel.py_func.__qualname__ = f"{name}_{_own_digest()}_{digest(identity)}"
    with suppress(RuntimeError):
        kernel._cache = _Cache(kernel.py_func)


def prune(kernel: Any) -> None:
    """After compiling, delete what other versions of this package compiled, and the oldest."""
    if kernel.stats.cache_path and kernel.stats.cache_misses:
        with suppress(OSError):
            paths = list(Path(kernel.stats.cache_path).glob("*.nb[ic]"))
            stale = [path for path in paths if _own_digest() not in path.name]
            if len(paths) > MOST_FILES:
                stale += sorted(paths, key=lambda path: path.stat().st_mtime)[: MOST_FILES // 4]
            for path in stale:
                path.unlink(missing_ok=True)


@functools.cache
def trusted_digest(part: Any) -> str:
    """Of a function or a struct's class, with the constants and the functions that it reaches."""
    if isinstance(part, type):
        methods = [
            trusted_digest(m)
            for m in vars(part).values()
            if inspect.isfunction(m) and m.__name__[0] != "_"
        ]
        return digest(f"{part.__name__}{getattr(part, '_fields', '')}{methods}")
    code, scope = part.__code__, part.__globals__
    read = [scope[name] for name in code.co_names if name in scope]
    for module in (value for value in read if isinstance(value, ModuleType)):
        read += [
            vars(module)[name]
            for name in code.co_names
            if name in vars(module) and not any(vars(module)[name] is known for known in read)
        ]
    read += [cell.cell_contents for cell in part.__closure__ or ()]
    texts = [_text(value) for value in read if value is not part]
    return digest(f"{part.__qualname__}{code_digest(code)}{part.__defaults__}{vars(part)}{texts}")


def _text(value: Any) -> str:
    if isinstance(value, FunctionType):
        return trusted_digest(value) if value in FUNCTIONS else ""
    if isinstance(value, type):
        return f"{value.__name__}{getattr(value, '_fields', '')}"
    if isinstance(value, np.ndarray):
        return digest(value.tobytes())
    return repr(value) if isinstance(value, int | float | str | tuple | np.generic) else ""


@functools.cache
def _own_digest() -> str:
    files = sorted(Path(__file__).parent.glob("*.py"))
    return digest(b"\0".join(path.read_bytes() for path in files))


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Whatever is wrong with the files, or with their folder, costs only the compiling."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file.__class__ = _CheckedFiles

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # damage can surface as almost any
            return super().load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # as a very large constant array is
            with suppress(OSError):
                super().save_overload(signature, compiled)


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Keeps a digest with the machine code, which would run even if it were damaged."""

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}

    def _save_data(self, name: str, data: Any) -> None:
        packed = self._dump(data)
        super()._save_data(name, (digest(packed), packed))

    def _load_data(self, name: str) -> Any:
        expected, packed = super()._load_data(name)
        return pickle.loads(packed) if expected == digest(packed) else None
