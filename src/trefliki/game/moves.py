"""The rules of the game. Every game, batch, search and solver plays by these functions.

A *side* is one player's pawns as a word: bit `p` is set where a pawn has progress `p`, which is
0 to 39 on the track and 40 to 43 in the home. The pawns that are missing wait in the yard.

*Sides* are the four corners, clockwise from the player whose throw it is. An empty corner is 0.

A move is named by its *landing*: the bit on which the pawn ends up. Only entering lands on bit 0.
"""

from typing import NamedTuple

from trefliki.compiling import inlined
from trefliki.compiling.bits import count, only_if

CORNERS = 4
CORNER_GAP = 10
TRACK_SQUARES = CORNERS * CORNER_GAP
HOME_SQUARES = 4
PATH_SQUARES = TRACK_SQUARES + HOME_SQUARES
MOST_PAWNS = 4
ACTIONS = MOST_PAWNS
YARD = -1
SIX = 6

START = 1
TRACK = (1 << TRACK_SQUARES) - 1
PATH = (1 << PATH_SQUARES) - 1
HOME = PATH & ~TRACK

Sides = tuple[int, int, int, int]


class House(NamedTuple):
    """The options of `Rules` in the form that compiled code reads."""

    pawns: int
    move_in_home: int
    tries: int
    forced_entry: int
    forced_clearing: int
    seated: int  # Bit `c` is set where corner `c` plays.
    gaps: int  # Two bits for each corner: how many corners on the next player sits.


@inlined
def landings(own: int, die: int, house: House) -> int:
    """Every legal move of a side with a throw."""
    free = PATH & ~own
    movable = own & (TRACK | only_if(house.move_in_home, HOME))
    waiting = count(own) < house.pawns
    entry = only_if(waiting & (die == SIX), START & free)
    clearing = only_if(waiting, (own & START) << die & free)
    forced = only_if(house.forced_entry, entry) | only_if(house.forced_clearing, clearing)
    return forced | only_if(forced == 0, movable << die & free | entry)


@inlined
def origin(landing: int, die: int) -> int:
    """The bit that a move leaves. It is 0 for a pawn from the yard."""
    return (landing & PATH) >> die


@inlined
def seen_from(squares: int, corners_on: int) -> int:
    """Our track squares as the progress of the player who sits `corners_on` clockwise."""
    on_track = squares & TRACK
    shift = CORNER_GAP * corners_on
    return (on_track >> shift | on_track << (TRACK_SQUARES - shift)) & TRACK


@inlined
def moved(sides: Sides, landing: int, die: int) -> Sides:
    """The sides after a move: whoever stood on the landing goes back to the yard."""
    own, left, across, right = sides
    return (
        own & ~origin(landing, die) | landing,
        left & ~seen_from(landing, 1),
        across & ~seen_from(landing, 2),
        right & ~seen_from(landing, 3),
    )


@inlined
def has_won(own: int, house: House) -> bool:
    return count(own & HOME) == house.pawns


@inlined
def needs_six(own: int, house: House) -> bool:
    """Whether no pawn is on the track, and none could move inside the home with any throw."""
    room_in_home = own << 1 & ~own & only_if(house.move_in_home, HOME)
    return own & TRACK | room_in_home == 0


@inlined
def turned(sides: Sides, corners_on: int) -> Sides:
    """The same sides, starting with the one that sits `corners_on` clockwise."""
    own, left, across, right = sides
    if corners_on & 1:
        own, left, across, right = left, across, right, own
    if corners_on & 2:
        own, left, across, right = across, right, own, left
    return own, left, across, right


@inlined
def play_throw(
    sides: Sides, corner: int, misses: int, die: int, landing: int, house: House
) -> tuple[Sides, int, int]:
    """Play a throw, and return the sides, corner and misses of whoever throws next.

    `landing` is one of `landings`, or 0 if there is none. `misses` counts the tries that the
    player has used up. A winner stays the first side, so `has_won` of it tells the end.
    """
    tries_again = (misses + 1 < house.tries) & (die != SIX) & needs_six(sides[0], house)
    sides = moved(sides, landing, die)
    keeps_die = (die == SIX) | tries_again | has_won(sides[0], house)
    gap = only_if(not keeps_die, (house.gaps & 0xFF) >> 2 * corner & 3)
    return turned(sides, gap), (corner + gap) & 3, only_if(tries_again, misses + 1)
