"""The forward pass of a network, compiled.

Unlike a BLAS call, it gives a row the same bits in a batch of any size, so games do not depend on
how they were batched. It also skips zero inputs, which is most of an observation or a ReLU layer.
"""

from typing import NamedTuple

import numpy as np

from trefliki.game.compiling import compiled, inlined
from trefliki.game.rows import Floats, Ints


class Layer(NamedTuple):
    weight: Floats  # (inputs, outputs)
    bias: Floats  # (outputs,)


@inlined
def add_rows(total: Floats, weight: Floats, picked: Ints, scales: Floats, used: int) -> None:
    """Add the first `used` of the `picked` rows of a matrix, each times its scale, to `total`."""
    done = 0
    while done + 4 <= used:  # Four at a time saves loads and stores of the total.
        a, b, c, d = picked[done], picked[done + 1], picked[done + 2], picked[done + 3]
        sa, sb, sc, sd = scales[done], scales[done + 1], scales[done + 2], scales[done + 3]
        for out in range(len(total)):
            total[out] += (sa * weight[a, out] + sb * weight[b, out]) + (
                sc * weight[c, out] + sd * weight[d, out]
            )
        done += 4
    for rest in range(done, used):
        row, scale = picked[rest], scales[rest]
        for out in range(len(total)):
            total[out] += scale * weight[row, out]


@compiled
def dense(inputs: Floats, weight: Floats, bias: Floats, floor: float) -> Floats:
    """`max(inputs @ weight + bias, floor)`. A floor of 0 is a ReLU, and -inf is none."""
    outputs = np.empty((len(inputs), len(bias)), np.float32)
    picked, scales = np.empty(len(weight) + 1, np.int64), np.empty(len(weight) + 1, np.float32)
    total, least = np.empty(len(bias), np.float32), np.float32(floor)
    for row in range(len(inputs)):
        used = 0
        for column in range(len(weight)):
            picked[used], scales[used] = column, inputs[row, column]
            used += inputs[row, column] != 0
        for out in range(len(total)):
            total[out] = bias[out]
        add_rows(total, weight, picked, scales, used)
        for out in range(len(total)):
            outputs[row, out] = max(total[out], least)
    return outputs


def forward(inputs: Floats, layers: list[Layer], activation: str = "relu") -> Floats:
    """The outputs of a stack of layers, with the activation after all but the last."""
    for layer in layers[:-1]:
        if activation == "relu":
            inputs = dense(inputs, *layer, 0.0)
        else:
            inputs = np.tanh(dense(inputs, *layer, -np.inf))
    return dense(inputs, *layers[-1], -np.inf)
