"""The array form of a position: one row of 64-bit words."""

from typing import Protocol

from trefliki.arrays import Ints
from trefliki.compiling import inlined
from trefliki.rules.rules import Position

# A `Position`, which is all that a search needs.
OWN, LEFT, ACROSS, RIGHT, CORNER, MISSES, DIE = range(7)
POSITION_COLUMNS = 7

# `Positions` has these too. None of them gives away the dice to come.
LEGAL = 7  # The landings of the waiting throw.
RANDOM_BITS = 8  # What a random player picks by.
GAME_ID = 9
OPEN_COLUMNS = 10

# Only the `Engine` has these.
STREAM = 10  # The counter of the game's first throw.
THROWS = 11
CAPTURES = 12  # A tally.
COLUMNS = 13

TALLY_BITS = 16  # A tally is a count for each corner, in one word.


class HasRows(Protocol):
    @property
    def _rows(self) -> Ints: ...


def rows_of(positions: HasRows) -> Ints:
    """The way behind `Positions`, for the modules that may import the engine."""
    return positions._rows


@inlined
def position_in(rows: Ints, at: int) -> Position:
    sides = rows[at, OWN], rows[at, LEFT], rows[at, ACROSS], rows[at, RIGHT]
    return Position(sides, rows[at, CORNER], rows[at, MISSES], rows[at, DIE])


def position_at(rows: Ints, at: int) -> Position:
    """The same for Python, whose own integers do not overflow."""
    return position_in(rows.data, at)  # type: ignore[arg-type]


@inlined
def put_position(rows: Ints, at: int, position: Position) -> None:
    rows[at, OWN], rows[at, LEFT], rows[at, ACROSS], rows[at, RIGHT] = position.sides
    rows[at, CORNER] = position.corner
    rows[at, MISSES] = position.misses
    rows[at, DIE] = position.die
