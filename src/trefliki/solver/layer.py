"""Value iteration on one layer, in sweeps from its top level down (Gauss-Seidel)."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trefliki.arrays import Floats, Ints
from trefliki.compiling import compiled_in_place
from trefliki.compiling.vectors import WIDTH
from trefliki.rules.board import TRACK_SQUARES
from trefliki.solver.grids import Readable, Values, Writable
from trefliki.solver.layout import Block, Layout
from trefliki.solver.plan import Plan
from trefliki.solver.transitions import NO_MOVE, Transitions
from trefliki.solver.update import BEST, STRETCH, Captures, Player, Workspace, update
from trefliki.system.progress import ReportDone

# The values of a block's two lines: when the row player throws, and when the other one does.
Pair = Sequence[Readable]

_USUAL_FALL = 3  # The factor by which a sweep shrinks the change. Only the progress bar uses it.


class Strategy(NamedTuple):
    """How one player moves throughout a layer, as `update.Player` takes it."""

    picks: int = BEST
    actions: NDArray[np.int8] = np.zeros((0, 0, 0), np.int8)
    weights: Floats = np.zeros((0, 0, 0, 0), np.float32)


class Layer:
    """The positions with given numbers of pawns at home, with either player about to throw.

    Args:
        fuller: The values that follow once the row player gets a pawn home.
        other_fuller: Those that follow once the column player does.
        strategies: The row player's and the column player's. By default both play perfectly.

    Attributes:
        kept: The lines that one sweep hands to the next.
    """

    def __init__(
        self,
        layout: Layout,
        block: Block,
        transitions: Transitions,
        fuller: Pair,
        other_fuller: Pair,
        strategies: tuple[Strategy, Strategy] = (Strategy(), Strategy()),
    ) -> None:
        plan = Plan(layout, block)
        self._plan = plan
        self._certain = layout.certain
        self._fuller = fuller
        self._other_fuller = other_fuller
        self._row_player = _row_player(strategies[0], transitions, plan)
        self._column_player = _column_player(strategies[1], transitions, plan)
        self._captures = _captures(layout, block, transitions, plan)
        self._workspaces = [_workspace(layout, plan) for _ in range(plan.threads)]

        self._lines = np.zeros((plan.lines, plan.width), layout.dtype)
        self.kept = self._lines[: plan.kept_lines]
        _guess(self.kept, layout, plan)
        # Two levels' worth, since the next is read while one is worked on.
        exits_shape = (2, plan.vectors_in_a_level, 2 * WIDTH, plan.fuller_width)
        self._exits = np.zeros(exits_shape, layout.dtype)

    def solve(
        self,
        tolerance: int,
        into: Sequence[Writable],
        report: ReportDone,
        after_sweep: Callable[[], None] = lambda: None,
    ) -> None:
        """Sweep until no value changes by more than `tolerance`, and once more `into` some grids.

        `report` is told the share of the work that is done.
        """
        change = self._certain

        def sweeps_left() -> float:
            return max(math.log(max(change, 1) / tolerance, _USUAL_FALL) + 1, 0) + 1

        def report_sweep(share: float) -> None:
            note = f"values move by {change / self._certain / 2:.0e}"
            report(1 - (sweeps_left() - share) / sweeps, note)

        sweeps = sweeps_left()
        while change > tolerance:
            change = self.sweep([], report_sweep)
            after_sweep()
        self.sweep(into, report_sweep)

    def sweep(self, into: Sequence[Writable], report: Callable[[float], None]) -> int:
        """Update every row, write their lines `into` any grids, and return the largest change."""
        plan = self._plan
        change = 0
        with ThreadPoolExecutor(plan.threads + 1) as pool:
            run = pool.map if plan.threads > 1 else map
            for level in plan.levels:
                first, stop = plan.starts[level : level + 2].tolist()
                firsts = iter(range(first, stop, WIDTH))
                tasks = [partial(self._read_ahead, level)]
                tasks += [partial(self._update, level, firsts, work) for work in self._workspaces]
                _, *changes = run(operator.call, tasks)
                change = max(change, *changes)

                for line, grid in enumerate(into):
                    grid.write(first, (self._lines[at + line] for at in plan.places[first:stop]))
                report(1 - first / plan.starts[-1])
        return change

    def _read_ahead(self, level: int) -> int:
        """Read what the level below needs from the solved layers. That changes no value."""
        plan = self._plan
        first, stop = plan.fuller_starts[level : level + 2]
        fuller_places = plan.places[plan.starts[-1] :][first:stop]
        if len(fuller_places):
            for line, grid in enumerate(self._fuller):
                grid.read(first, [self._lines[at + line] for at in fuller_places])

        first_below = plan.starts[max(level - 1, 0)]
        rows_below = range(plan.starts[level] - first_below)
        exits = self._exits[(level - 1) % 2]
        if rows_below:
            for line, grid in enumerate(self._other_fuller):
                lanes = [exits[row // WIDTH, line * WIDTH + row % WIDTH] for row in rows_below]
                grid.read(first_below, lanes)
        return 0

    def _update(self, level: int, firsts: Iterator[int], work: Workspace) -> int:
        """Update rows of a level, and return the largest change. All threads share `firsts`."""
        plan = self._plan
        start, stop = plan.starts[level : level + 2].tolist()
        players = self._row_player, self._column_player
        columns = plan.columns.stop - plan.columns.start
        change = 0
        for first in firsts:
            count = min(WIDTH, stop - first)
            places = plan.places[first : first + count]
            kept = (places[places < plan.kept_lines, None] + np.arange(2)).ravel()
            before = self._lines[kept]

            exits = self._exits[level % 2, (first - start) // WIDTH]
            update(self._lines, plan.places, first, count, exits, *players, self._captures, work)
            change = max(change, _largest_change(self._lines, kept, before, columns))
        return change


@compiled_in_place
def _largest_change(lines: Values, kept: Ints, before: Values, columns: int) -> int:
    change = 0
    for at, line in enumerate(kept):
        for column in range(columns):
            change = max(change, abs(int(lines[line, column]) - int(before[at, column])))
    return change


def _guess(kept: Values, layout: Layout, plan: Plan) -> None:
    """Any first guess leads to the same values. Who is ahead in the race saves a sweep."""
    levels = layout.levels[plan.rows][plan.is_kept].repeat(2)
    for level in np.unique(levels):
        lead = level - layout.levels[plan.columns]
        guess = np.tanh(lead / 80) * layout.certain
        kept[levels == level, : len(guess)] = guess.astype(layout.dtype)


def _row_player(strategy: Strategy, transitions: Transitions, plan: Plan) -> Player:
    after = transitions.successors[plan.rows]
    first_lines = plan.places[np.maximum(after - plan.rows.start, 0)]
    lines = first_lines + transitions.hands_over[plan.rows]
    zeros = plan.lines - 1
    return _player(strategy, transitions, plan.rows, np.where(after == NO_MOVE, zeros, lines))


def _column_player(strategy: Strategy, transitions: Transitions, plan: Plan) -> Player:
    """Its successors are in `Workspace.transposed`, where the fuller columns follow the others."""
    after = transitions.successors[plan.columns]
    is_fuller = after >= plan.columns.stop
    columns = after + np.where(is_fuller, plan.width - plan.columns.stop, -plan.columns.start)
    second_line = plan.width + plan.fuller_width
    lines = np.where(transitions.hands_over[plan.columns], columns, second_line + columns)
    zeros = 2 * second_line
    return _player(strategy, transitions, plan.columns, np.where(after == NO_MOVE, zeros, lines))


def _player(strategy: Strategy, transitions: Transitions, sides: slice, successors: Ints) -> Player:
    legal = transitions.legal[sides]
    probs = legal / np.maximum(legal.sum(axis=2, keepdims=True), 1)
    return Player(
        picks=strategy.picks,
        successors=successors.astype(np.int32),
        probs=probs.astype(transitions.usable.dtype),
        actions=strategy.actions,
        weights=strategy.weights,
        usable=transitions.usable[sides],
        passing=transitions.passing[sides],
    )


def _captures(layout: Layout, block: Block, transitions: Transitions, plan: Plan) -> Captures:
    sides = layout.sides[plan.rows]
    without_each_square = sides[:, None] & ~(1 << np.arange(TRACK_SQUARES, dtype=np.int64))
    losses = plan.places[layout.numbers(without_each_square) - plan.rows.start]

    # (40, columns). Every square of the track is taken in equally many columns.
    after = transitions.captures(block.other_home, layout.gaps[block.seat]).T - plan.columns.start
    squares, columns = np.nonzero(after != np.arange(after.shape[1]))
    victims = columns.reshape(TRACK_SQUARES, -1).astype(np.uint32)
    survivors = after[squares, columns].reshape(TRACK_SQUARES, -1).astype(np.uint32)

    stretches = np.arange(0, plan.width + STRETCH, STRETCH)
    starts = np.array([np.searchsorted(of_square, stretches) for of_square in victims])
    return Captures(sides, losses, victims, survivors, starts)


def _workspace(layout: Layout, plan: Plan) -> Workspace:
    # The extra columns keep the rows from sharing their sets in the processor's cache.
    padded = (WIDTH, STRETCH + WIDTH)
    return Workspace(
        transposed=np.zeros((2 * (plan.width + plan.fuller_width) + 1, WIDTH), layout.dtype),
        tile=np.zeros(padded, layout.dtype),
        sums=np.zeros(padded, np.int32),
        transposed_sums=np.zeros((STRETCH, WIDTH), np.int32),
        usable=np.zeros(WIDTH, layout.working_type),
        passing=np.zeros(WIDTH, layout.working_type),
    )
