"""Writing observations and masks. `rules/observation.py` says where each value lies."""

from collections.abc import Callable
from typing import Any

import numpy as np

from trefliki.arrays import Floats, Ints, Masks
from trefliki.compiling import compiled_in_place, inlined
from trefliki.compiling.bits import count, index_of, lowest, only_if, without_lowest
from trefliki.compiling.vectors import like, load_short, smaller, store
from trefliki.engine import feature_tables as tables
from trefliki.engine.rows import CORNER, LEGAL, position_in
from trefliki.rules import observation as layout
from trefliki.rules.actions import action_of, landing_of, victim_of
from trefliki.rules.board import (
    ACTIONS,
    CORNER_GAP,
    CORNERS,
    HOME,
    HOME_SQUARES,
    MOST_PAWNS,
    PATH_SQUARES,
    SIX,
    START,
    TRACK,
    TRACK_SQUARES,
    Corner,
    Side,
    Square,
    Squares,
    seen_from,
    turned,
)
from trefliki.rules.options import BareRules, PackedRules
from trefliki.rules.rules import Position, has_won, is_seated, origin
from trefliki.system.threads import in_parts

MOVERS = np.empty(0, np.int64)  # In the place of the observers' corners.
_LONGEST_RUN = MOST_PAWNS * PATH_SQUARES
_SIX_AHEAD = 0b1111110  # Times a square, it gives the six that follow.


def observed(
    rows: Ints,
    observers: Ints,
    encoding: str,
    bare: BareRules,
    allows_pass: bool = False,
    threads: int = 1,
) -> tuple[Floats, Masks]:
    """An observation of each row from the corner of its observer, and the masks of `masks_of`."""
    out = np.empty((len(rows), layout.SIZES[encoding]), np.float32)
    masks = np.empty((len(rows), ACTIONS), np.int8)
    write = WRITERS[encoding]
    if threads == 1:
        write(out, masks, rows, observers, allows_pass, bare)
    else:
        _write_in_parts(threads, write, (out, masks, rows, observers), allows_pass, bare)
    return out, masks


def masks_of(rows: Ints, observers: Ints, allows_pass: bool = False) -> Masks:
    """With `allows_pass`, action 0 is legal where the observer has no move."""
    masks = np.empty((len(rows), ACTIONS), np.int8)
    _write_masks(masks, rows, observers, allows_pass)
    return masks


def _write_in_parts(
    threads: int, write: Callable[..., None], arrays: tuple[Any, ...], *settings: Any
) -> None:
    def write_part(some: slice) -> None:
        write(*(array[some] for array in arrays), *settings)

    in_parts(threads, len(arrays[0]), write_part)


@compiled_in_place
def _write_masks(masks: Masks, rows: Ints, observers: Ints, allows_pass: bool) -> None:
    for at in range(len(rows)):
        _, legal = _view(rows, observers, at)
        _write_mask(masks, at, _legal_actions(position_in(rows, at), legal), allows_pass)


@compiled_in_place
def _write_boards(
    out: Floats, masks: Masks, rows: Ints, observers: Ints, allows_pass: bool, bare: BareRules
) -> None:
    rules = PackedRules(*bare)
    for at in range(len(rows)):
        position = position_in(rows, at)
        observer, legal = _view(rows, observers, at)
        write_board(out[at], position, observer, rules)
        _write_mask(masks, at, _legal_actions(position, legal), allows_pass)


@compiled_in_place
def _write_features(
    out: Floats, masks: Masks, rows: Ints, observers: Ints, allows_pass: bool, bare: BareRules
) -> None:
    rules = PackedRules(*bare)
    for at in range(len(rows)):
        position = position_in(rows, at)
        observer, legal = _view(rows, observers, at)
        observation = out[at]
        write_board(observation, position, observer, rules)
        actions = write_blocks(observation, position, legal, rules)
        _write_mask(masks, at, actions, allows_pass)


WRITERS = {"board": _write_boards, "features": _write_features}


@inlined
def _view(rows: Ints, observers: Ints, at: int) -> tuple[Corner, Squares]:
    """A row's observer, and the moves that are theirs to make."""
    mover = rows[at, CORNER]
    observer = observers[at] if len(observers) else mover
    return observer, only_if(observer == mover, rows[at, LEGAL])


@inlined
def _legal_actions(position: Position, legal: Squares) -> int:
    """A bit for each."""
    actions = 0
    for action in range(ACTIONS):
        actions |= (landing_of(position.sides[0], legal, position.die, action) != 0) << action
    return actions


@inlined
def _write_mask(masks: Masks, at: int, actions: int, allows_pass: bool) -> None:
    actions |= allows_pass & (actions == 0)
    for action in range(ACTIONS):
        masks[at, action] = (actions >> action) & 1


@inlined
def write_board(out: Floats, position: Position, observer: Corner, rules: PackedRules) -> None:
    """The `board` encoding, with zeros in all the rest of `out`."""
    for at in range(len(out)):
        out[at] = 0
    sides = turned(position.sides, (observer - position.corner) & 3)
    for corners_on in range(CORNERS):
        if is_seated(observer, corners_on, rules):
            yard_at = corners_on * layout.SIDE_SIZE
            for steps in _steps_of(sides[corners_on]):
                out[yard_at + steps] = 1
            out[yard_at] = _share(rules.pawns - count(sides[corners_on]), MOST_PAWNS)

    mover = (position.corner - observer) & 3
    out[layout.MOVER_AT + mover] = not has_won(position.sides[0], rules)
    if position.die:
        out[layout.DIE_AT + position.die - 1] = 1


@inlined
def write_blocks(out: Floats, position: Position, legal: Squares, rules: PackedRules) -> int:
    """Write what `features` adds to the board, into zeros. Returns a bit for each legal action."""
    sides, corner, _, die = position
    own = sides[0]
    opposing_squares = 0
    opposing_yards = 0
    best_run = 0
    entries = 0  # Our squares on which an opponent could enter, were we to stand there.
    for corners_on in range(1, CORNERS):
        if is_seated(corner, corners_on, rules):
            other = sides[corners_on]
            opposing_squares |= seen_from(other, CORNERS - corners_on)
            opposing_yards += rules.pawns - count(other)
            best_run = max(best_run, _run(other))
            entries |= (count(other & ~START) < rules.pawns) << (CORNER_GAP * corners_on)
    opponents = count(rules.seated) - 1

    actions = 0
    while legal:
        landing = lowest(legal)
        legal = without_lowest(legal)
        action = action_of(own, landing, die)
        actions |= 1 << action
        at = layout.BOARD_SIZE + layout.BLOCK_SIZE * action

        store(out, at, load_short(tables.MOVES, (die, index_of(landing), 0)))
        if landing & opposing_squares:
            victim, victim_progress = victim_of(sides, landing)
            out[at + layout.CAPTURES] = 1
            out[at + layout.VICTIM_PROGRESS] = _share(victim_progress + 1, TRACK_SQUARES)
            out[at + layout.VICTIM_RUN] = _share(_run(sides[victim]), _LONGEST_RUN)

        _write_square(out, at + layout.SQUARE_LEFT, origin(landing, die), position, entries, rules)
        _write_square(out, at + layout.SQUARE_REACHED, landing, position, entries, rules)

        out[at + layout.IS_SIX] = die // SIX  # A comparison would become a branch.
        out[at + layout.OWN_YARD] = _share(rules.pawns - count(own), MOST_PAWNS)
        out[at + layout.OPPOSING_YARDS] = _share(opposing_yards, opponents * MOST_PAWNS)
        out[at + layout.OWN_RUN] = _share(_run(own), _LONGEST_RUN)
        out[at + layout.BEST_OPPOSING_RUN] = _share(best_run, _LONGEST_RUN)
    return actions


@inlined
def _write_square(
    out: Floats, at: int, square: Square, position: Position, entries: Squares, rules: PackedRules
) -> None:
    """Nine values on what it is like to stand on a square. The yard and the home are all 0.

    The position before the move serves for both squares, as a pawn on the square itself adds 0.
    """
    steps = _steps_to(square)
    sums = load_short(tables.EMPTY_SQUARES, (steps, count(entries & square), 0))
    for corners_on in range(1, CORNERS):
        if is_seated(position.corner, corners_on, rules):
            for pawn in _steps_of(position.sides[corners_on]):
                added = load_short(tables.OPPOSING_PAWNS, (corners_on - 1, steps, pawn, 0))
                sums += like(tables.EMPTY_SQUARES, added)
    limited = smaller(like(out, sums), load_short(tables.LIMITS, (steps, 0)))
    store(out, at, limited / load_short(tables.FULLEST_SUMS, 0))

    own = position.sides[0]
    within_throw = (square & TRACK) * _SIX_AHEAD
    out[at + layout.HOME_IN_REACH] = _share(count(within_throw & HOME & ~own), HOME_SQUARES)
    out[at + layout.OWN_IN_REACH] = _share(count(within_throw & TRACK & own), MOST_PAWNS - 1)


@inlined
def _share(amount: int, full: int) -> float:
    return amount * (1 / full)


@inlined
def _steps_to(squares: Squares) -> int:
    """The steps from the yard to the first of some squares, or 0 if there is none."""
    return count(squares ^ (squares - 1)) & 63  # Without any, all 64 bits of the word are counted.


@inlined
def _steps_of(side: Side) -> tuple[int, int, int, int]:
    """Of each pawn. Always four, since a loop of varying length would be slower."""
    from_second = without_lowest(side)
    from_third = without_lowest(from_second)
    from_fourth = without_lowest(from_third)
    return (
        _steps_to(side),
        _steps_to(from_second),
        _steps_to(from_third),
        _steps_to(from_fourth),
    )


@inlined
def _run(side: Side) -> int:
    """The steps that a side's pawns have behind them, with entering as one."""
    first, second, third, fourth = _steps_of(side)
    return first + second + third + fourth
