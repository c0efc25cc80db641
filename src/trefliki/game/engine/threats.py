"""Who could hit a square: the measure that the heuristic and the encodings share."""

from trefliki.compiling import inlined
from trefliki.compiling.bits import count
from trefliki.game.board import (
    CORNERS,
    SIX,
    START,
    TRACK_SQUARES,
    Corner,
    Side,
    Sides,
    Square,
    seen_from,
)
from trefliki.game.options import PackedRules


@inlined
def is_seated(corner: Corner, corners_on: int, rules: PackedRules) -> bool:
    return rules.seated >> (corner + corners_on) % CORNERS & 1 != 0


@inlined
def _behind(other: Side, square: Square, nearest: int, farthest: int) -> int:
    """How many pawns are `nearest` to `farthest` steps behind a square of their own track."""
    earlier = max(square - 1, 0)
    # With the square shifted to a fixed bit, each distance is a fixed bit too.
    lined_up = (other & earlier) << TRACK_SQUARES - count(earlier)
    return count(lined_up & (2 << TRACK_SQUARES - nearest) - (1 << TRACK_SQUARES - farthest))


@inlined
def _faces(other: Side, square: Square, seated: bool, rules: PackedRules) -> int:
    enters = (square == START) & seated & (count(other) < rules.pawns)
    return _behind(other, square, 1, SIX) + enters


@inlined
def threat(sides: Sides, corner: Corner, square: Square, rules: PackedRules) -> int:
    """The die faces, summed over the opponents, with which one could land on a square of ours.

    Each opponent is measured in its own progress, so one that turns home first does not count.
    """
    _, left, across, right = sides
    return (
        _faces(left, seen_from(square, 1), is_seated(corner, 1, rules), rules)
        + _faces(across, seen_from(square, 2), is_seated(corner, 2, rules), rules)
        + _faces(right, seen_from(square, 3), is_seated(corner, 3, rules), rules)
    )


@inlined
def chasers(sides: Sides, square: Square, nearest: int, farthest: int) -> int:
    """How many opposing pawns are that far behind a square of ours, and will pass it."""
    _, left, across, right = sides
    return (
        _behind(left, seen_from(square, 1), nearest, farthest)
        + _behind(across, seen_from(square, 2), nearest, farthest)
        + _behind(right, seen_from(square, 3), nearest, farthest)
    )
