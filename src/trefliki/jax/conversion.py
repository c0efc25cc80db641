"""Between the batched positions of JAX and `Positions`, in NumPy."""

import jax
import numpy as np

from trefliki.arrays import Ints
from trefliki.errors import ArgumentError
from trefliki.game.positions import Positions
from trefliki.jax.rules import Position
from trefliki.rules.board import SIX
from trefliki.rules.options import Rules


def position_of(positions: Positions) -> Position:
    """A `Position` in which each number is an array, with an entry for each game."""
    rules = positions.rules
    movers = positions.players
    clockwise = (movers[:, None] + np.arange(rules.players)) % rules.players
    pawns = np.take_along_axis(positions.pawns, clockwise[:, :, None], axis=1)
    sides = tuple(tuple(side) for side in pawns.transpose(1, 2, 0))
    arrays = (sides, np.take(rules.corners, movers), positions.misses, positions.dice)
    return Position(*jax.tree.map(np.int32, arrays))


def positions_of(position: Position, rules: Rules) -> Positions:
    """A throw that no pawn can use becomes the turn that follows it, as in `Positions.throw`."""
    pawns, movers, dice, misses = arrays_of(position, rules)
    # Only some are to be thrown, so the others throw any face, and keep what they had.
    is_thrown = dice > 0
    turns = Positions.from_arrays(rules, pawns, movers, misses=misses)
    thrown = turns.throw(np.where(is_thrown, dice, SIX))
    return Positions.from_arrays(
        rules,
        pawns,
        players=np.where(is_thrown, thrown.players, movers),
        dice=np.where(is_thrown, thrown.dice, 0),
        misses=np.where(is_thrown, thrown.misses, misses),
    )


def arrays_of(position: Position, rules: Rules) -> tuple[Ints, Ints, Ints, Ints]:
    """The pawns, players, dice and misses as `Positions` shows them, with one axis of games."""
    if isinstance(position.die, jax.core.Tracer):
        raise ArgumentError(
            "A state that is being traced has no values yet. Return it from the function that "
            "jit, vmap or scan is given, and convert or draw it outside."
        )
    sides, corners, misses, dice = jax.tree.map(np.ravel, jax.device_get(position))
    movers = np.searchsorted(rules.corners, corners)
    from_mover = (np.arange(rules.players) - movers[:, None]) % rules.players
    pawns = np.take_along_axis(np.transpose(sides, (2, 0, 1)), from_mover[:, :, None], axis=1)
    return pawns, movers, dice, misses
