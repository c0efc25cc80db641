"""What an observer sees. This is version v0 of both encodings: changing a value makes it v1.

docs/environments.md lists every index. All values lie between 0 and 1.
"""

import numpy as np
from numpy.typing import NDArray

from trefliki.compiling import compiled, inlined
from trefliki.compiling.bits import count, index_of, lowest, without_lowest
from trefliki.errors import ArgumentError, unknown
from trefliki.game.actions import action_of, progress_of, victim_of
from trefliki.game.moves import (
    ACTIONS,
    CORNERS,
    HOME,
    MOST_PAWNS,
    PATH_SQUARES,
    SIX,
    START,
    TRACK,
    TRACK_SQUARES,
    House,
    Sides,
    moved,
    origin,
    seen_from,
    turned,
)
from trefliki.game.rows import CORNER, DIE, LEGAL, OWN, Floats, Ints, sides_in
from trefliki.game.threats import chasers, is_seated, threat

VERSION = "v0"

SIDE_SIZE = 1 + PATH_SQUARES
MOVER_AT = CORNERS * SIDE_SIZE
DIE_AT = MOVER_AT + CORNERS
BOARD_SIZE = DIE_AT + SIX
BLOCK_SIZE = 32
SIZES = {"board": BOARD_SIZE, "features": BOARD_SIZE + ACTIONS * BLOCK_SIZE}

_LEFT_SQUARE_AT, _REACHED_SQUARE_AT, _CONTEXT_AT = 9, 18, 27
_LONGEST_RUN = MOST_PAWNS * PATH_SQUARES
_PREY_SQUARES = TRACK_SQUARES + 2 * SIX

Masks = NDArray[np.int8]


def observation_size(encoding: str) -> int:
    if not isinstance(encoding, str) or encoding not in SIZES:
        raise ArgumentError(unknown("observation encoding", encoding, SIZES))
    return SIZES[encoding]


@inlined
def _share(amount: int, full: int) -> float:
    return min(amount * (1 / full), 1.0)


@inlined
def _write_board(out: Floats, sides: Sides, observer: int, house: House) -> None:
    for corners_on in range(CORNERS):
        side, at = sides[corners_on], corners_on * SIDE_SIZE
        if is_seated(observer, corners_on, house):
            out[at] = _share(house.pawns - count(side), MOST_PAWNS)
        while side:
            out[at + 1 + index_of(lowest(side))] = 1
            side = without_lowest(side)


@inlined
def _run(side: int) -> int:
    """The steps that a side's pawns have behind them, with entering as one."""
    steps = 0
    while side:
        steps += index_of(lowest(side)) + 1
        side = without_lowest(side)
    return steps


@inlined
def _mark_prey(prey: NDArray[np.uint8], sides: Sides) -> None:
    """Note on each square of our track what an opposing pawn there has at stake."""
    prey[:] = 0
    for corners_on in range(1, CORNERS):
        others = sides[corners_on] & TRACK
        while others:
            pawn = lowest(others)
            prey[index_of(seen_from(pawn, CORNERS - corners_on))] = index_of(pawn) + 12
            others = without_lowest(others)


@inlined
def _write_square(
    out: Floats,
    at: int,
    square: int,
    sides: Sides,
    corner: int,
    prey: NDArray[np.uint8],
    house: House,
) -> None:
    """Nine values on what it is like to stand on a square. The yard and the home are all 0."""
    if square & TRACK == 0:
        return
    progress = index_of(square)
    danger, stake = _share(threat(sides, corner, square, house), 4), (progress + 1) / TRACK_SQUARES
    near_prey = far_prey = 0
    for steps in range(1, SIX + 1):
        near_prey += prey[progress + steps]
        far_prey += prey[progress + steps + SIX]
    within_throw = (square << SIX + 1) - (square << 1)
    out[at] = danger
    out[at + 1] = danger * stake
    out[at + 2] = _share(chasers(sides, square, SIX + 1, 2 * SIX), 4)
    out[at + 3] = _share(chasers(sides, square, 2 * SIX + 1, TRACK_SQUARES), 4)
    out[at + 4] = _share(near_prey, 100)
    out[at + 5] = _share(far_prey, 100)
    out[at + 6] = square == START
    out[at + 7] = _share(count(within_throw & HOME & ~sides[0]), 4)
    out[at + 8] = _share(count(within_throw & TRACK & sides[0]), 3)


@inlined
def _write_blocks(
    out: Floats,
    sides: Sides,
    corner: int,
    die: int,
    legal: int,
    prey: NDArray[np.uint8],
    house: House,
) -> None:
    own = sides[0]
    runs = _run(own), _run(sides[1]), _run(sides[2]), _run(sides[3])
    opponents = count(house.seated) - 1
    opposing_yards = opponents * house.pawns - count(sides[1]) - count(sides[2]) - count(sides[3])
    _mark_prey(prey, sides)
    while legal:
        landing = lowest(legal)
        legal = without_lowest(legal)
        pawn, at = origin(landing, die), BOARD_SIZE + BLOCK_SIZE * action_of(own, landing, die)
        target = index_of(landing)
        victim, victim_progress = victim_of(sides, landing)
        out[at] = 1
        out[at + 1] = landing == START
        out[at + 2] = (landing & HOME != 0) & (pawn & TRACK != 0)
        out[at + 3] = _share(max(target + 1 - TRACK_SQUARES, 0), 4)
        out[at + 4] = _share(progress_of(pawn) + 1, PATH_SQUARES)
        out[at + 5] = _share(target + 1, PATH_SQUARES)
        if victim:
            out[at + 6] = 1
            out[at + 7] = _share(victim_progress + 1, TRACK_SQUARES)
            out[at + 8] = _share(runs[victim], _LONGEST_RUN)
        after = moved(sides, landing, die)
        _write_square(out, at + _LEFT_SQUARE_AT, pawn, sides, corner, prey, house)
        _write_square(out, at + _REACHED_SQUARE_AT, landing, after, corner, prey, house)
        out[at + _CONTEXT_AT] = die == SIX
        out[at + _CONTEXT_AT + 1] = _share(house.pawns - count(own), MOST_PAWNS)
        out[at + _CONTEXT_AT + 2] = _share(opposing_yards, opponents * MOST_PAWNS)
        out[at + _CONTEXT_AT + 3] = _share(runs[0], _LONGEST_RUN)
        out[at + _CONTEXT_AT + 4] = _share(max(runs[1], runs[2], runs[3]), _LONGEST_RUN)


@inlined
def _write_observation(
    out: Floats,
    sides: Sides,
    corner: int,
    die: int,
    legal: int,
    observer: int,
    prey: NDArray[np.uint8],
    house: House,
) -> None:
    _write_board(out, turned(sides, (observer - corner) % CORNERS), observer, house)
    if legal:
        out[MOVER_AT + (corner - observer) % CORNERS] = 1
        out[DIE_AT + die - 1] = 1
        if observer == corner and len(out) > BOARD_SIZE:
            _write_blocks(out, sides, corner, die, legal, prey, house)


@inlined
def _write_mask(mask: Masks, own: int, die: int, legal: int) -> None:
    while legal:
        mask[action_of(own, lowest(legal), die)] = 1
        legal = without_lowest(legal)


@compiled
def observe_one(
    out: Floats,
    mask: Masks,
    sides: Sides,
    corner: int,
    die: int,
    legal: int,
    observer: int,
    options: tuple[int, int, int, int, int, int, int],
) -> None:
    """Fill a zeroed observation, whose length says which encoding, and a zeroed mask.

    `options` is a `House` as a plain tuple, which numba takes in several times faster.
    """
    prey = np.empty(_PREY_SQUARES, np.uint8)
    _write_observation(out, sides, corner, die, legal, observer, prey, House(*options))
    if observer == corner:
        _write_mask(mask, sides[0], die, legal)


@compiled
def observe_rows(out: Floats, rows: Ints, observers: Ints, house: House) -> None:
    """Fill one observation for each row, as seen from its corner in `observers`."""
    prey = np.empty(_PREY_SQUARES, np.uint8)
    for game in range(len(rows)):
        seen = out[game]
        seen[:] = 0
        corner, die, legal = rows[game, CORNER], rows[game, DIE], rows[game, LEGAL]
        sides = sides_in(rows, game)
        _write_observation(seen, sides, corner, die, legal, observers[game], prey, house)


@compiled
def masks_of(rows: Ints) -> Masks:
    masks = np.zeros((len(rows), ACTIONS), np.int8)
    for game in range(len(rows)):
        _write_mask(masks[game], rows[game, OWN], rows[game, DIE], rows[game, LEGAL])
    return masks
