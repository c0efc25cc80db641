"""`trefliki exam`"""

from functools import partial
from typing import Annotated

import typer

from trefliki.cli.options import (
    AnyAgent,
    EncodingName,
    Json,
    OnIllegal,
    Threads,
    number,
    show,
    with_rules,
)
from trefliki.rules.options import Rules

ExamJudge = Annotated[
    str | None,
    typer.Option(help="Whose games and chances set the exam.  [default: perfect or master]"),
]


@with_rules(players=2)
def command(
    agent: AnyAgent,
    rules: Rules,
    positions: Annotated[
        int | None, number("Ask only so many, and play no games unless --games says so.")
    ] = None,
    judge: ExamJudge = None,
    games: Annotated[int | None, number("Games for the grade.  [default: 5000 or 1800]")] = None,
    seed: Annotated[int, number("Fixes the dice of those games.")] = 0,
    observation: EncodingName = "features",
    on_illegal: OnIllegal = "raise",
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Grade an agent against perfect play, and mark its moves in fixed positions."""
    from trefliki.arena import exam

    work = partial(
        exam,
        agent,
        positions,
        rules,
        judge,
        games,
        seed=seed,
        observation=observation,
        on_illegal=on_illegal,
        threads=threads,
        progress=True,
    )
    show(work, json)
