"""How plain Python functions become machine code, and how that code is cached."""

import functools
import hashlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])


def inlined(function: Function) -> Function:
    """Leave a function as plain Python, and let compiled code inline it as well.

    It may not allocate or return an array. In exchange it counts no references, which is slow.
    """
    register_jitable(forceinline=True, error_model="numpy", _nrt=False)(function)
    return function


def compiled(function: Function) -> Function:
    """Compile a function at its first call. It releases the GIL and checks no bounds."""
    # numba notices a change in the function's own file only, so the name that it caches under
    # carries a digest of every file whose code may have been inlined.
    folder = Path(inspect.getfile(function)).parent
    function.__qualname__ += f"_{_digest(Path(__file__).parent)}{_digest(folder)}"
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return cast(Function, numba.njit(**options)(function))


@functools.cache
def _digest(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    kernels = b"".join(source for source in sources if b"@inlined" in source)
    return hashlib.sha256(kernels).hexdigest()[:6]


class _Announcer(event.Listener):
    """Explains the pause of the first call, once, when the cache has nothing to offer."""

    announced = False

    def on_start(self, event: Any) -> None:
        module = event.data["dispatcher"].py_func.__module__ or ""
        if not self.announced and module.startswith("trefliki."):
            self.announced = True
            print("trefliki: compiling for this machine (first use only)...", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
