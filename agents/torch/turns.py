"""Threads take turns at torch, since a Dask worker may train several runs at once.

Some work uses torch's process-wide state. A run that borrows the global generator is disturbed by
any other draw. The ONNX exporter patches every module and switches kernels off while it works, so
that training on another thread gives other numbers, or fails.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_TURNSTILE = threading.RLock()
_LEFT = threading.Condition()
_INSIDE: list[int] = []  # The threads that work alongside one another.


@contextmanager
def alone() -> Iterator[None]:
    """For work that uses torch's process-wide state. It may be nested, but not in `alongside`."""
    with _TURNSTILE:
        with _LEFT:
            _LEFT.wait_for(lambda: not _INSIDE)
        yield


@contextmanager
def alongside() -> Iterator[None]:
    """For other work with torch, which may run on any number of threads. It may not be nested."""
    with _TURNSTILE:
        _INSIDE.append(threading.get_ident())
    try:
        yield
    finally:
        with _LEFT:
            _INSIDE.remove(threading.get_ident())
            _LEFT.notify_all()
