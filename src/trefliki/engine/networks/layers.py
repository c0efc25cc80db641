"""The forward pass of a network, compiled.

Unlike a BLAS call, it gives a row the same bits in a batch of any size, so games do not depend on
how they were batched. It also skips zero inputs, which is most of an observation or a ReLU layer.
Each sum starts with the bias and adds the inputs in their order. The shipped agents' moves rest on
that order.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trefliki.arrays import Floats, Ints
from trefliki.compiling import compiled_in_place, inlined
from trefliki.compiling.bits import index_of, lowest, without_lowest
from trefliki.compiling.memory import aligned_zeros, scratch
from trefliki.compiling.vectors import WIDTH, larger, like, load, nonzero, store
from trefliki.rules.observation import FEATURES_SIZE

_PAIR = 2 * WIDTH  # Two vectors of sums keep the processor busy, and still fit its registers.
START, INPUTS, OUTPUTS = range(3)  # The columns of `shapes`.
RELU = 0.0  # As the floor of a layer's outputs.
LINEAR = -np.inf


class Network(NamedTuple):
    """What compiled code needs for a forward pass."""

    numbers: Floats
    shapes: Ints  # (layers, 3)
    units: Floats  # Rows to work in, each wide enough for any layer or observation.


class Stack:
    """Layers in one array, `numbers`: each has a row for its bias, then one for each input."""

    def __init__(self, layers: Sequence[tuple[Floats, Floats]]) -> None:
        grids = []
        shapes = []
        size = 0
        for weight, bias in layers:
            to_whole_vectors = -len(bias) % WIDTH
            grid = np.pad(np.vstack((bias, weight)), ((0, 0), (0, to_whole_vectors)))
            grids.append(grid.ravel())
            shapes.append((size, len(weight), grid.shape[1]))
            size += grid.size
        self.numbers = np.concatenate(grids, out=aligned_zeros(size, np.float32))
        self.shapes = np.array(shapes)
        widest = max(int(self.shapes[:, OUTPUTS].max()), FEATURES_SIZE)
        self._width = (widest // _PAIR + 2) * _PAIR

    def arrays(self, rows: int) -> tuple[Floats, Ints, Floats]:
        """A `Network` for the calling thread. numba is quicker to take it as separate arrays."""
        units = scratch(rows * self._width, np.float32).reshape(rows, self._width)
        return self.numbers, self.shapes, units

    def forward(self, inputs: Floats, activation: str) -> Floats:
        """The padded outputs for a batch, with the activation after all layers but the last."""
        for layer, width in enumerate(self.shapes[:, OUTPUTS]):
            if layer > 0:
                inputs = np.tanh(inputs) if activation == "tanh" else np.fmax(inputs, 0)
            outputs = np.empty((len(inputs), width), np.float32)
            _dense_rows(inputs, *self.arrays(2), layer, outputs)
            inputs = outputs
        return outputs


@inlined
def dense(network: Network, layer: int, source: int, target: int, floor: float) -> None:
    """From the inputs in one row of the units to the layer's outputs in another."""
    numbers, shapes, units = network
    start = shapes[layer, START]
    inputs = shapes[layer, INPUTS]
    width = shapes[layer, OUTPUTS]
    for column in range(0, width, _PAIR):
        to_second = WIDTH if column + WIDTH < width else 0  # The last vector may stand alone.
        first_sums = load(numbers, start + column)
        second_sums = load(numbers, start + column + to_second)
        for base in range(0, inputs, _PAIR):
            active = nonzero(load(units, (source, base)))
            active |= nonzero(load(units, (source, base + WIDTH))) << WIDTH
            if inputs - base < _PAIR:
                active &= (1 << (inputs - base)) - 1
            while active:
                index = base + index_of(lowest(active))
                active = without_lowest(active)
                scale = like(numbers, units[source, np.uint64(index)])
                weights_at = start + (1 + index) * width + column
                first_sums += scale * load(numbers, weights_at)
                if to_second:
                    second_sums += scale * load(numbers, weights_at + WIDTH)
        store(units, (target, column + to_second), larger(second_sums, floor))
        store(units, (target, column), larger(first_sums, floor))


@inlined
def floor_of(network: Network, layer: int) -> float:
    """A ReLU follows every layer but the last."""
    return RELU if layer + 1 < len(network.shapes) else LINEAR


@inlined
def sparse_first_layer(network: Network, ones: Ints, how_many: int, target: int) -> None:
    """The first layer with its ReLU, for inputs that are all 0 but for the listed `ones`."""
    numbers, shapes, units = network
    width = shapes[0, OUTPUTS]
    in_fours = width - width % (4 * WIDTH)
    for column in range(0, in_fours, 4 * WIDTH):
        first = load(numbers, column)
        second = load(numbers, column + WIDTH)
        third = load(numbers, column + 2 * WIDTH)
        fourth = load(numbers, column + 3 * WIDTH)
        for at in range(how_many):
            weights_at = (1 + ones[at]) * width + column
            first += load(numbers, weights_at)
            second += load(numbers, weights_at + WIDTH)
            third += load(numbers, weights_at + 2 * WIDTH)
            fourth += load(numbers, weights_at + 3 * WIDTH)
        store(units, (target, column), larger(first, RELU))
        store(units, (target, column + WIDTH), larger(second, RELU))
        store(units, (target, column + 2 * WIDTH), larger(third, RELU))
        store(units, (target, column + 3 * WIDTH), larger(fourth, RELU))

    for column in range(in_fours, width, WIDTH):
        sums = load(numbers, column)
        for at in range(how_many):
            sums += load(numbers, (1 + ones[at]) * width + column)
        store(units, (target, column), larger(sums, RELU))


@compiled_in_place
def _dense_rows(
    inputs: Floats, numbers: Floats, shapes: Ints, units: Floats, layer: int, outputs: Floats
) -> None:
    for row in range(len(inputs)):
        for column in range(inputs.shape[1]):
            units[0, column] = inputs[row, column]
        dense(Network(numbers, shapes, units), layer, 0, 1, LINEAR)
        for column in range(0, outputs.shape[1], WIDTH):
            store(outputs, (row, column), load(units, (1, column)))
