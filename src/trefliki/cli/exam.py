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
    positions: Annotated[int | None, number("Ask only so many, always the same ones.")] = None,
    judge: ExamJudge = None,
    observation: EncodingName = "features",
    on_illegal: OnIllegal = "raise",
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Grade an agent by the winning chances that its moves give away."""
    from trefliki.arena import exam

    work = partial(
        exam,
        agent,
        positions,
        rules,
        judge,
        observation=observation,
        on_illegal=on_illegal,
        threads=threads,
        progress=True,
    )
    show(work, json)
