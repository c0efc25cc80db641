"""A position as a state holds it: each side in one word, with a byte for each pawn.

XLA compiles a loop for every array that a step returns, and repeats the whole move in each. So
four words compile much sooner than sixteen pawns, and leave less to copy in a search tree.
"""

from typing import NamedTuple

from jax import Array

from trefliki.jax.rules import Position, Side
from trefliki.rules.board import YARD

_BITS = 8
_BYTE = (1 << _BITS) - 1


class StoredPosition(NamedTuple):
    words: tuple[Array, ...]
    corner: Array
    misses: Array
    die: Array


def stored(position: Position) -> StoredPosition:
    words = tuple(_word(side) for side in position.sides)
    return StoredPosition(words, position.corner, position.misses, position.die)


def restored(position: StoredPosition, pawns: int) -> Position:
    sides = tuple(_side(word, pawns) for word in position.words)
    return Position(sides, position.corner, position.misses, position.die)


def _word(side: Side) -> Array:
    word = side[0] - YARD
    for place in range(1, len(side)):
        word |= (side[place] - YARD) << (_BITS * place)
    return word


def _side(word: Array, pawns: int) -> Side:
    return tuple(((word >> (_BITS * place)) & _BYTE) + YARD for place in range(pawns))
