import numpy as np
import pytest
import torch

from trefliki.train.td.sparse_linear import SparseLinear, SparseRows

INPUTS = 50


@pytest.mark.parametrize("outputs", [5, 32, 70])
def test_sums_and_gradients_are_those_of_embedding_bag(outputs):
    rng = np.random.default_rng(0)
    offsets = np.cumsum([0, 3, 0, 60, 1, 7])  # An empty row, and one in which inputs repeat.
    ones = rng.integers(INPUTS, size=offsets[-1])
    order = np.array([4, 2, 2, 0, 1])
    rows = SparseRows(ones.astype(np.uint16), offsets[:-1], offsets[1:]).take(order)
    with torch.random.fork_rng():
        layer = SparseLinear(INPUTS, outputs)

    bags = torch.nn.functional.embedding_bag(
        torch.tensor(ones), layer.weight.T, torch.tensor(offsets[:-1]), mode="sum"
    )
    expected = bags[order] + layer.bias
    on_a_cpu = layer(rows)
    on_a_gpu = torch.nn.Linear.forward(layer, torch.tensor(rows.dense(INPUTS)))

    def gradients(sums):
        return torch.autograd.grad(sums.square().mean(), [layer.weight, layer.bias])

    expected_gradients = gradients(expected)
    for sums in (on_a_cpu, on_a_gpu):
        torch.testing.assert_close(sums, expected)
        torch.testing.assert_close(gradients(sums), expected_gradients)
