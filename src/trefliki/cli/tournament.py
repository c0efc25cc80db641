"""`trefliki tournament`"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from trefliki.cli.options import (
    Adjusted,
    EncodingName,
    Games,
    Json,
    LuckJudge,
    Scheduler,
    Seed,
    show,
    with_rules,
)
from trefliki.game.options import Rules
from trefliki.support.messages import printable
from trefliki.support.stopping import note_on_stop


@with_rules()
def command(
    agents: Annotated[list[str], typer.Argument(help="Two or more agents, as for eval.")],
    rules: Rules,
    games: Games = None,
    seed: Seed = 0,
    luck_adjusted: Adjusted = False,
    judge: LuckJudge = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A folder for JSON, CSV and a plot. A tournament carries on from it."),
    ] = None,
    scheduler: Scheduler = None,
    observation: EncodingName = "features",
    json: Json = False,
) -> None:
    """Play a round robin, rate the agents, and say which differences are real."""
    from trefliki.arena import tournament

    work = partial(
        tournament,
        agents,
        rules=rules,
        games=games,
        seed=seed,
        luck_adjusted=judge or luck_adjusted,
        out=out,
        scheduler=scheduler,
        observation=observation,
        progress=True,
    )
    with note_on_stop(
        "Repeat the command to carry on." if out else "With --out, it could carry on."
    ):
        show(work, json)
    if not json:
        print(
            f"\nThe results are in {printable(str(out), 1000)}"
            if out
            else "\nAdd --out DIR for JSON, CSV and a plot."
        )
