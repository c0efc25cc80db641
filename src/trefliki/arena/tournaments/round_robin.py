"""`tournament`: every agent against a table of every other, or beside them at mixed tables."""

import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.memory import in_two_places
from trefliki.arena.entrants import Entrant, Entry, enter_all
from trefliki.arena.match import portions
from trefliki.arena.options import MatchOptions, checked_options
from trefliki.arena.playing import Measures, Portion, perfect_opponent, play_portions
from trefliki.arena.seating import match_of, prepare
from trefliki.arena.totals import Totals
from trefliki.arena.tournaments.folder import Participants, TournamentFolder
from trefliki.arena.tournaments.plan import MOST_AGENTS, Part, Plan, check_mixed_tables
from trefliki.arena.tournaments.reports import write_reports
from trefliki.arena.tournaments.scoring import standings_of
from trefliki.arena.tournaments.standings import Standings
from trefliki.errors import ArgumentError
from trefliki.game.encoding import Encoding
from trefliki.inputs.checks import switch
from trefliki.inputs.labels import numbered
from trefliki.inputs.messages import shown
from trefliki.rules.options import Rules
from trefliki.storage.files import PathLike
from trefliki.storage.folders import locked_folder
from trefliki.system.cluster import run_jobs
from trefliki.system.progress import progress_bar
from trefliki.version import __version__

Finishing = Generator[tuple[Part, Totals], None, None]
Agents = Iterable[AgentSpec] | Mapping[str, AgentSpec]


def tournament(
    agents: Agents,
    *,
    rules: Rules | None = None,
    games: int | None = None,
    seed: int = 0,
    luck_adjusted: bool | AgentSpec = False,
    out: PathLike | None = None,
    resume: bool = False,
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
        resume: Also use the stored games in which your own code took part. It is asked about some
            sample positions, and where its answers have changed, its matches are played again.
            Code that plays by its own chance or memory is taken on your word.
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
        FolderError: `out` holds another tournament, or games of your own code without `resume`.
        ClusterError: The scheduler cannot be reached, has no workers, or cannot be sent an agent.
    """
    options = checked_options(
        rules=rules,
        games=games,
        seed=seed,
        luck_adjusted=luck_adjusted,
        on_illegal=on_illegal,
        threads=threads,
        progress=progress,
    )
    specs, names = _listed(agents)
    if switch("resume", resume) and out is None:
        raise ArgumentError("resume carries on from a folder. Name it with out= or --out.")
    if switch("mixed", mixed):
        check_mixed_tables(len(specs), options.rules.players)
    if scheduler is not None and threads is not None and options.threads > 1:
        warnings.warn(
            "threads has no effect with a scheduler. Start its workers with --nthreads instead.",
            stacklevel=2,
        )

    encoding = Encoding.of(observation)
    entries = enter_all(specs, options.rules, observation)
    players = tuple(entry.agent for entry in entries)
    plan = Plan(
        agents=_named(entries, names),
        rules=options.rules,
        seed=options.seed,
        games=options.deals * options.rules.players,
        observation=encoding.name,
        judge=options.luck.entrant if options.luck else None,
        version=__version__,
        mixed=bool(mixed),
        on_illegal=None if options.on_illegal == "raise" else options.on_illegal,
    )
    _refuse_single_memories(players, plan, is_for_cluster=scheduler is not None)
    prepare(players, options)

    play = partial(_play_here, players, plan, options)
    if scheduler is not None:
        users_code = [*specs, observation, luck_adjusted]
        play = partial(_play_on_cluster, players, plan, options, scheduler, users_code)
    if out is None:
        return _standings(plan, options, play)

    with locked_folder(out) as path:
        judge = options.luck.judge if options.luck else None
        participants = Participants(players, judge, encoding)
        folder = TournamentFolder(path, plan, participants, resume)
        standings = _standings(plan, options, play, folder)
        write_reports(standings, path)
    return standings


def _standings(
    plan: Plan,
    options: MatchOptions,
    play: Callable[[Sequence[Part]], Finishing],
    folder: TournamentFolder | None = None,
) -> Standings:
    """Play all that the folder does not hold yet."""
    played = {} if folder is None else dict(folder.played)
    parts = plan.parts()
    finishing = play([part for part in parts if part not in played])
    with closing(finishing), progress_bar("Tournament", len(parts), options.progress) as report:
        report(len(played))
        for part, totals in finishing:
            played[part] = totals
            if folder is not None:
                folder.keep(part, totals)
            report(len(played))

    # In their own order, so that it does not matter which part finished first.
    return standings_of(plan, {part: played[part] for part in parts}, options)


def _play_here(
    players: Sequence[SeatedAgent], plan: Plan, options: MatchOptions, parts: Sequence[Part]
) -> Finishing:
    # The matches among our own agents come together, so that they can share the threads.
    parts = sorted(parts, key=lambda part: any(players[at].is_users_code for at in part.seating))
    work = (portion for part in parts for portion in _portions(players, plan, options, part))
    with closing(play_portions(work, options.threads)) as played:
        for part in parts:
            each = [Totals.of(next(played), plan.mixed) for _ in portions(part.numbers)]
            yield part, sum(each[1:], each[0])


def _portions(
    players: Sequence[SeatedAgent], plan: Plan, options: MatchOptions, part: Part
) -> Iterator[Portion]:
    # A class makes new agents for each part, so that no part depends on those played before it.
    agent, *against = (players[number].renewed() for number in part.seating)
    if len(against) == 1:
        against *= plan.rules.players - 1
    match = match_of([agent, *against], plan.seed_of(part.seating), options)
    measures = Measures(options.luck, plan.mixed, regret_by=perfect_opponent(match))
    return (Portion(match, numbers, measures) for numbers in portions(part.numbers))


def _play_on_cluster(
    players: Sequence[SeatedAgent],
    plan: Plan,
    options: MatchOptions,
    scheduler: str,
    users_code: list[Any],
    parts: Sequence[Part],
) -> Finishing:
    # A worker plays a part on each of its own threads, so a part gets no more than that one.
    job = partial(_totals_of, players, plan, replace(options, threads=1))
    with closing(run_jobs(job, parts, scheduler, users_code)) as jobs:
        for index, totals in jobs:
            yield parts[index], totals


def _totals_of(
    players: Sequence[SeatedAgent], plan: Plan, options: MatchOptions, part: Part
) -> Totals:
    [(_, totals)] = _play_here(players, plan, options, [part])
    return totals


def _refuse_single_memories(
    players: Sequence[SeatedAgent], plan: Plan, is_for_cluster: bool
) -> None:
    """Now, and not once the other matches have been played."""
    for agent in players:
        if agent.is_single and is_for_cluster:
            raise in_two_places(agent, "on each of a cluster's workers")
        if agent.is_single and plan.rules.players > 2 and not plan.mixed:
            raise in_two_places(agent, f"in {plan.rules.players - 1} seats of one table")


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
    """All different: a second `greedy` becomes `greedy (2)`."""
    wishes = names or [entry.entrant.name for entry in entries]
    different = numbered([object() for _ in entries], wishes)
    return tuple(
        entry.renamed(name).entrant for entry, name in zip(entries, different, strict=True)
    )
