"""How plain Python functions become machine code."""

import functools
import gc
import itertools
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba.core import config
from numba.core.registry import CPUDispatcher
from numba.extending import register_jitable

from trefliki.compiling.cache import Cache
from trefliki.compiling.pipeline import InlinePipeline, Pipeline

Function = TypeVar("Function", bound=Callable[..., Any])

_CALLS_IN_PYTHON = 1000
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
INLINE = _OPTIONS | {"forceinline": True, "_nrt": False, "pipeline_class": InlinePipeline}


def inlined(function: Function) -> Function:
    """Leave a function as plain Python, and let compiled code inline it as well.

    It may not allocate or return an array. In exchange it counts no references, which is slow.
    """
    register_jitable(**INLINE)(function)
    return function


def compiled(function: Function, allocates: bool = True) -> Function:
    """Compile a function at its first call. It releases the GIL and checks no bounds."""
    options = _OPTIONS | {"nopython": True, "nogil": True, "_nrt": allocates}
    dispatcher = _Dispatcher(function, targetoptions=options, pipeline_class=Pipeline)
    with suppress(RuntimeError):  # Neither the package's folder nor the user's cache is writable.
        dispatcher._cache = Cache(function, on_miss=_announce)
    return cast(Function, dispatcher)


def compiled_in_place(function: Function) -> Function:
    """The same for one that only fills its arguments, and so need not count references."""
    return compiled(function, allocates=False)


def compiled_when_hot(function: Function) -> Function:
    """As `compiled_in_place`, but a script that plays only a game or two is spared the wait.

    The first calls for a single row run as Python. The arrays must all hold integers.
    """
    fast, calls = compiled_in_place(function), itertools.count()

    def call(*arguments: Any) -> Any:
        if next(calls) >= _CALLS_IN_PYTHON or len(arguments[0]) > 1:
            return fast(*arguments)
        # A memoryview gives Python's integers, where NumPy's would overflow.
        return function(*(getattr(one, "data", one) for one in arguments))

    return cast(Function, call)


@functools.cache
def _announce() -> None:
    print("trefliki: compiling for this machine (first use only)...", file=sys.stderr)


class _Dispatcher(CPUDispatcher):
    def compile(self, sig: Any) -> Any:
        # NUMBA_DISABLE_JIT is for debugging a user's own functions. Ours rely on machine words.
        disabled, config.DISABLE_JIT = config.DISABLE_JIT, False
        collects = gc.isenabled()
        gc.disable()  # It would take a tenth of the time.
        try:
            return super().compile(sig)
        finally:
            config.DISABLE_JIT = disabled
            if collects:
                gc.enable()
