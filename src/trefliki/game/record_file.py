"""The JSON form of a record. Reading one plays it through, so whatever loads is a legal game."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from trefliki.errors import RecordError, TreflikiError, shown, unknown, whole_number
from trefliki.game.game import Game, opening_of
from trefliki.game.moves import ACTIONS, SIX
from trefliki.game.rules import OPTIONS, Rules, rules_from

FORMAT = "trefliki record"
VERSION = 1
_KEYS = ("format", "format_version", "rules", "names", "start", "throws", "end")

# The player, the die, and the action if the throw could be used.
_Entry = tuple[int, int, int | None]


def text_of(game: Game, names: tuple[str, ...]) -> str:
    """A line for each key and for each throw."""
    pawns, first = opening_of(game)
    head = {
        "format": FORMAT,
        "format_version": VERSION,
        "rules": {option: getattr(game.rules, option) for option in OPTIONS},
        "names": names,
        "start": {"pawns": pawns, "first": first},
    }
    lines = [f'  "{key}": {json.dumps(value, ensure_ascii=False)},' for key, value in head.items()]
    throws = ",\n".join(f"    {json.dumps(throw[:3])}" for throw in game.history)
    end = json.dumps(_ending(game))
    return "\n".join(["{", *lines, '  "throws": [', throws, "  ],", f'  "end": {end}', "}\n"])


def game_in(text: str, source: str) -> tuple[Game, tuple[str, ...]]:
    """The game and the names that a text holds, or a `RecordError` that names the place."""
    document = _parsed(text, source)
    with _at(source):
        _check_format(document)
        _table(document, _KEYS)
    with _at(f"{source}, rules"):
        rules = rules_from(_table(document["rules"]))
    with _at(source):
        names = checked_names(document["names"], rules)
        if not isinstance(document["throws"], list):
            raise RecordError(f"throws must be a list, not {shown(document['throws'])}.")
    entries = []
    for number, entry in enumerate(document["throws"], 1):
        with _at(f"{source}, throw {number}"):
            entries.append(_entry(entry, rules))
    with _at(f"{source}, end"):
        end = _table(document["end"], ("throws", "pawns", "player", "die", "winner"))
        stated = whole_number("throws", end["throws"], 0)
        waiting = whole_number("die", end["die"], 0, SIX)
    if len(entries) < stated:
        raise RecordError(
            f"{source} is cut short after throw {len(entries)} of {stated}. Use a complete copy."
        )
    with _at(f"{source}, start"):
        start = _table(document["start"], ("pawns", "first"))
        dice = [die for _, die, _ in entries] + [waiting or SIX]
        game = Game(rules, 0, start["pawns"], whole_number("first", start["first"], 0), dice)
    _play(game, entries, source)
    for key, value in _ending(game).items():
        if end[key] != value:
            raise RecordError(
                f"{source}, end: after throw {len(entries)} the game has {key} {value}, but the "
                f"record says {shown(end[key])}. It is cut short or was edited; use the original."
            )
    return game, names


def checked_names(names: object, rules: Rules) -> tuple[str, ...]:
    listed: tuple[str, ...] = ()
    if isinstance(names, Iterable) and not isinstance(names, str | Mapping):
        listed = tuple(names)
    if len(listed) != rules.players or not all(isinstance(name, str) for name in listed):
        raise RecordError(
            f"names must be {rules.players} strings, one for each player, not {shown(names)}."
        )
    return listed


def _ending(game: Game) -> dict[str, Any]:
    return {
        "throws": len(game.history),
        "pawns": [list(pawns) for pawns in game.pawns],
        "player": game.player,
        "die": game.die,
        "winner": game.winner,
    }


def _play(game: Game, entries: list[_Entry], source: str) -> None:
    """Make the moves in a game that has the record's dice, and refuse the first that differs."""
    for _, _, action in entries:
        if action is not None:
            if action not in game.legal_actions():
                break
            game.play(action)
    # A wrong throw derails all that follow, so the first difference is the one to report.
    history = game.history
    for number, (player, die, action) in enumerate(entries):
        if number < len(history):
            if (player, die, action) == history[number][:3]:
                continue
            due, could_move = history[number].player, history[number].action is not None
        else:
            due, could_move = game.player, True
        if number >= len(history) and game.winner is not None:
            fault = f"the game is already over, won by player {game.winner}"
        elif player != due:
            fault = f"it is player {due}'s throw, not player {player}'s"
        elif action is None:
            fault = f"player {player} can use the {die}, and must move"
        elif not could_move:
            fault = f"action {action} is not legal, since player {player} cannot use a {die}"
        else:
            fault = (
                f"action {action} is not legal for player {player} with a {die} and pawns at "
                f"{game.pawns[player]}; the legal actions are {game.legal_actions()}"
            )
        raise RecordError(f"{source}, throw {number + 1}: {fault}. Use the record as it was saved.")


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except TreflikiError as problem:
        raise RecordError(f"{place}: {problem}") from None


def _parsed(text: str, source: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as problem:
        unfinished = problem.pos >= len(text.rstrip()) or problem.msg.startswith("Unterminated")
        cause = "the record is cut short here" if unfinished else "this is not valid JSON"
        raise RecordError(
            f"{source}, line {problem.lineno}, column {problem.colno}: {cause} ({problem.msg}). "
            "Use a complete copy of a saved game."
        ) from None
    except RecordError as problem:
        raise RecordError(f"{source}: {problem}") from None
    except (RecursionError, ValueError):
        raise RecordError(
            f"{source} is nested too deeply, or holds too long a number, to be a record. "
            "Check that it is the right file."
        ) from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = {}
    for key, value in pairs:
        if key in table:
            raise RecordError(f"The key {shown(key)} appears twice. Keep one of them.")
        table[key] = value
    return table


def _check_format(document: Any) -> None:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise RecordError(
            f'This is not a game record, which is a JSON object with "format": "{FORMAT}". '
            "Check that it is the right file."
        )
    version = whole_number("format_version", document.get("format_version", VERSION), 1)
    if version != VERSION:
        raise RecordError(
            f"The record has format_version {shown(version)}, and this release reads {VERSION}. "
            "Upgrade trefliki."
        )


def _table(value: Any, keys: tuple[str, ...] = ()) -> dict[str, Any]:
    """A JSON object, with exactly the `keys` if any are given."""
    if not isinstance(value, dict):
        raise RecordError(f"Expected a JSON object, not {shown(value)}.")
    for key in value:
        if keys and key not in keys:
            raise RecordError(unknown("key", key, keys))
    for key in keys:
        if key not in value:
            raise RecordError(f"The key {key!r} is missing. Use a complete copy.")
    return value


def _entry(entry: Any, rules: Rules) -> _Entry:
    if not isinstance(entry, list) or len(entry) != 3:
        raise RecordError(f"Expected [player, die, action or null], not {shown(entry)}.")
    player, die, action = entry
    return (
        whole_number("The player", player, 0, rules.players - 1),
        whole_number("The die", die, 1, SIX),
        None if action is None else whole_number("The action", action, 0, ACTIONS - 1),
    )
