from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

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
    ("observation", "activation"),
    [("features", torch.nn.Tanh), ("board", partial(torch.nn.ReLU, inplace=True))],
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
    learner = PpoLearner(load_config("quick-plain", shape), None)
    learner.improve()
    with torch.no_grad():  # Untrained scores lie so close that SB3's softmax rounds some to a tie.
        learner.method.model.policy.scorer[-1].weight *= 1000
    same_moves(agent_from(learner.agent_file(), "ours"), learner.method.model.policy)


def test_model_that_a_file_cannot_hold_is_refused(tmp_path):
    rescaled = MaskablePPO("MlpPolicy", VecNormalize(trefliki.sb3_vec_env(2)))
    with pytest.raises(AgentError, match="norm_obs=False"):
        trefliki.export_agent(rescaled, tmp_path / "mine.safetensors")
    with pytest.raises(AgentError, match="CartPoleEnv"):
        trefliki.load_agent(MaskablePPO("MlpPolicy", "CartPole-v1"))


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


class Dimmed(gymnasium.Wrapper):
    def step(self, action):
        observation, *rest = self.env.step(action)
        return observation * 0.7, *rest


def behind(wrapper, *arguments):
    return lambda: wrapper(gymnasium.make("Trefliki-v0", players=2), *arguments)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (
            behind(gymnasium.wrappers.RescaleObservation, np.float32(-1), np.float32(1)),
            "RescaleObs",
        ),
        (behind(gymnasium.wrappers.NormalizeObservation), "NormalizeObservation"),
        (behind(gymnasium.wrappers.TransformObservation, np.sqrt, None), "TransformObservation"),
        (behind(Dimmed), "Dimmed"),
        (lambda: VecFrameStack(trefliki.sb3_vec_env(2), 4), "VecFrameStack"),
    ],
)
def test_model_that_learnt_on_other_numbers_is_refused(make, cause, tmp_path):
    model = MaskablePPO("MlpPolicy", make(), n_steps=4, batch_size=4, n_epochs=1, seed=0).learn(4)
    for use in (
        trefliki.load_agent,
        partial(trefliki.export_agent, path=tmp_path / "a.safetensors"),
    ):
        with pytest.raises(AgentError, match=cause):
            use(model)
    assert not list(tmp_path.iterdir())


def test_model_with_a_memory_is_refused(tmp_path):
    model = RecurrentPPO("MlpLstmPolicy", "Trefliki-v0", policy_kwargs={"lstm_hidden_size": 8})
    for thing in (model, model.policy):
        for name in ("a.safetensors", "a.onnx"):
            with pytest.raises(AgentError, match="recurrent"):
                trefliki.export_agent(thing, tmp_path / name)


@pytest.mark.parametrize(("method", "options"), [(PPO, {}), (A2C, {}), (DQN, {"buffer_size": 1})])
def test_model_without_masks_and_its_policy_go_into_a_file(method, options, tmp_path):
    model = method("MlpPolicy", gymnasium.make("Trefliki-v0", players=2), seed=0, **options)
    for thing in (model, model.policy):
        trefliki.export_agent(thing, tmp_path / "mine.safetensors")
        same_moves(trefliki.load_agent(tmp_path / "mine.safetensors"), model)


def test_policy_keeps_the_scaling_and_the_order_of_an_image(tmp_path):
    def picture(positions):
        squares = positions.observe("board")[:, :180].reshape(-1, 4, 45, 1)
        return np.repeat((255 * squares).round(), 2, axis=1)

    picture.space = gymnasium.spaces.Box(0, 255, (8, 45, 1), np.uint8)
    venv = trefliki.sb3_vec_env(2, players=2, observation=picture)
    model = QRDQN("MlpPolicy", venv, buffer_size=1, seed=0, policy_kwargs={"n_quantiles": 3})
    trefliki.export_agent(model.policy, tmp_path / "mine.onnx", observation=picture)
    same_moves(trefliki.load_agent(tmp_path / "mine.onnx", observation=picture), model)


def test_model_that_plays_other_moves_than_its_layers_is_refused(tmp_path):
    class Leading(MaskablePPO):
        def predict(self, observation, action_masks=None, deterministic=False):
            return action_masks.argmax(axis=1), None

    with pytest.raises(AgentError, match="Leading does more than its layers show"):
        trefliki.export_agent(Leading("MlpPolicy", "Trefliki-v0"), tmp_path / "a.safetensors")


def test_other_layers_and_an_own_encoding_go_into_onnx(tmp_path):
    def encode(positions):
        return positions.observe()[:, 190:] - 0.5

    venv = trefliki.sb3_vec_env(2, players=2, observation=encode)
    model = MaskablePPO(
        "MlpPolicy", venv, n_steps=32, seed=0, policy_kwargs={"activation_fn": torch.nn.ELU}
    ).learn(64)
    with pytest.raises(AgentError, match=r"end in \.onnx"):
        trefliki.export_agent(model, tmp_path / "mine.safetensors")
    trefliki.export_agent(model, tmp_path / "mine.onnx")
    agent, batch = (
        trefliki.load_agent(tmp_path / "mine.onnx", observation=encode),
        trefliki.Batch(trefliki.Rules(2), 9, 0),
    )
    same_moves(agent, model)
    assert agent.probabilities(batch) == pytest.approx(
        trefliki.load_agent(model).probabilities(batch), abs=1e-5
    )


def test_encoding_that_a_model_did_not_learn_on_gets_a_notice(tmp_path):
    model = PPO("MlpPolicy", gymnasium.make("Trefliki-v0", players=2))
    with pytest.warns(UserWarning, match="board is ignored: this model learnt on features"):
        trefliki.export_agent(model, tmp_path / "a.safetensors", observation="board")


def test_model_that_was_loaded_without_its_normaliser_is_refused(tmp_path):
    plain = trefliki.sb3_vec_env(2, players=2, seed=0)
    model = MaskablePPO("MlpPolicy", VecNormalize(plain), n_steps=2, batch_size=4, n_epochs=1)
    model.learn(1).save(tmp_path / "model.zip")
    with pytest.raises(AgentError, match="learnt with a VecNormalize, and now has none"):
        trefliki.load_agent(MaskablePPO.load(tmp_path / "model.zip", env=plain))
