"""Win rates and their 95% intervals.

The games of one deal share their dice, so they are not independent. Deals are, and every interval
here is an interval for the mean of the deals.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Z = NormalDist().inv_cdf(0.975)
# Every interval makes room for this many deals unlike those seen, as Agresti and Coull's does for
# coin flips. That keeps it honest when there are few deals, or when they all came out the same.
UNSEEN_DEALS = Z**2
_FEWEST_FOR_A_SPREAD = 10

Scores = NDArray[np.float64]  # (deals, seats): the agent's result in each game


@dataclass(frozen=True)
class Estimate:
    """A win rate with its uncertainty.

    Attributes:
        win_rate: A fraction of 1.
        interval: Its 95% interval.
    """

    win_rate: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Sums:
    """All that an interval needs of some scores. The sums of separate deals add up."""

    deals: int = 0
    total: float = 0.0  # Of the deals' means.
    squares: float = 0.0  # Of the deals' means.
    game_squares: float = 0.0  # Of single games, averaged within each deal.

    @classmethod
    def of(cls, scores: Scores) -> "Sums":
        # Unlike NumPy's sums, `fsum` gives the same bits on every processor.
        means = scores.mean(axis=1)
        columns = (means, means**2, (scores**2).mean(axis=1))
        return cls(len(scores), *(math.fsum(column.tolist()) for column in columns))

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(
            self.deals + other.deals,
            self.total + other.total,
            self.squares + other.squares,
            self.game_squares + other.game_squares,
        )

    @property
    def mean(self) -> float:
        return self.total / self.deals


class Mean(NamedTuple):
    centre: float
    error: float  # Its standard error.

    @property
    def interval(self) -> tuple[float, float]:
        return as_rate(self.centre - Z * self.error), as_rate(self.centre + Z * self.error)


def counted(sums: Sums) -> Mean:
    """For wins and losses. Half the unseen deals are won outright."""
    deals = sums.deals + UNSEEN_DEALS
    centre = (sums.total + UNSEEN_DEALS / 2) / deals
    variance = (sums.squares + UNSEEN_DEALS / 2) / deals - centre**2
    return Mean(centre, math.sqrt(variance / deals))


def adjusted(sums: Sums) -> Mean:
    """The same for adjusted results, whose unseen deals lie as far out as single games do."""
    scatter = max(sums.squares - sums.total * sums.mean, 0) + UNSEEN_DEALS * game_variance(sums)
    return Mean(sums.mean, math.sqrt(scatter / max(sums.deals - 1, 1) / sums.deals))


def game_variance(sums: Sums) -> float:
    """That of one game's score. Where the games give no measure of it, that of a win or a loss."""
    variance = sums.game_squares / sums.deals - sums.mean**2
    if sums.deals < _FEWEST_FOR_A_SPREAD or variance < 1e-12:
        return max(variance, 0.25)
    return variance


def as_rate(number: float) -> float:
    return min(max(number, 0.0), 1.0)


def deals_needed(pilot: Scores, half_width: float) -> int:
    """How many fresh deals give an interval no wider than asked, judging by a pilot's scores."""
    means = pilot.mean(axis=1)
    squares = (means - means.mean()) ** 2
    reach = max(float(pilot.var()), 0.25 if np.isin(pilot, (0, 1)).all() else 0)
    variance = squares.mean() + UNSEEN_DEALS * reach / len(pilot)
    deals = max(len(pilot), math.ceil(variance * (Z / half_width) ** 2))
    # The variance is an estimate, and so will the match's own be: allow three standard errors.
    variance += 3 * squares.std() * math.sqrt(1 / len(pilot) + 1 / deals)
    return max(len(pilot), math.ceil(variance * (Z / half_width) ** 2))
