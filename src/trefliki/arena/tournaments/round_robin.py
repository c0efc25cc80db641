"""`tournament`: every agent against a table of every other."""

import itertools
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.arena.entrants import Entrant
from trefliki.arena.match import Deals, portions
from trefliki.arena.options import MatchOptions
from trefliki.arena.seeds import tournament_match_seed
from trefliki.arena.statistics import Estimate, adjusted, counted
from trefliki.arena.totals import Totals, needs_history
from trefliki.arena.tournaments.ratings import rate
from trefliki.arena.tournaments.reports import write_reports
from trefliki.arena.tournaments.resume import Part, Plan, Progress
from trefliki.arena.tournaments.standings import Standings
from trefliki.errors import ArgumentError
from trefliki.game.options import Rules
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
    options = MatchOptions(
        rules=rules, games=games, seed=seed, luck_adjusted=luck_adjusted, observation=observation
    )
    specs, names = _listed(agents)
    players, entrants = zip(*map(options.enter, specs), strict=True)
    plan = Plan(
        agents=_named(entrants, names),
        rules=options.rules,
        seed=options.seed,
        games=options.deals * options.rules.players,
        observation=options.encoding.name,
        judge=options.luck.entrant if options.luck else None,
        version=__version__,
    )
    parts = _parts(plan)

    with nullcontext() if out is None else locked_folder(out) as folder:
        stored = None if folder is None else Progress(folder, plan)
        played = {} if stored is None else stored.recall(parts)
        _warn_of_unseen_changes(players, plan, played)
        left = [part for part in parts if part not in played]
        for player in players:
            player.prepare(options.rules)

        jobs = run_jobs(_Field(players, options), left, scheduler, [*specs, observation])
        with closing(jobs), progress_bar("Tournament", len(parts), progress) as report:
            report(len(played))
            for index, totals in jobs:
                played[left[index]] = totals
                if stored is not None:
                    stored.keep(left[index], totals)
                report(len(played))

        # In their own order, so that it does not matter which part finished first.
        standings = _standings(plan, {part: played[part] for part in parts}, options)
        if folder is not None:
            write_reports(standings, folder)
    return standings


@dataclass(frozen=True)
class _Field:
    """All that a worker needs to play any part."""

    players: tuple[SeatedAgent, ...]
    options: MatchOptions

    def __call__(self, part: Part) -> Totals:
        options = self.options
        agent = self.players[part.agent].fresh()
        against = [self.players[part.against].fresh()] * (options.rules.players - 1)
        match = options.match(agent, against, _seed(options, part.agent, part.against))
        totals = Totals()
        for numbers in portions(range(part.start, part.stop)):
            deals = Deals(match, numbers, needs_history(match, options.luck))
            totals += Totals.of(deals, options.luck)
        return totals


def _seed(options: MatchOptions, agent: int, against: int) -> int:
    return tournament_match_seed(options.seed, f"{agent} {against}")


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


def _standings(plan: Plan, parts: dict[Part, Totals], options: MatchOptions) -> Standings:
    by_pair: dict[tuple[int, int], Totals] = defaultdict(Totals)
    for part, totals in parts.items():
        by_pair[part.agent, part.against] += totals

    agents = plan.agents
    table: list[list[Estimate | None]] = [[None] * len(agents) for _ in agents]
    matches = []
    means = {}
    for (agent, against), totals in by_pair.items():
        fields = options.result_fields([agents[against]])
        fields["seed"] = _seed(options, agent, against)
        match = totals.result(agents[agent], options.luck, **fields)
        matches.append(match)
        means[agent, against] = (
            adjusted(totals.without_luck) if options.luck else counted(totals.wins)
        )

        surest = match.luck_adjusted or match
        table[agent][against] = Estimate(surest.win_rate, surest.interval)
        if plan.rules.players == 2:
            low, high = surest.interval
            table[against][agent] = Estimate(1 - surest.win_rate, (1 - high, 1 - low))

    ratings, differences = rate([agent.name for agent in agents], means, plan.rules.players)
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
