"""The JSON form of a record. Reading one plays it through, so whatever loads is a legal game."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, StrictInt

from trefliki.errors import PositionError, RecordError
from trefliki.game.history import Throw, after_throw, legal_throws
from trefliki.game.state import State
from trefliki.inputs.messages import shown, with_reason
from trefliki.rules.board import SIX
from trefliki.rules.options import Rules, stored_options
from trefliki.rules.placement import sides_of
from trefliki.storage.versioned import from_json, header

# Only a record that ends before a throw needs it. The others stay readable by older releases.
_NEWEST_VERSION = 2
_Die = Annotated[StrictInt, Field(ge=1, le=SIX)]
_Entry = tuple[StrictInt, _Die, StrictInt | None]  # The player, the die, and any action.


class Content(NamedTuple):
    names: Sequence[str]
    opening: State
    throws: tuple[Throw, ...]
    end: State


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


def text_of(content: Content) -> str:
    """A line for each key and for each throw."""
    names, opening, throws, end = content
    ends_before_throw = end.winner is None and end.die is None
    head = header("record", _NEWEST_VERSION if ends_before_throw else 1)
    head["rules"] = stored_options(opening.rules)
    head["names"] = names
    head["start"] = {"pawns": opening.pawns, "first": opening.player}

    lines = ["{"]
    lines += [f'  "{key}": {json.dumps(value, ensure_ascii=False)},' for key, value in head.items()]
    lines.append('  "throws": [')
    lines.append(",\n".join(f"    {json.dumps(throw[:3])}" for throw in throws))
    lines.append("  ],")
    lines.append(f'  "end": {json.dumps(_ending(end, len(throws)))}')
    lines.append("}\n")
    return "\n".join(lines)


def parsed(content: bytes, source: str) -> Content:
    stored = from_json(content, source, "record", _Stored, RecordError, _NEWEST_VERSION)
    if len(stored.throws) < stored.end.throws:
        message = f"{source} is cut short after throw {len(stored.throws)} of {stored.end.throws}."
        raise with_reason(RecordError(f"{message} Use a whole copy."), "cutShort")
    try:
        sides_of(stored.start.pawns, stored.rules)  # Nobody may have won.
        opening = State(stored.rules, stored.start.pawns, stored.start.first)
    except PositionError as problem:
        raise with_reason(RecordError(f"{source}, start: {problem}"), "damaged") from None

    state = opening
    throws = []
    for number, entry in enumerate(stored.throws, start=1):
        if fault := _fault(state, *entry):
            message = f"{source}, throw {number}: {fault}. Use the record as it was saved."
            raise with_reason(RecordError(message), "wrongThrow", throw=number)
        player, die, action = entry
        throw = Throw(player, die) if action is None else legal_throws(state.throw(die))[action]
        throws.append(throw)
        state = after_throw(state, throw)

    if stored.end.die and state.winner is None:
        state = state.throw(stored.end.die)
    for key, value in _ending(state, len(throws)).items():
        stated = getattr(stored.end, key)
        if stated != value:
            mismatch = RecordError(
                f"{source}, end: after throw {len(throws)} the game has {key} {value}, but the "
                f"record says {shown(stated)}. It is cut short or was edited; use the original."
            )
            raise with_reason(mismatch, "damaged")
    return Content(stored.names, opening, tuple(throws), state)


def _ending(end: State, throws: int) -> dict[str, Any]:
    return {
        "throws": throws,
        "pawns": [list(pawns) for pawns in end.pawns],
        "player": end.player,
        "die": end.die or 0,
        "winner": end.winner,
    }


def _fault(state: State, player: int, die: int, action: int | None) -> str | None:
    """Why a throw cannot follow a state, if it cannot."""
    if state.winner is not None:
        return f"the game is already over, won by player {state.winner}"
    if player != state.player:
        return f"it is player {state.player}'s throw, not player {player}'s"
    legal = state.throw(die).legal_actions()
    if action is None:
        return f"player {player} can use the {die}, and must move" if legal else None
    if not legal:
        return f"action {action} is not legal, since player {player} cannot use a {die}"
    if action not in legal:
        return (
            f"action {action} is not legal for player {player} with a {die} and pawns at "
            f"{state.pawns[player]}; the legal actions are {legal}"
        )
    return None
