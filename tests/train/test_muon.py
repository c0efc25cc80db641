import pytest
import torch

from trefliki.train.ppo.muon import Muon, orthogonalised


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
def test_singular_vectors_stay_and_singular_values_come_near_one(shape):
    noise = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(noise, full_matrices=False)
    matrix = left @ torch.logspace(-5, -3, 8).diag() @ right

    in_that_basis = left.T @ orthogonalised(matrix) @ right.T
    singular_values = in_that_basis.diag()
    torch.testing.assert_close(in_that_basis, singular_values.diag(), atol=1e-3, rtol=0)
    assert singular_values.tolist() == pytest.approx([1] * 8, abs=0.35)


def test_gradient_of_zero_gives_no_update():
    assert not orthogonalised(torch.zeros(3, 4)).any()


def test_it_moves_the_matrices_downhill_and_leaves_the_rest_to_another_optimiser():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = torch.nn.Sequential(torch.nn.Linear(6, 4), torch.nn.Linear(4, 1))
        inputs = torch.randn(50, 6)

    def loss():
        return network(inputs).square().mean()

    before = loss()
    before.backward()
    Muon(network).step(learning_rate=0.01)
    assert loss() < before
    used_up = [name for name, weights in network.named_parameters() if weights.grad is None]
    assert used_up == ["0.weight"]
