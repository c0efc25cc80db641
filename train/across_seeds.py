"""The mean of a few runs, with an interval that allows for their seeds and for their games."""

import math
from collections.abc import Sequence

import numpy as np

Interval = tuple[float, float]


def interval_of_mean(
    rates: Sequence[float], intervals: Sequence[Interval], same_games: bool = False
) -> Interval | None:
    """The 95% interval for the mean of runs that differ in their seed.

    Args:
        rates: Each run's win rate.
        intervals: Each run's own 95% interval, which allows for its games alone.
        same_games: Whether all the runs were measured on one sample, as in the exam.

    Returns:
        None for a single run, which says nothing about the spread between seeds.
    """
    from scipy import stats

    runs = len(rates)
    if runs < 2:
        return None
    mean = np.mean(rates)
    seed_margin = stats.t.ppf(0.975, runs - 1) * stats.sem(rates)
    run_margins = np.abs(np.array(intervals) - np.array(rates)[:, None])  # (runs, 2): below, above

    if same_games:
        # The sample's error is common to the runs, so their spread does not show it.
        below, above = np.hypot(seed_margin, run_margins.mean(axis=0))
    else:
        # The spread includes the games' error, but a few seeds can agree by chance.
        game_margins = np.sqrt(np.mean(run_margins**2, axis=0)) / math.sqrt(runs)
        below, above = np.maximum(seed_margin, game_margins)
    return max(float(mean - below), 0.0), min(float(mean + above), 1.0)
