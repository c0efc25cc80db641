"""The commands that play matches: `eval`, `compare` and `tournament`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from trefliki.cli.answers import show_exact_match
from trefliki.cli.options import (
    Against,
    AnyAgent,
    Json,
    Keywords,
    Resume,
    Scheduler,
    one_or_each,
    show,
    with_match_options,
    with_rules,
)
from trefliki.errors import ArgumentError
from trefliki.inputs.messages import printable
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
Agents = Annotated[list[str], typer.Argument(help="Two or more agents, as for eval.")]
Mixed = Annotated[
    bool,
    typer.Option("--mixed", help="Seat different agents at each table. --games is for each table."),
]
Out = Annotated[
    Path | None,
    typer.Option(help="A folder for JSON, CSV and a plot. A tournament carries on from it."),
]


@with_rules()
@with_match_options()
def eval_command(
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


@with_rules()
@with_match_options()
def compare_command(
    a: AnyAgent,
    b: AnyAgent,
    rules: Rules,
    match: Keywords,
    against: Against = None,
    json: Json = False,
) -> None:
    """Measure how much more often A wins than B, on the same deals against the same opponents."""
    from trefliki.arena import compare

    opponents = one_or_each(against, "heuristic")
    show(partial(compare, a, b, opponents, rules=rules, progress=True, **match), json)


@with_rules()
@with_match_options(but=("precision", "starts"))
def tournament_command(
    agents: Agents,
    rules: Rules,
    match: Keywords,
    mixed: Mixed = False,
    out: Out = None,
    resume: Resume = False,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Play a round robin, rate the agents, and say which differences are real."""
    from trefliki.arena import tournament

    if out is None:
        if_stopped = "With --out, it could carry on."
        afterwards = "Add --out DIR for JSON, CSV and a plot."
    else:
        if_stopped = "Repeat the command with --resume to carry on."
        afterwards = f"The results are in {printable(str(out), 1000)}"

    work = partial(
        tournament,
        agents,
        rules=rules,
        mixed=mixed,
        out=out,
        resume=resume,
        scheduler=scheduler,
        progress=True,
        **match,
    )
    with note_on_stop(if_stopped):
        show(work, json)
    if not json:
        print(f"\n{afterwards}")
