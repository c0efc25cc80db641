import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import trefliki
from trefliki.agents.networks.kinds import agent_from
from trefliki.errors import AgentError
from trefliki.train.config_file import load_config
from trefliki.train.ppo.learner import PpoLearner


def same_moves(agent, model):
    batch, played = trefliki.Batch(trefliki.Rules(2), 200, seed=0), trefliki.load_agent(model)
    picked = set()
    for _ in range(40):
        actions = agent.act_batch(batch)
        assert np.array_equal(actions[~batch.over], played.act_batch(batch)[~batch.over])
        batch.step(actions)
        picked |= set(actions)
    assert len(picked) > 2


@pytest.mark.parametrize(
    ("observation", "activation"), [("features", torch.nn.Tanh), ("board", torch.nn.ReLU)]
)
def test_stock_policy_picks_the_same_moves_from_its_file(observation, activation, tmp_path):
    env = gymnasium.make("Trefliki-v0", players=2, observation=observation)
    model = MaskablePPO("MlpPolicy", env, seed=0, policy_kwargs={"activation_fn": activation})
    trefliki.export_agent(model, tmp_path / "mine.safetensors")
    same_moves(trefliki.load_agent(tmp_path / "mine.safetensors"), model)


@pytest.mark.parametrize("sees_board", [False, True])
def test_our_policy_picks_the_same_moves_from_its_file(sees_board):
    shape = {"ppo.scorer": [40, 8], "ppo.scorer_sees_board": sees_board, "games": 64}
    shape["ppo.scorer_sees_squares"] = sees_board
    learner = PpoLearner(load_config("quick", shape), None)
    learner.improve()
    with torch.no_grad():  # Untrained scores lie so close that SB3's softmax rounds some to a tie.
        learner.model.policy.scorer[-1].weight *= 1000
    same_moves(agent_from(learner.agent_file(), "ours"), learner.model)


def test_model_that_a_file_cannot_hold_is_refused(tmp_path):
    rescaled = MaskablePPO("MlpPolicy", VecNormalize(trefliki.sb3_vec_env(2)))
    with pytest.raises(AgentError, match="norm_obs=False"):
        trefliki.export_agent(rescaled, tmp_path / "mine.safetensors")
    with pytest.raises(AgentError, match="another encoding"):
        trefliki.load_agent(MaskablePPO("MlpPolicy", "CartPole-v1"))
    with pytest.raises(AgentError, match="Use MaskablePPO"):
        trefliki.load_agent(PPO("MlpPolicy", "Trefliki-v0"))


def test_model_plays_through_its_normaliser():
    venv = VecNormalize(trefliki.sb3_vec_env(num_envs=32, players=2, seed=0))
    model = MaskablePPO("MlpPolicy", venv, n_steps=16, seed=0).learn(512)
    batch = trefliki.Batch(trefliki.Rules(2), 200, seed=0)
    agent, differences = trefliki.load_agent(model), 0
    for _ in range(10):
        raw, masks = batch.observe(), batch.action_masks()
        meant = model.predict(venv.normalize_obs(raw), action_masks=masks, deterministic=True)[0]
        differences += (
            meant != model.predict(raw, action_masks=masks, deterministic=True)[0]
        ).sum()
        assert np.array_equal(agent.act_batch(batch), meant)
        batch.step(meant)
    assert differences > 0
