"""Learning curves with their intervals."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from trefliki.arena.exams.exam import grade_alone
from trefliki.errors import ArgumentError
from trefliki.inputs.checks import choice, switch
from trefliki.inputs.messages import printable, shown
from trefliki.rules.rules import fair_share
from trefliki.storage.files import replacing
from trefliki.storage.folders import unless_open
from trefliki.system.extras import require
from trefliki.train.across_seeds import interval_of_mean
from trefliki.train.curve import Point
from trefliki.train.folder import config_in
from trefliki.train.keys import stands_for_object
from trefliki.train.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Curve = Sequence[Point]

_MOST_MARKERS = 40


class _Line(NamedTuple):
    x: NDArray[np.float64]  # (points,)
    win_rates: NDArray[np.float64]  # (points,)
    intervals: NDArray[np.float64]  # (points, 2)


def plot_curves(
    runs: Mapping[str, Any],
    ax: Any = None,
    *,
    x: str = "steps",
    grade: bool = False,
    games: int | None = None,
    observation: Any = None,
) -> "Figure":
    """Draw a learning curve for each label, with its 95% interval.

    Args:
        runs: For each label a `Run` or a folder, or a list of them, such as one for each seed.
            Several runs are drawn as their mean, as far as the shortest one goes.
        ax: Matplotlib axes to draw on. By default a new figure, which pyplot does not know of.
        x: What the horizontal axis shows: `"steps"` or `"seconds"`.
        grade: Draw the grade of each point's agent, in place of its win rate against
            `selection.against`. That plays the games of an exam for each point.
        games: For each of those grades. By default as many as `exam` plays.
        observation: For those grades, the encoding of a run that was given one as an object.

    Returns:
        The Matplotlib figure.
    """
    choice("x", x, ("steps", "seconds"))
    if not switch("grade", grade) and (games, observation) != (None, None):
        raise ArgumentError("games and observation are for grades. Give grade=True too.")
    groups = {}
    if isinstance(runs, Mapping):
        groups = {label: _loaded(group) for label, group in runs.items()}
    if not groups or not all(groups.values()):
        raise ArgumentError(
            f'plot_curves takes runs by label, such as {{"A": runs}}, not {shown(runs)}.'
        )

    curves = {}
    fair_shares = set()
    for label, group in groups.items():
        curves[label] = [_graded(run, games, observation) if grade else run.curve for run in group]
        fair_shares |= {fair_share(run.rules) for run in group}
    return _draw(curves, fair_shares, ax, x, grade)


def save_curves(
    path: Path, curves: Mapping[str, Sequence[Curve]], title: str, fair_shares: set[float]
) -> None:
    """Write the plot of a run or of a sweep as a PNG file."""
    figure = _draw(curves, fair_shares)
    figure.axes[0].set_title(_literal(title))
    with unless_open(), replacing(path) as scratch:
        figure.savefig(scratch, format="png", dpi=120)


def _loaded(group: Any) -> list[Run]:
    if isinstance(group, str | os.PathLike) or not isinstance(group, Iterable):
        group = [group]
    runs = [run if isinstance(run, Run) else Run.load(run) for run in group]
    return [run if run.curve else Run.load(run.folder) for run in runs]


def _graded(run: Run, games: int | None, observation: Any) -> Curve:
    """The curve with each point's grade as its win rate."""
    points = [point for point in run.curve if point.agent is not None]
    if len(points) < min(len(run.curve), 2):
        raise ArgumentError(
            f"The run in {run.folder} has not kept the agents of its points, so they have no "
            "grades. Train with selection.keep = true, or leave out grade."
        )
    if observation is None:
        observation = config_in(run.folder).ppo.observation
    if stands_for_object(observation):
        raise ArgumentError(f"The run in {run.folder} needs its encoding. Give it as observation=.")

    graded = []
    for point in points:
        found = grade_alone(point.agent, run.rules, observation, games)
        graded.append(replace(point, win_rate=found.win_rate, interval=found.interval))
    return graded


def _draw(
    curves: Mapping[str, Sequence[Curve]],
    fair_shares: set[float],
    axes: Any = None,
    x: str = "steps",
    are_grades: bool = False,
) -> "Figure":
    require("plot", "A plot")
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, PercentFormatter

    if axes is None:
        axes = Figure(figsize=(6.4, 4), layout="constrained").subplots()

    artists = []
    for label, group in curves.items():
        line = _mean_line([_line_of(curve, x) for curve in group], same_games=are_grades)
        marker = "." if len(line.x) < _MOST_MARKERS else ""
        [artist] = axes.plot(line.x, line.win_rates, marker=marker, label=_literal(label))
        axes.fill_between(line.x, *line.intervals.T, color=artist.get_color(), alpha=0.2, lw=0)
        artists.append(artist)
    for share in sorted(fair_shares):
        label = f"fair share of {1 / share:.0f}"
        artists.append(axes.axhline(share, color="grey", linestyle=":", label=label))

    measure = "Grade" if are_grades else "Win rate"
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel=x.capitalize(), ylabel=f"{measure}, with 95% interval")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)

    labels = [artist.get_label() for artist in artists]  # Also those that begin with an underscore.
    axes.legend(artists, labels, loc="lower right", frameon=False)
    return cast("Figure", axes.figure)


def _line_of(curve: Curve, x: str) -> _Line:
    return _Line(
        x=np.array([getattr(point, x) for point in curve], float),
        win_rates=np.array([point.win_rate for point in curve]),
        intervals=np.array([point.interval for point in curve]),
    )


def _mean_line(lines: Sequence[_Line], same_games: bool) -> _Line:
    """Several lines are read at the first one's places, as far as all of them go."""
    if len(lines) == 1:
        return lines[0]
    end = min(line.x[-1] for line in lines)
    places = np.unique(np.minimum(lines[0].x, end))

    win_rates = []
    intervals = []
    for place in places:
        rates = [np.interp(place, line.x, line.win_rates) for line in lines]
        lows = [np.interp(place, line.x, line.intervals[:, 0]) for line in lines]
        highs = [np.interp(place, line.x, line.intervals[:, 1]) for line in lines]
        win_rates.append(np.mean(rates))
        intervals.append(interval_of_mean(rates, list(zip(lows, highs, strict=True)), same_games))
    return _Line(places, np.array(win_rates), np.array(intervals))


def _literal(text: str) -> str:
    """Matplotlib would read text between dollar signs as a formula."""
    return printable(str(text), 100).replace("$", r"\$")
