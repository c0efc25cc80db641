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
def note_on_stop(note: Callable[[], str] | str) -> Iterator[None]:
    """If the work inside is stopped, the exception gets a note, which says what was saved."""
    try:
        yield
    except KeyboardInterrupt as stop:
        stop.add_note(note if isinstance(note, str) else note())
        raise


@contextmanager
def signals_raised() -> Iterator[None]:
    """Every request to stop raises `Stopped`, so that the work can tidy up."""
    usual_hook = sys.unraisablehook

    def stop(number: int) -> None:
        raise Stopped(number)

    def repeat_if_lost(unraisable: Any) -> None:
        # Python drops what is raised inside a callback from C, as while numba compiles.
        if isinstance(unraisable.exc_value, Stopped):
            _signal_later(unraisable.exc_value.signal_number, 0.05)
        else:
            usual_hook(unraisable)

    sys.unraisablehook = repeat_if_lost
    try:
        with _handled(stop):
            yield
    finally:
        sys.unraisablehook = usual_hook


@contextmanager
def winding_down(ask_to_finish: Callable[[], None]) -> Iterator[None]:
    """For work that an exception would tear apart: it is asked to finish, and we stop after it."""
    numbers = []

    def note(number: int) -> None:
        numbers.append(number)
        ask_to_finish()

    with _handled(note):
        yield
    if numbers:
        signal.raise_signal(numbers[0])


class DeferredStop:
    """Holds a request back until `raise_if_requested`, or for `patience` seconds at most."""

    def __init__(self) -> None:
        self.patience = 5.0
        self._number: int | None = None
        self._timer: threading.Timer | None = None

    def raise_if_requested(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._number:
            raise Stopped(self._number)

    @contextmanager
    def deferring(self, aloud: bool) -> Iterator[None]:
        def note(number: int) -> None:
            self.raise_if_requested()  # A second request is not kept waiting.
            self._number = number
            self._timer = _signal_later(number, self.patience)
            if aloud:
                with suppress(OSError):  # The terminal may be gone.
                    os.write(2, b"\nStopping, once the work so far is saved...\n")

        try:
            with _handled(note):
                yield
                self.raise_if_requested()
        finally:
            if self._timer:
                self._timer.cancel()


@contextmanager
def _handled(handler: Callable[[int], None]) -> Iterator[None]:
    earlier = {}
    # Only the main thread gets signals, and a Dask worker runs us on another.
    if threading.current_thread() is threading.main_thread():
        for number in _SIGNALS:
            is_nohup = number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
            if not is_nohup:
                earlier[number] = signal.signal(number, lambda caught, _: handler(caught))
    try:
        yield
    finally:
        for number, old in earlier.items():
            signal.signal(number, signal.SIG_DFL if old is None else old)


def _signal_later(number: int, seconds: float) -> threading.Timer:
    """Only a real signal wakes a thread that sleeps, where the system has those."""
    if hasattr(signal, "pthread_kill"):
        main = threading.main_thread().ident
        timer = threading.Timer(seconds, signal.pthread_kill, (main, number))
    else:
        timer = threading.Timer(seconds, _thread.interrupt_main, (number,))
    timer.daemon = True
    timer.start()
    return timer
