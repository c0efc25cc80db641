"""`trefliki analyse`"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trefliki.cli.options import Json, SavedGame
from trefliki.view.words import throw_words

if TYPE_CHECKING:
    from trefliki.arena.analysis import Analysis


def command(
    record: SavedGame,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the chances to this .png, .svg or .pdf file.")
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(help="An agent that knows winning chances.  [default: the best at hand]"),
    ] = None,
    json: Json = False,
) -> None:
    """Go through a saved game: winning chances, each player's luck, and their mistakes."""
    from trefliki.arena.analysis import analyse

    analysis = analyse(record, judge)
    if plot is not None:
        analysis.save_plot(plot)
    if json:
        print(analysis.to_json())
    else:
        print(*_moves(analysis), "", analysis, sep="\n")


def _moves(analysis: "Analysis") -> Iterator[str]:
    rules = analysis.record.rules
    costs = {mistake.throw: mistake.cost for mistake in analysis.mistakes}

    def row(number: int, text: str) -> str:
        chances = "".join(f"{chance:10.1%}" for chance in analysis.chances[number])
        cost = f"  (cost {100 * costs[number]:.1f})" if number in costs else ""
        return f"{number:5}{chances}  {text}{cost}"

    yield "Throw" + "".join(f"{character:>10}" for character in rules.characters)
    yield row(0, "Before the first throw")
    for number, throw in enumerate(analysis.record.throws, 1):
        if throw.action is not None:
            yield row(number, throw_words(throw, rules))
