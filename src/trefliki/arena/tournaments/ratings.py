"""Ratings by Luce's choice model, and which of their differences are real.

Every agent has a strength, and wins a game with its share of the strengths at the table. So an
agent of strength `a` wins `a / (a + (players - 1) * b)` of its games against a table of strength
`b`. Ratings are log strengths on the Elo scale, where 400 points are a factor of ten. They average
zero.
"""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from trefliki.arena.statistics import UNSEEN_DEALS, Mean, Z
from trefliki.arrays import Doubles, Ints

_ELO = 400 / math.log(10)
_LEVEL = 0.05
_MOST_STEPS = 100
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


class MixedMatches(NamedTuple):
    """The sums over each match's deals. A *share* is an entrant's mean score in one deal."""

    seatings: Ints  # (matches, players): the agents' numbers.
    deals: Doubles  # (matches,)
    shares: Doubles  # (matches, players)
    products: Doubles  # (matches, players, players): of two entrants' shares.


def rate_pairs(
    names: Sequence[str], win_rates: Mapping[tuple[int, int], Mean], players: int
) -> Ranking:
    """From matches of one agent against a table of another, each with dice of its own.

    Each match measures one difference of log strengths, and the ratings fit them by least squares.
    """
    rates, errors = np.array(list(win_rates.values())).T
    rates = rates.clip(1e-3, 1 - 1e-3)  # An adjusted rate from a few games may lie outside 0 to 1.
    leads = _ELO * np.log((players - 1) * rates / (1 - rates))
    lead_errors = _ELO * errors / (rates * (1 - rates))

    # Every pair meets equally often, which makes the fit a plain average.
    weights = np.zeros((len(names), len(win_rates)))
    for match, (agent, against) in enumerate(win_rates):
        weights[agent, match] = 1
        weights[against, match] = -1
    weights *= (len(names) - 1) / (2 * len(win_rates))

    def estimate(agent: int, less: int | None) -> Mean:
        own = weights[agent] if less is None else weights[agent] - weights[less]
        counts = own != 0
        centre = math.fsum((own * leads)[counts].tolist())
        return Mean(centre, math.hypot(*(own * lead_errors)[counts].tolist()))

    return _ranking(names, estimate)


def rate_mixed(
    names: Sequence[str], matches: MixedMatches, unseen_deals: float = UNSEEN_DEALS
) -> Ranking:
    """From matches among different agents, by maximum likelihood.

    The likelihood takes the games for independent, which those of one deal are not. So the errors
    come from the scatter of whole deals: the cluster-robust "sandwich" estimate.
    """
    agents = len(names)
    matches = _with_unseen_deals(matches, agents, unseen_deals)
    log_strengths = _most_likely(matches, agents)

    chances = _chances(log_strengths, matches)
    bread = _inverse_information(chances, matches, agents)
    crossed = _outer(matches.shares, chances)
    scatter = matches.products - crossed - crossed.transpose(0, 2, 1)
    scatter += matches.deals[:, None, None] * _outer(chances, chances)
    covariance = bread @ _by_agents(scatter, matches, agents) @ bread

    def estimate(agent: int, less: int | None) -> Mean:
        contrast = np.zeros(agents)
        contrast[agent] = _ELO
        if less is not None:
            contrast[less] = -_ELO
        return Mean(float(contrast @ log_strengths), math.sqrt(contrast @ covariance @ contrast))

    return _ranking(names, estimate)


def _with_unseen_deals(matches: MixedMatches, agents: int, deals: float) -> MixedMatches:
    """Give each agent a few more deals, each won outright by any one entrant, as `counted` does.

    An agent that never won then has a finite rating, and deals that all came out the same leave an
    interval of some width.
    """
    count, players = matches.seatings.shape
    unseen = deals / (count * players / agents)  # In each match.
    return matches._replace(
        deals=matches.deals + unseen,
        shares=matches.shares + unseen / players,
        products=matches.products + unseen * np.eye(players) / players,
    )


def _most_likely(matches: MixedMatches, agents: int) -> Doubles:
    """The log strengths at which every agent is expected to win what it did, by Newton's method."""
    won = np.bincount(matches.seatings.ravel(), matches.shares.ravel(), agents)
    # Without its luck, an agent that hardly ever wins may be left with less than nothing.
    won = np.maximum(won, UNSEEN_DEALS / matches.seatings.shape[1])
    won *= matches.deals.sum() / won.sum()

    log_strengths = np.zeros(agents)
    for _ in range(_MOST_STEPS):
        chances = _chances(log_strengths, matches)
        expected = np.bincount(matches.seatings.ravel(), (matches.deals[:, None] * chances).ravel())
        step = _inverse_information(chances, matches, agents) @ (won - expected)
        longest = abs(step).max()
        log_strengths += step / max(longest, 1)  # A long step may overshoot.
        if longest < _CLOSE_ENOUGH:
            break
    return log_strengths


def _chances(log_strengths: Doubles, matches: MixedMatches) -> Doubles:
    """(matches, players): each entrant's chance of winning a game."""
    strengths = np.exp(log_strengths)[matches.seatings]
    return np.asarray(strengths / strengths.sum(axis=1, keepdims=True))


def _inverse_information(chances: Doubles, matches: MixedMatches, agents: int) -> Doubles:
    """Only ratios of strengths count, so it is the inverse among log strengths that average 0."""
    of_a_deal = chances[:, :, None] * np.eye(chances.shape[1]) - _outer(chances, chances)
    information = _by_agents(matches.deals[:, None, None] * of_a_deal, matches, agents)
    centring = np.eye(agents) - 1 / agents
    return np.asarray(centring @ np.linalg.inv(information + 1) @ centring)


def _by_agents(by_entrants: Doubles, matches: MixedMatches, agents: int) -> Doubles:
    """Add up (matches, players, players) to (agents, agents)."""
    total = np.zeros((agents, agents))
    np.add.at(total, (matches.seatings[:, :, None], matches.seatings[:, None, :]), by_entrants)
    return total


def _outer(rows: Doubles, columns: Doubles) -> Doubles:
    return rows[:, :, None] * columns[:, None, :]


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
