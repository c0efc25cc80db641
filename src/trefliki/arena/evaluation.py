"""`evaluate`: one agent against a table of others."""

from contextlib import closing, nullcontext
from dataclasses import replace
from typing import Any

from trefliki.agents.agent import AgentSpec
from trefliki.arena.conditions import Conditions
from trefliki.arena.results import Evaluation
from trefliki.arena.totals import Totals
from trefliki.errors import FolderError
from trefliki.game.options import Rules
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
    progress: bool = False,
) -> Evaluation:
    """Play an agent against a table of others, in every seat with the same dice.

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
        progress: Show a progress bar on standard error.
    """
    conditions = Conditions(
        against, rules, games, precision, seed, luck_adjusted, observation, starts, on_illegal
    )
    (match, entrant), totals = conditions.match_of(agent), Totals()
    with nullcontext() if save_games is None else locked_folder(save_games) as folder:
        if folder and any(folder.glob("game-*.json")):
            raise FolderError(f"{folder} already holds saved games. Choose another folder.")
        with closing(conditions.portions([match], progress)) as parts:
            for numbers in parts:
                totals += Totals.play(match, numbers, conditions.luck, folder)
    result = totals.result(
        entrant, conditions.against, match.rules, conditions.seed, conditions.luck
    )
    return replace(result, **conditions.details)
