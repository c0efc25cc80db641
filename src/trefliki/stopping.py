"""Requests to stop: Ctrl-C, SIGTERM and a closed terminal are all treated alike."""

import _thread
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]


class Stopped(KeyboardInterrupt):
    def __init__(self, signal_number: int = signal.SIGINT) -> None:
        super().__init__(signal_number)
        self.signal_number = signal_number


@contextmanager
def keeping(words: Callable[[], str] | str) -> Iterator[None]:
    """If the work inside is stopped, the exception gets a note of what was kept."""
    try:
        yield
    except KeyboardInterrupt as stop:
        stop.add_note(words if isinstance(words, str) else words())
        raise


@contextmanager
def signals_raised() -> Iterator[None]:
    """Every request to stop raises `Stopped`, so that the work can tidy up."""

    def stop(number: int) -> None:
        raise Stopped(number)

    def lost(unraisable: Any) -> None:
        # Python drops what is raised inside a callback from C, as while numba compiles.
        if isinstance(unraisable.exc_value, Stopped):
            _again(unraisable.exc_value.signal_number, 0.05)
        else:
            usual(unraisable)

    usual, sys.unraisablehook = sys.unraisablehook, lost
    try:
        with _handled(stop):
            yield
    finally:
        sys.unraisablehook = usual


@contextmanager
def winding_down(ask: Callable[[], None]) -> Iterator[None]:
    """For work that an exception would tear apart: a request calls `ask`, and stops us after it."""
    numbers = []

    def note(number: int) -> None:
        numbers.append(number)
        ask()

    with _handled(note):
        yield
    if numbers:
        signal.raise_signal(numbers[0])


class Request:
    """A request to stop, held back until `heed` is called or `patience` seconds have passed."""

    def __init__(self) -> None:
        self.patience = 5.0
        self._number: int | None = None
        self._timer: threading.Timer | None = None

    def heed(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._number:
            raise Stopped(self._number)

    @contextmanager
    def held_back(self, aloud: bool) -> Iterator[None]:
        def note(number: int) -> None:
            self.heed()  # A second request is not kept waiting.
            self._number, self._timer = number, _again(number, self.patience)
            with suppress(OSError):  # The terminal may be gone.
                os.write(2, b"\nStopping, once the work so far is saved...\n" * aloud)

        try:
            with _handled(note):
                yield
                self.heed()
        finally:
            if self._timer:
                self._timer.cancel()


@contextmanager
def _handled(handler: Callable[[int], None]) -> Iterator[None]:
    # A Dask worker's threads get no signals, and `nohup` has asked to ignore one.
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [
        one
        for one in _SIGNALS
        if is_main and not (one.name == "SIGHUP" and signal.getsignal(one) == signal.SIG_IGN)
    ]
    earlier = {one: signal.signal(one, lambda number, _: handler(number)) for one in numbers}
    try:
        yield
    finally:
        for number, old in earlier.items():
            signal.signal(number, signal.SIG_DFL if old is None else old)


def _again(number: int, seconds: float) -> threading.Timer:
    """Only a real signal wakes a thread that sleeps, where the system has those."""
    if hasattr(signal, "pthread_kill"):
        timer = threading.Timer(
            seconds, signal.pthread_kill, (threading.main_thread().ident, number)
        )
    else:
        timer = threading.Timer(seconds, _thread.interrupt_main, (number,))
    timer.daemon = True
    timer.start()
    return timer
