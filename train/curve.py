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
from trefliki.train.folder import CHECKPOINT, METRICS, agent_at

Row = dict[str, float]  # A line of metrics.csv, by column.

_MEASURES = ("steps", "games", "win_rate", "low", "high", "kept_steps", "seconds")
_SIZE_LIMIT = 64 * 1024**2


@dataclass(frozen=True)
class Point:
    """One measurement of the learner against `selection.against`.

    Attributes:
        steps: The steps that had been learnt from.
        seconds: The time spent on learning so far, without the measurements.
        win_rate: The share of the `selection.games` that the learner won.
        interval: The win rate's 95% interval.
        figures: What the last update logged, such as its losses, by TensorBoard tag.
        evaluation: The whole result of the match. None if the run's checkpoint is gone.
        agent: The file of the network at this point, which `load_agent` takes. None where the run
            has not kept it.
    """

    steps: int
    seconds: float
    win_rate: float
    interval: tuple[float, float]
    figures: dict[str, float] = field(repr=False)
    evaluation: Evaluation | None = field(default=None, repr=False)
    agent: Path | None = field(default=None, repr=False, compare=False)


def point_of(row: Row, evaluation: str | None, folder: Path) -> Point:
    """From a line of `metrics.csv`, and the match's result as JSON."""
    result = None
    if evaluation:
        content = evaluation.encode()
        result = from_json(content, "a checkpoint", "evaluation", Evaluation, FolderError)
    return Point(
        steps=int(row["steps"]),
        seconds=row["seconds"],
        win_rate=row["win_rate"],
        interval=(row["low"], row["high"]),
        figures={name: value for name, value in row.items() if name not in _MEASURES},
        evaluation=result,
        agent=agent_at(folder, int(row["steps"])),
    )


def write_metrics(folder: Path, rows: list[Row]) -> None:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    lines = [[row.get(name) for name in columns] for row in rows]
    write_csv(folder / METRICS, [columns, *lines])


def curve_in(folder: Path) -> tuple[Point, ...]:
    """A run's curve from its checkpoint, or from its table if the checkpoint is gone."""
    if (folder / CHECKPOINT).exists():
        selector = load_checkpoint(folder / CHECKPOINT)["selector"]
        stored = zip(selector["curve"], selector["evaluations"], strict=True)
        return tuple(point_of(row, evaluation, folder) for row, evaluation in stored)

    path = folder / METRICS
    lines = csv.DictReader(read_text(path, "table", _SIZE_LIMIT, FolderError).splitlines())
    try:
        rows = [{name: float(cell) for name, cell in line.items() if cell} for line in lines]
        curve = tuple(point_of(row, None, folder) for row in rows)
    except (ValueError, KeyError, TypeError, csv.Error) as problem:
        raise FolderError(
            f"Cannot read the curve in {path}: {problem!r}. Restore the file."
        ) from None
    if not curve:
        raise FolderError(f"{path} holds no curve. Restore the file.")
    return curve
