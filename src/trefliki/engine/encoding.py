"""Writing observations and masks. `game/observation.py` says where each value lies."""

from collections.abc import Callable
from typing import Any

import numpy as np

from trefliki.compiling import compiled_in_place, inlined
from trefliki.compiling.bits import count, index_of, lowest, only_if, without_lowest
from trefliki.engine.rows import CORNER, LEGAL, position_in
from trefliki.engine.threats import count_within, pursuers_of, threat
from trefliki.game import observation as layout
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
from trefliki.game.rules import Position, has_won, is_seated, moved, origin
from trefliki.support.arrays import Floats, Ints, Masks
from trefliki.support.threads import in_parts

MOVERS = np.empty(0, np.int64)  # In the place of the observers' corners.
_LONGEST_RUN = MOST_PAWNS * PATH_SQUARES


def observed(
    rows: Ints,
    observers: Ints,
    encoding: str,
    bare: BareRules,
    idle: bool = False,
    threads: int = 1,
) -> tuple[Floats, Masks]:
    """An observation of each row from the corner of its observer, and the masks of `masks_of`."""
    write = _WRITERS[encoding]
    out = np.empty((len(rows), layout.SIZES[encoding]), np.float32)
    masks = np.empty((len(rows), ACTIONS), np.int8)
    if threads == 1:
        write(out, masks, rows, observers, idle, bare)
    else:
        _write_in_parts(threads, write, (out, masks, rows, observers), idle, bare)
    return out, masks


def masks_of(rows: Ints, observers: Ints, idle: bool = False) -> Masks:
    """`idle` allows action 0 where the observer has no move."""
    masks = np.empty((len(rows), ACTIONS), np.int8)
    _write_masks(masks, rows, observers, idle)
    return masks


def _write_in_parts(
    threads: int, write: Callable[..., None], arrays: tuple[Any, ...], *settings: Any
) -> None:
    def write_part(some: slice) -> None:
        write(*(array[some] for array in arrays), *settings)

    in_parts(threads, len(arrays[0]), write_part)


@compiled_in_place
def _write_masks(masks: Masks, rows: Ints, observers: Ints, idle: bool) -> None:
    for at in range(len(rows)):
        _, legal = _view(rows, observers, at)
        _write_mask(masks, at, position_in(rows, at), legal, idle)


@compiled_in_place
def _write_boards(
    out: Floats, masks: Masks, rows: Ints, observers: Ints, idle: bool, bare: BareRules
) -> None:
    rules = PackedRules(*bare)
    for at in range(len(rows)):
        position = position_in(rows, at)
        observer, legal = _view(rows, observers, at)
        _write_mask(masks, at, position, legal, idle)
        write_board(out[at], position, observer, rules)


@compiled_in_place
def _write_features(
    out: Floats, masks: Masks, rows: Ints, observers: Ints, idle: bool, bare: BareRules
) -> None:
    rules = PackedRules(*bare)
    for at in range(len(rows)):
        position = position_in(rows, at)
        observer, legal = _view(rows, observers, at)
        observation = out[at]
        _write_mask(masks, at, position, legal, idle)
        write_board(observation, position, observer, rules)
        write_blocks(observation, position, legal, rules)


_WRITERS = {"board": _write_boards, "features": _write_features}


@inlined
def _view(rows: Ints, observers: Ints, at: int) -> tuple[Corner, Squares]:
    """A row's observer, and the moves that are theirs to make."""
    mover = rows[at, CORNER]
    observer = observers[at] if len(observers) else mover
    return observer, only_if(observer == mover, rows[at, LEGAL])


@inlined
def _write_mask(masks: Masks, at: int, position: Position, legal: Squares, idle: bool) -> None:
    for action in range(ACTIONS):
        masks[at, action] = landing_of(position.sides[0], legal, position.die, action) != 0
    masks[at, 0] |= idle & (legal == 0)


@inlined
def write_board(out: Floats, position: Position, observer: Corner, rules: PackedRules) -> None:
    """The `board` encoding, with zeros in all the rest of `out`."""
    for at in range(len(out)):
        out[at] = 0
    sides = turned(position.sides, (observer - position.corner) & 3)
    for corners_on in range(CORNERS):
        side = sides[corners_on]
        yard_at = corners_on * layout.SIDE_SIZE
        if is_seated(observer, corners_on, rules):
            out[yard_at] = _share(rules.pawns - count(side), MOST_PAWNS)
        while side:
            out[yard_at + 1 + index_of(lowest(side))] = 1
            side = without_lowest(side)

    mover = (position.corner - observer) & 3
    out[layout.MOVER_AT + mover] = not has_won(position.sides[0], rules)
    if position.die:
        out[layout.DIE_AT + position.die - 1] = 1


@inlined
def write_blocks(out: Floats, position: Position, legal: Squares, rules: PackedRules) -> None:
    """What `features` adds to the board, into zeros."""
    sides, corner, _, die = position
    own, left, across, right = sides
    runs = _run(own), _run(left), _run(across), _run(right)
    opponents = count(rules.seated) - 1
    opposing_yards = opponents * rules.pawns - count(left) - count(across) - count(right)
    while legal:
        landing = lowest(legal)
        legal = without_lowest(legal)
        pawn = origin(landing, die)
        target = index_of(landing)
        at = layout.BOARD_SIZE + layout.BLOCK_SIZE * action_of(own, landing, die)

        out[at + layout.IS_LEGAL] = 1
        out[at + layout.ENTERS] = landing == START
        out[at + layout.REACHES_HOME] = reaches_home(landing, die)
        out[at + layout.HOME_SQUARE] = _share(max(target + 1 - TRACK_SQUARES, 0), 4)
        out[at + layout.SOURCE] = _share(progress_of(pawn) + 1, PATH_SQUARES)
        out[at + layout.TARGET] = _share(target + 1, PATH_SQUARES)

        victim, victim_progress = victim_of(sides, landing)
        if victim:
            out[at + layout.CAPTURES] = 1
            out[at + layout.VICTIM_PROGRESS] = _share(victim_progress + 1, TRACK_SQUARES)
            out[at + layout.VICTIM_RUN] = _share(runs[victim], _LONGEST_RUN)

        after = moved(sides, landing, die)
        _write_square(out, at + layout.SQUARE_LEFT, pawn, sides, corner, rules)
        _write_square(out, at + layout.SQUARE_REACHED, landing, after, corner, rules)

        best_run = max(runs[1], max(runs[2], runs[3]))
        out[at + layout.IS_SIX] = die == SIX
        out[at + layout.OWN_YARD] = _share(rules.pawns - count(own), MOST_PAWNS)
        out[at + layout.OPPOSING_YARDS] = _share(opposing_yards, opponents * MOST_PAWNS)
        out[at + layout.OWN_RUN] = _share(runs[0], _LONGEST_RUN)
        out[at + layout.BEST_OPPOSING_RUN] = _share(best_run, _LONGEST_RUN)


@inlined
def _write_square(
    out: Floats, at: int, square: Square, sides: Sides, corner: Corner, rules: PackedRules
) -> None:
    """Nine values on what it is like to stand on a square. The yard and the home are all 0."""
    if not square & TRACK:
        return
    pursuers = pursuers_of(sides, corner, square, rules)
    danger = _share(threat(pursuers), 4)
    stake = (index_of(square) + 1) / TRACK_SQUARES
    within_throw = (square << (SIX + 1)) - (square << 1)
    out[at] = danger
    out[at + 1] = danger * stake
    out[at + 2] = _share(count_within(pursuers, SIX + 1, 2 * SIX), 4)
    out[at + 3] = _share(count_within(pursuers, 2 * SIX + 1, TRACK_SQUARES), 4)
    out[at + 4] = _share(_prey(sides, corner, within_throw, rules), 100)
    out[at + 5] = _share(_prey(sides, corner, within_throw << SIX, rules), 100)
    out[at + 6] = square == START
    out[at + 7] = _share(count(within_throw & HOME & ~sides[0]), 4)
    out[at + 8] = _share(count(within_throw & TRACK & sides[0]), 3)


@inlined
def _share(amount: int, full: int) -> float:
    share = amount * (1 / full)
    return share if share < 1 else 1.0


@inlined
def _run(side: Side) -> int:
    """The steps that a side's pawns have behind them, with entering as one."""
    steps = 0
    for _ in range(MOST_PAWNS):
        steps += count(side ^ (side - 1)) % 64  # Without a pawn, all 64 bits are counted.
        side = without_lowest(side)
    return steps


@inlined
def _prey(sides: Sides, corner: Corner, squares: Squares, rules: PackedRules) -> int:
    """What the opposing pawns on some squares of our track have at stake: progress + 12 each."""
    stake = 0
    for corners_on in range(1, CORNERS):
        if is_seated(corner, corners_on, rules):
            pawns = sides[corners_on] & seen_from(squares, corners_on)
            while pawns:
                stake += index_of(lowest(pawns)) + 12
                pawns = without_lowest(pawns)
    return stake
