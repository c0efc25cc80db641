"""The progress bar of long work. It goes to standard error, which leaves results clean."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from trefliki.support.messages import printable

_SECONDS_BETWEEN_LOG_LINES = 30


class Report(Protocol):
    def __call__(self, done: float, note: str = "", /) -> None: ...


@contextmanager
def progress_bar(title: str, total: float, visible: bool = True) -> Iterator[Report]:
    """Yield `report(done, note)`. A log file gets a plain line now and then instead of a bar."""
    console = Console(stderr=True)
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=24),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        TextColumn("{task.fields[note]}", markup=False),
        console=console,
        disable=not visible,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    task = bar.add_task(title, total=total, note="")
    logged = time.monotonic()

    def report(done: float, note: str = "", /) -> None:
        nonlocal logged
        done = max(done, bar.tasks[0].completed)  # An estimate may fall back.
        bar.update(task, completed=done, note=(note := printable(note, 200)))
        due = time.monotonic() - logged > _SECONDS_BETWEEN_LOG_LINES
        if visible and due and not console.is_terminal:
            logged = time.monotonic()
            with suppress(OSError):  # A full log is no reason to lose the work.
                console.out(f"{title} {done / total:.0%} {note}", highlight=False)

    if visible:
        bar.start()
        try:
            yield report
        finally:
            with suppress(OSError):  # The terminal may be gone.
                bar.stop()
    else:
        yield report
