"""Who could hit a square: the measure that the heuristic and the encodings share."""

from trefliki.compiling import inlined
from trefliki.compiling.bits import count
from trefliki.game.board import (
    CORNERS,
    SIX,
    START,
    TRACK_SQUARES,
    Corner,
    Sides,
    Square,
    seen_from,
)
from trefliki.game.options import PackedRules


@inlined
def is_seated(corner: Corner, corners_on: int, rules: PackedRules) -> bool:
    return rules.seated >> (corner + corners_on) % CORNERS & 1 != 0


@inlined
def pursuit(sides: Sides, corner: Corner, square: Square, rules: PackedRules) -> int:
    """The opposing pawns that will pass a square of ours, with a bit for each distance.

    Each opponent is measured in its own progress, so one that turns home first does not count.
    One that could enter on the square stands at distance 0.
    """
    pursuers = 0
    for corners_on in range(1, CORNERS):
        if is_seated(corner, corners_on, rules):
            other, theirs = sides[corners_on], seen_from(square, corners_on)
            earlier = max(theirs - 1, 0)
            enters = (theirs == START) & (count(other) < rules.pawns)
            pursuers |= (other & earlier) << TRACK_SQUARES - count(earlier)
            pursuers |= enters << TRACK_SQUARES
    return pursuers


@inlined
def chasers(pursuers: int, nearest: int, farthest: int) -> int:
    """How many of a `pursuit` are that many steps behind."""
    return count(pursuers & (2 << TRACK_SQUARES - nearest) - (1 << TRACK_SQUARES - farthest))


@inlined
def threat(pursuers: int) -> int:
    """The die faces, summed over the opponents, with which one of a `pursuit` could hit."""
    return chasers(pursuers, 0, SIX)
