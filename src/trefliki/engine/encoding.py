"""What an observer sees. This is version v0 of both encodings: changing a value makes it v1.

docs/environments.md lists every index. All values lie between 0 and 1.
"""

import numpy as np

from trefliki.compiling import compiled_in_place, inlined
from trefliki.compiling.bits import count, index_of, lowest, without_lowest
from trefliki.engine.rows import CORNER, LEGAL, position_in
from trefliki.engine.threats import chasers, is_seated, pursuit, threat
from trefliki.errors import ArgumentError
from trefliki.game.actions import action_of, landing_of, reaches_home, victim_of
from trefliki.game.board import (
    ACTIONS,
    CORNERS,
    HOME,
    MOST_PAWNS,
    PATH_SQUARES,
    SIX,
    START,
    TRACK,
    TRACK_SQUARES,
    Corner,
    Side,
    Sides,
    Square,
    Squares,
    progress_of,
    seen_from,
    turned,
)
from trefliki.game.options import BareRules, PackedRules
from trefliki.game.rules import Position, has_won, moved, origin
from trefliki.support.arrays import Floats, Ints, Masks
from trefliki.support.messages import unknown
from trefliki.support.threads import in_parts

VERSION = "v0"

SIDE_SIZE = 1 + PATH_SQUARES
MOVER_AT = CORNERS * SIDE_SIZE
DIE_AT = MOVER_AT + CORNERS
BOARD_SIZE = DIE_AT + SIX
BLOCK_SIZE = 32
FEATURES_SIZE = BOARD_SIZE + ACTIONS * BLOCK_SIZE
SIZES = {"board": BOARD_SIZE, "features": FEATURES_SIZE}

_LEFT_SQUARE_AT, _REACHED_SQUARE_AT, _CONTEXT_AT = 9, 18, 27
_LONGEST_RUN = MOST_PAWNS * PATH_SQUARES


def observation_size(encoding: str) -> int:
    if not isinstance(encoding, str) or encoding not in SIZES:
        raise ArgumentError(unknown("observation encoding", encoding, SIZES))
    return SIZES[encoding]


@inlined
def _share(amount: int, full: int) -> float:
    return min(amount * (1 / full), 1.0)


@inlined
def _write_board(out: Floats, sides: Sides, observer: Corner, rules: PackedRules) -> None:
    for corners_on in range(CORNERS):
        side, at = sides[corners_on], corners_on * SIDE_SIZE
        if is_seated(observer, corners_on, rules):
            out[at] = _share(rules.pawns - count(side), MOST_PAWNS)
        while side:
            out[at + 1 + index_of(lowest(side))] = 1
            side = without_lowest(side)


@inlined
def _run(side: Side) -> int:
    """The steps that a side's pawns have behind them, with entering as one."""
    steps = 0
    for _ in range(MOST_PAWNS):  # Without a pawn, all 64 bits are counted.
        steps, side = steps + count(side ^ side - 1) % 64, without_lowest(side)
    return steps


@inlined
def _prey(sides: Sides, corner: Corner, squares: Squares, rules: PackedRules) -> int:
    """What the opposing pawns on some squares of our track have at stake: progress + 12 each."""
    stake = 0
    for corners_on in range(1, CORNERS):
        if is_seated(corner, corners_on, rules):
            pawns = sides[corners_on] & seen_from(squares, corners_on)
            while pawns:
                stake, pawns = stake + index_of(lowest(pawns)) + 12, without_lowest(pawns)
    return stake


@inlined
def _write_square(
    out: Floats,
    at: int,
    square: Square,
    sides: Sides,
    corner: Corner,
    rules: PackedRules,
) -> None:
    """Nine values on what it is like to stand on a square. The yard and the home are all 0."""
    if square & TRACK == 0:
        return
    pursuers = pursuit(sides, corner, square, rules)
    danger, stake = _share(threat(pursuers), 4), (index_of(square) + 1) / TRACK_SQUARES
    within_throw = (square << SIX + 1) - (square << 1)
    out[at] = danger
    out[at + 1] = danger * stake
    out[at + 2] = _share(chasers(pursuers, SIX + 1, 2 * SIX), 4)
    out[at + 3] = _share(chasers(pursuers, 2 * SIX + 1, TRACK_SQUARES), 4)
    out[at + 4] = _share(_prey(sides, corner, within_throw, rules), 100)
    out[at + 5] = _share(_prey(sides, corner, within_throw << SIX, rules), 100)
    out[at + 6] = square == START
    out[at + 7] = _share(count(within_throw & HOME & ~sides[0]), 4)
    out[at + 8] = _share(count(within_throw & TRACK & sides[0]), 3)


@inlined
def _write_blocks(out: Floats, position: Position, legal: Squares, rules: PackedRules) -> None:
    sides, corner, _, die = position
    own = sides[0]
    runs = _run(own), _run(sides[1]), _run(sides[2]), _run(sides[3])
    opponents = count(rules.seated) - 1
    opposing_yards = opponents * rules.pawns - count(sides[1]) - count(sides[2]) - count(sides[3])
    while legal:
        landing = lowest(legal)
        legal = without_lowest(legal)
        pawn, at = origin(landing, die), BOARD_SIZE + BLOCK_SIZE * action_of(own, landing, die)
        target = index_of(landing)
        victim, victim_progress = victim_of(sides, landing)
        out[at] = 1
        out[at + 1] = landing == START
        out[at + 2] = reaches_home(landing, die)
        out[at + 3] = _share(max(target + 1 - TRACK_SQUARES, 0), 4)
        out[at + 4] = _share(progress_of(pawn) + 1, PATH_SQUARES)
        out[at + 5] = _share(target + 1, PATH_SQUARES)
        if victim:
            out[at + 6] = 1
            out[at + 7] = _share(victim_progress + 1, TRACK_SQUARES)
            out[at + 8] = _share(runs[victim], _LONGEST_RUN)
        after = moved(sides, landing, die)
        _write_square(out, at + _LEFT_SQUARE_AT, pawn, sides, corner, rules)
        _write_square(out, at + _REACHED_SQUARE_AT, landing, after, corner, rules)
        out[at + _CONTEXT_AT] = die == SIX
        out[at + _CONTEXT_AT + 1] = _share(rules.pawns - count(own), MOST_PAWNS)
        out[at + _CONTEXT_AT + 2] = _share(opposing_yards, opponents * MOST_PAWNS)
        out[at + _CONTEXT_AT + 3] = _share(runs[0], _LONGEST_RUN)
        out[at + _CONTEXT_AT + 4] = _share(max(runs[1], runs[2], runs[3]), _LONGEST_RUN)


@inlined
def write_observation(
    seen: Floats,
    position: Position,
    legal: Squares,
    observer: Corner,
    blocks: bool,
    rules: PackedRules,
) -> None:
    """Into zeros. `legal` holds the observer's own moves."""
    sides, corner, _, die = position
    _write_board(seen, turned(sides, (observer - corner) & 3), observer, rules)
    seen[MOVER_AT + ((corner - observer) & 3)] = not has_won(sides[0], rules)
    if die:
        seen[DIE_AT + die - 1] = 1
    if legal and blocks:
        _write_blocks(seen, position, legal, rules)


def observed(
    rows: Ints,
    observers: Ints | None,
    size: int,
    rules: PackedRules,
    idle: int = 0,
    threads: int = 1,
) -> tuple[Floats, Masks]:
    """An observation and a mask for each row, from its observer's corner: by default the mover's.

    `size` says which encoding, and may be 0. `idle` is action 0's mask where there is no move.
    """
    out, masks = np.empty((len(rows), size), np.float32), np.empty((len(rows), ACTIONS), np.int8)
    corners = rows[:, CORNER].copy() if observers is None else observers
    if threads == 1:
        _observe(out, masks, rows, corners, rules[:], idle)
    else:
        in_parts(
            threads,
            len(rows),
            lambda at: _observe(out[at], masks[at], rows[at], corners[at], rules[:], idle),
        )
    return out, masks


@compiled_in_place
def _observe(
    out: Floats,
    masks: Masks,
    rows: Ints,
    observers: Ints,
    bare: BareRules,
    idle: int,
) -> None:
    rules = PackedRules(*bare)
    for game in range(len(rows)):
        seen, position, observer = out[game], position_in(rows, game), observers[game]
        sides, corner, _, die = position
        legal = rows[game, LEGAL] if observer == corner else 0
        for action in range(ACTIONS):
            masks[game, action] = landing_of(sides[0], legal, die, action) != 0
        masks[game, 0] |= idle & (legal == 0)
        if len(seen):
            for column in range(len(seen)):
                seen[column] = 0
            write_observation(seen, position, legal, observer, len(seen) > BOARD_SIZE, rules)
