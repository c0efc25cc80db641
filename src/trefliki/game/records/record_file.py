"""The JSON form of a record. Reading one plays it through, so whatever loads is a legal game."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictInt

from trefliki.errors import PositionError, RecordError
from trefliki.game.board import SIX
from trefliki.game.game import Game, opening_of
from trefliki.game.options import Rules, stored_options
from trefliki.storage.versioned import from_json, header
from trefliki.support.messages import shown
from trefliki.support.reasons import with_reason

_BEFORE_A_THROW = (
    2  # The version that may end there. Other records stay readable by older releases.
)
_Die = Annotated[StrictInt, Field(ge=1, le=SIX)]
_Entry = tuple[StrictInt, _Die, StrictInt | None]  # The player, the die, and any action.


class _Object(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Start(_Object):
    pawns: Any
    first: StrictInt


class _End(_Object):
    throws: StrictInt
    pawns: Any
    player: Any
    die: Annotated[StrictInt, Field(ge=0, le=SIX)]
    winner: Any


class _Stored(_Object):
    rules: Rules
    names: list[str]
    start: _Start
    throws: list[_Entry]
    end: _End


def text_of(game: Game, names: tuple[str, ...], length: int, die: int) -> str:
    """A line for each key and for each throw."""
    start = {"pawns": opening_of(game).pawns, "first": opening_of(game).player}
    version = _BEFORE_A_THROW if game.winner is None and not die else 1
    head = header("record", version) | {
        "rules": stored_options(game.rules),
        "names": names,
        "start": start,
    }
    lines = [f'  "{key}": {json.dumps(value, ensure_ascii=False)},' for key, value in head.items()]
    throws = ",\n".join(f"    {json.dumps(throw[:3])}" for throw in game.history[:length])
    end = json.dumps(_ending(game, length, die))
    return "\n".join(["{", *lines, '  "throws": [', throws, "  ],", f'  "end": {end}', "}\n"])


def game_in(content: bytes, source: str) -> tuple[Game, list[str], int | None]:
    """A file's game and names, and its number of throws if it ends before one."""
    stored = from_json(content, source, "record", _Stored, RecordError, _BEFORE_A_THROW)
    entries, start, end = stored.throws, stored.start, stored.end
    if len(entries) < end.throws:
        message = f"{source} is cut short after throw {len(entries)} of {end.throws}."
        raise with_reason(RecordError(f"{message} Use a whole copy."), "cutShort")
    try:
        dice = [die for _, die, _ in entries] + [end.die or SIX]
        game = Game(stored.rules, 0, start.pawns, start.first, dice)
    except PositionError as problem:
        raise with_reason(RecordError(f"{source}, start: {problem}"), "damaged") from None
    _play(game, entries, source)
    is_open = game.winner is None and not end.die
    length, die = (len(entries), 0) if is_open else (len(game.history), game.die)
    for key, value in _ending(game, length, die).items():
        if (stated := getattr(end, key)) != value:
            mismatch = RecordError(
                f"{source}, end: after throw {len(entries)} the game has {key} {value}, but the "
                f"record says {shown(stated)}. It is cut short or was edited; use the original."
            )
            raise with_reason(mismatch, "damaged")
    return game, stored.names, length if is_open else None


def _ending(game: Game, length: int, die: int) -> dict[str, Any]:
    return {
        "throws": length,
        "pawns": [list(pawns) for pawns in game.pawns],
        "player": game.history[length].player if game.history[length:] else game.player,
        "die": die,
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
        message = f"{source}, throw {number + 1}: {fault}. Use the record as it was saved."
        raise with_reason(RecordError(message), "wrongThrow", throw=number + 1)
