"""The progress bar of long work. It goes to standard error, which leaves results clean."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Protocol

from trefliki.inputs.messages import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

_SECONDS_BETWEEN_LOG_LINES = 30
_LONGEST_NOTE = 200


class ReportDone(Protocol):
    def __call__(self, done: float, note: str = "", /) -> None: ...


class Report:
    """Tells a bar how much is done. Without a bar, it shows nothing."""

    def __init__(self, title: str, total: float, bar: "Progress | None") -> None:
        self._title = title
        self._total = total
        self._done = 0.0
        self._bar = bar
        self._last_logged = time.monotonic()
        if bar is not None:
            self._task = bar.add_task(title, total=total, note="")

    def __call__(self, done: float, note: str = "", /) -> None:
        self._done = max(done, self._done)  # An estimate may fall back.
        if self._bar is None:
            return
        note = printable(note, _LONGEST_NOTE)
        self._bar.update(self._task, completed=self._done, note=note)
        if not self._bar.console.is_terminal:
            self._log(self._bar.console, note)

    def advance(self, more: float) -> None:
        self(self._done + more)

    def _log(self, console: "Console", note: str) -> None:
        """A log file gets a plain line now and then."""
        if time.monotonic() - self._last_logged > _SECONDS_BETWEEN_LOG_LINES:
            self._last_logged = time.monotonic()
            with suppress(OSError):  # A full log is no reason to lose the work.
                console.out(f"{self._title} {self._done / self._total:.0%} {note}", highlight=False)


@contextmanager
def progress_bar(title: str, total: float, visible: bool = True) -> Iterator[Report]:
    """Yield `report(done, note)`, which moves the bar."""
    if not visible:
        yield Report(title, total, None)
        return

    bar = _new_bar()
    report = Report(title, total, bar)
    bar.start()
    try:
        yield report
    finally:
        with suppress(OSError):  # The terminal may be gone.
            bar.stop()


def part_of(report: ReportDone, start: float, size: float) -> ReportDone:
    """The report, from 0 to 1, of a part that begins at `start` and makes up `size` of the work."""

    def report_part(share: float, note: str = "", /) -> None:
        report(start + size * share, note)

    return report_part


def _new_bar() -> "Progress":
    from rich import progress  # A plain game does not wait for it.
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        redirect_stdout=False,
        refresh_per_second=4,
    )
