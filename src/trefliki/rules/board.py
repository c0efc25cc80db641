"""The board, and one player's pawns as the bits of a word.

A *side* has bit `p` set where a pawn has progress `p`: 0 to 39 on the track and 40 to 43 in the
home. The pawns that are missing wait in the yard.
"""

from trefliki.compiling import inlined
from trefliki.compiling.bits import index_of

Corner = int  # 0 for Treflik, then clockwise.
Player = int  # Counts only the corners that play.
Square = int  # One bit of a side. No bit at all stands for the yard.
Squares = int
Side = Squares
Sides = tuple[Side, Side, Side, Side]  # Clockwise from whose turn it is. An empty corner is 0.

CORNERS = 4
CORNER_GAP = 10
TRACK_SQUARES = CORNERS * CORNER_GAP
HOME_SQUARES = 4
PATH_SQUARES = TRACK_SQUARES + HOME_SQUARES
MOST_PAWNS = ACTIONS = 4
YARD = -1
SIX = 6

START: Square = 1
TRACK: Squares = (1 << TRACK_SQUARES) - 1
PATH: Squares = (1 << PATH_SQUARES) - 1
HOME: Squares = PATH & ~TRACK


@inlined
def progress_of(square: Square) -> int:
    return index_of(square) if square else YARD


@inlined
def seen_from(squares: Squares, corners_on: int) -> Squares:
    """Our track squares as the progress of the player who sits `corners_on` clockwise."""
    on_track = squares & TRACK
    shift = CORNER_GAP * corners_on
    return ((on_track >> shift) | (on_track << (TRACK_SQUARES - shift))) & TRACK


@inlined
def turned(sides: Sides, corners_on: int) -> Sides:
    """The same sides, starting with the one that sits `corners_on` clockwise."""
    own, left, across, right = sides
    if corners_on & 1:
        own, left, across, right = left, across, right, own
    if corners_on & 2:
        own, left, across, right = across, right, own, left
    return own, left, across, right
