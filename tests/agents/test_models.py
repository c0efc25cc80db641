"""Stable-Baselines3's models play what they learnt, however they are named or seated."""

import pickle
import runpy
import sys
import threading
import types
from functools import partial
from multiprocessing.reduction import ForkingPickler
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO

import trefliki
from trefliki import Game, Positions, Rules, load_agent
from trefliki.arena import collect, evaluate, exam
from trefliki.errors import AgentError
from trefliki.game.samples import sample_positions

TWO = Rules(2)
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def choices():
    positions = sample_positions(TWO, 300)
    return positions[positions.action_masks().sum(axis=1) > 1]


def made(method, env=None, **options):
    env = env or gymnasium.make("Trefliki-v0", rules=TWO)
    if issubclass(method, DQN | QRDQN):
        options["buffer_size"] = 1
    if issubclass(method, RecurrentPPO):
        small = {"lstm_hidden_size": 8, "n_lstm_layers": 2}
        return method("MlpLstmPolicy", env, seed=0, policy_kwargs=small, **options)
    return method("MlpPolicy", env, seed=0, **options)


def best_by_layers(model, observations, masks):
    policy = model.policy
    inputs = torch.as_tensor(observations)
    if isinstance(model, DQN):
        scores = policy.q_net.q_net(inputs)
    elif isinstance(model, QRDQN):
        scores = policy.quantile_net(inputs).mean(dim=1)
    else:
        scores = policy.action_net(policy.mlp_extractor.policy_net(inputs))
    return np.where(masks, scores.detach(), -np.inf).argmax(axis=1)


@pytest.mark.parametrize("method", [MaskablePPO, PPO, A2C, DQN, QRDQN])
def test_every_way_to_name_a_model_plays_its_best_legal_action(
    method, choices, tmp_path, monkeypatch
):
    model = made(method)
    model.save(tmp_path / "model")
    monkeypatch.setitem(sys.modules, "my_models", types.SimpleNamespace(model=model))
    ways = [
        model,
        model.policy,
        method.load(tmp_path / "model"),
        "my_models:model",
        "my_models:model.policy",
        pickle.loads(pickle.dumps(load_agent(model))),
    ]
    if method is DQN:
        ways.append(model.q_net)
    if method is not QRDQN:
        trefliki.export_agent(model, tmp_path / "agent.safetensors")
        ways += [tmp_path / "agent.safetensors", tmp_path]

    best = best_by_layers(model, choices.observe(), choices.action_masks())
    assert len(set(best)) > 1
    for way in ways:
        with torch.inference_mode(), torch.autocast("cpu"), torch.device("meta"):
            assert np.array_equal(load_agent(way).act_batch(choices), best)


def test_probabilities_are_those_of_the_policy_among_legal_actions(choices):
    model = made(PPO)
    with torch.no_grad():
        model.policy.action_net.weight *= 300
        probs = model.policy.get_distribution(torch.as_tensor(choices.observe())).distribution.probs
    legal = probs.numpy() * choices.action_masks()
    expected = legal / legal.sum(axis=1, keepdims=True)
    assert np.allclose(load_agent(model).probabilities(choices), expected, atol=1e-5)
    with pytest.raises(AgentError, match="no probabilities"):
        load_agent(made(DQN)).probabilities(choices)


def test_named_encoding_of_our_size_is_used_unless_the_environment_knows_better(choices):
    def inverted(positions):
        return 1 - positions.observe()

    model = made(PPO)
    masks = choices.action_masks()
    on_ours = best_by_layers(model, choices.observe(), masks)
    on_own = best_by_layers(model, inverted(choices), masks)
    assert not np.array_equal(on_ours, on_own)
    assert np.array_equal(load_agent(model, observation=inverted).act_batch(choices), on_ours)
    assert np.array_equal(load_agent(model.policy, observation=inverted).act_batch(choices), on_own)


class Contrary(PPO):
    def predict(self, observation, **options):
        actions, state = super().predict(observation, **options)
        return 3 - actions, state


def test_model_whose_best_legal_action_is_unknown_is_refused(choices):
    with pytest.raises(AgentError, match="Contrary does not pick"):
        load_agent(made(Contrary)).act_batch(choices)
    with pytest.raises(AgentError, match="no score for each action"):
        load_agent(made(ARS))

    env = gymnasium.make("Trefliki-v0").unwrapped
    env.action_space = gymnasium.spaces.Discrete(5)
    with pytest.raises(AgentError, match=r"acts in Discrete\(5\)"):
        load_agent(made(PPO, env))


def step_by_hand(model, observation, mask, state):
    """The best legal action of a recurrent model in one game, and its next state."""
    state = state or (torch.zeros(2, 1, 8), torch.zeros(2, 1, 8))
    with torch.no_grad():
        found, state = model.policy.get_distribution(
            torch.as_tensor(observation), state, torch.zeros(1)
        )
    return int(np.where(mask, found.distribution.logits, -np.inf).argmax()), state


class ByHand:
    def __init__(self, model, remembers=True):
        self.step = lambda *inputs: step_by_hand(model, *inputs)
        self.remembers = remembers

    def start_game(self, player):
        self.state = None

    def act(self, game):
        one = Positions.of([game])
        state = self.state if self.remembers else None
        action, self.state = self.step(one.observe(), one.action_masks(), state)
        return action


class Masked(RecurrentPPO):
    def predict(self, observation, state=None, episode_start=None, action_masks=None, **options):
        blank = np.zeros((2, len(observation), 8), np.float32)
        hidden = tuple(map(torch.as_tensor, state or (blank, blank)))
        found, hidden = self.policy.get_distribution(
            torch.as_tensor(observation), hidden, torch.as_tensor(episode_start).float()
        )
        actions = np.where(action_masks, found.distribution.logits, -np.inf).argmax(axis=1)
        return actions, tuple(one.numpy() for one in hidden)


@pytest.fixture(scope="module")
def recurrent():
    """A plain and a masked model, with the same weights, whose memories sway their moves."""
    plain = made(RecurrentPPO)
    masked = made(Masked)
    with torch.no_grad():
        for weights in plain.policy.lstm_actor.parameters():
            weights *= 3
    masked.policy.load_state_dict(plain.policy.state_dict())
    return plain, masked


def test_recurrent_model_has_a_memory_for_each_seat_of_each_game(recurrent):
    def course(agent):
        return collect(agent, rules=Rules(3, pawns=2), games=3).action.tolist()

    plain, masked = recurrent
    expected = course(partial(ByHand, plain))
    assert course(partial(ByHand, plain, remembers=False)) != expected
    assert [course(one) for one in (plain, plain.policy, masked)] == [expected] * 3


def test_recurrent_opponent_starts_each_game_afresh_and_travels_with_its_memory(recurrent):
    def course(opponent):
        envs = trefliki.sb3_vec_env(3, players=2, pawns=2, opponents=opponent, seed=0)
        seen = [envs.reset()]
        endings = 0
        for step in range(40):
            if step == 5 and not isinstance(opponent, partial):
                envs = pickle.loads(pickle.dumps(envs))
            observations, _, dones, _ = envs.step(envs.action_masks().argmax(axis=1))
            seen.append(observations)
            endings += dones.sum()
        assert endings > 2
        return seen

    plain, _ = recurrent
    assert np.array_equal(course(plain), course(partial(ByHand, plain)))


def test_recurrent_model_asked_directly_skips_forced_moves(recurrent):
    plain, _ = recurrent
    agent = load_agent(plain)
    by_hand = [ByHand(plain), ByHand(plain)]
    for player, one in enumerate(by_hand):
        one.start_game(player)

    game = Game(TWO, seed=0)
    while legal := game.legal_actions():
        action = agent.act(game)
        assert action == (legal[0] if len(legal) == 1 else by_hand[game.player].act(game))
        game.play(action)


def test_recurrent_model_is_refused_where_its_memory_would_be_wrong(recurrent):
    with pytest.raises(AgentError, match="has memory"):
        exam(recurrent[0], positions=50)
    with pytest.raises(AgentError, match="skip_forced=False"):
        load_agent(made(RecurrentPPO, gymnasium.make("Trefliki-v0", skip_forced=False)))


@pytest.mark.parametrize("method", [MaskablePPO, type("Own", (MaskablePPO,), {})])
def test_model_travels_without_its_training_and_leaves_its_gpu(method, choices, monkeypatch):
    venv = trefliki.sb3_vec_env(2, players=2)
    model = made(method, venv, n_steps=32, n_epochs=1).learn(64)
    if method is MaskablePPO:
        model.untravelled = threading.Lock()
    else:
        monkeypatch.setattr(method, "predict", own_predict)
    venv.set_opponents(load_agent(model))

    # The weights are saved as those on a GPU would be, which no machine has so many of.
    monkeypatch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:99")
    [arrived, *_] = np.atleast_1d(pickle.loads(ForkingPickler.dumps(venv)).opponents)
    assert np.array_equal(arrived.act_batch(choices), load_agent(model).act_batch(choices))


def own_predict(self, observation, action_masks=None, deterministic=False):
    return self.policy.predict(observation, None, None, deterministic, action_masks)


@pytest.mark.parametrize(
    "command",
    [
        "from_connect_four.py 64",
        "stock_without_masks.py DQN 1024",
        "stock_without_masks.py PPO 64",
        "stock_without_masks.py A2C 64",
    ],
)
def test_example_trains_and_seats_its_model(command, monkeypatch, capsys):
    def briefly(*agents, games, **options):
        return evaluate(*agents, games=20, **options)

    monkeypatch.setattr("trefliki.arena.evaluate", briefly)
    monkeypatch.setattr(sys, "argv", command.split())
    runpy.run_path(EXAMPLES / sys.argv[0])
    assert "against random: 2 players, 20 games" in capsys.readouterr().out
