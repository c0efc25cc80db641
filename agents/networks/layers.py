"""The forward pass of a network, compiled.

Unlike a BLAS call, it gives a row the same bits in a batch of any size, so games do not depend on
how they were batched. It also skips zero inputs, which is most of an observation or a ReLU layer.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from trefliki.compiling import compiled, inlined
from trefliki.game.engine.rows import Floats, Ints

TILE = 32


class Layer:
    """Weights of shape (inputs, outputs) and a bias, padded with zeros to whole tiles."""

    def __init__(self, weight: Floats, bias: Floats) -> None:
        self.outputs = len(bias)
        self.weight = _aligned(len(weight), self.outputs + -self.outputs % TILE)
        self.bias = np.zeros(self.weight.shape[1], np.float32)
        self.weight[:, : self.outputs], self.bias[: self.outputs] = weight, bias

    def __call__(self, inputs: Floats, floor: float = -np.inf) -> Floats:
        """`max(inputs @ weight + bias, floor)`, padded. Surplus input columns are ignored."""
        return _dense(inputs, self.weight, self.bias, floor)


def forward(inputs: Floats, layers: list[Layer], activation: str = "relu") -> Floats:
    """The outputs of a stack of layers, with the activation after all but the last."""
    for layer in layers[:-1]:
        inputs = layer(inputs, 0.0) if activation == "relu" else np.tanh(layer(inputs))
    return layers[-1](inputs)[:, : layers[-1].outputs]


def _aligned(rows: int, columns: int) -> Floats:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    room = np.zeros(rows * columns + 16, np.float32)
    skipped = -room.ctypes.data % 64 // 4
    return room[skipped : skipped + rows * columns].reshape(rows, columns)


def _emit_tile_sum(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    outputs, weight, bias, picked, scales = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args[:5], arguments, strict=False)
    )
    used, row, column, floor = arguments[5:]
    width = builder.extract_value(weight.shape, 1)
    tile = ir.VectorType(ir.FloatType(), TILE)

    def tile_at(array: Any, row: Any) -> Any:
        offset = builder.add(builder.mul(row, width), column)
        return builder.bitcast(builder.gep(array.data, [offset]), tile.as_pointer())

    def spread(number: Any) -> Any:
        first = builder.insert_element(tile(None), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), TILE)(None))

    total = cgutils.alloca_once_value(builder, builder.load(tile_at(bias, row.type(0)), align=4))
    with cgutils.for_range(builder, used) as loop:
        index, scale = (builder.load(builder.gep(of.data, [loop.index])) for of in (picked, scales))
        term = builder.fmul(spread(scale), builder.load(tile_at(weight, index), align=4))
        builder.store(builder.fadd(builder.load(total), term), total)
    summed, least = builder.load(total), spread(floor)
    floored = builder.select(builder.fcmp_ordered(">", summed, least), summed, least)
    builder.store(floored, tile_at(outputs, row), align=4)
    return context.get_dummy_value()


def _type_tile_sum(context, outputs, weight, bias, picked, scales, used, row, column, floor):  # type: ignore[no-untyped-def]
    whole = types.int64
    arrays = outputs, weight, bias, picked, scales
    return types.void(*arrays, whole, whole, whole, types.float32), _emit_tile_sum


# One tile of `sum_rows`, in LLVM's own terms: numba would not keep the sums in registers.
_tile_sum: Any = intrinsic(_type_tile_sum)


@inlined
def sum_rows(
    outputs: Floats,
    row: int,
    weight: Floats,
    bias: Floats,
    picked: Ints,
    scales: Floats,
    used: int,
    floor: float,
) -> None:
    """`outputs[row] = max(bias + scales[:used] @ weight[picked[:used]], floor)`."""
    for column in range(0, len(bias), TILE):
        _tile_sum(outputs, weight, bias, picked, scales, used, row, column, np.float32(floor))


@compiled
def _dense(inputs: Floats, weight: Floats, bias: Floats, floor: float) -> Floats:
    outputs = np.empty((len(inputs), len(bias)), np.float32)
    picked, scales = np.empty(len(weight) + 1, np.int64), np.empty(len(weight) + 1, np.float32)
    for row in range(len(inputs)):
        used = np.uint64(0)  # Unsigned, so that numba does not test it for a negative index.
        for column in range(len(weight)):
            picked[used], scales[used] = column, inputs[row, column]
            used += np.uint64(scales[used] != 0)
        sum_rows(outputs, row, weight, bias, picked, scales, int(used), floor)
    return outputs
