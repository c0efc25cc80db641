"""A model of Stable-Baselines3 is seated only if it will see what it learnt on."""

import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack, VecMonitor, VecNormalize

import trefliki
from trefliki import Rules, load_agent
from trefliki.errors import AgentError
from trefliki.game.samples import sample_positions

RULES = Rules(2)
POSITIONS = sample_positions(RULES, 200)


single = partial(gymnasium.make, "trefliki:Trefliki-v0", rules=RULES, on_illegal="random")


def vector():
    return trefliki.sb3_vec_env(4, rules=RULES, on_illegal="random", seed=0)


def learnt(env, method=PPO):
    options = {"buffer_size": 64} if method is DQN else {"n_steps": 16, "batch_size": 16}
    return method("MlpPolicy", env, seed=0, **options).learn(64)


def moves(agent, **options):
    return load_agent(agent, **options).act_batch(POSITIONS).tolist()


class Doubled(gymnasium.RewardWrapper):
    def reward(self, reward):
        return 2 * reward


class Mirrored(gymnasium.ActionWrapper):
    def action(self, action):
        return 3 - action


@pytest.mark.parametrize(
    "make",
    [
        lambda: wrappers.TimeLimit(wrappers.RecordEpisodeStatistics(single()), 50),
        lambda: ActionMasker(Doubled(single()), lambda env: env.unwrapped.action_masks()),
        lambda: trefliki.shaped(single()),
        lambda: VecMonitor(trefliki.shaped(vector())),
        lambda: VecNormalize(vector(), norm_obs=False),
    ],
)
@pytest.mark.parametrize("method", [PPO, DQN])
def test_wrappers_that_leave_observations_and_actions_alone_are_seated(make, method):
    model = learnt(make(), method)
    assert moves(model) == moves(model.policy)


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: Mirrored(single()), "Mirrored"),
        (lambda: wrappers.NormalizeObservation(single()), "NormalizeObservation"),
        (lambda: wrappers.TransformObservation(single(), np.flip, None), "TransformObservation"),
        (lambda: VecFrameStack(vector(), 1), "VecFrameStack"),
    ],
)
def test_any_other_wrapper_is_refused_by_name(make, name):
    model = learnt(make())
    with pytest.raises(AgentError, match=rf"{name}.*model\.policy, with observation="):
        load_agent(model)
    assert moves(model.policy)


@pytest.mark.parametrize("method", [PPO, DQN])
def test_model_plays_through_its_normaliser_and_is_refused_without_it(method, tmp_path):
    normalised = VecNormalize(vector())
    model = learnt(normalised, method)
    expected = moves(model.policy, observation=lambda at: normalised.normalize_obs(at.observe()))
    twice = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(load_agent(model)))))
    assert moves(model) == moves(twice) == expected != moves(model.policy)

    model.save(tmp_path / "model")
    normalised.save(tmp_path / "normaliser")
    restored = VecNormalize.load(tmp_path / "normaliser", vector())
    assert moves(method.load(tmp_path / "model", env=restored)) == expected
    with pytest.raises(AgentError, match="learnt with a VecNormalize, and now has none"):
        load_agent(method.load(tmp_path / "model"))
    with pytest.raises(AgentError, match="is blank"):
        load_agent(method.load(tmp_path / "model", env=VecNormalize(vector())))


def test_closed_environment_stops_nothing():
    model = learnt(SubprocVecEnv([single]))
    while_open = moves(model)
    model.get_env().close()
    assert moves(model) == while_open
