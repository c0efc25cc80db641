"""Every way to name an agent is taken wherever an agent is asked for, and meets the same dice.

Each form here plays its lowest legal action, as `runner` does.
"""

import re
import sys
import types
from functools import cache, partial

import gymnasium
import numpy as np
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper, save
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN

import trefliki
from trefliki import BatchAgent, Rules, load_agent, text_agent, value_agent
from trefliki.arena import collect, compare, evaluate, tournament
from trefliki.openspiel import bot_agent

RULES = Rules(2, pawns=2)
SHORT = {"rules": RULES, "games": 4}
DESCENDING = [3.0, 2.0, 1.0, 0.0]


def function(observation, which=0):
    return np.flatnonzero(observation["action_mask"])[which]


class Called:
    def __call__(self, observation):
        return function(observation)


class Plain:
    def act(self, game):
        return game.legal_actions()[0]


class WithMemory(Plain):
    def start_game(self, player):
        pass


class Batched(BatchAgent):
    def act_batch(self, positions):
        return positions.action_masks().argmax(axis=1)


class Bot:
    def step(self, state):
        return state.legal_actions()[0]


def language_model(prompt):
    return "Answer: " + re.search(r"Move (\d)", prompt)[1]


async def remote_model(prompt):
    return language_model(prompt)


def even_chances(turns):
    return np.full((len(turns), 2), 0.5)


def on_the_lowest(positions):
    return np.eye(4)[positions.action_masks().argmax(axis=1)]


def sb3_model(method):
    env = gymnasium.make("Trefliki-v0", rules=RULES)
    if method is DQN:
        model = DQN("MlpPolicy", env, buffer_size=1)
    elif method is RecurrentPPO:
        model = RecurrentPPO("MlpLstmPolicy", env, policy_kwargs={"lstm_hidden_size": 2})
    else:
        model = method("MlpPolicy", env)

    last_layer = model.q_net.q_net[-1] if method is DQN else model.policy.action_net
    with torch.no_grad():
        last_layer.weight.zero_()
        last_layer.bias.copy_(torch.tensor(DESCENDING))
    return model


def run_folder(folder):
    trefliki.export_agent(sb3_model(MaskablePPO), folder / "agent.safetensors")
    return folder


def onnx_file(folder):
    weights = {"w": np.zeros((318, 4), np.float32), "b": np.float32(DESCENDING)}
    graph = helper.make_graph(
        [helper.make_node("Gemm", ["x", "w", "b"], ["logits"])],
        "lowest",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", 318])],
        [helper.make_empty_tensor_value_info("logits")],
        [numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    save(model, folder / "lowest.onnx")
    return str(folder / "lowest.onnx")


FORMS = {
    "function": lambda _: function,
    "partial": lambda _: partial(function, which=0),
    "callable object": lambda _: Called(),
    "object": lambda _: Plain(),
    "class": lambda _: Plain,
    "memory": lambda _: WithMemory,
    "batch agent": lambda _: Batched(),
    "text": lambda _: text_agent(language_model),
    "async text": lambda _: text_agent(remote_model, concurrency=2),
    "value function": lambda _: value_agent(even_chances),
    "bot": lambda _: bot_agent(lambda player: Bot()),
    "masked model": lambda _: sb3_model(MaskablePPO),
    "policy without masks": lambda _: sb3_model(DQN).policy,
    "recurrent model": lambda _: sb3_model(RecurrentPPO),
    "torch module": lambda _: sb3_model(DQN).q_net.q_net,
    "probabilities": lambda _: trefliki.policy_agent(on_the_lowest),
    "mixture": lambda _: trefliki.mixture([function, "runner"]),
    "run folder": run_folder,
    "onnx": onnx_file,
}


def courses(agent):
    """How some games go in each place that takes an agent."""
    matches = [
        evaluate(agent, "random", **SHORT),
        evaluate("greedy", agent, **SHORT),
        *tournament({"mine": agent, "other": "greedy"}, **SHORT).matches,
    ]
    vector = gymnasium.make_vec("Trefliki-v0", 2, rules=RULES, opponents=agent)
    vector.reset(seed=0)
    single = gymnasium.make("Trefliki-v0", rules=RULES, opponents=agent).unwrapped
    single.reset(seed=0)
    while not single.step(single.action_masks().argmax())[2]:
        pass

    return {
        "matches": [(match.wins, match.throws_per_game) for match in matches],
        "compare": compare(agent, "greedy", **SHORT).difference,
        "collect": collect(agent, rules=RULES, games=2).pawns,
        "vector": [vector.step(vector.action_masks().argmax(axis=1))[0] for _ in range(12)],
        "single": single.game.state,
    }


@cache
def runners_courses(has_memory):
    """At a table with memory, the games of a deal do not share their dice."""
    return courses(WithMemory if has_memory else "runner")


@pytest.mark.filterwarnings("ignore:Agent .* was trained")
@pytest.mark.parametrize("form", FORMS)
def test_form_plays_everywhere_as_it_is_loaded_or_imported(form, tmp_path, monkeypatch):
    agent = FORMS[form](tmp_path)
    runners = runners_courses(form in ("memory", "recurrent model"))
    np.testing.assert_equal(courses(agent), runners)

    monkeypatch.setitem(sys.modules, "mine", types.SimpleNamespace(agent=agent))
    [expected, *_] = runners["matches"]
    for spec in (load_agent(agent), "mine:agent"):
        result = evaluate(spec, "random", **SHORT)
        assert (result.wins, result.throws_per_game) == expected
