"""Who could hit a square: the measure that the heuristic and the encodings share."""

from trefliki.compiling import inlined
from trefliki.compiling.bits import count, only_if
from trefliki.game.board import CORNERS, SIX, START, TRACK_SQUARES, Corner, Sides, Square, seen_from
from trefliki.game.options import PackedRules
from trefliki.game.rules import is_seated


@inlined
def pursuers_of(sides: Sides, corner: Corner, square: Square, rules: PackedRules) -> int:
    """The opposing pawns that will pass a square of ours: bit `40 - d` for one `d` steps behind.

    Each opponent is measured in its own progress, so one that turns home first does not count.
    One that could enter on the square stands at distance 0.
    """
    pursuers = 0
    for corners_on in range(1, CORNERS):
        if is_seated(corner, corners_on, rules):
            other = sides[corners_on]
            their_square = seen_from(square, corners_on)
            squares_behind = only_if(their_square != 0, their_square - 1)
            pursuers |= (other & squares_behind) << (TRACK_SQUARES - count(squares_behind))
            could_enter = (their_square == START) & (count(other) < rules.pawns)
            pursuers |= could_enter << TRACK_SQUARES
    return pursuers


@inlined
def count_within(pursuers: int, nearest: int, farthest: int) -> int:
    """How many pursuers are that many steps behind."""
    distances = (2 << (TRACK_SQUARES - nearest)) - (1 << (TRACK_SQUARES - farthest))
    return count(pursuers & distances)


@inlined
def threat(pursuers: int) -> int:
    """The die faces, summed over the opponents, with which a pursuer could hit."""
    return count_within(pursuers, 0, SIX)
