"""Results as short tables, for a terminal and for a notebook."""

import html
import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from trefliki.inputs.messages import printable

_NEVER_WRAPS = 1_000_000  # Columns. The text is the same on any terminal, and in a file.


class Summary(NamedTuple):
    """All of its text may hold users' names."""

    title: str
    rows: Sequence[Sequence[str]]  # Of one length. The first column is set left, the others right.
    notes: Sequence[str] = ()

    def text(self) -> str:
        title = _clean(self.title)
        notes = "\n".join(map(_clean, self.notes))
        parts = (title, _laid_out(self.rows), notes)
        return "\n\n".join(part for part in parts if part.strip())

    def html(self) -> str:
        title = _tagged("p", filter(None, [self.title]))
        rows = "".join(f"<tr>{_tagged('td', row)}</tr>" for row in self.rows)
        notes = _tagged("p", filter(None, self.notes))
        return f"<div>{title}<table>{rows}</table>{notes}</div>"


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


def _laid_out(rows: Sequence[Sequence[str]]) -> str:
    from rich.console import Console  # A plain game does not wait for it.
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, show_header=False, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(_clean(cell)) for cell in row))
    for column in table.columns[1:]:
        column.justify = "right"

    output = io.StringIO()
    console = Console(file=output, width=_NEVER_WRAPS, force_terminal=False, force_jupyter=False)
    console.print(table)
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())


def _tagged(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{html.escape(_clean(text))}</{tag}>" for text in texts)


def _clean(text: str) -> str:
    return printable(text, 2000)
