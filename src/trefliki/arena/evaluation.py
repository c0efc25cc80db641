"""`evaluate`: one agent against a table of others."""

from contextlib import closing, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from trefliki.agents.agent import AgentSpec
from trefliki.arena.options import checked_options
from trefliki.arena.playing import Measures, perfect_opponent
from trefliki.arena.results import Evaluation
from trefliki.arena.seating import enter_table, match_of, play_matches
from trefliki.arena.totals import Totals
from trefliki.errors import FolderError
from trefliki.rules.options import Rules
from trefliki.storage.files import PathLike
from trefliki.storage.folders import locked_folder


def evaluate(
    agent: AgentSpec,
    against: AgentSpec = "heuristic",
    *,
    rules: Rules | None = None,
    games: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    luck_adjusted: bool | AgentSpec = False,
    save_games: PathLike | None = None,
    observation: Any = "features",
    starts: Any = None,
    on_illegal: str = "raise",
    threads: int | None = None,
    progress: bool = False,
) -> Evaluation:
    """Play an agent against a table of others, in every seat with the same dice.

    At a table with an agent that has memory, every game has dice of its own.

    Args:
        agent: Anything that `load_agent` takes.
        against: The same for every other seat, or a list with one for each, clockwise from the
            agent. `"perfect"` adds `against_perfect` to the result.
        rules: By default four players and the rule sheet.
        games: By default 12,000. Rounded up to a multiple of the number of players.
        precision: In place of `games`: the half-width that the interval may have, in percentage
            points. With `luck_adjusted`, it is that interval's.
        seed: Fixes the dice.
        luck_adjusted: Also estimate the win rate with the dice's share taken out. True judges
            luck quickly, by `expert`. Naming a judge, such as `"expert"`, `"master"` or
            `"perfect"`, takes longer and saves more games.
        save_games: A folder that gets a record of every game.
        observation: The encoding that a function is called with, or that your own network learnt
            on.
        starts: `Positions` or a function, as for an environment. Each deal draws one.
        on_illegal: What an agent's masked or unreadable answer leads to: `"raise"`, `"forfeit"`,
            or a `"random"` move. The result counts them.
        threads: The most threads to use. By default, one for each core that this process may
            use. The result is the same for any number. Your own code is only ever called from
            the thread that called `evaluate`.
        progress: Show a progress bar on standard error.

    Returns:
        The win rate with its 95% interval, and all that is needed to repeat the match.

    Raises:
        ArgumentError: An option is impossible, or both `games` and `precision` are given.
        AgentError: An agent cannot be loaded, fails, or gives an illegal answer.
        FolderError: `save_games` already holds saved games.
    """
    options = checked_options(
        rules=rules,
        games=games,
        precision=precision,
        seed=seed,
        luck_adjusted=luck_adjusted,
        starts=starts,
        on_illegal=on_illegal,
        threads=threads,
        progress=progress,
    )
    [entry], opponents = enter_table([agent], against, observation, options)
    match = match_of([one.agent for one in (entry, *opponents)], options.seed, options)
    measures = Measures(options.luck, regret_by=perfect_opponent(match))

    totals = Totals()
    outcomes = []
    with nullcontext() if save_games is None else locked_folder(save_games) as folder:
        if folder and any(folder.glob("game-*.json")):
            raise FolderError(f"{folder} already holds saved games. Choose another folder.")
        with closing(play_matches([replace(match, folder=folder)], measures, options)) as portions:
            for played in portions:
                totals += Totals.of(played)
                outcomes.append(played.winners == 0)

    fields = options.result_fields([opponent.entrant for opponent in opponents])
    return totals.result(entry.entrant, options.luck, outcomes=np.concatenate(outcomes), **fields)
