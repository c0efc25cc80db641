"""Solving a table, layer by layer, into a file from which an interrupted solve carries on."""

import math
import shutil
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from trefliki.game.options import describe
from trefliki.solver.grids import Decided, Grid
from trefliki.solver.layer import Layer, Pair, Plan
from trefliki.solver.layout import Block, Layout
from trefliki.solver.table_file import TableFile
from trefliki.solver.transitions import Transitions
from trefliki.support.progress import Report, progress_bar

_SECONDS_BETWEEN_SAVES = 300
# The change falls nearly fourfold with each sweep, so one more leaves a tenth of this as error.
_SETTLED = {2: 8, 4: 1000}  # By the bytes of a value: 1.2e-4 and 1.9e-6 of a winning chance.
_BYTES_BESIDE_THE_VALUES = 500 * 10**6


class Cost(NamedTuple):
    """In bytes, at the peak."""

    memory: int
    disk: int


def cost_of(layout: Layout) -> Cost:
    memory = scratch = 0
    for layer in layout.layers():
        plan, block = Plan(layout, layer[0]), layer[0]
        waiting = [one for one in _fuller(block) if layout.has(one)] + [block] * (len(layer) - 1)
        memory = max(memory, plan.values_in_memory)
        scratch = max(scratch, sum(map(layout.size, waiting)) + 2 * plan.kept * plan.width)
    size = layout.dtype.itemsize
    return Cost(memory * size + _BYTES_BESIDE_THE_VALUES, (layout.cells + scratch) * size)


def fill(file: TableFile, scratch: Path, progress: bool) -> None:
    """Solve the layers that the file lacks. `scratch` is a folder for the working files."""
    layout, done = file.layout, 0
    transitions = Transitions(layout)
    with progress_bar(f"Solving {describe(layout.rules)}", layout.cells, progress) as report:
        for layer in layout.layers():
            cells = sum(map(layout.size, layer))
            if not all(map(file.holds, layer)):
                scratch.mkdir(exist_ok=True)
                _solve(layer, file, scratch, transitions, partial(_report, report, done, cells))
                shutil.rmtree(scratch)
            report(done := done + cells)


def _report(report: Report, done: int, cells: int, share: float, note: str) -> None:
    report(done + cells * share, note)


def _solve(
    blocks: tuple[Block, ...],
    file: TableFile,
    scratch: Path,
    transitions: Transitions,
    report: Report,
) -> None:
    layout, block = file.layout, blocks[0]

    def waiting(block: Block) -> Grid:
        return file.grid(block)._replace(path=scratch / f"waiting-{block.name}", offset=0)

    def pair(block: Block, value: int) -> Pair:
        if not layout.has(block):
            return [Decided(value)] * 2
        file.grid(layout.mirror(block)).mirror_into(waiting(block))
        return file.grid(block), waiting(block)

    report(0, "reading the fuller layers")
    pairs = map(pair, _fuller(block), (layout.certain, -layout.certain))
    layer = Layer(layout, block, transitions, *pairs)
    results = [file.grid(block), waiting(block)][: len(blocks)]
    file.make_room()
    _sweep_until_settled(layer, layout, scratch / f"kept-{block.name}", results, report)
    del layer  # Mirroring needs the memory.
    if len(blocks) > 1:
        waiting(block).mirror_into(file.grid(blocks[1]))
    file.settle(blocks)


def _sweep_until_settled(
    layer: Layer, layout: Layout, path: Path, results: list[Grid], report: Report
) -> None:
    # The sweeps converge from any values, so those of a save that was cut off do no harm.
    save = Grid(path, 0, len(layer.kept), layer.kept.shape[1], layout.dtype)
    if path.exists() and path.stat().st_size == save.size:
        save.read(0, layer.kept)
        layer.kept.clip(-layout.certain, layout.certain, out=layer.kept)
    change, settled, saved = layout.certain, _SETTLED[layout.dtype.itemsize], time.monotonic()
    sweeps = math.log(change / settled, 3) + 2

    def tell(share: float) -> None:
        left = max(math.log(max(change, 1) / settled, 3) + 1, 0) + 1 - share
        report(1 - left / sweeps, f"values move by {change / layout.certain / 2:.0e}")

    try:
        while change > settled:
            change = layer.sweep([], tell)
            if time.monotonic() - saved >= _SECONDS_BETWEEN_SAVES:
                save.write(0, layer.kept)
                saved = time.monotonic()
        layer.sweep(results, tell)
    except KeyboardInterrupt:
        save.write(0, layer.kept)
        raise


def _fuller(block: Block) -> tuple[Block, Block]:
    return block._replace(home=block.home + 1), block._replace(other_home=block.other_home + 1)
