"""How often the 95% intervals of mixed tables' ratings hold the truth.

Run it with `python -m benchmarks.rating_coverage`.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from trefliki import Rules
from trefliki.arena import tournament
from trefliki.arena.tournaments.ratings import Tables, rate

ELO = 400 / math.log(10)
LOG_STRENGTHS = (-1, 0, 0.2, 0.5, 1)
BASELINES = ["random", "runner", "greedy", "heuristic"]


def simulated_coverage(
    log_strengths: Sequence[float], players: int, deals: int, shared: float, repeats: int
) -> float:
    """The share of rating intervals that hold the truth, where Luce's model is the truth.

    With the chance `shared`, a game has the luck that its deal gives each entrant, and so the same
    winner as the deal's other such games.
    """
    rng = np.random.default_rng(0)
    truth = np.array(log_strengths) - np.mean(log_strengths)
    names = [str(agent) for agent in range(len(truth))]
    seatings = np.array(list(itertools.combinations(range(len(names)), players)))
    games = (len(seatings), deals, players)

    covered = []
    for _ in range(repeats):
        # The largest log strength plus Gumbel noise wins with Luce's chances.
        luck_of_deal = rng.gumbel(size=(len(seatings), deals, 1, players))
        own_luck = rng.gumbel(size=(*games, players))
        luck = np.where(rng.random((*games, 1)) < shared, luck_of_deal, own_luck)
        winners = (luck + truth[seatings][:, None, None]).argmax(axis=3)

        shares = np.eye(players, 2 * players)[winners].mean(axis=2)  # Nobody forfeits.
        products = np.einsum("mdi,mdj->mij", shares, shares)
        for rating in rate(names, Tables(seatings, np.ones(players), products)).ratings:
            low, high = rating.interval
            covered.append(low <= ELO * truth[int(rating.name)] <= high)
    return float(np.mean(covered))


def played_coverage(rules: Rules, games: int, repeats: int, **options: Any) -> float:
    """The same in real games of the baselines. The truth is a tournament of 1.2 million a table."""
    agents = BASELINES[-rules.players :]
    long_run = tournament(agents, rules=rules, games=1_200_000, seed=10**6, mixed=True)
    truth = {rating.name: rating.rating for rating in long_run.ratings}

    covered = []
    for seed in range(repeats):
        standings = tournament(agents, rules=rules, games=games, seed=seed, mixed=True, **options)
        for rating in standings.ratings:
            low, high = rating.interval
            covered.append(low <= truth[rating.name] <= high)
    return float(np.mean(covered))


def main() -> None:
    print("Five simulated strengths, 2,000 tournaments in each row")
    for players, deals, shared in itertools.product((3, 4), (6, 300), (0, 0.9)):
        coverage = simulated_coverage(LOG_STRENGTHS, players, deals, shared, repeats=2000)
        print(f"  {players} players, {deals:3} deals a table, {shared:3.0%} shared: {coverage:.1%}")

    print("Baselines with two pawns")
    coverage = played_coverage(Rules(4, pawns=2), games=480, repeats=500)
    print(f"  4 players, 500 tournaments of 480 games: {coverage:.1%}")
    coverage = played_coverage(Rules(3, pawns=2), games=180, repeats=300, luck_adjusted=True)
    print(f"  3 players, 300 luck-adjusted tournaments of 180 games: {coverage:.1%}")


if __name__ == "__main__":
    main()
