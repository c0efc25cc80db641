"""The compiled heart of the solver: the Bellman update of up to `WIDTH` rows of one level.

A row is one side of the *row player*, against every side of the *column player*. It has two
*lines* of values, both from the row player's view: when it throws, and when the other one does.

- The row player's moves lead to other rows, so they are looked up a stretch of columns at a time.
- The column player's moves stay within the row, so the rows are transposed to lie side by side,
  each in a *lane* of a vector.
- A *collision*, in which both players stand on one square, is no position. Its cell holds the
  value after the capture, so that a capture is looked up like any other move.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trefliki.arrays import Floats, Ints
from trefliki.compiling import compiled_in_place, inlined
from trefliki.compiling.bits import index_of, lowest, without_lowest
from trefliki.compiling.vectors import (
    SQUARE,
    WIDTH,
    Vector,
    larger,
    like,
    load,
    smaller,
    store,
    transpose,
    where_above,
)
from trefliki.rules.board import ACTIONS, SIX, TRACK, Squares
from trefliki.solver.grids import Values

STRETCH = 1024  # Columns that are worked through together, while they lie in the processor's cache.
_COLLISION = -(1 << 31)  # In the place of a sum.

# How a player picks among its moves: the best one, any one, a listed one, or by listed weights.
BEST, UNIFORM, LISTED, WEIGHTED = range(4)


class Player(NamedTuple):
    """One player's sides in a layer. `Transitions` explains `usable` and `passing`."""

    picks: int
    successors: NDArray[np.int32]  # (sides, 6, 4): the line that each action leads to.
    probs: NDArray[Any]  # (sides, 6, 4): the chance of each action, for UNIFORM.
    actions: NDArray[np.int8]  # (sides, 6, the other's sides + WIDTH), for LISTED.
    weights: Floats  # (sides, 6, pawns, the other's sides + WIDTH), for WEIGHTED.
    usable: NDArray[Any]
    passing: NDArray[Any]


class Captures(NamedTuple):
    sides: Ints  # The row player's.
    losses: NDArray[np.int32]  # (rows, 40): the first line of a row whose pawn is hit on a square.
    victims: NDArray[np.uint32]  # (40, some): the columns with a pawn on each of those squares.
    survivors: NDArray[np.uint32]  # The same columns once that pawn is captured.
    starts: Ints  # (40, stretches + 1): where each stretch begins among the victims.


class Workspace(NamedTuple):
    """One thread's room to work."""

    transposed: Values  # (both lines of columns and one of zeros, WIDTH)
    tile: Values  # (WIDTH, STRETCH)
    sums: NDArray[np.int32]  # (WIDTH, STRETCH): the row player's, over the faces.
    transposed_sums: NDArray[np.int32]  # (STRETCH, WIDTH)
    usable: NDArray[Any]  # (WIDTH,): the row player's, by lane.
    passing: NDArray[Any]


@compiled_in_place
def update(
    lines: Values,
    places: NDArray[np.int32],
    first: int,
    count: int,
    exits: Values,
    row_player: Player,
    column_player: Player,
    captures: Captures,
    work: Workspace,
) -> None:
    """Update `count` rows from `first` on. `places` has each row's first line in `lines`.

    `exits` is (2 * WIDTH, some): each row's two lines for the columns with one more pawn home.
    """
    columns = len(column_player.usable)
    width = lines.shape[1]
    second_line = width + exits.shape[1]  # Where it begins once it is transposed.
    for line in range(2):
        beyond_columns = line * second_line + width
        _transpose(exits, line * WIDTH, WIDTH, exits.shape[1], work.transposed, beyond_columns)
    for lane in range(count):
        work.usable[lane] = row_player.usable[first + lane]
        work.passing[lane] = row_player.passing[first + lane]

    for stretch in range(captures.starts.shape[1] - 2, -1, -1):
        start = stretch * STRETCH
        length = min(STRETCH, width - start)
        for lane in range(count):
            for at in range(0, length, WIDTH):
                column = start + at
                sums = _sum_over_faces(lines, column, row_player, first + lane, column, True, work)
                store(work.sums, (lane, at), sums)
        _transpose(work.sums, 0, WIDTH, length, work.transposed_sums, 0)
        for lane in range(count):
            _note_losses(lines, first + lane, lane, stretch, second_line, captures, work)

        for column in range(min(start + length, columns) - 1, start - 1, -1):
            _update_column(column, column - start, first, second_line, column_player, work)

        for line in range(2):
            _transpose(work.transposed, line * second_line + start, length, WIDTH, work.tile, 0)
            for lane in range(count):
                place = places[first + lane] + line
                for at in range(0, length, WIDTH):
                    store(lines, (place, start + at), load(work.tile, (lane, at)))

    for row in range(first, first + count):
        _note_captures(lines, places[row], captures.sides[row] & TRACK, captures)


@inlined
def _sum_over_faces(
    values: Values,
    at: int,
    player: Player,
    side: int,
    other_side: int,
    maximises: bool,
    work: Workspace,
) -> Vector:
    """The values after the moves that one side picks, against `WIDTH` sides from `other_side` on.

    Those sides begin at `at` in each line of `values`. An unusable face leads to a line of zeros.
    """
    successors = player.successors
    total = like(work.sums, 0)
    if player.picks == BEST:
        for face in range(SIX):
            best = load(values, (successors[side, face, 0], at))
            for action in range(1, ACTIONS):
                value = load(values, (successors[side, face, action], at))
                best = larger(best, value) if maximises else smaller(best, value)
            total += like(work.sums, best)
    elif player.picks == LISTED:
        for face in range(SIX):
            actions = load(player.actions, (side, face, other_side))
            picked = load(values, (successors[side, face, 0], at))
            for action in range(1, ACTIONS):
                value = load(values, (successors[side, face, action], at))
                picked = where_above(actions, action - 1, value, picked)
            total += like(work.sums, picked)
    elif player.picks == WEIGHTED:
        probs = player.probs  # Its type is the one to calculate in.
        expected = like(probs, 0)
        for face in range(SIX):
            for action in range(player.weights.shape[2]):
                value = load(values, (successors[side, face, action], at))
                weights = load(player.weights, (side, face, action, other_side))
                expected += like(probs, value) * like(probs, weights)
        total = like(work.sums, expected)
    else:
        probs = player.probs
        expected = like(probs, 0)
        for face in range(SIX):
            for action in range(ACTIONS):
                value = load(values, (successors[side, face, action], at))
                expected += like(probs, value) * like(probs, probs[side, face, action])
        total = like(work.sums, expected)
    return total


@inlined
def _update_column(
    column: int, at: int, first_row: int, second_line: int, player: Player, work: Workspace
) -> None:
    """Both values of one column in every lane. It is the `at`-th of its stretch."""
    values = work.transposed
    fractions = work.usable  # Their type is the one to calculate in.
    row_sums = load(work.transposed_sums, (at, 0))
    column_sums = _sum_over_faces(values, 0, player, column, first_row, False, work)

    row_moves = like(fractions, row_sums) * load(work.usable, 0)
    row_passes = load(work.passing, 0)
    column_moves = like(fractions, column_sums) * like(fractions, player.usable[column])
    column_passes = like(fractions, player.passing[column])

    # The die may go to and fro unused. That makes two equations, which are solved here:
    #   throwing = row_moves + row_passes * waiting
    #   waiting = column_moves + column_passes * throwing
    anybody_moves = like(fractions, 1) - row_passes * column_passes
    throwing = (row_moves + row_passes * column_moves) / anybody_moves
    waiting = column_moves + column_passes * throwing

    _store_unless_collision(values, column, throwing, row_sums)
    _store_unless_collision(values, second_line + column, waiting, row_sums)


@inlined
def _store_unless_collision(values: Values, line: int, new: Vector, sums: Vector) -> None:
    store(values, (line, 0), where_above(sums, _COLLISION, new, load(values, (line, 0))))


@inlined
def _transpose(source: Any, row: int, rows: int, columns: int, target: Any, to_row: int) -> None:
    """Copy so many rows and columns from `row` on, with the first column as `to_row`."""
    for across in range(0, columns, SQUARE):
        for down in range(0, rows, SQUARE):
            transpose(source, (row + down, across), target, (to_row + across, down))


@inlined
def _note_losses(
    lines: Values,
    row: int,
    lane: int,
    stretch: int,
    second_line: int,
    captures: Captures,
    work: Workspace,
) -> None:
    """While a row is worked on, it is the column player who arrives in a collision."""
    pawns = captures.sides[row] & TRACK
    while pawns:
        square = index_of(lowest(pawns))
        pawns = without_lowest(pawns)
        line = captures.losses[row, square]
        for at in range(captures.starts[square, stretch], captures.starts[square, stretch + 1]):
            column = captures.victims[square, at]
            work.transposed[column, lane] = lines[line, column]
            work.transposed[second_line + column, lane] = lines[line + 1, column]
            work.transposed_sums[column - stretch * STRETCH, lane] = _COLLISION


@inlined
def _note_captures(lines: Values, first_line: int, pawns: Squares, captures: Captures) -> None:
    """Once a row is done, it is the row player who arrives in a collision."""
    while pawns:
        square = index_of(lowest(pawns))
        pawns = without_lowest(pawns)
        for line in range(first_line, first_line + 2):
            for at in range(captures.victims.shape[1]):
                after_capture = lines[line, captures.survivors[square, at]]
                lines[line, captures.victims[square, at]] = after_capture
