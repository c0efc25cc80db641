"""`trefliki exam`"""

from functools import partial
from typing import Annotated

from trefliki.cli.options import AnyAgent, EncodingName, Json, OnIllegal, number, show


def command(
    agent: AnyAgent,
    positions: Annotated[int | None, number("Ask only so many, always the same ones.")] = None,
    observation: EncodingName = "features",
    on_illegal: OnIllegal = "raise",
    json: Json = False,
) -> None:
    """Grade an agent's moves against perfect play, with two players and four pawns."""
    from trefliki.arena import exam

    options = {"observation": observation, "on_illegal": on_illegal}
    show(partial(exam, agent, positions, **options, progress=True), json)
