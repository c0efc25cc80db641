"""The mean of a few runs, with Student's interval."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trefliki.train.curve import Point


def mean_and_interval(rates: Sequence[float]) -> tuple[float, tuple[float, float] | None]:
    """The 95% interval is None for a single run, which says nothing about the spread."""
    mean = float(np.mean(rates))
    if len(rates) < 2:
        return mean, None
    reach = student_quantile(len(rates) - 1) * float(np.std(rates, ddof=1)) / math.sqrt(len(rates))
    return mean, (max(mean - reach, 0.0), min(mean + reach, 1.0))


def mean_curve(curves: Sequence[Sequence[Point]], x: str) -> NDArray[np.float64]:
    """(4, points): the places along `x`, the win rates, and the ends of their intervals.

    Several curves are read at the first one's places, as far as all of them go.
    """
    if len(curves) == 1:
        return np.array([(getattr(one, x), one.win_rate, *one.interval) for one in curves[0]]).T
    lines = [np.array([(getattr(one, x), one.win_rate) for one in curve]).T for curve in curves]
    places = np.unique(np.minimum(lines[0][0], min(line[0, -1] for line in lines)))
    means = (
        mean_and_interval(rates)
        for rates in np.array([np.interp(places, *line) for line in lines]).T
    )
    return np.array(
        [(at, mean, *(spread or ())) for at, (mean, spread) in zip(places, means, strict=True)]
    ).T


def student_quantile(freedom: int) -> float:
    """The 97.5% point of Student's t, without SciPy for the sake of one number.

    With t = sqrt(freedom) * tan(angle), the angle's density goes as cos(angle) ** (freedom - 1).
    """
    edges = np.linspace(0, math.pi / 2, 100_001)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95 * mass[-1], mass, edges[1:]))
