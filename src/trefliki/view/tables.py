"""Results as short tables, for a terminal and for a notebook."""

import html
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from trefliki.support.messages import printable


class Summary(NamedTuple):
    """All of its text may hold users' names."""

    title: str
    rows: Sequence[Sequence[str]]  # Of one length. The first column is set left, the others right.
    notes: Sequence[str] = ()

    def text(self) -> str:
        rows = [[_clean(cell) for cell in row] for row in self.rows]
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = [
            "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]).rstrip()
            for row in rows
        ]
        parts = ([_clean(self.title)], lines, [_clean(note) for note in self.notes])
        return "\n\n".join("\n".join(part) for part in parts if any(part))

    def html(self) -> str:
        def tagged(tag: str, texts: Iterable[str]) -> str:
            return "".join(
                f"<{tag}>{html.escape(_clean(text))}</{tag}>"
                for text in texts
                if text or tag == "td"
            )

        rows = "".join(f"<tr>{tagged('td', row)}</tr>" for row in self.rows)
        return (
            f"<div>{tagged('p', [self.title])}<table>{rows}</table>{tagged('p', self.notes)}</div>"
        )


class Summarised(ABC):
    """A result that prints as a table."""

    @abstractmethod
    def _summary(self) -> Summary: ...

    def __str__(self) -> str:
        return self._summary().text()

    def _repr_html_(self) -> str:
        return self._summary().html()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def rate_row(title: str, rate: float, interval: tuple[float, float], note: str = "") -> list[str]:
    return [title, f"{rate:.2%}", f"({interval[0]:.2%} to {interval[1]:.2%})", note]


def _clean(text: str) -> str:
    return printable(text, 2000)
