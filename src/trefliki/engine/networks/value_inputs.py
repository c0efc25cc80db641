"""What the value network sees of a position in which a player is about to throw.

The inputs are all 0 or 1 and few are 1, so a position is written as the list of those that are.
The same input may be listed twice. Agent files name this layout by `ENCODING`.
"""

from trefliki.compiling import inlined
from trefliki.compiling.bits import count, index_of, lowest, without_lowest
from trefliki.engine.threats import is_seated
from trefliki.game.board import (
    CORNERS,
    HOME_SQUARES,
    MOST_PAWNS,
    SIX,
    TRACK,
    TRACK_SQUARES,
    seen_from,
    turned,
)
from trefliki.game.options import PackedRules
from trefliki.game.rules import Position
from trefliki.support.arrays import Ints

ENCODING = "pairs"

_HOMES = 1 << HOME_SQUARES
_RANGES = 3  # An attacker is up to one throw away, up to two, or farther.
_OTHERS = CORNERS - 1

# Where each group starts. Sides count clockwise from the player who throws.
_PAWN = 0  # side, progress
_YARD_AND_HOME = _PAWN + CORNERS * TRACK_SQUARES  # side, pawns in the yard, filled home squares
_LAST_STEPS = _YARD_AND_HOME + CORNERS * (MOST_PAWNS + 1) * _HOMES  # side, last six squares, home
_CONVOY = _LAST_STEPS + CORNERS * SIX * _HOMES  # side, distance to the next own pawn
_HUNTED = _CONVOY + CORNERS * 2 * SIX  # side, attacker, progress, range
_DISTANCE = _HUNTED + CORNERS * _OTHERS * TRACK_SQUARES * _RANGES  # side, attacker, distance
_AT_YARD = _DISTANCE + CORNERS * _OTHERS * TRACK_SQUARES  # side, attacker, place near its start
_OPTION = _AT_YARD + CORNERS * _OTHERS * 3 * SIX  # house rules, and tries used up
INPUTS = _OPTION + 6

# Nothing checks the bounds of a list, so this allows for every pawn being hunted by all the others.
_MOST_FOR_A_PAWN = 3 + _OTHERS * (1 + 2 * MOST_PAWNS)
MOST_LISTED = CORNERS * (1 + MOST_PAWNS * _MOST_FOR_A_PAWN) + INPUTS - _OPTION


@inlined
def _list_side(listed: Ints, used: int, side: int, pawns: int, rules: PackedRules) -> int:
    home, track = pawns >> TRACK_SQUARES, pawns & TRACK
    yard = rules.pawns - count(pawns)
    listed[used] = _YARD_AND_HOME + (side * (MOST_PAWNS + 1) + yard) * _HOMES + home
    used += 1
    previous = -TRACK_SQUARES
    while track:
        progress = index_of(lowest(track))
        track = without_lowest(track)
        # Writing always and counting only if it applies is faster than a branch.
        listed[used] = _PAWN + side * TRACK_SQUARES + progress
        used += 1
        listed[used] = _LAST_STEPS + (side * SIX + TRACK_SQUARES - 1 - progress) * _HOMES + home
        used += progress >= TRACK_SQUARES - SIX
        listed[used] = _CONVOY + side * 2 * SIX + progress - previous - 1
        used += progress - previous <= 2 * SIX
        previous = progress
    return used


@inlined
def _list_hunt(
    listed: Ints,
    used: int,
    side: int,
    track: int,
    corners_on: int,
    attackers: int,
    rules: PackedRules,
) -> int:
    """How each pawn of a side stands to the pawns, and the yard, of one opponent."""
    pair = side * _OTHERS + corners_on - 1
    waiting = count(attackers) < rules.pawns
    while track:
        pawn = lowest(track)
        track = without_lowest(track)
        square = seen_from(pawn, corners_on)
        progress, theirs = index_of(pawn), index_of(square)
        place = (theirs + SIX) % TRACK_SQUARES
        listed[used] = _AT_YARD + pair * 3 * SIX + place
        used += waiting & (place < 3 * SIX)
        behind = attackers & square - 1
        while behind:
            distance = theirs - index_of(lowest(behind))
            behind = without_lowest(behind)
            reach = (distance > SIX) + (distance > 2 * SIX)
            listed[used] = _HUNTED + (pair * TRACK_SQUARES + progress) * _RANGES + reach
            listed[used + 1] = _DISTANCE + pair * TRACK_SQUARES + distance
            used += 2
    return used


@inlined
def list_inputs(listed: Ints, position: Position, rules: PackedRules) -> int:
    """Write the inputs that are 1 into `listed`, and return how many they are."""
    sides, corner, misses, _ = position
    used = 0
    for side in range(CORNERS):
        if is_seated(corner, side, rules):
            used = _list_side(listed, used, side, sides[0], rules)
            for corners_on in range(1, CORNERS):
                if is_seated(corner, side + corners_on, rules):
                    track, attackers = sides[0] & TRACK, sides[corners_on]
                    used = _list_hunt(listed, used, side, track, corners_on, attackers, rules)
        sides = turned(sides, 1)
    options = (
        rules.move_in_home != 0,
        rules.tries > 1,
        rules.forced_entry != 0,
        rules.forced_clearing != 0,
        misses == 1,
        misses == 2,
    )
    for option, applies in enumerate(options):
        listed[used] = _OPTION + option
        used += applies
    return used
