"""`trefliki eval`"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from trefliki.cli.exploit import show_exact_match
from trefliki.cli.options import (
    Against,
    AnyAgent,
    Json,
    Keywords,
    one_or_each,
    show,
    with_match_options,
    with_rules,
)
from trefliki.errors import ArgumentError
from trefliki.rules.options import Rules
from trefliki.system.stopping import note_on_stop
from trefliki.system.threads import limited_threads, thread_count

SaveGames = Annotated[
    Path | None, typer.Option(help="Write a record of every game into this folder.")
]
Exact = Annotated[
    bool,
    typer.Option("--exact", help="Compute the rate exactly, for two players with up to 3 pawns."),
]


@with_rules()
@with_match_options()
def command(
    agent: AnyAgent,
    rules: Rules,
    match: Keywords,
    against: Against = None,
    save_games: SaveGames = None,
    exact: Exact = False,
    json: Json = False,
) -> None:
    """Measure an agent's win rate against others, with a 95% interval."""
    from trefliki.arena import evaluate

    opponents = one_or_each(against, "heuristic")
    if save_games is not None:
        match["save_games"] = save_games
    work = partial(evaluate, agent, opponents, rules=rules, progress=True, **match)

    if exact:
        _show_exactly(agent, opponents, rules, match, json)
    elif save_games is None:
        show(work, json)
    else:
        with note_on_stop(f"The games that had ended are in {save_games}."):
            show(work, json)


def _show_exactly(
    agent: str, opponents: str | list[str], rules: Rules, match: Keywords, json: bool
) -> None:
    observation = match.pop("observation", "features")
    threads = thread_count(match.pop("threads", None))
    if isinstance(match.get("luck_adjusted"), str):
        match["judge"] = match.pop("luck_adjusted")
    if match:
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in match)
        raise ArgumentError(f"--exact plays no games, so {flags} cannot apply. Leave one out.")

    with limited_threads(threads):
        show_exact_match(agent, opponents, rules, observation, json)
