"""One pass of value iteration over a layer, compiled.

Three things make it fast.

- Every move raises a side's level, so a pass from the top level down finds all successors already
  fresh. Only captures lead back, and a few dozen passes settle a layer.
- The values are kept twice, from the side of either player, so that the successors of a row's
  positions are rows as well and the processor can take eight at a time.
- A cell in which both players stand on one square is no position. It holds the value after the
  capture, so that a capture is looked up like any other move.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trefliki.game.compiling import compiled, inlined
from trefliki.game.moves import SIX, TRACK_SQUARES
from trefliki.game.rows import Ints

Values = NDArray[np.int32]
Shares = NDArray[np.float64]

NO_MOVE = -1


class Half(NamedTuple):
    """One player's view of a layer: `n` own sides, `m` that follow them, and `k` of the other's."""

    # (2 * (n + m), k): the value to this player when it throws, then when the other one does.
    values: Values
    sides: Ints  # (n,)
    shadows: Ints  # (n,): the same pawns as the other player sees them.
    levels: Ints  # Where each level starts among the sides, and where the last one ends.
    successors: Ints  # (n, 6, 3): the row of `values` after each move; the last is repeated.
    usable: Shares  # (n,): the chance that the next move is made with any one face.
    passing: Shares  # (n,): the chance that the die is passed on without a move.
    victims: Ints  # (40, some): the columns that have a pawn on each of this player's squares.
    survivors: Ints  # (40, some): the same columns once that pawn is captured.


@compiled
def refresh_captures(half: Half) -> None:
    for table in (0, len(half.values) // 2):
        for side in range(len(half.sides)):
            row = half.values[table + side]
            for square in range(TRACK_SQUARES):
                if half.sides[side] >> square & 1:
                    victims, survivors = half.victims[square], half.survivors[square]
                    for at in range(len(victims)):
                        row[np.uint64(victims[at])] = row[np.uint64(survivors[at])]


@compiled
def sweep(first: Half, second: Half, mirrored: bool) -> int:
    """Update every position, and return the largest change. `mirrored` halves are the same one."""
    widest = 0
    for half in (first, second):
        for level in range(len(half.levels) - 1):
            widest = max(widest, half.levels[level + 1] - half.levels[level])
    ours, theirs = np.empty((widest, widest), np.int32), np.empty((widest, widest), np.int32)
    scratch = np.empty(widest, np.int32)
    change = 0
    for other in range(len(second.levels) - 2, -1, -1):
        columns = second.levels[other], second.levels[other + 1]
        for own in range(len(first.levels) - 2, other - 1 if mirrored else -1, -1):
            rows = first.levels[own], first.levels[own + 1]
            _sum_best_moves(ours, first, rows, columns)
            _sum_best_moves(theirs, second, columns, rows)
            change = max(change, _settle(first, second, rows, columns, ours, theirs, scratch))
            change = max(change, _settle(second, first, columns, rows, theirs, ours, scratch))
    return change


@inlined
def _sum_best_moves(
    sums: Values, half: Half, rows: tuple[int, int], columns: tuple[int, int]
) -> None:
    """The value of the best move, summed over the faces that can be used."""
    left, right = columns
    for side in range(rows[0], rows[1]):
        total = sums[side - rows[0]]
        for at in range(right - left):
            total[at] = 0
        for face in range(SIX):
            if half.successors[side, face, 0] != NO_MOVE:
                one = half.values[half.successors[side, face, 0], left:right]
                two = half.values[half.successors[side, face, 1], left:right]
                three = half.values[half.successors[side, face, 2], left:right]
                for at in range(right - left):
                    total[at] += max(one[at], two[at], three[at])


@inlined
def _settle(
    half: Half,
    other: Half,
    rows: tuple[int, int],
    columns: tuple[int, int],
    ours: Values,
    theirs: Values,
    answers: Values,
) -> int:
    """Write new values. The die may go to and fro unused, which is two equations, solved here."""
    left, right = columns
    sides = other.sides[left:right]
    their_usable, their_passing = other.usable[left:right], other.passing[left:right]
    change = np.int32(0)
    for side in range(rows[0], rows[1]):
        sums = ours[side - rows[0]]
        for at in range(right - left):
            answers[at] = theirs[at, side - rows[0]]
        throwing = half.values[side, left:right]
        waiting = half.values[len(half.values) // 2 + side, left:right]
        usable, passing, shadow = half.usable[side], half.passing[side], half.shadows[side]
        for at in range(right - left):
            own, reply = sums[at] * usable, answers[at] * their_usable[at]
            repeats = 1 / (1 - passing * their_passing[at])
            to_throw = np.int32(np.rint((own - passing * reply) * repeats))
            to_wait = np.int32(np.rint((their_passing[at] * own - reply) * repeats))
            clash = sides[at] & shadow != 0
            old_throw, old_wait = throwing[at], waiting[at]
            to_throw = old_throw if clash else to_throw
            throwing[at], waiting[at] = to_throw, old_wait if clash else to_wait
            change = max(change, np.int32(to_throw - old_throw), np.int32(old_throw - to_throw))
    return int(change)
