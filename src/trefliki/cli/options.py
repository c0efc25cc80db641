"""The options that commands share: single ones, the rules, and those of a match."""

import functools
import inspect
import sys
from collections.abc import Callable, Collection
from contextlib import redirect_stdout
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, NamedTuple

import typer

from trefliki.errors import ArgumentError
from trefliki.inputs.checks import int_if_whole
from trefliki.inputs.messages import shown
from trefliki.rules.options import HOUSE_RULES, Rules, rules_from

Command = Callable[..., None]
Keywords = dict[str, Any]


def whole(text: str | int) -> int:
    """A whole number as people type it, such as 10_000 or 1e4."""
    try:
        value = int_if_whole(Decimal(text))
    except (InvalidOperation, ValueError):
        value = None
    if not isinstance(value, int):
        raise typer.BadParameter(f"{shown(text)} is not a whole number.")
    return value


def number(help: str, **more: Any) -> Any:
    return typer.Option(help=help, parser=whole, metavar="<int>", **more)


AnyAgent = Annotated[
    str,
    typer.Argument(
        help="A name, an agent file, a run folder or module:name, perhaps with @epsilon=0.1."
    ),
]
Against = Annotated[
    list[str] | None,
    typer.Option(
        metavar="<str>",
        help="The agent in every other seat, or once for each.  [default: heuristic]",
    ),
]
OnIllegal = Annotated[str, typer.Option(help="For an illegal answer: raise, forfeit or random.")]
EncodingName = Annotated[
    str, typer.Option(help="The encoding that your own policy is called with.")
]
Threads = Annotated[
    int | None, number("Use at most so many threads.  [default: one for each core]")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Scheduler = Annotated[str | None, typer.Option(help="A Dask scheduler, as tcp://127.0.0.1:8786.")]
Resume = Annotated[
    bool, typer.Option("--resume", help="Also use the stored work that your own code took part in.")
]
SavedGame = Annotated[str, typer.Argument(help="A saved game.")]
ConfigName = Annotated[str, typer.Argument(help="A TOML file, or a shipped config such as quick.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key, such as rules.players=4."),
]


class _Option(NamedTuple):
    annotation: Any
    default: Any = None


def _optional(kind: type, help: str) -> _Option:
    option = number(help) if kind is int else typer.Option(help=help, show_default=False)
    return _Option(Annotated[kind | None, option])


_MATCH_OPTIONS = {
    "games": _optional(int, "Games in a match.  [default: 12000]"),
    "precision": _optional(float, "Play enough games for so many points either way."),
    "seed": _Option(Annotated[int, number("Fixes the dice.")], 0),
    "luck_adjusted": _Option(
        Annotated[bool, typer.Option("--luck-adjusted", help="Take out the dice's share too.")],
        False,
    ),
    "judge": _optional(str, "Take out the luck as this agent judges it."),
    "observation": _Option(EncodingName, "features"),
    "starts": _optional(str, "The module:name of positions to start from."),
    "on_illegal": _Option(OnIllegal, "raise"),
    "threads": _Option(Threads),
}


def with_match_options(but: Collection[str] = ()) -> Callable[[Command], Command]:
    """Give a command the options of a match, in place of its parameter `match`.

    That gets those which differ from their defaults, as keywords of `evaluate`.
    """
    options = {name: option for name, option in _MATCH_OPTIONS.items() if name not in but}

    def keywords(given: Keywords) -> Keywords:
        if "judge" in given:
            given["luck_adjusted"] = given.pop("judge")
        return given

    return _spread_out("match", options, keywords)


def with_rules(players: int = 4, needs: str = "") -> Callable[[Command], Command]:
    """Give a command one option for each rule, in place of its parameter `rules`."""
    options = {
        "players": _optional(int, f"2 to 4.  [default: {players}]"),
        "pawns": _optional(int, "1 to 4 for each player.  [default: 4]"),
        "preset": _optional(str, "trefliki or maedn.  [default: trefliki]"),
        "characters": _optional(str, "Who plays, such as Treflik,Rudolf."),
    }
    for name, rule in HOUSE_RULES.items():
        options[name] = _optional(type(rule["choices"][0]), rule["help"])

    def rules(given: Keywords) -> Rules:
        if needs and needs not in given:
            raise ArgumentError(f"Say which game you mean, with --{needs}.")
        if "characters" in given:
            given["characters"] = given["characters"].split(",")
        else:
            given.setdefault("players", players)
        return rules_from(given)

    return _spread_out("rules", options, rules)


def _spread_out(
    parameter: str, options: dict[str, _Option], gather: Callable[[Keywords], Any]
) -> Callable[[Command], Command]:
    """Typer sees `options` in place of a `parameter`, which `gather` makes of the given ones."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            values = {name: arguments.pop(name) for name in options}
            given = {name: one for name, one in values.items() if one != options[name].default}
            command(**{parameter: gather(given)}, **arguments)

        own = inspect.signature(command).parameters
        parameters = [one for name, one in own.items() if name != parameter]
        for name, (annotation, default) in options.items():
            kind = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(name, kind, default=default, annotation=annotation))
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in parameters}
        return run

    return decorate


def one_or_each(agents: list[str] | None, usual: str) -> str | list[str]:
    """A repeated option as `against` takes it: one agent for all other seats, or a list."""
    if not agents:
        return usual
    return agents[0] if len(agents) == 1 else agents


def show(work: Callable[[], Any], json: bool) -> None:
    """Print a result. Whatever a user's policy prints must not end up inside it."""
    with redirect_stdout(sys.stderr):
        result = work()
    print(result.to_json().rstrip() if json else result)
