"""numba's cache, made to follow inlined code and to survive damage.

This is the one module that uses numba's private names. Where one of them is gone, each process
compiles anew, which costs only time.
"""

import functools
import hashlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

import numba

# Compiled code takes functions and constants from these, and from its own package.
_SHARED_PACKAGES = ("trefliki.compiling", "trefliki.engine", "trefliki.rules")


def keep_in_cache(dispatcher: Any, function: Callable[..., Any]) -> None:
    with suppress(Exception):  # A private name is gone, or no folder can be written.
        dispatcher._cache = _cache_class()(function)


@functools.cache
def _cache_class() -> Any:
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys
    from numba.core.serialize import dumps

    class Cache(FunctionCache):
        def __init__(self, function: Callable[..., Any]) -> None:
            super().__init__(function)
            # numba would look at the function's own file alone.
            packages = (*_SHARED_PACKAGES, function.__module__.rpartition(".")[0])
            self._stamp = [*map(_digest, packages), numba.config.BOUNDSCHECK]
            self._cache_file._source_stamp = self._stamp

        def load_overload(self, sig: Any, target_context: Any) -> Any:
            try:
                rtsys.initialize(target_context)  # Loading needs no more of the compiler.
                key = self._index_key(sig, target_context.codegen())
                content, seal = self._cache_file.load(key) or (b"", None)
                if seal == self._seal(key, content):
                    return self._impl.rebuild(target_context, pickle.loads(content))  # noqa: S301
            except Exception:
                with suppress(Exception):
                    self.flush()
            return None

        def save_overload(self, sig: Any, data: Any) -> None:
            with suppress(Exception):
                self._impl.locator.ensure_cache_path()
                content = dumps(self._impl.reduce(data))
                key = self._index_key(sig, data.codegen)
                self._cache_file.save(key, (content, self._seal(key, content)))

        def _seal(self, key: Any, content: bytes) -> object:
            """Tells damaged machine code, and an entry that another process has written over.

            The key holds the signature and the processor, which may be another on a shared disk.
            """
            return hashlib.sha256(content).digest(), str(key), self._stamp

    return Cache


@functools.cache
def _digest(package: str) -> bytes:
    return hashlib.sha256(b"".join(_sources(files(package)))).digest()


def _sources(folder: Traversable) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.endswith(".py"):
            yield entry.read_bytes()
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _sources(entry)
