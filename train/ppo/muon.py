"""Muon: momentum whose update for each matrix is orthogonalised.

A few directions make up most of a layer's gradient. Muon steps equally far in all directions, so a
small network learns more from each sample than with Adam, and loses fewer of its ReLU units.
"""

import math

import torch

from trefliki.train.checkpoint import Saved

_MOMENTUM = 0.9
_UPDATE_RMS = 0.2  # About that of Adam, so that one learning rate serves both.
_NEWTON_SCHULZ_STEPS = 5
_NEWTON_SCHULZ_COEFFICIENTS = 3.4445, -4.775, 2.0315
_LEAST_NORM = 1e-12


class Muon:
    """For a network's matrices. Its biases and other vectors need another optimiser."""

    def __init__(self, network: torch.nn.Module) -> None:
        self._matrices = {
            name: weights
            for name, weights in network.named_parameters()
            if weights.ndim == 2 and min(weights.shape) > 1
        }
        self._momenta = {name: torch.zeros_like(one) for name, one in self._matrices.items()}

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """It uses up the matrices' gradients, so an optimiser that follows leaves them alone."""
        for name, matrix in self._matrices.items():
            if matrix.grad is None:
                continue
            momentum = self._momenta[name].lerp_(matrix.grad, 1 - _MOMENTUM)
            nesterov = matrix.grad.lerp(momentum, _MOMENTUM)
            scale = _UPDATE_RMS * math.sqrt(max(matrix.shape))
            matrix.sub_(orthogonalised(nesterov), alpha=learning_rate * scale)
            matrix.grad = None

    def state(self) -> Saved:
        return {name: momentum.cpu().numpy().copy() for name, momentum in self._momenta.items()}

    def restore(self, state: Saved) -> None:
        for name, momentum in self._momenta.items():
            momentum.copy_(torch.tensor(state[name]))


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """With the same singular vectors, and singular values near 1, by Newton-Schulz iteration."""
    rows, columns = matrix.shape
    if rows > columns:  # The smaller of its two Gram matrices is enough.
        return orthogonalised(matrix.T).T

    linear, cubic, quintic = _NEWTON_SCHULZ_COEFFICIENTS
    matrix = matrix / matrix.norm().clamp(min=_LEAST_NORM)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=linear)
    return matrix
