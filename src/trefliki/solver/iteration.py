"""Solving a table, layer by layer, into a file from which an interrupted solve carries on."""

import math
import time
from collections.abc import Iterator

from trefliki.game.options import describe
from trefliki.progress import progress_bar
from trefliki.solver.layout import CERTAIN, Block, Layout
from trefliki.solver.sweep import refresh_captures, sweep
from trefliki.solver.table_file import TableFile
from trefliki.solver.transitions import Transitions

# A layer is settled once a pass moves no winning chance by more than 3e-8.
_SETTLED = 16
_SECONDS_BETWEEN_SAVES = 30


def fill(file: TableFile, layout: Layout, progress: bool) -> None:
    transitions, done = Transitions(layout), 0
    with progress_bar(f"Solving {describe(layout.rules)}", layout.cells, progress) as report:
        for layer in layout.layers():
            cells = sum(map(layout.size, layer))
            resumed = all(map(file.holds, layer))
            if not (resumed and all(map(file.is_settled, layer))):
                for change in _passes(layer, transitions, file, resumed):
                    # The change falls by a steady factor with each pass.
                    left = math.log(change / _SETTLED, 2 * CERTAIN / _SETTLED)
                    report(done + cells * (1 - left))
            done += cells
            report(done)


def _passes(
    layer: tuple[Block, ...], transitions: Transitions, file: TableFile, resumed: bool
) -> Iterator[int]:
    """Settle a layer and store it. Yields the largest change of each pass but the last."""
    views = [transitions.of(block, file, resumed) for block in layer]
    blocks = {
        block: half.values[: len(half.sides)] for block, half in zip(layer, views, strict=True)
    }
    saved = time.monotonic()
    while True:
        for half in views:
            refresh_captures(half)
        change = sweep(views[0], views[-1], len(views) == 1)
        if change <= _SETTLED:
            file.write(blocks, settled=True)
            return
        if time.monotonic() - saved >= _SECONDS_BETWEEN_SAVES:
            file.write(blocks, settled=False)
            saved = time.monotonic()
        yield change
