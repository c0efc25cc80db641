"""The options that commands share, the rules among them."""

import functools
import inspect
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from decimal import Decimal
from typing import Annotated, Any

import typer

from trefliki.errors import ArgumentError
from trefliki.game.options import HOUSE_RULES, rules_from
from trefliki.support.messages import shown

_OPTIONS: dict[str, tuple[Any, str]] = {
    "players": (int, "2 to 4.  [default: {players}]"),
    "pawns": (int, "1 to 4 for each player.  [default: 4]"),
    "preset": (str, "trefliki or maedn.  [default: trefliki]"),
    "characters": (str, "Who plays, such as Treflik,Rudolf."),
    **{name: (type(option["choices"][0]), option["help"]) for name, option in HOUSE_RULES.items()},
}


def whole(text: str | int) -> int:
    """A whole number as people type it, such as 10_000 or 1e4."""
    try:
        number = Decimal(text)
        if number.is_finite() and number.adjusted() < 1000 and number == int(number):
            return int(number)
    except ArithmeticError:
        pass
    raise typer.BadParameter(f"{shown(text)} is not a whole number.")


def number(help: str, **more: Any) -> Any:
    return typer.Option(help=help, parser=whole, metavar="<int>", **more)


def one_or_each(agents: list[str] | None, usual: str) -> str | list[str]:
    return agents if agents and len(agents) > 1 else (agents or [usual])[0]


def show(work: Callable[[], Any], json: bool) -> None:
    """Print a result. Whatever a user's policy prints must not end up inside it."""
    with redirect_stdout(sys.stderr):
        result = work()
    print(result.to_json().rstrip() if json else result)


AnyAgent = Annotated[
    str, typer.Argument(help="A name, an agent file, a run folder or module:name.")
]
Against = Annotated[
    list[str] | None,
    typer.Option(
        metavar="<str>",
        help="The agent in every other seat, or once for each.  [default: heuristic]",
    ),
]
Precision = Annotated[
    float | None, typer.Option(help="Play enough games for so many points either way.")
]
LuckJudge = Annotated[str | None, typer.Option(help="Take out the luck as this agent judges it.")]
StartsName = Annotated[str | None, typer.Option(help="The module:name of positions to start from.")]
OnIllegal = Annotated[str, typer.Option(help="For an illegal answer: raise, forfeit or random.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Seed = Annotated[int, number("Fixes the dice.")]
Games = Annotated[int | None, number("Games in a match.  [default: 12000]")]
Adjusted = Annotated[bool, typer.Option("--luck-adjusted", help="Take out the dice's share too.")]
EncodingName = Annotated[
    str, typer.Option(help="The encoding that your own policy is called with.")
]
Scheduler = Annotated[str | None, typer.Option(help="A Dask scheduler, as tcp://127.0.0.1:8786.")]
Threads = Annotated[
    int | None, number("Use at most so many threads.  [default: one for each core]")
]
SavedGame = Annotated[str, typer.Argument(help="A saved game.")]
ConfigName = Annotated[str, typer.Argument(help="A TOML file, or a shipped config such as quick.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key, such as rules.players=4."),
]

Command = Callable[..., None]


def with_rules(players: int = 4, needs: str = "") -> Callable[[Command], Command]:
    """Replace a command's `rules: Rules` parameter with one option for each rule."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            given = {name: arguments.pop(name) for name in _OPTIONS}
            chosen = {name: value for name, value in given.items() if value is not None}
            if needs and needs not in chosen:
                raise ArgumentError(f"Say which game you mean, with --{needs}.")
            if "characters" in chosen:
                chosen["characters"] = chosen["characters"].split(",")
            else:
                chosen.setdefault("players", players)
            command(rules=rules_from(chosen), **arguments)

        own = inspect.signature(command).parameters
        parameters = [parameter for name, parameter in own.items() if name != "rules"]
        for name, (kind, text) in _OPTIONS.items():
            option = (number if kind is int else typer.Option)(
                help=text.format(players=players), show_default=False
            )
            parameters.append(
                inspect.Parameter(
                    name,
                    inspect.Parameter.KEYWORD_ONLY,
                    default=None,
                    annotation=Annotated[kind | None, option],
                )
            )
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
