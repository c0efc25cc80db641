"""Ratings from a round robin, and which of their differences are real.

An agent of strength `a` wins `a / (a + (players - 1) * b)` of its games against a table of strength
`b`. Each match thus measures one difference of log strengths, and a rating is the least-squares fit
to them. Ratings are on the Elo scale, where 400 points are a factor of ten, and average zero.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from trefliki.arena.statistics import Z

_ELO = 400 / math.log(10)
_LEVEL = 0.05


@dataclass(frozen=True)
class Rating:
    name: str
    rating: float
    interval: tuple[float, float]  # 95%


@dataclass(frozen=True)
class Difference:
    """How far one agent's rating lies above another's."""

    better: str
    worse: str
    difference: float
    interval: tuple[float, float]  # 95%, for this pair on its own.
    p_value: float  # Two-sided, after Holm's correction for comparing every pair.
    significant: bool  # At 5%.


def rate(
    names: Sequence[str], matches: Mapping[tuple[int, int], tuple[float, float]], players: int
) -> tuple[tuple[Rating, ...], tuple[Difference, ...]]:
    """From each match's win rate and standard error. Matches must have dice of their own."""
    rates, errors = np.array(list(matches.values())).T
    rates = rates.clip(1e-3, 1 - 1e-3)  # An adjusted rate from a few games may lie outside 0 to 1.
    leads = _ELO * np.log((players - 1) * rates / (1 - rates))
    lead_errors = _ELO * errors / (rates * (1 - rates))
    # Every pair meets equally often, which makes the fit a plain average.
    weights = np.zeros((len(names), len(matches)))
    for match, (agent, against) in enumerate(matches):
        weights[agent, match], weights[against, match] = 1, -1
    weights *= (len(names) - 1) / (2 * len(matches))

    def estimate(weight: NDArray[np.float64]) -> tuple[float, float]:
        return math.fsum(weight * leads), math.hypot(*weight * lead_errors)

    fitted = [estimate(weight) for weight in weights]
    order = sorted(range(len(names)), key=lambda agent: -fitted[agent][0])
    pairs = list(itertools.combinations(order, 2))
    gaps = [estimate(weights[better] - weights[worse]) for better, worse in pairs]
    p_values = _holm([2 * NormalDist().cdf(-abs(gap) / error) for gap, error in gaps])
    ratings = (Rating(names[agent], fitted[agent][0], _around(*fitted[agent])) for agent in order)
    differences = (
        Difference(names[better], names[worse], gap[0], _around(*gap), p_value, p_value < _LEVEL)
        for (better, worse), gap, p_value in zip(pairs, gaps, p_values, strict=True)
    )
    return tuple(ratings), tuple(differences)


def _around(centre: float, error: float) -> tuple[float, float]:
    return centre - Z * error, centre + Z * error


def _holm(p_values: list[float]) -> list[float]:
    corrected, highest = list(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        corrected[at] = highest = max(highest, min((len(p_values) - rank) * p_values[at], 1.0))
    return corrected
