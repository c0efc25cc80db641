"""`trefliki tournament`"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from trefliki.cli.options import (
    Json,
    Keywords,
    Resume,
    Scheduler,
    show,
    with_match_options,
    with_rules,
)
from trefliki.inputs.messages import printable
from trefliki.rules.options import Rules
from trefliki.system.stopping import note_on_stop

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
@with_match_options(but=("precision", "starts"))
def command(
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
