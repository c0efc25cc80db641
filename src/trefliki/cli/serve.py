"""`trefliki serve`"""

from typing import Annotated

import typer

from trefliki.cli.options import number
from trefliki.web.server import serve


def command(
    port: Annotated[int, number("0 takes any free one.")] = 8000,
    agent: Annotated[
        list[str] | None,
        typer.Option(help="Offer this agent beside the built-in ones. May be repeated."),
    ] = None,
    host: Annotated[
        str, typer.Option(help="0.0.0.0 lets in a phone, and anyone else on your network.")
    ] = "127.0.0.1",
    seed: Annotated[int | None, number("Fixes the dice of every game.")] = None,
) -> None:
    """Play, watch and analyse games in a browser."""
    serve(port, agent or [], host, seed)
