"""Each part of a solve reports its own share, from 0 to 1, to the one progress bar."""

from typing import Protocol


class ReportDone(Protocol):
    def __call__(self, done: float, note: str = "", /) -> None: ...


def part_of(report: ReportDone, start: float, size: float) -> ReportDone:
    """The report of a part that begins at `start`, and makes up `size` of the work."""

    def report_part(share: float, note: str = "", /) -> None:
        report(start + size * share, note)

    return report_part
