"""The mean of a few runs, with Student's interval."""

import math
from collections.abc import Sequence

import numpy as np


def mean_and_interval(rates: Sequence[float]) -> tuple[float, tuple[float, float] | None]:
    """The 95% interval is None for a single run, which says nothing about the spread."""
    mean = float(np.mean(rates))
    if len(rates) < 2:
        return mean, None
    reach = student_quantile(len(rates) - 1) * float(np.std(rates, ddof=1)) / math.sqrt(len(rates))
    return mean, (max(mean - reach, 0.0), min(mean + reach, 1.0))


def mean_curve(curves: Sequence[list[dict[str, float]]]) -> list[dict[str, float]]:
    """Runs that differ in their seed alone are measured at the same steps."""
    points = []
    for same_step in zip(*curves, strict=True):
        mean, interval = mean_and_interval([point["win_rate"] for point in same_step])
        low, high = interval or (mean, mean)
        points.append({"steps": same_step[0]["steps"], "win_rate": mean, "low": low, "high": high})
    return points


def student_quantile(freedom: int) -> float:
    """The 97.5% point of Student's t, without SciPy for the sake of one number.

    With t = sqrt(freedom) * tan(angle), the angle's density goes as cos(angle) ** (freedom - 1).
    """
    edges = np.linspace(0, math.pi / 2, 100_001)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95 * mass[-1], mass, edges[1:]))
