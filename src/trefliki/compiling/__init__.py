"""How plain Python functions become machine code, through numba's public interface."""

import functools
import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from trefliki.compiling.cache import keep_in_cache

Function = TypeVar("Function", bound=Callable[..., Any])

# `_nrt` is numba's documented switch for allocating arrays and counting references to them.
INLINE = {"error_model": "numpy", "forceinline": True, "_nrt": False}
_COMPILE = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
_OURS: set[Callable[..., Any]] = set()


def inlined(function: Function) -> Function:
    """Leave a function as plain Python, and let compiled code inline it as well.

    It may not allocate or return an array. In exchange it counts no references, which is slow.
    """
    register_jitable(**INLINE)(function)
    return function


def compiled(function: Function, allocates: bool = True) -> Function:
    """Compile a function at its first call. It releases the GIL and checks no bounds."""
    with _jit_enabled():
        dispatcher = numba.njit(function, _nrt=allocates, **_COMPILE)
    keep_in_cache(dispatcher, function)
    _OURS.add(function)
    return cast(Function, dispatcher)


def compiled_in_place(function: Function) -> Function:
    """The same for one that only fills its arguments, and so need not count references."""
    return compiled(function, allocates=False)


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """NUMBA_DISABLE_JIT is for debugging a user's own functions. Ours rely on machine words."""
    was_disabled = numba.config.DISABLE_JIT
    numba.config.DISABLE_JIT = False
    try:
        yield
    finally:
        numba.config.DISABLE_JIT = was_disabled


@functools.cache
def _announce() -> None:
    print("trefliki: compiling for this machine (first use only)...", file=sys.stderr)


class _WhileCompiling(event.Listener):
    """numba compiles one function at a time, and its callees in between."""

    def __init__(self) -> None:
        self._under_way: list[ExitStack] = []

    def on_start(self, compilation: Any) -> None:
        changes = ExitStack()
        self._under_way.append(changes)
        if compilation.data["dispatcher"].py_func in _OURS:
            _announce()
            changes.enter_context(_jit_enabled())
            if gc.isenabled():  # It would take a tenth of the time.
                gc.disable()
                changes.callback(gc.enable)

    def on_end(self, compilation: Any) -> None:
        if self._under_way:
            self._under_way.pop().close()


event.register("numba:compile", _WhileCompiling())
