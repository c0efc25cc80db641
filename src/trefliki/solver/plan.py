"""Where a layer's rows lie in memory, of which few have to be there at once.

Every move raises a side's level, so a sweep from the top level down finds its successors fresh.
The exception is a row whose pawn is captured, and that row has a pawn in the yard. Only such rows
are *kept* from one sweep to the next. The others are needed for six more levels, and pass through
a ring. So do the *fuller* rows, which have one more pawn home and are solved already.
"""

import numpy as np

from trefliki.arrays import Ints
from trefliki.compiling.vectors import WIDTH
from trefliki.rules.board import SIX
from trefliki.solver.layout import Block, Layout
from trefliki.system.threads import thread_count

_CELLS_WORTH_THREADS = 10**6
_MOST_THREADS = 16


class Plan:
    """The sizes and places of a layer. It allocates nothing large.

    Attributes:
        rows: The numbers of the row player's sides.
        columns: Those of the column player's.
        levels: The levels of the rows and the fuller rows, from the top down.
        starts: By level, its first row. The last entry is the number of rows.
        fuller_starts: The same among the fuller rows.
        is_kept: By row.
        places: The first of each row's two lines in memory, and then of each fuller row's.
        kept_lines: How many lines the kept rows take. They come first.
        lines: How many there are in all. The last one stays 0.
        width: The length of a line: the columns, filled up to whole vectors.
        fuller_width: The same for the columns with one more pawn home.
        vectors_in_a_level: How many it takes to give each row of the largest level a lane.
        threads: How many share the rows of a level.
    """

    def __init__(self, layout: Layout, block: Block) -> None:
        self.rows = layout.span(block.home)
        self.columns = layout.span(block.other_home)
        self.width = _vectors_for(layout.count(block.other_home)) * WIDTH
        self.fuller_width = _vectors_for(layout.count(block.other_home + 1)) * WIDTH

        levels = layout.levels[self.rows]
        fuller_levels = layout.levels[layout.span(block.home + 1)]
        highest = int(fuller_levels[-1])
        self.levels = range(highest, int(levels[0]) - 1, -1)
        self.starts = np.searchsorted(levels, np.arange(highest + 2))
        self.fuller_starts = np.searchsorted(fuller_levels, np.arange(highest + 2))

        # A slot has two lines. The kept rows have the first slots, and the two rings follow.
        self.is_kept = layout.placed[self.rows] < layout.rules.pawns
        kept = int(self.is_kept.sum())
        ring = _ring_size(levels[~self.is_kept])
        fuller_ring = _ring_size(fuller_levels)
        kept_slots = np.cumsum(self.is_kept) - 1
        ring_slots = kept + np.cumsum(~self.is_kept) % ring
        slots = np.where(self.is_kept, kept_slots, ring_slots)
        fuller_slots = kept + ring + np.arange(len(fuller_levels)) % fuller_ring
        self.places = 2 * np.concatenate((slots, fuller_slots)).astype(np.int32)
        self.kept_lines = 2 * kept
        self.lines = 2 * (kept + ring + fuller_ring + 1)

        self.vectors_in_a_level = _vectors_for(int(np.diff(self.starts).max()))
        self.threads = 1
        if layout.size(block) > _CELLS_WORTH_THREADS:
            self.threads = min(thread_count(None), _MOST_THREADS, self.vectors_in_a_level)

    @property
    def values_in_memory(self) -> int:
        """What a `Layer` allocates, with a generous share for each thread's workspace."""
        exits = 2 * self.vectors_in_a_level * 2 * WIDTH * self.fuller_width
        workspaces = self.threads * 8 * WIDTH * (self.width + self.fuller_width)
        return self.lines * self.width + exits + workspaces


def _ring_size(levels: Ints) -> int:
    """The most sides on any seven levels in a row."""
    within_reach = np.searchsorted(levels, levels + SIX, "right") - np.arange(len(levels))
    return int(within_reach.max())


def _vectors_for(count: int) -> int:
    return (count + WIDTH - 1) // WIDTH
