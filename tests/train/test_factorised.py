import numpy as np
import pytest
import torch

from trefliki import Rules
from trefliki.engine.networks.value_inputs import INPUTS, factors_of_inputs
from trefliki.game.samples import sample_positions
from trefliki.game.tree import afterstates
from trefliki.rules.board import TRACK_SQUARES
from trefliki.train.config_file import load_config
from trefliki.train.td.sparse_linear import SparseRows
from trefliki.train.td.values import Dataset, Samples, ValueModel


def model_of(width, factorised=True):
    return ValueModel(load_config({}), [width], factorised=factorised)


@pytest.mark.parametrize("width", [6, 64])
def test_plain_copy_gives_the_chances_that_were_learnt(width):
    turns = afterstates(sample_positions(Rules(), 100)).positions
    samples = Samples(turns, np.eye(4, dtype=np.float32)[turns.players])
    model = model_of(width)
    model.learn([samples], 32, np.random.default_rng(0))

    log_probs, _ = model.predict(Dataset.of([samples]))
    played_by = model.judge(threads=1).turn_chances(turns)[np.arange(len(turns)), turns.players]
    np.testing.assert_allclose(played_by, log_probs[:, 0].detach().exp(), atol=1e-5)


@pytest.mark.parametrize("factorised", [False, True])
def test_what_one_pawn_teaches_reaches_the_squares_near_it_on_every_side(factorised):
    model = model_of(8, factorised)
    layer = model.network[0]
    before = layer.weight.detach().clone()
    throwers_pawn_at_12 = SparseRows(np.array([12], np.uint16), np.array([0]), np.array([1]))
    model.gradient_step(layer(throwers_pawn_at_12).sum())

    changed = torch.nonzero((layer.weight != before).any(dim=0)).flatten().tolist()
    nearby = [side * TRACK_SQUARES + progress for side in range(4) for progress in range(5, 20)]
    assert changed == (nearby if factorised else [12])


def test_every_side_has_the_same_factors():
    by_input = factors_of_inputs()
    listed = [factor for factors in by_input for factor in factors]
    by_side = [[factor.name for factor in listed if factor.side == side] for side in range(4)]
    assert len(by_input) == INPUTS
    assert by_side == [by_side[0]] * 4
