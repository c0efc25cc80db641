"""A linear layer for inputs of which a few are 1 and all the others 0.

It computes what `embedding_bag` does, which with its gradient takes two to three times as long on a
CPU, and which Apple's GPU lacks before torch 2.10.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch

from trefliki.arrays import Floats, Ints
from trefliki.compiling import compiled_in_place
from trefliki.compiling.vectors import WIDTH, like, load, store


class SparseRows(NamedTuple):
    """The inputs that are 1 in row `i` are `ones[starts[i]:stops[i]]`. A repeated one adds up."""

    ones: Ints
    starts: Ints
    stops: Ints

    def take(self, rows: Ints) -> "SparseRows":
        return SparseRows(self.ones, self.starts[rows], self.stops[rows])

    def dense(self, inputs: int) -> Floats:
        """(rows, inputs)"""
        matrix = np.zeros((len(self.starts), inputs), np.float32)
        _count_ones(*self, matrix)
        return matrix


class SparseLinear(torch.nn.Linear):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        # Laid out input by input, so that the weights of each are next to one another.
        self.weight.data = self.weight.data.T.contiguous().T

    def forward(self, rows: SparseRows) -> torch.Tensor:  # type: ignore[override]
        if self.bias.is_cpu:
            return _sum_of_weights(self.weight, rows) + self.bias
        dense = torch.as_tensor(rows.dense(self.in_features), device=self.bias.device)
        # On Apple's GPU, torch mishandles a weight that is laid out by input.
        return torch.nn.functional.linear(dense, self.weight.contiguous(), self.bias)


def sum_of_weights(weight: torch.Tensor, rows: SparseRows) -> torch.Tensor:
    """(rows, outputs): a layer with no bias. `weight` is laid out as that of a `SparseLinear`."""
    if weight.is_cpu:
        return _sum_of_weights(weight, rows)
    return (
        torch.as_tensor(rows.dense(weight.shape[1]), device=weight.device) @ weight.T.contiguous()
    )


class _SumOfWeights(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, weight: torch.Tensor, rows: SparseRows) -> torch.Tensor:
        context.rows = rows
        context.save_for_backward(weight)
        sums = weight.new_zeros((len(rows.starts), len(weight)))
        _gather(*rows, weight.detach().numpy().T, sums.numpy())
        return sums

    @staticmethod
    def backward(context: Any, sums_grad: torch.Tensor) -> tuple[torch.Tensor, None]:
        (weight,) = context.saved_tensors
        rows: SparseRows = context.rows
        weight_grad = torch.zeros_like(weight)
        _scatter(*rows, sums_grad.contiguous().numpy(), weight_grad.numpy().T)
        return weight_grad, None


_sum_of_weights: Callable[[torch.Tensor, SparseRows], torch.Tensor] = _SumOfWeights.apply


@compiled_in_place
def _gather(ones: Ints, starts: Ints, stops: Ints, weights: Floats, sums: Floats) -> None:
    """Fill `sums` (rows, outputs), which are 0, from `weights` (inputs, outputs)."""
    outputs = sums.shape[1]
    in_vectors = outputs - outputs % WIDTH
    for row in range(len(starts)):
        for output in range(0, in_vectors, WIDTH):
            total = like(sums, 0)
            for at in range(starts[row], stops[row]):
                total += load(weights, (ones[at], output))
            store(sums, (row, output), total)
        for output in range(in_vectors, outputs):
            for at in range(starts[row], stops[row]):
                sums[row, output] += weights[ones[at], output]


@compiled_in_place
def _scatter(ones: Ints, starts: Ints, stops: Ints, sums_grad: Floats, grad: Floats) -> None:
    """Add each row of `sums_grad` (rows, outputs) to its ones' rows of `grad` (inputs, outputs)."""
    outputs = grad.shape[1]
    in_vectors = outputs - outputs % WIDTH
    for row in range(len(starts)):
        for at in range(starts[row], stops[row]):
            for output in range(0, in_vectors, WIDTH):
                place = ones[at], output
                store(grad, place, load(grad, place) + load(sums_grad, (row, output)))
            for output in range(in_vectors, outputs):
                grad[ones[at], output] += sums_grad[row, output]


@compiled_in_place
def _count_ones(ones: Ints, starts: Ints, stops: Ints, matrix: Floats) -> None:
    for row in range(len(starts)):
        for at in range(starts[row], stops[row]):
            matrix[row, ones[at]] += 1
