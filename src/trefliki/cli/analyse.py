"""`trefliki analyse`"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trefliki.cli.options import Json, SavedGame
from trefliki.view.words import for_console, move_words, throw_words, titles

if TYPE_CHECKING:
    from trefliki.play.analysis import Analysis

_MISTAKES_SHOWN = 10


def command(
    record: SavedGame,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the chances to this .png, .svg or .pdf file.")
    ] = None,
    json: Json = False,
) -> None:
    """Go through a saved game: winning chances, each player's luck, and their mistakes."""
    from trefliki.play.analysis import analyse

    analysis = analyse(record)
    if plot is not None:
        analysis.save_plot(plot)
    if json:
        print(analysis.to_json())
    else:
        print(for_console("\n".join([*_moves(analysis), "", *_verdict(analysis)])))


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


def _verdict(analysis: "Analysis") -> Iterator[str]:
    record = analysis.record
    players = titles(record.rules, record.names)
    width = max(map(len, players))
    yield f"{'':{width}}     Luck  Given away  Mistakes"
    for player, title in enumerate(players):
        mistakes = sum(mistake.played.player == player for mistake in analysis.mistakes)
        luck, given_away = 100 * analysis.luck[player], 100 * analysis.given_away[player]
        won = "  won" if player == record.winner else ""
        yield f"{title:{width}}{luck:+9.1f}{given_away:12.1f}{mistakes:10}{won}"
    if analysis.mistakes:
        yield "\nThe costliest mistakes:"
    for mistake in analysis.mistakes[:_MISTAKES_SHOWN]:
        yield (
            f"{100 * mistake.cost:5.1f}  at throw {mistake.throw}, "
            f"{throw_words(mistake.played, record.rules)}. "
            f"Better: {move_words(mistake.better, record.rules)}."
        )
    source = "exact" if analysis.judge == "perfect" else f"estimated by {analysis.judge}"
    yield f"\nLuck and costs are in percentage points of winning chances, {source}."
