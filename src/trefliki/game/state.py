"""One node of the game tree, for a search that makes the throws itself."""

from collections.abc import Sequence
from typing import Any, NamedTuple, SupportsIndex

import numpy as np

from trefliki.arrays import Floats, Ints
from trefliki.compiling.bits import lowest, without_lowest
from trefliki.engine.encoding import MOVERS, observed
from trefliki.errors import IllegalActionError, PositionError
from trefliki.game.description import pawns_text, place_text, rules_text
from trefliki.inputs.checks import choice, whole_number
from trefliki.rules.actions import action_of, landing_of, victim_of
from trefliki.rules.board import ACTIONS, CORNERS, SIX, Player, Square, Squares, progress_of, turned
from trefliki.rules.observation import SIZES
from trefliki.rules.options import Rules, checked_rules
from trefliki.rules.placement import Pawns, corner_of, pawns_of, sides_of
from trefliki.rules.rules import (
    Position,
    has_won,
    landings,
    needs_six,
    origin,
    payoffs,
    played,
    thrown,
)


class Move(NamedTuple):
    """What an action would do.

    Attributes:
        action: The action, from 0 to 3.
        source: The pawn's progress before the move. -1 is the yard.
        target: Its progress after the move.
        captured: The player who loses a pawn, or None.
    """

    action: int
    source: int
    target: int
    captured: Player | None


class State:
    """A moment of a game: before a throw, waiting for a move, or over. It holds no dice to come.

    It is immutable. Two states are equal if the rest of the game cannot tell them apart.

    Args:
        rules: The options of the game.
        pawns: For each player, the progress of each pawn. By default all are in the yard.
        player: Whose turn it is; the winner if the pawns show a finished game.
        die: A throw that waits to be played. By default the player is about to throw.
        misses: With `tries=3`, the tries that the player has used up in this turn.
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
        misses: int = 0,
    ) -> "State":
        rules = checked_rules(rules)
        corner = corner_of("player", player, rules)
        sides = turned(sides_of(pawns, rules, winner=corner), corner)
        misses = whole_number("misses", misses, 0, rules.tries - 1, PositionError)
        state = state_at(rules, Position(sides, corner, misses, 0))
        if misses and (state.winner is not None or not needs_six(sides[0], rules._packed)):
            raise PositionError(
                f"Player {player} has only one try with pawns at {state.pawns[player]}, so "
                "misses must be 0."
            )
        if die is None:
            return state
        if state.winner is not None or state.throw(die).die is None:
            raise PositionError(
                f"Player {player} cannot use a {die} with pawns at {state.pawns[player]}, so no "
                "state waits with it. Leave out the die, and call throw() to see what follows."
            )
        return state.throw(die)

    @property
    def rules(self) -> Rules:
        """The options of the game."""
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
    def misses(self) -> int:
        """The tries that the player has used up in this turn. It is 0 once a throw is usable."""
        return self._position.misses

    @property
    def winner(self) -> Player | None:
        """The player who has won, or None while the game runs."""
        return self.player if has_won(self._position.sides[0], self._rules._packed) else None

    @property
    def returns(self) -> tuple[float, ...]:
        """Each player's reward, as the environments pay it: all 0 until the end."""
        return payoffs(self.winner, self._rules)

    def throw(self, face: SupportsIndex) -> "State":
        """After a throw: waiting for the move, or before the next throw if no pawn can use it.

        Args:
            face: What the die shows, from 1 to 6.
        """
        die = whole_number("A die", face, 1, SIX, PositionError)
        if self._legal or self.winner is not None:
            raise self._refusal("Another throw")
        return state_at(self._rules, thrown(self._position, die, self._rules._packed))

    def legal_actions(self) -> list[int]:
        """The legal actions, rising. Empty before a throw, and at the end."""
        sides, _, _, die = self._position
        return [action_of(sides[0], landing, die) for landing in self._landings()]

    def moves(self) -> list[Move]:
        """What each of the legal actions would do."""
        return [move_to(self._position, landing, self._rules) for landing in self._landings()]

    def play(self, action: SupportsIndex) -> "State":
        """After a move, and before the next throw.

        Args:
            action: One of `legal_actions()`. Any other raises `IllegalActionError`.
        """
        action = checked_action(action)
        position = self._position
        landing = landing_of(position.sides[0], self._legal, position.die, action)
        if not landing:
            raise self._refusal(f"Action {action}")
        return state_at(self._rules, played(position, landing, self._rules._packed))

    def observe(self, encoding: str = "features") -> Floats:
        """The observation of the player whose turn it is. Before the throw it shows no die.

        Args:
            encoding: `"features"` for 318 values, or `"board"` for 190.
        """
        encoding = choice("observation encoding", encoding, SIZES)
        bare = self._rules._packed[:]
        observations, _ = observed(self._rows, MOVERS, encoding, bare)
        observation: Floats = observations[0]
        return observation

    def describe(self) -> str:
        """The rules in force, the position, and the moves numbered by action, in plain English."""
        names = self._rules.characters
        if self.winner is not None:
            now = [f"The game is over: {names[self.winner]} has won."]
        elif self.die:
            now = [f"You have thrown a {self.die}. Your moves:"]
        elif self.misses:
            now = [f"You are about to throw, for try {self.misses + 1}."]
        else:
            now = ["You are about to throw."]
        for action, source, target, captured in self.moves():
            way = f"from {place_text(source)} to {place_text(target)}"
            capture = "" if captured is None else f", capturing a pawn of {names[captured]}"
            now.append(f"Move {action}: {way}{capture}.")

        board = pawns_text(self._rules, self.pawns, self.player)
        return "\n\n".join([rules_text(self._rules), board, "\n".join(now)])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State):
            return NotImplemented
        return self._position == other._position and self._rules == other._rules

    def __hash__(self) -> int:
        return hash(self._position)

    def __deepcopy__(self, memo: Any) -> "State":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return State, (self._rules, self.pawns, self.player, self.die, self.misses)

    def __repr__(self) -> str:
        if self.winner is not None:
            return f"<State won by player {self.winner}: {self.pawns}>"
        task = f"play a {self.die}" if self.die else "throw"
        tries = f" (try {self.misses + 1})" if self.misses else ""
        return f"<State: player {self.player} to {task}{tries} in {self.pawns}>"

    @property
    def _rows(self) -> Ints:
        """The state as one row, with no random bits and no game id."""
        sides, corner, misses, die = self._position
        return np.array([(*sides, corner, misses, die, self._legal, 0, 0)], np.int64)

    def _landings(self) -> list[Square]:
        """By rising action."""
        legal = self._legal
        found = []
        while legal:
            found.append(lowest(legal))
            legal = without_lowest(legal)
        return found[::-1]

    def _refusal(self, attempt: str) -> IllegalActionError:
        if self.winner is not None:
            message = f"The game is over: player {self.winner} has won. Start a new one."
        elif self.die is None:
            message = f"Player {self.player} has not thrown yet. Call throw(face) first."
        else:
            message = (
                f"{attempt} is not legal for player {self.player} with a {self.die} and pawns at "
                f"{self.pawns[self.player]}. The legal actions are {self.legal_actions()}."
            )
        return IllegalActionError(message)


def state_at(rules: Rules, position: Position, legal: Squares | None = None) -> State:
    """A state without any check, and its moves if they are known."""
    if legal is None:
        legal = landings(position.sides[0], position.die, rules._packed) if position.die else 0
    state = object.__new__(State)
    state._rules = rules
    state._position = position
    state._legal = legal
    return state


def checked_action(action: Any) -> int:
    if type(action) is int and 0 <= action < ACTIONS:  # The usual case, in a fifth of the time.
        return action
    return whole_number("An action", action, 0, ACTIONS - 1, IllegalActionError)


def move_to(position: Position, landing: Square, rules: Rules) -> Move:
    sides, corner, _, die = position
    corners_on, _ = victim_of(sides, landing)
    return Move(
        action=action_of(sides[0], landing, die),
        source=progress_of(origin(landing, die)),
        target=progress_of(landing),
        captured=rules.corners.index((corner + corners_on) % CORNERS) if corners_on else None,
    )
