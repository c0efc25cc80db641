"""The forward pass of a network, compiled.

Unlike a BLAS call, it gives a row the same bits in a batch of any size, so games do not depend on
how they were batched. It also skips zero inputs, which is most of an observation or a ReLU layer.
Each sum starts with the bias and adds the inputs in their order. The shipped agents' moves rest on
that order.
"""

from collections.abc import Sequence

import numpy as np

from trefliki.compiling import compiled_in_place, inlined
from trefliki.compiling.bits import index_of, lowest, without_lowest
from trefliki.compiling.memory import aligned_zeros, scratch
from trefliki.compiling.vectors import WIDTH, larger, like, load, nonzero, store
from trefliki.engine.encoding import FEATURES_SIZE
from trefliki.support.arrays import Floats, Ints

Layer = tuple[Floats, Floats]  # The weights, inputs by outputs, and the bias.

PAIR = 2 * WIDTH  # Two vectors of sums keep the processor busy, and still fit its registers.
FIRST, FAN_IN, OUTPUTS = range(3)  # The columns of `shapes`.
NO_FLOOR = -np.inf


class Stack:
    """Layers in one array, `numbers`: each has a row for its bias, then one for each input."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        # The outputs are padded with zeros to whole vectors.
        grids = [
            np.pad(np.vstack((bias, weight)), ((0, 0), (0, -len(bias) % WIDTH)))
            for weight, bias in layers
        ]
        starts = np.cumsum([0, *(grid.size for grid in grids)])
        self.numbers = np.concatenate(
            [grid.ravel() for grid in grids], out=aligned_zeros(starts[-1], np.float32)
        )
        self.shapes = np.array(
            [
                (start, len(grid) - 1, grid.shape[1])
                for start, grid in zip(starts, grids, strict=False)
            ]
        )
        self._width = (
            max(int(self.shapes[:, OUTPUTS].max()), FEATURES_SIZE) // PAIR * PAIR + 2 * PAIR
        )

    def arrays(self, rows: int = 2) -> tuple[Floats, Ints, Floats]:
        """For compiled code, with `units` to work in: rows that hold any layer or observation."""
        units = scratch(rows * self._width, np.float32).reshape(rows, self._width)
        return self.numbers, self.shapes, units


@inlined
def dense(
    numbers: Floats,
    shapes: Ints,
    layer: int,
    units: Floats,
    source: int,
    at: int,
    target: int,
    floor: float,
) -> None:
    """From the inputs at `units[source, at:]` to the layer's outputs in `units[target]`."""
    start, inputs, width = shapes[layer, FIRST], shapes[layer, FAN_IN], shapes[layer, OUTPUTS]
    for column in range(0, width, PAIR):
        second = WIDTH if column + WIDTH < width else 0  # The last may stand alone.
        one, two = load(numbers, start + column), load(numbers, start + column + second)
        for first in range(0, inputs, PAIR):
            active = (
                nonzero(load(units, (source, at + first)))
                | nonzero(load(units, (source, at + first + WIDTH))) << WIDTH
            )
            active &= -1 if inputs - first >= PAIR else (1 << inputs - first) - 1
            while active:
                index, active = first + index_of(lowest(active)), without_lowest(active)
                scale, row = (
                    like(numbers, units[source, np.uint64(at + index)]),
                    start + (1 + index) * width + column,
                )
                one += scale * load(numbers, row)
                if second:
                    two += scale * load(numbers, row + WIDTH)
        store(units, (target, column + second), larger(two, floor))
        store(units, (target, column), larger(one, floor))


@inlined
def sum_listed(
    numbers: Floats, shapes: Ints, listed: Ints, used: int, units: Floats, target: int
) -> None:
    """The first layer with its ReLU, for inputs that are all 0 but for those listed."""
    width = shapes[0, OUTPUTS]
    for column in range(0, width - 3 * WIDTH, 4 * WIDTH):
        one, two = load(numbers, column), load(numbers, column + WIDTH)
        three, four = load(numbers, column + 2 * WIDTH), load(numbers, column + 3 * WIDTH)
        for at in range(used):
            row = (1 + listed[at]) * width + column
            one += load(numbers, row)
            two += load(numbers, row + WIDTH)
            three += load(numbers, row + 2 * WIDTH)
            four += load(numbers, row + 3 * WIDTH)
        store(units, (target, column), larger(one, 0))
        store(units, (target, column + WIDTH), larger(two, 0))
        store(units, (target, column + 2 * WIDTH), larger(three, 0))
        store(units, (target, column + 3 * WIDTH), larger(four, 0))
    for column in range(width - width % (4 * WIDTH), width, WIDTH):
        one = load(numbers, column)
        for at in range(used):
            one += load(numbers, (1 + listed[at]) * width + column)
        store(units, (target, column), larger(one, 0))


@inlined
def finish(numbers: Floats, shapes: Ints, layer: int, units: Floats) -> int:
    """From `units[0]` through `layer` and the rest, with ReLU between. Returns the last row."""
    row = 0
    for depth in range(layer, len(shapes)):
        dense(
            numbers,
            shapes,
            depth,
            units,
            row,
            0,
            1 - row,
            0.0 if depth + 1 < len(shapes) else NO_FLOOR,
        )
        row = 1 - row
    return row


def forward(inputs: Floats, stack: Stack, activation: str) -> Floats:
    """The padded outputs for a batch, with the activation after all layers but the last."""
    for layer, width in enumerate(stack.shapes[:, OUTPUTS]):
        outputs = np.empty((len(inputs), width), np.float32)
        _dense_rows(inputs, *stack.arrays(), layer, outputs)
        is_last = layer + 1 == len(stack.shapes)
        inputs = (
            outputs
            if is_last
            else np.tanh(outputs)
            if activation == "tanh"
            else np.fmax(outputs, 0)
        )
    return inputs


@compiled_in_place
def _dense_rows(
    inputs: Floats, numbers: Floats, shapes: Ints, units: Floats, layer: int, outputs: Floats
) -> None:
    for row in range(len(inputs)):
        for column in range(inputs.shape[1]):
            units[0, column] = inputs[row, column]
        dense(numbers, shapes, layer, units, 0, 0, 1, NO_FLOOR)
        for column in range(0, outputs.shape[1], WIDTH):
            store(outputs, (row, column), load(units, (1, column)))
