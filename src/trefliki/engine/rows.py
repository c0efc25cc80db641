"""The array form of a position: one row of 64-bit words.

Search needs the first columns only, agents see a few more, and the engine has them all.
"""

from trefliki.compiling import inlined
from trefliki.game.rules import Position
from trefliki.support.arrays import Ints

OWN, LEFT, ACROSS, RIGHT, CORNER, MISSES, DIE = range(POSITION_COLUMNS := 7)

LEGAL = 7  # The landings of the waiting throw. A game at rest has none only once it is over.
RANDOM_BITS = 8  # What a random player picks by.
OPEN_COLUMNS = 9

STREAM = 9  # The counter of the game's first throw.
THROWS = 10
DECIDERS = 11  # Who makes each corner's moves, in DECIDER_BITS each.
CAPTURES = 12  # The captures that each corner has made, in TALLY_BITS each.
COLUMNS = 13

DECIDER_BITS = 4
TALLY_BITS = 16

# A decider is a baseline's number, or one of these two, for which the engine stops and asks.
ASK_CHOICES = 4
ASK_ALWAYS = 5


@inlined
def position_in(rows: Ints, at: int) -> Position:
    sides = rows[at, OWN], rows[at, LEFT], rows[at, ACROSS], rows[at, RIGHT]
    return Position(sides, rows[at, CORNER], rows[at, MISSES], rows[at, DIE])


def position_at(rows: Ints, at: int) -> Position:
    """The same for Python, whose own integers do not overflow."""
    return position_in(rows.data, at)  # type: ignore[arg-type]


@inlined
def put_position(rows: Ints, at: int, position: Position) -> None:
    sides, rows[at, CORNER], rows[at, MISSES], rows[at, DIE] = position
    rows[at, OWN], rows[at, LEFT], rows[at, ACROSS], rows[at, RIGHT] = sides
