"""One node of the game tree, for a search that makes the throws itself."""

from collections.abc import Sequence
from typing import Any, NamedTuple, SupportsIndex

import numpy as np

from trefliki.compiling.bits import lowest, without_lowest
from trefliki.engine.encoding import observation_size, observed
from trefliki.errors import IllegalActionError, PositionError
from trefliki.game.actions import action_of, landing_of, victim_of
from trefliki.game.board import ACTIONS, CORNERS, SIX, Player, Square, Squares, progress_of, turned
from trefliki.game.description import pawns_text, place_text, rules_text
from trefliki.game.options import Rules, checked_rules, packed
from trefliki.game.placement import Pawns, corner_of, pawns_of, sides_of
from trefliki.game.rules import Position, has_won, landings, origin, payoffs, played
from trefliki.support.arrays import Floats, Ints
from trefliki.support.checks import whole_number


class Move(NamedTuple):
    """What an action would do."""

    action: int
    source: int  # The pawn's progress before the move; -1 is the yard.
    target: int  # Its progress after the move.
    captured: Player | None  # The player who loses a pawn, if any does.


class State:
    """A moment of a game: before a throw, waiting for a move, or over. It holds no dice to come.

    It is immutable. Two states are equal if the rest of the game cannot tell them apart.

    Args:
        rules: The options of the game.
        pawns: For each player, the progress of each pawn. By default all are in the yard.
        player: Whose turn it is; the winner if the pawns show a finished game.
        die: A throw that waits to be played. By default the player is about to throw.
    """

    __slots__ = ("_legal", "_position", "_rules")
    _rules: Rules
    _position: Position
    _legal: Squares

    def __new__(
        cls,
        rules: Rules,
        pawns: Sequence[Sequence[int]] | None = None,
        player: int = 0,
        die: int | None = None,
    ) -> "State":
        corner = corner_of("player", player, checked_rules(rules))
        state = state_at(
            rules, Position(turned(sides_of(pawns, rules, corner), corner), corner, 0, 0)
        )
        if die is None:
            return state
        if state.winner is not None or (thrown := state.throw(die)).die is None:
            raise PositionError(
                f"Player {player} cannot use a {die} with pawns at {state.pawns[player]}, so no "
                "state waits with it. Leave out die, and call throw() to see what follows."
            )
        return thrown

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def pawns(self) -> Pawns:
        """For each player, the progress of each pawn, falling. -1 is the yard."""
        return pawns_of(self._position, self._rules)

    @property
    def player(self) -> Player:
        """Who must throw or move; the winner once the game is over."""
        return self._rules.corners.index(self._position.corner)

    @property
    def die(self) -> int | None:
        """The throw that waits to be played. None before the throw, and at the end."""
        return self._position.die or None

    @property
    def winner(self) -> Player | None:
        return self.player if has_won(self._position.sides[0], self._rules._packed) else None

    @property
    def returns(self) -> tuple[float, ...]:
        """Each player's reward, as the environments pay it: all 0 until the end."""
        return payoffs(self.winner, self._rules)

    def throw(self, face: SupportsIndex) -> "State":
        """After a throw: waiting for the move, or before the next throw if no pawn can use it."""
        die = whole_number("A die", face, 1, SIX, PositionError)
        if self._legal or self.winner is not None:
            raise IllegalActionError(self._refusal("throw"))
        sides, corner, misses, _ = self._position
        if (thrown := state_at(self._rules, Position(sides, corner, 0, die)))._legal:
            return thrown
        return state_at(
            self._rules, played(Position(sides, corner, misses, die), 0, self._rules._packed)
        )

    def legal_actions(self) -> list[int]:
        """The legal actions, rising. Empty before a throw, and at the end."""
        own, die = self._position.sides[0], self._position.die
        return [action_of(own, landing, die) for landing in self._landings()]

    def moves(self) -> list[Move]:
        """What each of the legal actions would do."""
        return [move_to(self._position, landing, self._rules) for landing in self._landings()]

    def play(self, action: SupportsIndex) -> "State":
        """After a move, and before the next throw."""
        position, action = self._position, checked_action(action)
        if not (landing := landing_of(position.sides[0], self._legal, position.die, action)):
            raise IllegalActionError(self._refusal(action))
        return state_at(self._rules, played(position, landing, self._rules._packed))

    def observe(self, encoding: str = "features") -> Floats:
        """The observation of the player whose turn it is. Before the throw it shows no die."""
        return observed(row_of(self), None, observation_size(encoding), packed(self._rules))[0][0]  # type: ignore[no-any-return]

    def describe(self) -> str:
        """The rules in force, the position, and the moves numbered by action, in plain English."""
        names, misses = self._rules.characters, self._position.misses
        if self.winner is not None:
            now = [f"The game is over: {names[self.winner]} has won."]
        elif self.die is None:
            now = [f"You are about to throw{f', for try {misses + 1}' if misses else ''}."]
        else:
            now = [f"You have thrown a {self.die}. Your moves:"]
        for action, source, target, captured in self.moves():
            capture = "" if captured is None else f", capturing a pawn of {names[captured]}"
            now.append(
                f"Move {action}: from {place_text(source)} to {place_text(target)}{capture}."
            )
        return "\n\n".join(
            [
                rules_text(self._rules),
                pawns_text(self._rules, self.pawns, self.player),
                "\n".join(now),
            ]
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State):
            return NotImplemented
        return self._position == other._position and self._rules == other._rules

    def __hash__(self) -> int:
        return hash(self._position)

    def __deepcopy__(self, memo: Any) -> "State":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return state_at, (self._rules, self._position)

    def __repr__(self) -> str:
        if self.winner is not None:
            return f"<State won by player {self.winner}: {self.pawns}>"
        task = f"play a {self.die}" if self.die else "throw"
        tries = f" (try {self._position.misses + 1})" if self._position.misses else ""
        return f"<State: player {self.player} to {task}{tries} in {self.pawns}>"

    def _landings(self) -> list[Square]:
        legal, found = self._legal, []
        while legal:
            found.append(lowest(legal))
            legal = without_lowest(legal)
        return found[::-1]

    def _refusal(self, wish: object) -> str:
        if self.winner is not None:
            return f"The game is over: player {self.winner} has won. Start a new one."
        if self.die is None:
            return f"Player {self.player} has not thrown yet. Call throw(face) first."
        fault = "Another throw" if wish == "throw" else f"Action {wish}"
        return (
            f"{fault} is not legal for player {self.player} with a {self.die} and pawns at "
            f"{self.pawns[self.player]}. The legal actions are {self.legal_actions()}."
        )


# What the rest of the package needs of a state, kept off the class that users see.


def state_at(rules: Rules, position: Position) -> State:
    state, die = object.__new__(State), position.die
    state._rules, state._position = rules, position
    state._legal = die and landings(position.sides[0], die, rules._packed)
    return state


def position_of(state: State) -> Position:
    return state._position


def row_of(state: State) -> Ints:
    """(1, OPEN_COLUMNS): the state in its array form."""
    return np.array([(*state._position.sides, *state._position[1:], state._legal, 0)], np.int64)


def checked_action(action: Any) -> int:
    if type(action) is int and 0 <= action < ACTIONS:
        return action
    return whole_number("An action", action, 0, ACTIONS - 1, IllegalActionError)


def move_to(position: Position, landing: Square, rules: Rules) -> Move:
    sides, corner, _, die = position
    corners_on = victim_of(sides, landing)[0]
    return Move(
        action_of(sides[0], landing, die),
        progress_of(origin(landing, die)),
        progress_of(landing),
        rules.corners.index((corner + corners_on) % CORNERS) if corners_on else None,
    )
