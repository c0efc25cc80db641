"""Solving a table, layer by layer, into a file from which an interrupted solve carries on."""

import shutil
import time
from pathlib import Path
from typing import NamedTuple

from trefliki.rules.options import describe
from trefliki.solver.grids import Decided, Grid
from trefliki.solver.layer import Layer, Pair
from trefliki.solver.layout import Block, Layout
from trefliki.solver.plan import Plan
from trefliki.solver.table_file import TableFile
from trefliki.solver.transitions import Transitions
from trefliki.system.progress import ReportDone, part_of, progress_bar

_SECONDS_BETWEEN_SAVES = 300
# The change falls nearly fourfold with each sweep, so one more leaves a tenth of this as error.
_TOLERANCES = {2: 8, 4: 1000}  # By the bytes of a value: 1.2e-4 and 1.9e-6 of a winning chance.
BYTES_BESIDE_THE_VALUES = 500 * 10**6


class Cost(NamedTuple):
    """In bytes, at the peak."""

    memory: int
    disk: int


def cost_of(layout: Layout) -> Cost:
    in_memory = 0
    in_scratch = 0
    for block, *mirrors in layout.layers():
        plan = Plan(layout, block)
        in_memory = max(in_memory, plan.values_in_memory)
        fuller = [one for one in (block.fuller, block.other_fuller) if layout.has(one)]
        second_lines = sum(map(layout.size, fuller + mirrors))
        in_scratch = max(in_scratch, second_lines + plan.kept_lines * plan.width)

    size = layout.dtype.itemsize
    return Cost(in_memory * size + BYTES_BESIDE_THE_VALUES, (layout.cells + in_scratch) * size)


def fill(file: TableFile, scratch: Path, progress: bool) -> None:
    """Solve the layers that the file lacks. `scratch` is a folder for the working files."""
    layout = file.layout
    transitions = Transitions(layout)
    done = 0
    with progress_bar(f"Solving {describe(layout.rules)}", layout.cells, progress) as report:
        for blocks in layout.layers():
            cells = sum(map(layout.size, blocks))
            if not all(map(file.holds, blocks)):
                scratch.mkdir(exist_ok=True)
                _solve_layer(blocks, file, scratch, transitions, part_of(report, done, cells))
                shutil.rmtree(scratch)
            done += cells
            report(done)


def _solve_layer(
    blocks: tuple[Block, ...],
    file: TableFile,
    scratch: Path,
    transitions: Transitions,
    report: ReportDone,
) -> None:
    """The file has only a block's first line. The second is its mirror's first, turned over."""
    layout = file.layout
    block, *mirrors = blocks

    def second_line(block: Block) -> Grid:
        return file.grid(block)._replace(path=scratch / f"waiting-{block.name}", offset=0)

    def solved(block: Block, value_if_over: int) -> Pair:
        if not layout.has(block):
            return [Decided(value_if_over)] * 2
        file.grid(layout.mirror(block)).mirror_into(second_line(block))
        return file.grid(block), second_line(block)

    report(0, "reading the fuller layers")
    fuller = solved(block.fuller, layout.certain)
    other_fuller = solved(block.other_fuller, -layout.certain)
    layer = Layer(layout, block, transitions, fuller, other_fuller)

    file.make_room()
    results = [file.grid(block), second_line(block)] if mirrors else [file.grid(block)]
    _solve_with_saves(layer, layout, scratch / f"kept-{block.name}", results, report)
    del layer  # Mirroring needs the memory.

    for mirror in mirrors:
        second_line(block).mirror_into(file.grid(mirror))
    file.mark_solved(blocks)


def _solve_with_saves(
    layer: Layer, layout: Layout, path: Path, results: list[Grid], report: ReportDone
) -> None:
    # The sweeps converge from any values, so those of a save that was cut off do no harm.
    save = Grid(path, 0, len(layer.kept), layer.kept.shape[1], layout.dtype)
    if path.exists() and path.stat().st_size == save.size:
        save.read(0, layer.kept)
        layer.kept.clip(-layout.certain, layout.certain, out=layer.kept)
    last_saved = time.monotonic()

    def save_if_due() -> None:
        nonlocal last_saved
        if time.monotonic() - last_saved >= _SECONDS_BETWEEN_SAVES:
            save.write(0, layer.kept)
            last_saved = time.monotonic()

    try:
        layer.solve(_TOLERANCES[layout.dtype.itemsize], results, report, save_if_due)
    except KeyboardInterrupt:
        save.write(0, layer.kept)
        raise
