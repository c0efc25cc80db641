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

from trefliki.compiling import compiled, inlined
from trefliki.compiling.bits import only_if
from trefliki.game.board import SIX, TRACK_SQUARES
from trefliki.game.engine.rows import Ints

Values = NDArray[np.int32]
Shares = NDArray[np.float64]
Span = tuple[int, int]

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
                        row[_unsigned(victims[at])] = row[_unsigned(survivors[at])]


@compiled
def sweep(first: Half, second: Half, mirrored: bool) -> int:
    """Update every position, and return the largest change. `mirrored` halves are the same one."""
    widest = 0
    for half in (first, second):
        for level in range(len(half.levels) - 1):
            widest = max(widest, half.levels[level + 1] - half.levels[level])
    ours, theirs = np.empty((widest, widest), np.int32), np.empty((widest, widest), np.int32)
    scratch = np.empty((3, widest), np.int32)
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
def _sum_best_moves(sums: Values, half: Half, rows: Span, columns: Span) -> None:
    """The value of the best move, summed over the faces that can be used."""
    values, successors = half.values, half.successors
    left, width = _unsigned(columns[0]), _unsigned(columns[1] - columns[0])
    for side in range(rows[0], rows[1]):
        row = side - rows[0]
        for at in range(width):
            sums[row, at] = 0
        for face in range(SIX):
            one, two = successors[side, face, 0], successors[side, face, 1]
            three = successors[side, face, 2]
            if one != NO_MOVE:
                for at in range(width):
                    best = max(values[one, left + at], values[two, left + at])
                    sums[row, at] += max(best, values[three, left + at])


@inlined
def _settle(
    half: Half, other: Half, rows: Span, columns: Span, ours: Values, theirs: Values, new: Values
) -> int:
    """Write new values. The die may go to and fro unused, which is two equations, solved here."""
    values, sides, their_usable, their_passing = (
        half.values,
        other.sides,
        other.usable,
        other.passing,
    )
    left, width = _unsigned(columns[0]), _unsigned(columns[1] - columns[0])
    change = np.int32(0)
    for side in range(rows[0], rows[1]):
        row, waiting = side - rows[0], len(values) // 2 + side
        usable, passing, shadow = half.usable[side], half.passing[side], half.shadows[side]
        # Several short loops, since LLVM will not vectorise one that touches so many arrays.
        for at in range(width):
            new[2, at] = theirs[at, row]
        for at in range(width):
            own, reply = ours[row, at] * usable, new[2, at] * their_usable[left + at]
            returning = their_passing[left + at]
            repeats = 1 / (1 - passing * returning)
            new[0, at] = np.int32(np.rint((own - passing * reply) * repeats))
            new[1, at] = np.int32(np.rint((returning * own - reply) * repeats))
        for at in range(width):
            step = np.int32(
                only_if(sides[left + at] & shadow == 0, new[0, at] - values[side, left + at])
            )
            values[side, left + at] += step
            change = max(change, step, np.int32(-step))
        for at in range(width):
            step = np.int32(
                only_if(sides[left + at] & shadow == 0, new[1, at] - values[waiting, left + at])
            )
            values[waiting, left + at] += step
    return int(change)


@inlined
def _unsigned(index: int) -> int:
    """Spares the test for an index that counts from the end, which would stop vectorising."""
    return np.uint64(index)  # type: ignore[return-value]
