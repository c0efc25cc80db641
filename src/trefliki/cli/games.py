"""The commands for single games: `play`, `serve`, `replay` and `analyse`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trefliki.cli.options import Json, SavedGame, number, with_rules
from trefliki.game.record import Record
from trefliki.inputs.messages import printable
from trefliki.rules.options import Rules
from trefliki.view.screen import RENDER_FPS
from trefliki.view.words import throw_words
from trefliki.web.server import serve

if TYPE_CHECKING:
    from trefliki.arena.analysis import Analysis


@with_rules()
def play_command(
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


def serve_command(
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


def replay_command(
    record: SavedGame,
    out: Annotated[Path | None, typer.Option(help="Write a GIF to this file instead.")] = None,
    fps: Annotated[int, number("Moves a second, from 1 to 50.")] = RENDER_FPS,
) -> None:
    """Show a saved game in the terminal, or write it as a GIF."""
    from trefliki.view.film import save_gif, show_replay

    if out is None:
        show_replay(Record.load(record), fps)
    else:
        save_gif(Record.load(record), out, fps)
        print(f"Wrote {printable(str(out), 1000)}")


def analyse_command(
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

    def row(throws: int, text: str) -> str:
        chances = "".join(f"{chance:10.1%}" for chance in analysis.chances[throws])
        cost = f"  (cost {100 * costs[throws]:.1f})" if throws in costs else ""
        return f"{throws:5}{chances}  {text}{cost}"

    yield "Throw" + "".join(f"{character:>10}" for character in rules.characters)
    yield row(0, "Before the first throw")
    for throws, throw in enumerate(analysis.record.throws, 1):
        if throw.action is not None:
            yield row(throws, throw_words(throw, rules))
