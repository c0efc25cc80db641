"""`tournament`: every agent against a table of every other."""

import itertools
import warnings
from collections.abc import Iterable, Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.arena.entrants import Entrant, enter
from trefliki.arena.luck.luck import Luck
from trefliki.arena.match import Match, deals_for, match_seed, portions
from trefliki.arena.statistics import Estimate, adjusted, counted
from trefliki.arena.totals import Totals
from trefliki.arena.tournaments.ratings import rate
from trefliki.arena.tournaments.reports import write_reports
from trefliki.arena.tournaments.resume import Part, Plan, Progress
from trefliki.arena.tournaments.standings import Standings
from trefliki.errors import ArgumentError
from trefliki.game.dice import checked_seed, seed_key
from trefliki.game.encoding import Encoding
from trefliki.game.options import Rules, checked_rules
from trefliki.storage.files import PathLike
from trefliki.storage.folders import locked_folder
from trefliki.support.cluster import run_jobs
from trefliki.support.messages import shown
from trefliki.support.progress import progress_bar
from trefliki.version import __version__

_FEWEST_DEALS_A_PART = 1024
_MOST_PARTS_A_MATCH = 64
_MOST_AGENTS = 256  # More would give a file of results that is too large to read.


def tournament(
    agents: Iterable[AgentSpec] | Mapping[str, AgentSpec],
    *,
    rules: Rules | None = None,
    games: int | None = None,
    seed: int = 0,
    luck_adjusted: bool | AgentSpec = False,
    out: PathLike | None = None,
    scheduler: str | None = None,
    observation: Any = "features",
    progress: bool = False,
) -> Standings:
    """Play a round robin, and rate the agents.

    Args:
        agents: Two or more of anything that `load_agent` takes. A mapping also names them.
        games: For each match; by default 12,000.
        out: A folder for the results. An interrupted tournament carries on from it.
        scheduler: The address of a Dask scheduler. By default the games are played here.

    The other arguments are those of `evaluate`.
    """
    rules = checked_rules(Rules() if rules is None else rules)
    seed, deals = checked_seed(seed), deals_for(games, rules)
    (specs, names), encoding = _listed(agents), Encoding.of(observation)
    players, entrants = zip(*(enter(spec, rules, encoding) for spec in specs), strict=True)
    luck = Luck(luck_adjusted, rules) if luck_adjusted else None
    games, judge = deals * rules.players, luck.entrant if luck else None
    plan = Plan(_named(entrants, names), rules, seed, games, encoding.name, judge, __version__)
    parts = _parts(plan)
    with nullcontext() if out is None else locked_folder(out) as folder:
        kept = folder and Progress(folder, plan)
        played = {part: totals for part in parts if kept and (totals := kept.recall(part))}
        _warn_of_unseen_changes(players, plan, played)
        left = [part for part in parts if part not in played]
        for player in players:
            player.prepare(rules)
        jobs = run_jobs(_Field(players, plan, luck), left, scheduler, [*specs, observation])
        with closing(jobs), progress_bar("Tournament", len(parts), progress) as report:
            report(len(played))
            for index, totals in jobs:
                played[left[index]] = totals
                if kept:
                    kept.keep(left[index], totals)
                report(len(played))
        standings = _standings(plan, {part: played[part] for part in parts}, luck)
        if folder:
            write_reports(standings, folder)
    return standings


@dataclass(frozen=True)
class _Field:
    """All that a worker needs to play any part."""

    players: tuple[SeatedAgent, ...]
    plan: Plan
    luck: Luck | None

    def __call__(self, part: Part) -> Totals:
        key, rules = _key(self.plan, part.agent, part.against), self.plan.rules
        agent, against = self.players[part.agent].fresh(), self.players[part.against].fresh()
        match, totals = Match(agent, (against,) * (rules.players - 1), rules, key), Totals()
        for numbers in portions(range(part.start, part.stop)):
            totals += Totals.play(match, numbers, self.luck)
        return totals


def _key(plan: Plan, agent: int, against: int) -> int:
    return seed_key(plan.seed, f"match {agent} {against}")


def _warn_of_unseen_changes(
    players: tuple[SeatedAgent, ...], plan: Plan, recalled: Iterable[Part]
) -> None:
    for number in sorted({number for part in recalled for number in (part.agent, part.against)}):
        if players[number].is_users_code:
            warnings.warn(
                f"The folder's earlier games of agent {plan.agents[number].name!r} are used again. "
                "If it plays differently now, say with other weights, choose another folder.",
                stacklevel=3,
            )


def _listed(
    agents: Iterable[AgentSpec] | Mapping[str, AgentSpec],
) -> tuple[list[AgentSpec], list[str] | None]:
    specs, names = [], None
    if isinstance(agents, Mapping):
        specs, names = list(agents.values()), [str(name) for name in agents]
    elif isinstance(agents, Iterable) and not isinstance(agents, str):
        specs = list(agents)
    if not 2 <= len(specs) <= _MOST_AGENTS:
        raise ArgumentError(
            f"A tournament needs two or more agents, and at most {_MOST_AGENTS}, such as greedy "
            f"and heuristic, not {shown(agents)}."
        )
    return specs, names


def _named(entrants: tuple[Entrant, ...], names: list[str] | None) -> tuple[Entrant, ...]:
    """The entrants under different names: a second `greedy` becomes `greedy (2)`."""
    named: dict[str, Entrant] = {}
    for entrant, wish in zip(entrants, names or [e.name for e in entrants], strict=True):
        choices = itertools.chain([wish], (f"{wish} ({number})" for number in itertools.count(2)))
        name = next(name for name in choices if name not in named)
        named[name] = replace(entrant, name=name)
    return tuple(named.values())


def _parts(plan: Plan) -> list[Part]:
    # With two players, one match tells both sides' results.
    pairs = itertools.combinations if plan.rules.players == 2 else itertools.permutations
    deals = plan.games // plan.rules.players
    size = max(_FEWEST_DEALS_A_PART, -(-deals // _MOST_PARTS_A_MATCH))
    return [
        Part(agent, against, numbers.start, numbers.stop)
        for agent, against in pairs(range(len(plan.agents)), 2)
        for numbers in portions(range(deals), size)
    ]


def _standings(plan: Plan, parts: dict[Part, Totals], luck: Luck | None) -> Standings:
    """Parts are added in their own order, so that it does not matter which finished first."""
    agents, played = plan.agents, dict[tuple[int, int], Totals]()
    for part, totals in parts.items():
        played[part.agent, part.against] = played.get((part.agent, part.against), Totals()) + totals
    table: list[list[Estimate | None]] = [[None] * len(agents) for _ in agents]
    matches = []
    for (agent, against), totals in played.items():
        seed = match_seed(_key(plan, agent, against))
        matches.append(totals.result(agents[agent], agents[against], plan.rules, seed, luck))
        best = matches[-1].luck_adjusted or matches[-1]
        table[agent][against] = Estimate(best.win_rate, best.interval)
        if plan.rules.players == 2:
            low, high = best.interval
            table[against][agent] = Estimate(1 - best.win_rate, (1 - high, 1 - low))
    measured = {
        pair: adjusted(totals.without_luck) if luck else counted(totals.wins)
        for pair, totals in played.items()
    }
    ratings, differences = rate([agent.name for agent in agents], measured, plan.rules.players)
    return Standings(
        agents=agents,
        rules=plan.rules,
        seed=plan.seed,
        version=__version__,
        games=plan.games,
        ratings=ratings,
        differences=differences,
        cross_table=tuple(map(tuple, table)),
        matches=tuple(matches),
        judge=plan.judge,
    )
