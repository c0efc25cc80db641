"""Sweeping a layer from its top level down, with few of its rows in memory.

Every move raises a side's level, so a sweep finds its successors fresh. The exception is a row
whose pawn is captured, and that row has a pawn in the yard. Only such rows are *kept* from one
sweep to the next. The others are needed for six more levels, and pass through a ring.
"""

import operator
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from trefliki.compiling import compiled_in_place
from trefliki.compiling.vectors import WIDTH
from trefliki.game.board import SIX, TRACK_SQUARES
from trefliki.solver.grids import Decided, Grid, Values
from trefliki.solver.layout import Block, Layout
from trefliki.solver.transitions import NO_MOVE, Transitions
from trefliki.solver.update import STRETCH, Bench, Captures, Player, update
from trefliki.support.arrays import Ints

# The grids of a block's two lines: when the row player throws, and when the other one does.
Pair = Sequence[Grid | Decided]

_CELLS_WORTH_THREADS = 10**6


class Plan:
    """Where a layer's rows lie in memory. It allocates nothing large."""

    def __init__(self, layout: Layout, block: Block) -> None:
        self.rows, self.fuller_rows = layout.span(block.home), layout.span(block.home + 1)
        self.columns, self.fuller_columns = (
            layout.span(block.other_home + more) for more in (0, 1)
        )
        levels, fuller_levels = layout.levels[self.rows], layout.levels[self.fuller_rows]
        kept = layout.placed[self.rows] < layout.rules.pawns
        self.lowest, self.highest = int(levels[0]), int(fuller_levels[-1])
        every_level = np.arange(self.highest + 2)
        self.starts, self.fuller_starts = (
            np.searchsorted(of, every_level) for of in (levels, fuller_levels)
        )

        # Slots: the kept rows, the ring, a ring for the fuller rows, and one that stays 0.
        self.kept, ring, fuller_ring = int(kept.sum()), _ring(levels[~kept]), _ring(fuller_levels)
        slots = np.where(kept, np.cumsum(kept) - 1, self.kept + np.cumsum(~kept) % ring)
        fuller_slots = self.kept + ring + np.arange(len(fuller_levels)) % fuller_ring
        self.places = 2 * np.concatenate((slots, fuller_slots)).astype(np.int32)
        self.lines = 2 * (self.kept + ring + fuller_ring + 1)
        self.width, self.fuller_width = (
            _whole_vectors(of.stop - of.start) for of in (self.columns, self.fuller_columns)
        )
        self.widest_level = _whole_vectors(int(np.diff(self.starts).max()))
        self.threads = (os.cpu_count() or 1) if layout.size(block) > _CELLS_WORTH_THREADS else 1
        self.threads = min(self.threads, self.widest_level // WIDTH, 16)

    @property
    def values_in_memory(self) -> int:
        exits = 2 * 2 * self.widest_level * self.fuller_width
        benches = self.threads * 8 * WIDTH * (self.width + self.fuller_width)
        return self.lines * self.width + exits + benches


class Layer:
    """`fuller` and `other_fuller` follow once the row or the column player gets a pawn home."""

    def __init__(
        self,
        layout: Layout,
        block: Block,
        transitions: Transitions,
        fuller: Pair,
        other_fuller: Pair,
    ) -> None:
        self._plan = plan = Plan(layout, block)
        self._fuller, self._other_fuller = fuller, other_fuller
        self._lines = np.zeros((plan.lines, plan.width), layout.dtype)
        self.kept = self._lines[: 2 * plan.kept]
        # Any first guess leads to the same values. Who is ahead in the race saves a sweep.
        levels = layout.levels[plan.rows][plan.places[: plan.starts[-1]] < len(self.kept)].repeat(2)
        for level in np.unique(levels):
            guess = np.tanh((level - layout.levels[plan.columns]) / 80) * layout.certain
            self.kept[levels == level, : len(guess)] = guess.astype(layout.dtype)
        # Two levels' worth, since the next is read while one is worked on.
        self._exits = np.zeros(
            (2, plan.widest_level // WIDTH, 2 * WIDTH, plan.fuller_width), layout.dtype
        )

        def player(
            sides: slice, places: Values, keeping: int, handing_over: int, none: int
        ) -> Player:
            after = transitions.successors[sides]
            lines = places[np.maximum(after - sides.start, 0)] + np.where(
                transitions.hands_over[sides], handing_over, keeping
            )
            successors = np.where(after == NO_MOVE, none, lines).astype(np.int32)
            return Player(successors, transitions.usable[sides], transitions.passing[sides])

        columns, second_line = (
            plan.columns.stop - plan.columns.start,
            plan.width + plan.fuller_width,
        )
        turned_places = np.append(np.arange(columns), np.arange(plan.width, second_line))
        self._row_player = player(plan.rows, plan.places, 0, 1, plan.lines - 1)
        self._column_player = player(plan.columns, turned_places, second_line, 0, 2 * second_line)
        self._captures = _captures(layout, block, transitions, plan)
        self._benches = [
            Bench(
                np.zeros((2 * second_line + 1, WIDTH), layout.dtype),
                # The extra columns keep the rows from sharing their sets in the cache.
                np.zeros((WIDTH, STRETCH + WIDTH), layout.dtype),
                np.zeros((WIDTH, STRETCH + WIDTH), np.int32),
                np.zeros((STRETCH, WIDTH), np.int32),
                np.zeros((2, WIDTH), layout.working_type),
            )
            for _ in range(plan.threads)
        ]

    def sweep(self, into: Sequence[Grid], report: Callable[[float], None]) -> int:
        """Update every row, write their lines `into` any grids, and return the largest change."""
        plan, change = self._plan, 0
        with ThreadPoolExecutor(plan.threads + 1) as pool:
            for level in range(plan.highest, plan.lowest - 1, -1):
                first, stop = plan.starts[level : level + 2].tolist()
                work = partial(self._work, level, iter(range(first, stop, WIDTH)), stop)
                tasks = [partial(self._read, level), *(partial(work, one) for one in self._benches)]
                change = max(change, *(pool.map if plan.threads > 1 else map)(operator.call, tasks))
                for line, grid in enumerate(into):
                    grid.write(first, (self._lines[at + line] for at in plan.places[first:stop]))
                report(1 - first / plan.starts[-1])
        return change

    def _read(self, level: int) -> int:
        """All that the level below needs from the solved layers. It changes no value."""
        plan = self._plan
        first, stop = plan.fuller_starts[level : level + 2]
        places = plan.places[plan.starts[-1] :][first:stop]
        below, exits = plan.starts[max(level - 1, 0)], self._exits[(level - 1) % 2]
        for line in range(2):
            if len(places):
                self._fuller[line].read(first, (self._lines[at + line] for at in places))
            if count := plan.starts[level] - below:
                lanes = (exits[at // WIDTH, line * WIDTH + at % WIDTH] for at in range(count))
                self._other_fuller[line].read(below, lanes)
        return 0

    def _work(self, level: int, firsts: Iterator[int], stop: int, bench: Bench) -> int:
        """Take rows from an iterator that other threads take from too."""
        plan, lines, change = self._plan, self._lines, 0
        for first in firsts:
            places = plan.places[first : min(first + WIDTH, stop)]
            kept = (places[places < len(self.kept), None] + np.arange(2)).ravel()
            before, exits = (
                lines[kept],
                self._exits[level % 2, (first - plan.starts[level]) // WIDTH],
            )
            players = self._row_player, self._column_player
            update(lines, plan.places, first, len(places), exits, *players, self._captures, bench)
            change = max(change, _largest_change(lines, kept, before, len(players[1].usable)))
        return change


@compiled_in_place
def _largest_change(lines: Values, kept: Ints, before: Values, columns: int) -> int:
    change = 0
    for at, line in enumerate(kept):
        for column in range(columns):
            change = max(change, abs(int(lines[line, column]) - int(before[at, column])))
    return change


def _captures(layout: Layout, block: Block, transitions: Transitions, plan: Plan) -> Captures:
    after = transitions.captures(block.other_home, layout.gaps[block.seat]).T - plan.columns.start
    hit = np.nonzero(after != np.arange(after.shape[1]))
    victims, survivors = (
        of.reshape(TRACK_SQUARES, -1).astype(np.uint32) for of in (hit[1], after[hit])
    )
    stretches = np.arange(0, plan.width + STRETCH, STRETCH)
    sides = layout.sides[plan.rows]
    losses = layout.numbers(sides[:, None] & ~(1 << np.arange(TRACK_SQUARES))) - plan.rows.start
    starts = np.array([np.searchsorted(of_square, stretches) for of_square in victims])
    return Captures(sides, plan.places[losses], victims, survivors, starts)


def _ring(levels: Ints) -> int:
    """The most sides on any seven levels in a row."""
    return int((np.searchsorted(levels, levels + SIX, "right") - np.arange(len(levels))).max())


def _whole_vectors(count: int) -> int:
    return count + -count % WIDTH
