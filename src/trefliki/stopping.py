"""Ctrl-C and SIGTERM, held back until the run has been saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class RunStopped(KeyboardInterrupt):
    """A signal stopped the run. It is saved in `folder`, and can be resumed."""

    def __init__(self, folder: Path, steps: int, signal_number: int) -> None:
        super().__init__(f"Stopped and saved at step {steps:,} in {folder}. It can be resumed.")
        self.folder, self.signal_number = folder, signal_number


@contextmanager
def signals_noted() -> Iterator[list[int]]:
    """Yield a list that receives the first signal. A second one acts as it always does."""
    received: list[int] = []
    if threading.current_thread() is not threading.main_thread():  # As on a Dask worker.
        yield received
        return
    earlier = {number: signal.getsignal(number) or signal.SIG_DFL for number in _SIGNALS}

    def put_back() -> None:
        for number, handler in earlier.items():
            signal.signal(number, handler)

    def note(number: int, frame: object) -> None:
        received.append(number)
        put_back()

    for number in _SIGNALS:
        signal.signal(number, note)
    try:
        yield received
    finally:
        put_back()
