"""From the losses in an exam to a win rate, with an interval that holds the true one.

Two things part the estimate from a real match against the judge. The positions are a sample. And
they come from the judge's games, where the agent's own would run otherwise, which is a bias. The
interval allows for both. `benchmarks/exam_agreement.py` measures how well it does.
"""

import math
from typing import NamedTuple

import numpy as np

from trefliki.arena.statistics import Z
from trefliki.support.arrays import Doubles, Ints

Interval = tuple[float, float]

NO_INTERVAL = (0.0, 1.0)
# In real matches, an agent's log odds fall by between these multiples of what the exam expects.
_LEAST_BIAS = 0.7
_MOST_BIAS = 1.3
_WEAKNESS = 0.25  # How quickly the lesser multiple shrinks as agents get weaker.
# In log odds. What a judge that is not exact takes for a mistake may be the better move.
_JUDGES_ERROR = 0.06


class MeanLoss(NamedTuple):
    """The winning chances given away in an average decision."""

    mean: float
    interval: Interval

    @classmethod
    def of(cls, losses: Doubles, games: Ints, games_played: int, unseen: float) -> "MeanLoss":
        """Most losses are 0 and a few are large, so their sum is taken as gamma distributed.

        The upper end allows for one more loss, of the size `unseen`. That keeps it honest where
        a short exam happens to miss a strong agent's rare mistakes.
        """
        total = math.fsum(losses.tolist())
        by_game = np.bincount(games, losses, games_played)
        # The losses of one game go together. In a short exam, each is a rare event of its own.
        variance = max(games_played * by_game.var(), np.square(losses).sum())

        low = _gamma_quantile(total, variance, -Z)
        high = _gamma_quantile(total + unseen, variance + unseen**2, Z)
        asked = len(losses)
        return cls(total / asked, (low / asked, min(high / asked, 1.0)))


def typical_stake(stakes: Doubles) -> float:
    """The mean of what could be lost in each position, with each counting by its size."""
    total = stakes.sum()
    return float(np.square(stakes).sum() / total) if total else 0.0


def win_rate(regret: float, fair_share: float) -> float:
    """Against a table of the judge, for an agent that gives away so much in one of its games.

    An agent that has fallen behind has less left to lose than the judge's even games suggest. So
    its regret is taken off the log odds. A small one comes out as if it were subtracted.
    """
    return _fallen(fair_share, _in_log_odds(regret, fair_share))


def win_rate_interval(regrets: Interval, fair_share: float, is_exact: bool) -> Interval:
    """From the interval of the regret in a game, widened by the bias that matches have shown."""
    least, most = (_in_log_odds(regret, fair_share) for regret in regrets)
    least = _LEAST_BIAS * least / (1 + _WEAKNESS * least)
    most = _MOST_BIAS * most
    if not is_exact:
        least -= _JUDGES_ERROR
    return _fallen(fair_share, most), _fallen(fair_share, least)


def _in_log_odds(regret: float, fair_share: float) -> float:
    return regret / (fair_share * (1 - fair_share))


def _fallen(fair_share: float, log_odds: float) -> float:
    own = fair_share * math.exp(-log_odds)
    return own / (own + (1 - fair_share))


def _gamma_quantile(mean: float, variance: float, z: float) -> float:
    """By the cube of a normal variable (Wilson and Hilferty), `z` standard deviations out."""
    if not mean:
        return 0.0
    spread = math.sqrt(variance) / (3 * mean)
    return mean * max(1 - spread**2 + z * spread, 0) ** 3
