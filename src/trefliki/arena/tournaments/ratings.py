"""Ratings by Luce's choice model, and which of their differences are real.

Every agent has a strength, and wins a game with its share of the strengths at the table. So an
agent of strength `a` wins `a / (a + (players - 1) * b)` of its games against a table of strength
`b`. Ratings are log strengths on the Elo scale, where 400 points are a factor of ten. They average
zero.

The fit is by maximum likelihood, so a match counts by what it can tell: one that an agent lost
outright says little about how far behind it is, and bends nobody else's rating.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from trefliki.arena.statistics import UNSEEN_DEALS, Mean, Z
from trefliki.arrays import Doubles, Ints

_ELO = 400 / math.log(10)
_LEVEL = 0.05
_MOST_STEPS = 500
_CLOSE_ENOUGH = 1e-10  # In log strength.


@dataclass(frozen=True)
class Rating:
    """An agent's strength on the Elo scale.

    Attributes:
        name: The agent's name.
        rating: In Elo points. The ratings of a tournament average zero.
        interval: Its 95% interval.
    """

    name: str
    rating: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Difference:
    """How far one agent's rating lies above another's.

    Attributes:
        better: The name of the agent with the higher rating.
        worse: The name of the other.
        difference: In Elo points.
        interval: Its 95% interval, for this pair on its own.
        p_value: Two-sided, after Holm's correction for comparing every pair.
        significant: Whether `p_value` is below 5%.
    """

    better: str
    worse: str
    difference: float
    interval: tuple[float, float]
    p_value: float
    significant: bool


class Ranking(NamedTuple):
    ratings: tuple[Rating, ...]  # Best first.
    differences: tuple[Difference, ...]


class Tables(NamedTuple):
    """What the ratings need of some matches, each of which has the same number of entrants.

    A game has one *outcome*: an entrant wins it in play, or one of its seats forfeits, after which
    we know only that another seat would have won. An outcome's *share* is its mean in one deal.
    """

    seatings: Ints  # (matches, entrants): the agents' numbers.
    seats: Doubles  # (entrants,): how many seats of the table each one has.
    products: Doubles  # (matches, outcomes, outcomes): sums over the deals of two shares' product.

    @property
    def shares(self) -> Doubles:
        """(matches, outcomes): their sums over the deals. The shares of one deal add up to 1."""
        return np.asarray(self.products.sum(axis=2))

    @property
    def possible_winners(self) -> Doubles:
        """(outcomes, entrants): the share of its seats that may win such a game."""
        winner = np.eye(len(self.seats))
        return np.concatenate([winner, 1 - winner / self.seats])


def rate(names: Sequence[str], tables: Tables, unseen_deals: float = UNSEEN_DEALS) -> Ranking:
    """The likelihood takes the games for independent, which those of one deal are not.

    So the errors come from the scatter of whole deals: the cluster-robust "sandwich" estimate.
    """
    agents = len(names)
    tables = _with_unseen_deals(tables, agents, unseen_deals)
    log_strengths = _most_likely(tables, agents)

    gradients, information = _derivatives(log_strengths, tables, agents)
    bread = _inverse(information)
    scatter = gradients.transpose(0, 2, 1) @ tables.products @ gradients
    covariance = bread @ _by_agents(scatter, tables, agents) @ bread

    def estimate(agent: int, less: int | None) -> Mean:
        contrast = np.zeros(agents)
        contrast[agent] = _ELO
        if less is not None:
            contrast[less] = -_ELO
        return Mean(float(contrast @ log_strengths), math.sqrt(contrast @ covariance @ contrast))

    return _ranking(names, estimate)


def _with_unseen_deals(tables: Tables, agents: int, deals: float) -> Tables:
    """Give each agent a few more deals, each won outright by any one seat, as `counted` does.

    An agent that never won then has a finite rating, and deals that all came out the same leave an
    interval of some width.
    """
    matches, entrants = tables.seatings.shape
    unseen = deals / (matches * entrants / agents)  # In each match.
    wins = np.pad(tables.seats / tables.seats.sum(), (0, entrants))
    products = tables.products + unseen * np.diag(wins)

    # Without its luck, an agent that hardly ever wins may be left with less than nothing.
    won = np.bincount(tables.seatings.ravel(), products.sum(axis=2)[:, :entrants].ravel(), agents)
    least = UNSEEN_DEALS / tables.seats.sum()
    lacking = np.maximum(least - won, 0) / np.bincount(tables.seatings.ravel(), minlength=agents)
    products[:, range(entrants), range(entrants)] += lacking[tables.seatings]
    return tables._replace(products=products)


def _most_likely(tables: Tables, agents: int) -> Doubles:
    """The log strengths at which every agent is expected to win what it did, by Newton's method."""
    log_strengths = np.zeros(agents)
    for _ in range(_MOST_STEPS):
        gradients, information = _derivatives(log_strengths, tables, agents)
        by_entrant = np.einsum("mo,moe->me", tables.shares, gradients)
        step = _inverse(information) @ np.bincount(tables.seatings.ravel(), by_entrant.ravel())
        longest = abs(step).max()
        log_strengths += step / max(longest, 1)  # A long step may overshoot.
        if longest < _CLOSE_ENOUGH:
            break
    return log_strengths


def _derivatives(log_strengths: Doubles, tables: Tables, agents: int) -> tuple[Doubles, Doubles]:
    """Of the log likelihood: (matches, outcomes, entrants) gradients, and the information."""
    strengths = np.exp(log_strengths)[tables.seatings] * tables.seats
    chances = _normalised(strengths)[:, None]  # (matches, 1, entrants)
    given_outcome = _normalised(strengths[:, None] * tables.possible_winners)
    gradients = given_outcome - chances

    # What all the games would tell, less what the forfeits leave open (Louis's formula).
    deals = tables.shares.sum(axis=1)[:, None, None]
    left_open = np.einsum("mo,moef->mef", tables.shares, _covariance(given_outcome))
    by_entrants = deals * _covariance(chances)[:, 0] - left_open
    return gradients, _by_agents(by_entrants, tables, agents)


def _covariance(chances: Doubles) -> Doubles:
    """(..., entrants, entrants): that of who wins one game."""
    return np.asarray(chances[..., None] * (np.eye(chances.shape[-1]) - chances[..., None, :]))


def _normalised(strengths: Doubles) -> Doubles:
    return np.asarray(strengths / strengths.sum(axis=-1, keepdims=True))


def _inverse(information: Doubles) -> Doubles:
    """Only ratios of strengths count, so it is the inverse among log strengths that average 0."""
    centring = np.eye(len(information)) - 1 / len(information)
    return np.asarray(centring @ np.linalg.inv(information + 1) @ centring)


def _by_agents(by_entrants: Doubles, tables: Tables, agents: int) -> Doubles:
    """Add up (matches, entrants, entrants) to (agents, agents)."""
    total = np.zeros((agents, agents))
    np.add.at(total, (tables.seatings[:, :, None], tables.seatings[:, None, :]), by_entrants)
    return total


def _ranking(names: Sequence[str], estimate: Callable[[int, int | None], Mean]) -> Ranking:
    """`estimate` gives an agent's rating, less that of another agent unless that is None."""
    fitted = [estimate(agent, None) for agent in range(len(names))]
    best_first = sorted(range(len(names)), key=lambda agent: -fitted[agent].centre)
    ratings = [
        Rating(names[agent], fitted[agent].centre, _interval(fitted[agent])) for agent in best_first
    ]

    pairs = list(itertools.combinations(best_first, 2))
    gaps = [estimate(better, worse) for better, worse in pairs]
    p_values = _holm([2 * NormalDist().cdf(-abs(gap.centre) / gap.error) for gap in gaps])
    differences = [
        Difference(names[better], names[worse], gap.centre, _interval(gap), p, p < _LEVEL)
        for (better, worse), gap, p in zip(pairs, gaps, p_values, strict=True)
    ]
    return Ranking(tuple(ratings), tuple(differences))


def _interval(rating: Mean) -> tuple[float, float]:
    return rating.centre - Z * rating.error, rating.centre + Z * rating.error


def _holm(p_values: list[float]) -> list[float]:
    """Holm's correction: the smallest of n counts n times, the next n - 1 times, and so on."""
    corrected = list(p_values)
    smallest_first = sorted(range(len(p_values)), key=lambda test: p_values[test])
    highest = 0.0
    for rank, test in enumerate(smallest_first):
        highest = max(highest, (len(p_values) - rank) * p_values[test])
        corrected[test] = min(highest, 1.0)
    return corrected
