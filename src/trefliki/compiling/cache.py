"""numba's cache, made to follow all inlined code, and to cost at worst a recompilation."""

import functools
import hashlib
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import config
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

_IMPORT = re.compile(rb"^(?:from|import) (trefliki[\w.]*)", re.MULTILINE)


class Cache(FunctionCache):
    def __init__(self, function: Any, on_miss: Callable[[], None]) -> None:
        super().__init__(function)
        self._on_miss = on_miss
        # numba looks at the function's own file only, but code and constants come from imports.
        stamp = _digest(function.__module__), config.BOUNDSCHECK
        self._cache_file._source_stamp = stamp

    def _load_overload(self, sig: Any, target_context: Any) -> Any:
        key = self._index_key(sig, target_context.codegen())
        try:
            content, seal = self._cache_file.load(key) or (b"", None)
            if seal == self._seal(sig, content):
                return self._impl.rebuild(target_context, pickle.loads(content))  # noqa: S301
        except Exception:
            with suppress(OSError):
                self.flush()
        return self._on_miss()

    def _save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            self._impl.locator.ensure_cache_path()
            content = dumps(self._impl.reduce(data))
            key = self._index_key(sig, data.codegen)
            self._cache_file.save(key, (content, self._seal(sig, content)))

    def _seal(self, sig: Any, content: bytes) -> object:
        """Tells damaged machine code, and an entry that another process has written over."""
        return hashlib.sha256(content).digest(), str(sig), self._cache_file._source_stamp


@functools.cache
def _digest(module: str) -> bytes:
    """Of a module's source, and of all that it imports from this package, however indirectly."""
    names = [module]
    for name in names:
        names += [found for found in _read(name)[1] if found not in names]
    return hashlib.sha256(b"".join(_read(name)[0] for name in names)).digest()


@functools.cache
def _read(module: str) -> tuple[bytes, list[str]]:
    source = Path(sys.modules[module].__file__ or "").read_bytes()
    return source, [name.decode() for name in _IMPORT.findall(source)]
