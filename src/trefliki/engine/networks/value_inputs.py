"""What the value network sees of a position in which a player is about to throw.

The inputs are all 0 or 1 and few are 1, so a position is written as the list of its *ones*. The
same input may be listed twice. Agent files name this layout by `ENCODING`, so it never changes:
a new house rule that the network is to see needs a new layout beside it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trefliki.arrays import Ints
from trefliki.compiling import compiled, inlined
from trefliki.compiling.bits import count, index_of, lowest, without_lowest
from trefliki.engine.rows import position_in
from trefliki.rules.board import (
    CORNERS,
    HOME_SQUARES,
    MOST_PAWNS,
    SIX,
    TRACK,
    TRACK_SQUARES,
    Side,
    Squares,
    seen_from,
    turned,
)
from trefliki.rules.options import PackedRules
from trefliki.rules.rules import Position, is_seated

ENCODING = "pairs"

_HOMES = 1 << HOME_SQUARES
_RANGES = 3  # An attacker is up to one throw away, up to two, or farther.
_OTHERS = CORNERS - 1

# Where each group starts, and what tells its inputs apart. Sides count clockwise from the thrower.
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
MOST_ONES = CORNERS * (1 + MOST_PAWNS * _MOST_FOR_A_PAWN) + INPUTS - _OPTION

_STRETCH = 10  # Squares.


class Factor(NamedTuple):
    """What some inputs of one side have in common. Its name is the same for every side."""

    side: int
    name: tuple[str | int, ...]


def factors_of_inputs() -> list[list[Factor]]:
    """For each input. Training may share weights by them, and no agent file depends on them."""
    factors: list[list[Factor]] = [[] for _ in range(INPUTS)]

    def add(one: int, side: int, *name: str | int) -> None:
        factors[one].append(Factor(side, name))

    def group(start: int, *shape: int) -> Iterator[tuple[int, tuple[int, ...]]]:
        return enumerate(np.ndindex(CORNERS, *shape), start)

    for one, (side, progress) in group(_PAWN, TRACK_SQUARES):
        for stretch in _stretches_at(progress):
            add(one, side, "pawn", stretch)
    for one, (side, in_yard, home) in group(_YARD_AND_HOME, MOST_PAWNS + 1, _HOMES):
        add(one, side, "in yard", in_yard)
        add(one, side, "in home", count(home))
        add(one, side, "home squares", home)
    for one, (side, _, home) in group(_LAST_STEPS, SIX, _HOMES):
        add(one, side, "last steps", count(home))
    for one, (side, _, progress, reach) in group(_HUNTED, _OTHERS, TRACK_SQUARES, _RANGES):
        for stretch in _stretches_at(progress):
            add(one, side, "hunted", reach, stretch)
    for one, (side, _, distance) in group(_DISTANCE, _OTHERS, TRACK_SQUARES):
        add(one, side, "distance", distance)
    for one, (side, _, place) in group(_AT_YARD, _OTHERS, 3 * SIX):
        add(one, side, "at yard", place)
    return factors


def _stretches_at(progress: int) -> tuple[int, int]:
    """Tile coding: the first squares of the two overlapping stretches that hold a square."""
    half = _STRETCH // 2
    later = progress - progress % half
    return later - half, later


@compiled
def ones_of(turns: Ints, rules: PackedRules) -> tuple[Ints, Ints]:
    """The ones of many turns, in one list, and (n + 1,): the offsets at which each turn's begin."""
    ones = np.empty(len(turns) * MOST_ONES, np.int64)
    offsets = np.zeros(len(turns) + 1, np.int64)
    for turn in range(len(turns)):
        listed = list_ones(ones[offsets[turn] :], position_in(turns, turn), rules)
        offsets[turn + 1] = offsets[turn] + listed
    return ones[: offsets[len(turns)]], offsets


@inlined
def list_ones(ones: Ints, position: Position, rules: PackedRules) -> int:
    """Write the inputs that are 1 into `ones`, and return how many they are."""
    sides, corner, misses, _ = position
    used = 0
    for side in range(CORNERS):
        if is_seated(corner, side, rules):
            used = _list_side(ones, used, side, sides[0], rules)
            for corners_on in range(1, CORNERS):
                if is_seated(corner, side + corners_on, rules):
                    track = sides[0] & TRACK
                    used = _list_hunt(ones, used, side, track, corners_on, sides[corners_on], rules)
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
        used = _append(ones, used, _OPTION + option, applies)
    return used


@inlined
def _append(ones: Ints, used: int, one: int, applies: bool) -> int:
    """Writing always, and counting only if it applies, is faster than a branch."""
    ones[np.uint64(used)] = one  # Unsigned, or numba would check for an index from the end.
    return used + applies


@inlined
def _list_side(ones: Ints, used: int, side: int, pawns: Side, rules: PackedRules) -> int:
    home = pawns >> TRACK_SQUARES
    in_yard = rules.pawns - count(pawns)
    yard_and_home = (side * (MOST_PAWNS + 1) + in_yard) * _HOMES + home
    used = _append(ones, used, _YARD_AND_HOME + yard_and_home, True)

    track = pawns & TRACK
    previous = -TRACK_SQUARES
    while track:
        progress = index_of(lowest(track))
        track = without_lowest(track)
        steps_left = TRACK_SQUARES - 1 - progress
        last_steps = (side * SIX + steps_left) * _HOMES + home
        gap = progress - previous
        used = _append(ones, used, _PAWN + side * TRACK_SQUARES + progress, True)
        used = _append(ones, used, _LAST_STEPS + last_steps, steps_left < SIX)
        used = _append(ones, used, _CONVOY + side * 2 * SIX + gap - 1, gap <= 2 * SIX)
        previous = progress
    return used


@inlined
def _list_hunt(
    ones: Ints,
    used: int,
    side: int,
    track: Squares,
    corners_on: int,
    attackers: Side,
    rules: PackedRules,
) -> int:
    """How each pawn of a side stands to the pawns, and the yard, of one opponent."""
    pair = side * _OTHERS + corners_on - 1
    could_enter = count(attackers) < rules.pawns
    while track:
        pawn = lowest(track)
        track = without_lowest(track)
        their_square = seen_from(pawn, corners_on)
        their_progress = index_of(their_square)
        place = (their_progress + SIX) % TRACK_SQUARES
        is_near_start = could_enter & (place < 3 * SIX)
        used = _append(ones, used, _AT_YARD + pair * 3 * SIX + place, is_near_start)

        hunted = _HUNTED + (pair * TRACK_SQUARES + index_of(pawn)) * _RANGES
        behind = attackers & (their_square - 1)
        while behind:
            distance = their_progress - index_of(lowest(behind))
            behind = without_lowest(behind)
            reach = (distance > SIX) + (distance > 2 * SIX)
            used = _append(ones, used, hunted + reach, True)
            used = _append(ones, used, _DISTANCE + pair * TRACK_SQUARES + distance, True)
    return used
