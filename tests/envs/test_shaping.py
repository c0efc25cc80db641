"""Over an episode the bonuses add up to a constant of its start, so no policy gains by them."""

from functools import partial

import gymnasium
import numpy as np
import pytest

import trefliki
from trefliki.envs.shaping import lead

ID = "trefliki:Trefliki-v0"


@pytest.mark.parametrize("gamma", [1.0, 0.9])
def test_single_environment(gamma):
    env = trefliki.shaped(gymnasium.make(ID, players=2), scale=2, gamma=gamma)
    (start, info), rewards, over = env.reset(seed=0), [], False
    while not over:
        _, reward, over, _, info = env.step(info["action_mask"].nonzero()[0][-1])
        rewards.append(reward)
    discounts = gamma ** np.arange(len(rewards))
    result = 1 if env.unwrapped.game.winner == info["seat"] else -1
    assert np.count_nonzero(rewards) > 10
    expected = discounts[-1] * result - 2 * lead(start[None])[0]
    assert discounts @ rewards == pytest.approx(expected, abs=1e-5)


def test_vector_environment():
    envs = trefliki.shaped(gymnasium.make_vec(ID, 16, players=2))
    observations, infos = envs.reset(seed=0)
    totals, ended, results = lead(observations), np.zeros(16, bool), []
    for _ in range(100):
        restarted = ended
        observations, rewards, ended, _, infos = envs.step(infos["action_mask"].argmax(axis=1))
        totals = np.where(restarted, lead(observations), totals) + rewards
        results += list(abs(totals[ended]))
    assert results == pytest.approx([1] * max(len(results), 32), abs=1e-5)


def test_sb3_environment():
    venv = trefliki.shaped(trefliki.sb3_vec_env(16, players=2, seed=0))
    totals, results = lead(venv.reset()), []
    for _ in range(100):
        observations, rewards, ended, _ = venv.step(venv.action_masks().argmax(axis=1))
        results += list(abs(totals + rewards)[ended])
        totals = np.where(ended, lead(observations), totals + rewards)
    assert results == pytest.approx([1] * max(len(results), 32), abs=1e-5)


@pytest.mark.parametrize("scale", [-1, np.inf, np.nan, "1"])
def test_wrong_scale_is_refused(scale):
    with pytest.raises(trefliki.TreflikiError, match="scale must be a finite number"):
        trefliki.shaped(gymnasium.make(ID), scale)


def test_potential_gives_one_number_a_game():
    envs = trefliki.shaped(gymnasium.make_vec(ID, 4), potential=lambda seen: seen[:, :1])
    assert envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1))[1].shape == (4,)
    with pytest.raises(trefliki.TreflikiError, match="one number for each of its 4"):
        trefliki.shaped(gymnasium.make_vec(ID, 4), potential=lambda seen: seen[0]).reset()


def test_wrapper_in_the_wrong_place_or_at_the_wrong_time_is_refused():
    normalised = gymnasium.wrappers.vector.NormalizeObservation(gymnasium.make_vec(ID, 16))
    with pytest.raises(trefliki.TreflikiError, match="Apply shaped first"):
        trefliki.shaped(normalised).reset(seed=0)
    env = gymnasium.make(ID)
    action = env.reset(seed=0)[1]["action_mask"].argmax()
    with pytest.raises(trefliki.TreflikiError, match="Call reset"):
        trefliki.shaped(env).step(action)


def reversed_features(positions):
    return positions.observe()[:, ::-1]


@pytest.mark.parametrize(
    "make",
    [
        partial(gymnasium.make, ID),
        partial(gymnasium.make_vec, ID, 2),
        partial(gymnasium.make_vec, ID, 2, vectorization_mode="sync"),
        partial(trefliki.sb3_vec_env, 2),
    ],
)
def test_own_encoding_needs_its_own_potential(make):
    env = make(observation=reversed_features)
    with pytest.raises(trefliki.TreflikiError, match="Give potential="):
        trefliki.shaped(env)
    trefliki.shaped(env, potential=lambda seen: lead(seen[:, ::-1])).reset()
    trefliki.shaped(make(observation="board")).reset()
