"""Arrays for vector instructions: they start on a cache line, so that no load straddles two."""

import functools
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LINE = 64


def aligned_zeros(size: int, dtype: type[np.generic]) -> NDArray[Any]:
    room = np.zeros(size + _LINE, dtype)
    bytes_to_next_line = -room.ctypes.data % _LINE
    skipped = bytes_to_next_line // room.itemsize
    return room[skipped : skipped + size]


def scratch(size: int, dtype: Any) -> NDArray[Any]:
    """The calling thread's own array of that size, as its last call left it."""
    return _kept(threading.get_ident(), size, dtype)


@functools.lru_cache(maxsize=256)
def _kept(thread: int, size: int, dtype: type[np.generic]) -> NDArray[Any]:
    return aligned_zeros(size, dtype)
