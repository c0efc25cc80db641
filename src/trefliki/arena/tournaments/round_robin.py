"""`tournament`: every agent against a table of every other, or beside them at mixed tables."""

import copy
import inspect
import os
import warnings
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.arena.entrants import Entrant, Entry, may_share_threads
from trefliki.arena.match import portions
from trefliki.arena.options import MatchOptions
from trefliki.arena.playing import Portion, Referee
from trefliki.arena.totals import Totals
from trefliki.arena.tournaments.fingerprints import Fingerprints
from trefliki.arena.tournaments.plan import (
    MOST_AGENTS,
    Part,
    Plan,
    check_mixed_tables,
    under_names,
)
from trefliki.arena.tournaments.reports import write_reports
from trefliki.arena.tournaments.resume import TournamentFolder
from trefliki.arena.tournaments.scoring import standings_of
from trefliki.arena.tournaments.standings import Standings
from trefliki.errors import ArgumentError
from trefliki.inputs.checks import switch
from trefliki.inputs.identity import numbered
from trefliki.inputs.messages import shown
from trefliki.rules.options import Rules
from trefliki.storage.files import PathLike
from trefliki.storage.folders import locked_folder
from trefliki.system.cluster import run_jobs
from trefliki.system.progress import progress_bar
from trefliki.version import __version__

Agents = Iterable[AgentSpec] | Mapping[str, AgentSpec]


def tournament(
    agents: Agents,
    *,
    rules: Rules | None = None,
    games: int | None = None,
    seed: int = 0,
    luck_adjusted: bool | AgentSpec = False,
    out: PathLike | None = None,
    scheduler: str | None = None,
    observation: Any = "features",
    mixed: bool = False,
    on_illegal: str = "raise",
    threads: int | None = None,
    progress: bool = False,
) -> Standings:
    """Play a round robin, and rate the agents.

    Args:
        agents: Two or more of anything that `load_agent` takes. A mapping also names them.
        rules: By default four players and the rule sheet.
        games: For each match, or with `mixed` for each table. By default 12,000.
        seed: Fixes the dice.
        luck_adjusted: True or a judge, as for `evaluate`. The ratings are then luck-adjusted.
        out: A folder for the results. An interrupted tournament carries on from it.
        scheduler: The address of a Dask scheduler. By default the games are played here.
        observation: The encoding of the agents that you bring.
        mixed: Seat different agents at each table, in every combination and every order, in place
            of one agent against copies of another. It needs at least as many agents as players.
        on_illegal: `"raise"`, `"forfeit"` or `"random"`, as for `evaluate`. A tournament that an
            illegal answer has stopped carries on from `out` with either of the other two.
        threads: The most threads to use here, as for `evaluate`. On a Dask cluster, each of a
            worker's own threads plays one part of a match.
        progress: Show a progress bar on standard error.

    Returns:
        The ratings with their 95% intervals, the cross table, and the result of every match.

    Raises:
        ArgumentError: An option is impossible, or there are too few or too many agents.
        AgentError: An agent cannot be loaded, fails, or gives an illegal answer under `"raise"`.
        FolderError: `out` holds another tournament, or games of an agent that has changed since.
        ClusterError: The scheduler cannot be reached, has no workers, or cannot be sent an agent.
    """
    options = MatchOptions(
        rules=rules,
        games=games,
        seed=seed,
        luck_adjusted=luck_adjusted,
        observation=observation,
        on_illegal=on_illegal,
        threads=threads,
        progress=progress,
    )
    specs, names = _listed(agents)
    if switch("mixed", mixed):
        check_mixed_tables(len(specs), options.rules.players)
    if scheduler is not None and threads is not None and options.threads > 1:
        warnings.warn(
            "threads has no effect with a scheduler. Start its workers with --nthreads instead.",
            stacklevel=2,
        )

    entries = options.enter(specs)
    players = tuple(entry.agent for entry in entries)
    take_fingerprints = partial(Fingerprints.of, specs, players, options)
    plan = Plan(
        agents=_named(entries, names),
        rules=options.rules,
        seed=options.seed,
        games=options.deals * options.rules.players,
        observation=options.encoding.name,
        judge=options.luck.entrant if options.luck else None,
        version=__version__,
        mixed=bool(mixed),
        on_illegal=None if options.on_illegal == "raise" else options.on_illegal,
        fingerprints=None if out is None else take_fingerprints(),
    )

    users_code = [*specs, observation, luck_adjusted]
    if out is None:
        return _Field(players, plan, options).standings(scheduler, users_code)

    former_names = _all_different(names or list(map(_former_name, specs, entries)))
    with locked_folder(out) as path:
        folder = TournamentFolder(path, plan, former_names)
        try:
            field = _Field(players, folder.plan, options)
            standings = field.standings(scheduler, users_code, folder)
        finally:
            folder.note_changes_in_play(take_fingerprints())
        write_reports(standings, path)
    return standings


@dataclass(frozen=True)
class _Field:
    """All that it takes to play any part, here or on a worker."""

    players: tuple[SeatedAgent, ...]
    plan: Plan
    options: MatchOptions

    def standings(
        self, scheduler: str | None, users_code: list[Any], folder: TournamentFolder | None = None
    ) -> Standings:
        """Play all that the folder does not hold yet. A cluster is sent the user's code."""
        played = {} if folder is None else dict(folder.played)
        parts = self.plan.parts()
        left = [part for part in parts if part not in played]
        self.options.prepare(self.players)

        if scheduler is None:
            # The matches among our own agents come together, so that they can share the threads.
            finishing = self._play(sorted(left, key=self._seats_users_code))
        else:
            finishing = self._play_on_cluster(left, scheduler, users_code)

        bar = progress_bar("Tournament", len(parts), self.options.progress)
        with closing(finishing), bar as report:
            report(len(played))
            for part, totals in finishing:
                played[part] = totals
                if folder is not None:
                    folder.keep(part, totals)
                report(len(played))

        # In their own order, so that it does not matter which part finished first.
        return standings_of(self.plan, {part: played[part] for part in parts}, self.options)

    def _play_on_cluster(
        self, parts: Sequence[Part], scheduler: str, users_code: list[Any]
    ) -> Generator[tuple[Part, Totals], None, None]:
        # A worker plays a part on each of its own threads, so a part gets no more than that one.
        options = copy.copy(self.options)
        options.threads = 1
        on_worker = replace(self, options=options)
        with closing(run_jobs(on_worker._play_one, parts, scheduler, users_code)) as jobs:
            for index, totals in jobs:
                yield parts[index], totals

    def _play_one(self, part: Part) -> Totals:
        [(_, totals)] = self._play([part])
        return totals

    def _play(self, parts: Sequence[Part]) -> Generator[tuple[Part, Totals], None, None]:
        is_mixed = self.plan.mixed
        referee = Referee(
            self.options.threads, self.options.luck, scores_everyone=is_mixed, measures_regret=True
        )
        with closing(referee.played(self._portions(parts))) as played:
            for part in parts:
                each = [Totals.of(next(played), is_mixed) for _ in portions(part.numbers)]
                yield part, sum(each[1:], each[0])

    def _portions(self, parts: Sequence[Part]) -> Iterator[Portion]:
        for part in parts:
            agent, *against = (self.players[number].fresh() for number in part.seating)
            if len(against) == 1:
                against *= self.plan.rules.players - 1
            match = self.options.match([agent, *against], self.plan.seed_of(part.seating))
            for numbers in portions(part.numbers):
                yield Portion(match, numbers)

    def _seats_users_code(self, part: Part) -> bool:
        return not may_share_threads(*(self.players[number] for number in part.seating))


def _listed(agents: Agents) -> tuple[list[AgentSpec], list[str] | None]:
    """The agents, and their names if a mapping gives them."""
    specs = []
    names = None
    if isinstance(agents, Mapping):
        specs = list(agents.values())
        names = [str(name) for name in agents]
    elif isinstance(agents, Iterable) and not isinstance(agents, str):
        specs = list(agents)

    if not 2 <= len(specs) <= MOST_AGENTS:
        raise ArgumentError(
            f"A tournament needs two or more agents, and at most {MOST_AGENTS}, such as greedy "
            f"and heuristic, not {shown(agents)}."
        )
    return specs, names


def _named(entries: list[Entry], names: list[str] | None) -> tuple[Entrant, ...]:
    entrants = [entry.entrant for entry in entries]
    return under_names(entrants, _all_different(names or [one.name for one in entrants]))


def _all_different(names: list[str]) -> list[str]:
    """A second `greedy` becomes `greedy (2)`."""
    return numbered(list(range(len(names))), names)


def _former_name(spec: AgentSpec, entry: Entry) -> str:
    """What 0.2 called an agent. It knew a user's function or object by its bare name."""
    if isinstance(spec, str | os.PathLike) or not entry.agent.is_users_code:
        return entry.entrant.name
    own = inspect.unwrap(spec)
    name = getattr(own, "name", None)
    return name if isinstance(name, str) else getattr(own, "__name__", type(own).__name__)
