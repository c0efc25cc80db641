"""From the totals of a tournament's matches to its standings."""

import itertools
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from trefliki.arena.options import MatchOptions
from trefliki.arena.results import Evaluation
from trefliki.arena.statistics import (
    UNSEEN_DEALS,
    Estimate,
    Mean,
    Sums,
    adjusted,
    as_rate,
    counted,
    game_variance,
)
from trefliki.arena.totals import Totals
from trefliki.arena.tournaments.plan import Part, Plan, Seating
from trefliki.arena.tournaments.ratings import Ranking, Tables, rate
from trefliki.arena.tournaments.standings import Standings
from trefliki.arrays import Doubles
from trefliki.rules.rules import fair_share
from trefliki.version import __version__

Matches = Mapping[Seating, Totals]
Cells = dict[tuple[int, int], Estimate]  # Of the cross table, by row and column.


def standings_of(plan: Plan, played: Mapping[Part, Totals], options: MatchOptions) -> Standings:
    matches: dict[Seating, Totals] = {}
    for part, totals in played.items():
        earlier = matches.get(part.seating)
        matches[part.seating] = totals if earlier is None else earlier + totals
    results = {
        seating: _result(plan, seating, totals, options) for seating, totals in matches.items()
    }

    ranking = _ranking(plan, matches)
    cells = _mixed_cells(plan, matches) if plan.mixed else _plain_cells(plan, results)

    agents = range(len(plan.agents))
    return Standings(
        agents=plan.agents,
        rules=plan.rules,
        seed=plan.seed,
        version=__version__,
        games=plan.games,
        ratings=ranking.ratings,
        differences=ranking.differences,
        cross_table=tuple(tuple(cells.get((row, column)) for column in agents) for row in agents),
        matches=tuple(results.values()),
        judge=plan.judge,
        mixed=plan.mixed,
    )


def _result(plan: Plan, seating: Seating, totals: Totals, options: MatchOptions) -> Evaluation:
    agent, *opponents = (plan.agents[number] for number in seating)
    fields = options.result_fields(opponents)
    fields["seed"] = plan.seed_of(seating)
    return totals.result(agent, options.luck, **fields)


def _plain_cells(plan: Plan, results: Mapping[Seating, Evaluation]) -> Cells:
    cells = {}
    for (agent, against), result in results.items():
        surest = result.luck_adjusted or result
        cells[agent, against] = Estimate(surest.win_rate, surest.interval)
        if plan.rules.players == 2:
            low, high = surest.interval
            cells[against, agent] = Estimate(1 - surest.win_rate, (1 - high, 1 - low))
    return cells


def _ranking(plan: Plan, matches: Matches) -> Ranking:
    players = plan.rules.players
    if plan.mixed:
        seats = np.ones(players)
        products = [np.reshape(one.share_products, (2 * players, -1)) for one in matches.values()]
    else:
        seats = np.array([1.0, players - 1])
        products = [_products_of_a_pair(plan, totals) for totals in matches.values()]
    tables = Tables(np.array(list(matches)), seats, np.array(products))
    unseen_deals = _unseen_without_luck(plan, matches) if plan.judge else UNSEEN_DEALS
    return rate([agent.name for agent in plan.agents], tables, unseen_deals)


def _products_of_a_pair(plan: Plan, totals: Totals) -> Doubles:
    """Of the shares of an agent and of its opponents."""
    [scores] = _scores(plan, totals)
    crossed = scores.total - scores.squares
    others = scores.deals - 2 * scores.total + scores.squares
    products: Doubles = np.pad([[scores.squares, crossed], [crossed, others]], (0, 2))
    if totals.forfeit_products:
        products += np.reshape(totals.forfeit_products, products.shape)
    return products


def _scores(plan: Plan, totals: Totals) -> tuple[Sums, ...]:
    """Of each entrant whose scores are kept, clockwise from the agent."""
    if plan.mixed:
        return totals.scores_by_entrant
    return (totals.without_luck if plan.judge else totals.wins,)


def _unseen_without_luck(plan: Plan, matches: Matches) -> float:
    """Unseen deals are won outright. Adjusted games vary far less, and so get fewer of them."""
    by_agent: dict[int, Sums] = defaultdict(Sums)
    for seating, totals in matches.items():
        for agent, scores in zip(seating, _scores(plan, totals), strict=False):
            by_agent[agent] += scores

    fair = fair_share(plan.rules)
    variance = max(map(game_variance, by_agent.values()))
    return UNSEEN_DEALS * min(variance / (fair * (1 - fair)), 1)


def _mixed_cells(plan: Plan, matches: Matches) -> Cells:
    beside: dict[tuple[int, int], Sums] = defaultdict(Sums)
    for seating, totals in matches.items():
        for entrant, other in itertools.permutations(range(len(seating)), 2):
            beside[seating[entrant], seating[other]] += totals.scores_by_entrant[entrant]
    return {
        pair: Estimate(as_rate(sums.mean), _mean(plan, sums).interval)
        for pair, sums in beside.items()
    }


def _mean(plan: Plan, scores: Sums) -> Mean:
    return adjusted(scores) if plan.judge else counted(scores)
