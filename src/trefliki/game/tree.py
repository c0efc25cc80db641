"""Whole levels of the game tree. Each is what `throw` and `play` would give, in one pass."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trefliki.arrays import Flags, Ints
from trefliki.engine.engine import new_game_ids
from trefliki.engine.rows import GAME_ID, OPEN_COLUMNS, POSITION_COLUMNS, RANDOM_BITS
from trefliki.engine.tree import are_masked, best_by_throw, every_move, every_throw
from trefliki.game.positions import Positions, positions_in
from trefliki.rules.board import SIX
from trefliki.rules.options import Rules


class Afterstates(NamedTuple):
    """The position after each legal move of some positions, by falling action."""

    positions: Positions
    parents: Ints  # The index of the position that each follows.
    actions: Ints


class Outcomes(NamedTuple):
    """What can follow some positions before their throws: each move with each face.

    They come position by position, face by face, and by falling action. An unusable face has one
    outcome, and so has each face of a finished game.
    """

    positions: Positions
    throwers: Ints  # (n,)
    ends: Ints  # (n, 6): where the outcomes of each face end.

    @property
    def counts(self) -> Ints:
        """(n, 6): how many outcomes each face has."""
        return np.diff(self.ends.ravel(), prepend=0).reshape(-1, SIX)

    def best(self, chances: NDArray[Any]) -> Ints:
        """(n, 6): the outcome that the thrower picks, by their (outcomes, players) chances."""
        return best_by_throw(self.throwers, np.ascontiguousarray(chances), self.ends)

    def expected(self, chances: NDArray[Any]) -> NDArray[Any]:
        """(n, players): one step of expectimax, which is the mean over the faces of the best."""
        means: NDArray[Any] = chances.take(self.best(chances).T, axis=0).mean(axis=0)
        return means


def afterstates(positions: Positions) -> Afterstates:
    rows, parents, actions = every_move(positions._rows, positions._bare)
    return Afterstates(positions_in(positions.rules, rows), parents, actions)


def outcomes(before_throw: Positions) -> Outcomes:
    rows, ends = every_throw(before_throw._rows, before_throw._bare)
    return Outcomes(positions_in(before_throw.rules, rows), before_throw.players, ends)


def taken(positions: Positions, places: Ints) -> Positions:
    """`positions[places]`, without the work of telling copies apart."""
    return positions._take(places)


def thrown_at(turns: Positions, places: Ints, faces: Ints) -> Positions:
    return taken(turns, places).throw(faces)


def joined(parts: Sequence[Positions]) -> Positions:
    """`Positions.of(parts)`, without the work of telling copies apart."""
    return positions_in(parts[0].rules, np.concatenate([part._rows for part in parts]))


def with_random_bits(positions: Positions, bits: Ints | int) -> Positions:
    """The same positions, in which `random` picks by these 32 bits each."""
    rows = positions._rows.copy()
    rows[:, RANDOM_BITS] = bits
    return positions_in(positions.rules, rows)


def with_game_ids(positions: Positions, games: Ints) -> Positions:
    """The same positions, of which those with equal numbers in `games` share a new game id."""
    rows = positions._rows.copy()
    rows[:, GAME_ID] = new_game_ids() + games
    return positions_in(positions.rules, rows)


def masked(positions: Positions, actions: Ints) -> Flags:
    """Which of some actions, one for each position, are not legal. Any int64 may be given."""
    return are_masked(positions._rows, actions)


def stored_form(before_throw: Positions) -> Ints:
    """(n, 7): the form in which checkpoints hold positions."""
    return before_throw._rows[:, :POSITION_COLUMNS].copy()


def from_stored_form(rules: Rules, stored: Ints) -> Positions:
    """Positions before their throws, unchecked."""
    return positions_in(rules, np.pad(stored, ((0, 0), (0, OPEN_COLUMNS - POSITION_COLUMNS))))
