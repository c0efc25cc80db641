"""A second set of inputs for a value network, with a weight for every two pawns' exact squares.

It is listed as `value_inputs` describes. Agent files name it `squares`, or `duel` where it has room
for two sides only.
"""

from trefliki.compiling import inlined
from trefliki.compiling.bits import count, index_of, lowest, without_lowest
from trefliki.game.board import (
    CORNERS,
    HOME_SQUARES,
    MOST_PAWNS,
    TRACK,
    TRACK_SQUARES,
    Side,
    Squares,
)
from trefliki.game.engine.rows import Ints
from trefliki.game.engine.threats import is_seated
from trefliki.game.options import PackedRules
from trefliki.game.rules import Position

_HOMES = 1 << HOME_SQUARES
_YARDS = MOST_PAWNS + 1

# Where each group starts, for one side.
_YARD_AND_HOME = 0
_PAWN_AND_HOME = _YARD_AND_HOME + _YARDS * _HOMES
_OWN_PAIR = _PAWN_AND_HOME + TRACK_SQUARES * _HOMES
_SIDE = _OWN_PAIR + TRACK_SQUARES * (TRACK_SQUARES - 1) // 2
# For two sides: a pawn of each, or a pawn of one and whether the other has one in the yard.
_PLACES = TRACK_SQUARES + 1
_TWO_SIDES = _PLACES * _PLACES
_TRIES = 2


def square_inputs(sides: int) -> int:
    return _TRIES + sides * _SIDE + sides * (sides - 1) // 2 * _TWO_SIDES


@inlined
def _placed(pawns: Side, rules: PackedRules) -> Squares:
    """The pawns on the track, and one more bit if any waits in the yard."""
    return pawns & TRACK | (count(pawns) < rules.pawns) << TRACK_SQUARES


@inlined
def list_squares(listed: Ints, position: Position, room: int, rules: PackedRules) -> int:
    """Write the inputs that are 1 into `listed`, and return how many they are.

    `room` is the network's number of sides. With two, all opponents share the second.
    """
    sides, corner, misses, _ = position
    listed[0], used = misses - 1, int(misses > 0)
    for side in range(CORNERS):
        if not is_seated(corner, side, rules):
            continue
        place, pawns = min(side, room - 1), sides[side]
        at, home, track = _TRIES + place * _SIDE, pawns >> TRACK_SQUARES, pawns & TRACK
        listed[used] = at + _YARD_AND_HOME + (rules.pawns - count(pawns)) * _HOMES + home
        used += 1
        while track:
            progress, track = index_of(lowest(track)), without_lowest(track)
            listed[used] = at + _PAWN_AND_HOME + progress * _HOMES + home
            used, ahead = used + 1, track
            while ahead:
                other, ahead = index_of(lowest(ahead)), without_lowest(ahead)
                listed[used] = at + _OWN_PAIR + other * (other - 1) // 2 + progress
                used += 1
        for earlier in range(min(side, room - 1)):
            if is_seated(corner, earlier, rules):
                at = _TRIES + room * _SIDE + (place * (place - 1) // 2 + earlier) * _TWO_SIDES
                used = _list_pairs(
                    listed, used, at, _placed(sides[earlier], rules), _placed(pawns, rules)
                )
    return used


@inlined
def _list_pairs(listed: Ints, used: int, at: int, ours: Squares, theirs: Squares) -> int:
    while ours:
        row, ours, others = at + index_of(lowest(ours)) * _PLACES, without_lowest(ours), theirs
        while others:
            listed[used], others = row + index_of(lowest(others)), without_lowest(others)
            used += 1
    return used
