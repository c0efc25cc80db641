"""`trefliki eval`"""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trefliki.cli.options import Adjusted, Encoding, Games, Json, Seed, with_rules
from trefliki.errors import ArgumentError
from trefliki.game.options import Rules, describe

if TYPE_CHECKING:
    from trefliki.arena import Evaluation

_MISTAKES_SHOWN = 5


@with_rules()
def command(
    agent: Annotated[
        str, typer.Argument(help="A name, an agent file, a run folder or package.module:name.")
    ],
    rules: Rules,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="<str>", help="The agent in every other seat.  [default: heuristic]"),
    ] = None,
    games: Games = None,
    precision: Annotated[
        float | None,
        typer.Option(help="Play enough games for an interval of so many points either way."),
    ] = None,
    seed: Seed = 0,
    luck_adjusted: Adjusted = False,
    save_games: Annotated[
        Path | None, typer.Option(help="Write a record of every game into this folder.")
    ] = None,
    observation: Encoding = "features",
    json: Json = False,
) -> None:
    """Measure an agent's win rate against another, with a 95% interval."""
    from trefliki.arena import evaluate

    opponent, *more = against or ["heuristic"]
    if more:
        raise ArgumentError("eval takes one --against. To compare several agents, use tournament.")
    # Whatever a user's policy prints must not end up inside the JSON.
    with redirect_stdout(sys.stderr):
        result = evaluate(
            agent,
            opponent,
            rules=rules,
            games=games,
            precision=precision,
            seed=seed,
            luck_adjusted=luck_adjusted,
            save_games=save_games,
            observation=observation,
            progress=True,
        )
    print(result.to_json().rstrip() if json else "\n".join(_lines(result)))


def _lines(result: "Evaluation") -> Iterator[str]:
    yield (
        f"{result.agent.name} against {result.against.name}: {describe(result.rules)}, "
        f"{result.games:,} games, seed {result.seed}\n"
    )
    yield _row("Win rate", result.win_rate, result.interval, f"fair share {result.fair_share:.1%}")
    if luck := result.luck_adjusted:
        worth = f"as sure as {luck.gain:,.1f} times the games"
        yield _row("Luck-adjusted", luck.win_rate, luck.interval, worth)
    if exact := result.against_perfect:
        best = f"{exact.best_share:.1%} of {exact.decisions:,} decisions were best"
        yield _row("From regret", exact.win_rate, exact.interval, best)
    for seat in result.by_seat:
        yield _row(f"  as {seat.character}", seat.win_rate, seat.interval)
    yield (
        f"\nIntervals are 95%. A game took {result.throws_per_game:.1f} throws. The agent made "
        f"{result.captures_per_game:.2f} captures, and an opponent "
        f"{result.opponent_captures_per_game:.2f}."
    )
    if exact and exact.mistakes:
        yield "\nThe costliest mistakes, as arguments of Game:"
        for move in exact.mistakes[:_MISTAKES_SHOWN]:
            yield (
                f"{100 * move.cost:5.1f} points  pawns={move.pawns}, first={move.first}, "
                f"dice={list(move.dice)}  played {move.action}, best {move.best_action}"
            )


def _row(title: str, rate: float, interval: tuple[float, float], note: str = "") -> str:
    return f"{title:<15}{rate:7.2%}  ({interval[0]:.2%} to {interval[1]:.2%})  {note}".rstrip()
