"""`trefliki play`"""

from pathlib import Path
from typing import Annotated

import typer

from trefliki.cli.options import number, with_rules
from trefliki.rules.options import Rules


@with_rules()
def command(
    rules: Rules,
    against: Annotated[
        list[str] | None,
        typer.Option(
            help="The agent in every other seat, or once for each, clockwise.  [default: expert]"
        ),
    ] = None,
    seat: Annotated[int, number("Your player number, clockwise from Treflik.")] = 0,
    seed: Annotated[int | None, number("Fixes the dice.")] = None,
    out: Annotated[Path | None, typer.Option(help="Save the record here without asking.")] = None,
) -> None:
    """Play against agents in the terminal."""
    from trefliki.cli.terminal_game import play

    play(rules, against or ["expert"], seat, seed, out)
