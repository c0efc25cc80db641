"""How plain Python functions become machine code."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba.core import config, event
from numba.core.registry import CPUDispatcher
from numba.extending import register_jitable

from trefliki.compiling.cache import Cache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
INLINE = _OPTIONS | {"forceinline": True, "_nrt": False}


def inlined(function: Function) -> Function:
    """Leave a function as plain Python, and let compiled code inline it as well.

    It may not allocate or return an array. In exchange it counts no references, which is slow.
    """
    register_jitable(**INLINE)(function)
    return function


def compiled(function: Function) -> Function:
    """Compile a function at its first call. It releases the GIL and checks no bounds."""
    dispatcher = _Dispatcher(function, targetoptions=_OPTIONS | {"nopython": True, "nogil": True})
    with suppress(RuntimeError):  # Neither the package's folder nor the user's cache is writable.
        dispatcher._cache = Cache(function)
    return cast(Function, dispatcher)


class _Dispatcher(CPUDispatcher):
    def compile(self, sig: Any) -> Any:
        # NUMBA_DISABLE_JIT is for debugging a user's own functions. Ours rely on machine words.
        disabled, config.DISABLE_JIT = config.DISABLE_JIT, False
        try:
            return super().compile(sig)
        finally:
            config.DISABLE_JIT = disabled


class _Announcer(event.Listener):
    """Explains the pause of the first call, once, when the cache has nothing to offer."""

    announced = False

    def on_start(self, event: Any) -> None:
        if not self.announced and isinstance(event.data["dispatcher"], _Dispatcher):
            self.announced = True
            print("trefliki: compiling for this machine (first use only)...", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
