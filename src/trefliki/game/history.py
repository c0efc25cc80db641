"""The throws of a game, and the one way to replay them."""

from collections.abc import Iterable
from typing import NamedTuple

from trefliki.game.state import State
from trefliki.rules.board import Player


class Throw(NamedTuple):
    """A throw that has been played. The last four fields are None if it could not be used.

    Attributes:
        player: Who threw.
        die: What the die showed.
        action: The action that was played.
        source: The pawn's progress before the move. -1 is the yard.
        target: Its progress after the move.
        captured: The player who lost a pawn, if any did.
    """

    player: Player
    die: int
    action: int | None = None
    source: int | None = None
    target: int | None = None
    captured: Player | None = None


def after_throw(state: State, throw: Throw) -> State:
    """From the state before a throw to the one before the next."""
    thrown = state.throw(throw.die)
    return thrown if throw.action is None else thrown.play(throw.action)


def states_through(opening: State, throws: Iterable[Throw]) -> list[State]:
    """The state before each throw, and the one that follows the last."""
    states = [opening]
    for throw in throws:
        states.append(after_throw(states[-1], throw))
    return states


def legal_throws(state: State) -> dict[int, Throw]:
    """What each legal action would add to the history."""
    return {move.action: Throw(state.player, state.die or 0, *move) for move in state.moves()}


def last_move(history: tuple[Throw, ...]) -> Throw | None:
    """The latest throw that moved a pawn."""
    return next((throw for throw in reversed(history) if throw.action is not None), None)
