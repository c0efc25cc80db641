"""The learning curve: its points, and the table that holds them."""

import csv
from dataclasses import dataclass, field
from pathlib import Path

from trefliki.arena.results import Evaluation
from trefliki.errors import FolderError
from trefliki.storage.files import read_text
from trefliki.storage.folders import write_csv
from trefliki.storage.versioned import from_json
from trefliki.train.checkpoint import load_checkpoint
from trefliki.train.folder import CHECKPOINT, METRICS

Row = dict[str, float]
_MEASURES = ("steps", "games", "win_rate", "low", "high", "kept_steps", "seconds")


@dataclass(frozen=True)
class Point:
    """One measurement of the learner against `selection.against`."""

    steps: int
    seconds: float  # Spent on learning so far.
    win_rate: float
    interval: tuple[float, float]  # 95%
    figures: dict[str, float] = field(repr=False)  # Of the last rollout, such as its losses.
    evaluation: Evaluation | None = field(default=None, repr=False)  # While the checkpoint has it.

    @classmethod
    def of(cls, row: Row, evaluation: str | None) -> "Point":
        figures = {name: value for name, value in row.items() if name not in _MEASURES}
        whole = (
            from_json(evaluation.encode(), "A checkpoint", "evaluation", Evaluation, FolderError)
            if evaluation
            else None
        )
        return cls(
            int(row["steps"]),
            row["seconds"],
            row["win_rate"],
            (row["low"], row["high"]),
            figures,
            whole,
        )


def write_metrics(folder: Path, rows: list[Row]) -> None:
    names = list({name: None for row in rows for name in row})
    write_csv(folder / METRICS, [names, *([row.get(name) for name in names] for row in rows)])


def curve_in(folder: Path) -> tuple[Point, ...]:
    """From the checkpoint, or from the table if that is gone."""
    if (folder / CHECKPOINT).exists():
        selector = load_checkpoint(folder / CHECKPOINT)["selector"]
        return tuple(map(Point.of, selector["curve"], selector["evaluations"]))
    path = folder / METRICS
    text = read_text(path, "table", 2**26, FolderError)
    try:
        rows = csv.DictReader(text.splitlines())
        return tuple(
            Point.of({name: float(cell) for name, cell in row.items() if cell}, None)
            for row in rows
        )
    except (ValueError, KeyError, TypeError, csv.Error) as problem:
        raise FolderError(
            f"Cannot read the curve in {path}: {problem!r}. Restore the file."
        ) from None
