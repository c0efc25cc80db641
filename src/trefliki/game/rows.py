"""How compiled code stores a game: one row of 64-bit words, with these columns."""

import numpy as np
from numpy.typing import NDArray

from trefliki.compiling import inlined
from trefliki.game.moves import Sides

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

# What a player may know. These mirror `Position`, with the chance for a random player.
OWN, LEFT, ACROSS, RIGHT, CORNER, DIE, LEGAL, WHIM = range(8)
OPEN_COLUMNS = 8

COUNTER = 8  # The dice stream at the waiting throw.
MISSES = 9
CHOSEN = 10  # The move that the waiting player has picked, or 0.
PILOTS = 11  # Who makes each corner's moves, in PILOT_BITS each.
THROWS = 12
CAPTURES = 13  # The captures that each corner has made, in CAPTURE_BITS each.
COLUMNS = 14

PILOT_BITS = 4
CAPTURE_BITS = 16

# A pilot is a baseline's number, or one of these two, for which the engine stops and asks.
ASK_CHOICES = 4
ASK_ALWAYS = 5


@inlined
def sides_in(rows: Ints, game: int) -> Sides:
    return rows[game, OWN], rows[game, LEFT], rows[game, ACROSS], rows[game, RIGHT]
