"""Feature factorisation, as in the training of NNUE, for a value network's first layer.

The layer has thousands of inputs, and most are seldom 1. So each weight is learnt as a part of its
own, plus a part for each of its input's *factors*, such as "a pawn at a distance of 3 from any
attacker". The sum is a plain layer, so play costs no more than without.
"""

import math

import numpy as np
import torch
from torch.nn.utils.parametrize import register_parametrization

from trefliki.engine.networks.value_inputs import factors_of_inputs
from trefliki.rules.board import CORNERS
from trefliki.train.td.sparse_linear import SparseRows, sum_of_weights

# Adam's steps are of one size for all parameters, so these set how fast each part learns.
_OWN_SCALE = 0.3
_SHARED_SCALE = 1.5


def factorise(layer: torch.nn.Module) -> None:
    """From now on, the layer's `weight` is worked out from its parts."""
    units, inputs = layer.get_parameter("weight").shape
    register_parametrization(layer, "weight", _Factorisation(units, inputs))


class _Factorisation(torch.nn.Module):
    """The sides share the factors' weights too, since a pawn is worth much the same to each.

    The units come in four groups. Each group sees the board turned by one more corner.
    """

    def __init__(self, units: int, inputs: int) -> None:
        super().__init__()
        self._factors, names = _numbered_factors()
        units_a_group = math.ceil(units / CORNERS)
        bound = 1 / math.sqrt(inputs)  # That of the layer's own weights.
        shared = torch.empty(CORNERS, names, units_a_group).uniform_(-bound, bound)
        self.shared = torch.nn.Parameter(shared)

    def forward(self, own: torch.Tensor) -> torch.Tensor:
        """(units, inputs), from the weights' own parts."""
        groups = [self.shared.roll(turn, dims=0) for turn in range(CORNERS)]
        by_factor = torch.cat(groups, dim=2).flatten(0, 1)[:, : len(own)]
        by_input = sum_of_weights((_SHARED_SCALE * by_factor).T, self._factors)
        return by_input.T.add(own, alpha=_OWN_SCALE)


def _numbered_factors() -> tuple[SparseRows, int]:
    """A row for each input, with its factors numbered side by side. And how many a side has."""
    by_input = factors_of_inputs()
    listed = [factor for factors in by_input for factor in factors]
    names = list(dict.fromkeys(factor.name for factor in listed))
    numbers = [factor.side * len(names) + names.index(factor.name) for factor in listed]
    offsets = np.cumsum([0, *map(len, by_input)])
    return SparseRows(np.array(numbers, np.uint16), offsets[:-1], offsets[1:]), len(names)
