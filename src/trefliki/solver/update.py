"""The compiled heart of the solver: new values for up to `WIDTH` rows of one level.

A row is one side of the *row player*, against every side of the *column player*. It has two
*lines* of values, both from the row player's view: when it throws, and when the other one does.

- The row player's moves lead to other rows, so they are looked up a stretch of columns at a time.
- The column player's moves stay within the row, so the rows are turned to lie side by side.
- A cell in which both players stand on one square is no position. It holds the value after the
  capture, so that a capture is looked up like any other move.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trefliki.compiling import compiled_in_place, inlined
from trefliki.compiling.bits import index_of, lowest, without_lowest
from trefliki.compiling.vectors import (
    SQUARE,
    WIDTH,
    larger,
    like,
    load,
    smaller,
    store,
    transpose,
    where_above,
)
from trefliki.game.board import MOST_PAWNS, SIX, TRACK, Squares
from trefliki.solver.grids import Values
from trefliki.support.arrays import Ints

STRETCH = 1024  # Columns that are worked through together, while they lie in the processor's cache.
_COLLISION = -(1 << 31)


class Player(NamedTuple):
    """One player's sides in a layer."""

    successors: NDArray[np.int32]  # (sides, 6, 4): the line after each move.
    usable: NDArray[Any]
    passing: NDArray[Any]


class Captures(NamedTuple):
    sides: Ints  # The row player's.
    losses: NDArray[np.int32]  # (rows, 40): the first line of a row whose pawn is hit on a square.
    victims: NDArray[np.uint32]  # (40, some): the columns with a pawn on each of those squares.
    survivors: NDArray[np.uint32]  # The same columns once that pawn is captured.
    starts: Ints  # (40, stretches + 1): where each stretch begins among the victims.


class Bench(NamedTuple):
    """One thread's room to work."""

    turned: Values  # (lines of columns, WIDTH)
    tile: Values  # (WIDTH, STRETCH)
    row_sums: NDArray[np.int32]  # (WIDTH, STRETCH)
    turned_sums: NDArray[np.int32]  # (STRETCH, WIDTH)
    shares: NDArray[Any]  # (2, WIDTH)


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
    bench: Bench,
) -> None:
    """Update `count` rows from `first` on. `places` has each row's first line in `lines`.

    `exits` is (2 * WIDTH, some): each row's two lines for the columns with one more pawn home.
    """
    columns, width = len(column_player.usable), lines.shape[1]
    second_line = width + exits.shape[1]
    for line in range(2):
        _turn(
            exits, line * WIDTH, 0, bench.turned, line * second_line + width, WIDTH, exits.shape[1]
        )
    for lane in range(count):
        bench.shares[0, lane] = row_player.usable[first + lane]
        bench.shares[1, lane] = row_player.passing[first + lane]
    for stretch in range(captures.starts.shape[1] - 2, -1, -1):
        start = stretch * STRETCH
        length = min(STRETCH, width - start)
        for lane in range(count):
            _sum_best_moves(lines, row_player, first + lane, start, length, bench.row_sums, lane)
        _turn(bench.row_sums, 0, 0, bench.turned_sums, 0, WIDTH, length)
        for lane in range(count):
            _note_losses(lines, first + lane, lane, stretch, second_line, captures, bench)
        for column in range(min(start + length, columns) - 1, start - 1, -1):
            _settle(column, column - start, second_line, column_player, bench)
        for line in range(2):
            _turn(bench.turned, line * second_line + start, 0, bench.tile, 0, length, WIDTH)
            for lane in range(count):
                for at in range(0, length, WIDTH):
                    store(
                        lines,
                        (places[first + lane] + line, start + at),
                        load(bench.tile, (lane, at)),
                    )
    for row in range(first, first + count):
        _note_captures(lines, places[row], captures.sides[row] & TRACK, captures)


@inlined
def _sum_best_moves(
    lines: Values, player: Player, row: int, start: int, length: int, sums: Values, lane: int
) -> None:
    for at in range(0, length, WIDTH):
        total = like(sums, 0)
        for face in range(SIX):
            best = load(lines, (player.successors[row, face, 0], start + at))
            for move in range(1, MOST_PAWNS):
                best = larger(best, load(lines, (player.successors[row, face, move], start + at)))
            total += like(sums, best)
        store(sums, (lane, at), total)


@inlined
def _turn(
    source: Any, row: int, column: int, target: Any, to_row: int, rows: int, columns: int
) -> None:
    for across in range(0, columns, SQUARE):
        for down in range(0, rows, SQUARE):
            transpose(source, (row + down, column + across), target, (to_row + across, down))


@inlined
def _note_losses(
    lines: Values,
    row: int,
    lane: int,
    stretch: int,
    second_line: int,
    captures: Captures,
    bench: Bench,
) -> None:
    """While a row is worked on, it is the column player who arrives in a collision."""
    pawns = captures.sides[row] & TRACK
    while pawns:
        square, pawns = index_of(lowest(pawns)), without_lowest(pawns)
        line = captures.losses[row, square]
        for at in range(captures.starts[square, stretch], captures.starts[square, stretch + 1]):
            column = captures.victims[square, at]
            bench.turned[column, lane] = lines[line, column]
            bench.turned[second_line + column, lane] = lines[line + 1, column]
            bench.turned_sums[column - stretch * STRETCH, lane] = _COLLISION


@inlined
def _settle(column: int, at: int, second_line: int, player: Player, bench: Bench) -> None:
    turned, shares, total = bench.turned, bench.shares, like(bench.row_sums, 0)
    for face in range(SIX):
        best = load(turned, (player.successors[column, face, 0], 0))
        for move in range(1, MOST_PAWNS):
            best = smaller(best, load(turned, (player.successors[column, face, move], 0)))
        total += like(bench.row_sums, best)
    # The die may go to and fro unused, which is two equations, solved here.
    sums, passing = load(bench.turned_sums, (at, 0)), load(shares, (1, 0))
    own = like(shares, sums) * load(shares, (0, 0))
    reply, returning = (
        like(shares, total) * like(shares, player.usable[column]),
        like(shares, player.passing[column]),
    )
    throwing = (own + passing * reply) / (like(shares, 1) - passing * returning)
    store(turned, (column, 0), where_above(sums, _COLLISION, throwing, load(turned, (column, 0))))
    waiting, before = reply + returning * throwing, load(turned, (second_line + column, 0))
    store(turned, (second_line + column, 0), where_above(sums, _COLLISION, waiting, before))


@inlined
def _note_captures(lines: Values, first_line: int, pawns: Squares, captures: Captures) -> None:
    """Once a row is done, it is the row player who arrives in a collision."""
    while pawns:
        square, pawns = index_of(lowest(pawns)), without_lowest(pawns)
        for line in range(first_line, first_line + 2):
            for at in range(captures.victims.shape[1]):
                lines[line, captures.victims[square, at]] = lines[
                    line, captures.survivors[square, at]
                ]
