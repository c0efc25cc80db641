"""`trefliki eval`"""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from trefliki.cli.options import (
    Adjusted,
    Against,
    AnyAgent,
    EncodingName,
    Games,
    Json,
    LuckJudge,
    OnIllegal,
    Precision,
    Seed,
    StartsName,
    one_or_each,
    show,
    with_rules,
)
from trefliki.game.options import Rules
from trefliki.support.stopping import note_on_stop


@with_rules()
def command(
    agent: AnyAgent,
    rules: Rules,
    against: Against = None,
    games: Games = None,
    precision: Precision = None,
    seed: Seed = 0,
    luck_adjusted: Adjusted = False,
    judge: LuckJudge = None,
    save_games: Annotated[
        Path | None, typer.Option(help="Write a record of every game into this folder.")
    ] = None,
    observation: EncodingName = "features",
    starts: StartsName = None,
    on_illegal: OnIllegal = "raise",
    json: Json = False,
) -> None:
    """Measure an agent's win rate against others, with a 95% interval."""
    from trefliki.arena import evaluate

    work = partial(
        evaluate,
        agent,
        one_or_each(against, "heuristic"),
        rules=rules,
        games=games,
        precision=precision,
        seed=seed,
        luck_adjusted=judge or luck_adjusted,
        save_games=save_games,
        observation=observation,
        starts=starts,
        on_illegal=on_illegal,
        progress=True,
    )
    with (
        note_on_stop(f"The games that had ended are in {save_games}.")
        if save_games
        else nullcontext()
    ):
        show(work, json)
