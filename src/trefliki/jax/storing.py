"""A position as a state holds it: each side in one word, with a byte for each pawn.

XLA compiles a loop for every array that a step returns, and repeats the whole move in each. So
four words compile much sooner than sixteen pawns, and leave less to copy in a search tree.
"""

from typing import NamedTuple

import jax
import numpy as np
from jax import Array

from trefliki.jax.rules import Position, Side
from trefliki.rules.board import YARD

_BITS = 8
_BYTE = (1 << _BITS) - 1
_ABOVE_ANY_WORD = np.int32(2**31 - 1)


class StoredPosition(NamedTuple):
    words: tuple[Array, ...]
    corner: Array
    misses: Array
    die: Array


def stored(position: Position) -> StoredPosition:
    return StoredPosition(
        words=tuple(_computed_once(_word(side)) for side in position.sides),
        corner=_computed_once(position.corner),
        misses=position.misses,
        die=_computed_once(position.die),
    )


def restored(position: StoredPosition, pawns: int) -> Position:
    sides = tuple(_side(word, pawns) for word in position.words)
    return Position(sides, position.corner, position.misses, position.die)


def _computed_once(number: Array) -> Array:
    """The same number, after a division, which XLA never repeats.

    Under a wrapper such as `auto_reset` it would otherwise redo the move for each value of the
    observation, which is ten times slower. On a CPU `optimization_barrier` does not prevent that.
    """
    return jax.lax.rem(number, _ABOVE_ANY_WORD)


def _word(side: Side) -> Array:
    word = side[0] - YARD
    for place in range(1, len(side)):
        word |= (side[place] - YARD) << (_BITS * place)
    return word


def _side(word: Array, pawns: int) -> Side:
    return tuple(((word >> (_BITS * place)) & _BYTE) + YARD for place in range(pawns))
