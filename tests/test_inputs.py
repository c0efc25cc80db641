"""Kinds of input that span the whole package, each tried at every door that takes it."""

import json
import os
import types
from collections import UserDict, UserList
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch

import trefliki
from trefliki import Batch, Game, Positions, Record, Rules, State, arena, load_agent, solver
from trefliki.errors import AgentError, ArgumentError, TreflikiError
from trefliki.inputs.labels import label, numbered
from trefliki.openspiel import spiel_game
from trefliki.train import Sweep
from trefliki.train.config_file import load_config

SAMPLES = Path(__file__).parent / "promises/samples"
TINY = Rules(2, pawns=1)
THREE = Rules(3, pawns=2)
SEQUENCES = [tuple, UserList, np.array, lambda items: dict(enumerate(items)).values()]

TAKE_RULES = {
    "Game": lambda rules: Game(rules).rules,
    "State": lambda rules: State(rules).rules,
    "Batch": lambda rules: Batch(rules, 2).rules,
    "Positions": lambda rules: Positions.from_arrays(rules, -1).rules,
    "env": lambda rules: trefliki.env(rules=rules).rules,
    "evaluate": lambda rules: arena.evaluate("greedy", rules=rules, games=2).rules,
    "compare": lambda rules: arena.compare("greedy", "runner", rules=rules, games=2).rules,
    "tournament": lambda rules: arena.tournament(["greedy", "runner"], rules=rules, games=2).rules,
    "collect": lambda rules: Rules(**arena.collect("greedy", rules=rules, games=1).about["rules"]),
    "exam": lambda rules: arena.exam("greedy", rules=rules, games=2).rules,
    "exam_positions": lambda rules: arena.exam_positions(rules).positions.rules,
    "best_response": lambda rules: arena.best_response("greedy", rules=rules).rules,
    "exact_chances": lambda rules: arena.exact_chances(["greedy"] * 2, rules=rules).rules,
    "solve": lambda rules: solver.solve(rules).rules,
    "is_solved": lambda rules: solver.solve(TINY) and solver.is_solved(rules) and TINY,
    "count_states": lambda rules: solver.count_states(rules) == 1641 and TINY,
    "spiel_game": lambda rules: spiel_game(rules).rules,
    "config": lambda rules: load_config(UserDict(rules=rules)).rules,
}
TAKE_LISTS = {
    "env": lambda two: (
        gymnasium.make("Trefliki-v0", rules=THREE, opponents=two).reset(seed=0)[0].tolist()
    ),
    "evaluate": lambda two: arena.evaluate("greedy", two, rules=THREE, games=30),
    "compare": lambda two: arena.compare("greedy", "runner", two, rules=THREE, games=30),
    "tournament": lambda two: arena.tournament(two, rules=THREE, games=30),
    "collect": lambda two: arena.collect(two, rules=Rules(2), games=2).action.tolist(),
    "mixture": lambda two: trefliki.mixture(two).name,
    "exact_chances": lambda two: repr(arena.exact_chances(two, rules=TINY)),
    "play_out": lambda two: Batch(Rules(2), 8, seed=0).play_out(two).tolist(),
    "config": lambda two: load_config({"opponents": two}),
}


@pytest.mark.parametrize("door", TAKE_RULES)
@pytest.mark.parametrize("mapping", [dict, UserDict, types.MappingProxyType])
def test_any_mapping_serves_as_rules(door, mapping):
    assert TAKE_RULES[door](mapping({"players": 2, "pawns": 1})) == TINY


@pytest.mark.parametrize("door", TAKE_LISTS)
def test_any_sequence_serves_as_a_list(door):
    expected = TAKE_LISTS[door](["greedy", "random"])
    for sequence in SEQUENCES:
        assert TAKE_LISTS[door](sequence(["greedy", "random"])) == expected


def test_sequences_and_mappings_serve_in_an_episode():
    envs = gymnasium.make_vec("Trefliki-v0", 2)
    assert (envs.reset(seed=UserList([1, 2]))[0] == envs.reset(seed=[1, 2])[0]).all()
    parallel = trefliki.parallel_env()
    parallel.reset(seed=0)
    parallel.step(UserDict(dict.fromkeys(parallel.agents, parallel.game.legal_actions()[0])))
    assert len(parallel.game.history) > 0


def test_positions_are_indexed_as_an_array_is():
    positions = Batch(Rules(2), 6, seed=0).positions
    is_first = positions.players == 0
    for index in (np.where(is_first), np.nonzero(is_first), torch.as_tensor(is_first)):
        assert positions[index] == positions[is_first]
    assert Positions.of(reversed(positions)) == positions[::-1]


class Model:
    observation_space = gymnasium.spaces.Box(0, 1, (318,))

    def __init__(self, spoil):
        self.spoil = spoil

    def predict(self, observations, deterministic, action_masks):
        return [self.spoil(int(mask.argmax())) for mask in action_masks], None


def every_form(spoil):
    class Object:
        def act(self, game):
            return spoil(game.legal_actions()[0])

    class Remembering(Object):
        def start_game(self, player):
            pass

    class Batched(trefliki.BatchAgent):
        def act_batch(self, positions):
            return [spoil(int(mask.argmax())) for mask in positions.action_masks()]

    def function(observation):
        return spoil(int(observation["action_mask"].argmax()))

    return [
        Object(),
        Remembering(),
        Batched(),
        function,
        Model(spoil),
        load_agent(function, epsilon=1e-9),
    ]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda one: one + 0.5,
        float,
        bool,
        str,
        lambda one: None,
        lambda one: one + 2**64,
        lambda one: one - 4,
    ],
)
def test_what_is_no_action_is_illegal_in_every_form(spoil):
    play = partial(arena.evaluate, rules=Rules(2), games=4)
    for agent in every_form(spoil):
        with pytest.raises(AgentError, match=r"whole number|masked action"):
            play(agent)
        assert play(agent, on_illegal="forfeit").illegal_answers == 4


@pytest.mark.parametrize("convert", [np.uint8, np.array, torch.tensor])
def test_integer_of_any_library_is_an_action_in_every_form(convert):
    for agent in every_form(convert):
        assert (
            arena.evaluate(agent, rules=Rules(2), games=4, on_illegal="forfeit").illegal_answers
            == 0
        )


@pytest.mark.parametrize("values", [0.5, -1, 256])
def test_encoding_must_fit_the_dtype_of_its_space(values):
    def encode(positions):
        return np.full((len(positions), 2), values)

    encode.space = gymnasium.spaces.Box(0, 255, (2,), np.uint8)
    with pytest.raises(ArgumentError, match=f"returned {values}, which the uint8"):
        trefliki.self_play_env(2, observation=encode)


@pytest.mark.parametrize("spoil", [lambda one: one + 1j, lambda one: np.ma.masked_greater(one, -1)])
def test_arrays_from_a_users_code_lose_no_part(spoil):
    def halves(positions):
        return spoil(np.full((len(positions), 2), 0.5))

    def shape(env):
        trefliki.shaped(env, potential=lambda seen: halves(seen)[:, 0]).reset()

    for attempt in (
        lambda: trefliki.env(observation=halves),
        lambda: trefliki.value_agent(halves).chances(Game(Rules(2))),
        lambda: trefliki.policy_agent(halves).act(Game(Rules(2))),
        lambda: shape(gymnasium.make("Trefliki-v0")),
    ):
        with pytest.raises(TreflikiError, match="real numbers"):
            attempt()


def test_act_passes_in_a_finished_game():
    game = Game(TINY, pawns=[[39], [-1]], first=0, dice=[1])
    game.play(0)
    for agent in ["random", "ppo@temperature=1", "perfect", *every_form(int)]:
        assert load_agent(agent).act(game) == 0


@pytest.mark.parametrize("keyword", ["starts", "observation"])
@pytest.mark.parametrize("text", ["mine.make", "mine.py:make"])
def test_text_that_is_no_import_is_shown_as_one(keyword, text):
    with pytest.raises(ArgumentError, match="mine:make"):
        trefliki.env(**{keyword: text})


READERS = {
    "agent": (load_agent, "exported-1.safetensors"),
    "answer": (None, "answers-1.jsonl"),
    "checkpoint": (None, "run-3/checkpoint.safetensors"),
    "comparison": (arena.Comparison.load, "comparison-1.json"),
    "decisions": (arena.Decisions.load, "decisions-2.npz"),
    "evaluation": (arena.Evaluation.load, "evaluation-1.json"),
    "exam": (arena.Exam.load, "exam-1.json"),
    "record": (Record.load, "record-1.json"),
    "sweep": (Sweep.load, "sweep-1/sweep.json"),
    "tournament": (arena.Standings.load, "tournament-1/results.json"),
}


@pytest.mark.parametrize("wanted", [kind for kind, (read, _) in READERS.items() if read])
def test_our_own_files_are_known_as_ours(wanted):
    read, _ = READERS[wanted]
    for kind, (_, name) in READERS.items():
        if kind != wanted:
            with pytest.raises(TreflikiError, match=f"it is a trefliki {kind} file. Open it with"):
                read(SAMPLES / name)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_spec_is_json_and_makes_the_same_environment(make):
    opponents = UserList([SAMPLES / "run-1"])
    env = make("Trefliki-v0", players=np.int64(2), opponents=opponents, rewards=UserDict(capture=1))
    text = env.spec.to_json()
    assert json.loads(text)["kwargs"]["opponents"] == [os.fspath(SAMPLES / "run-1")]
    twin = make(gymnasium.envs.registration.EnvSpec.from_json(text))
    assert (twin.reset(seed=1)[0] == env.reset(seed=1)[0]).all()


def test_each_form_has_its_librarys_class_as_a_direct_base():
    forms = [trefliki.env(), trefliki.raw_env(), trefliki.parallel_env(), trefliki.self_play_env(1)]
    forms += [gymnasium.make("Trefliki-v0").unwrapped, gymnasium.make_vec("Trefliki-v0")]
    for env in forms:
        libraries = {base.__module__.partition(".")[0] for base in type(env).__bases__}
        assert libraries & {"gymnasium", "pettingzoo"}


def test_vector_environment_gets_and_sets_attributes_as_gymnasiums_do():
    envs = gymnasium.make_vec("Trefliki-v0", 2, players=2)
    envs.set_attr("opponents", "greedy")
    assert envs.get_attr("opponents") == ("greedy", "greedy")
    with pytest.raises(ArgumentError, match="share their settings"):
        envs.set_attr("opponents", ["greedy", "random"])


def test_labels():
    def search(observation, depth, api_key=None):
        pass

    named = types.SimpleNamespace(name="mine")
    things = [named, Model, Model(int), Model(int), partial(search, depth=2, api_key="abc"), named]
    expected = ["mine", "Model", "Model (2)", "Model (3)", "search(depth=2, api_key=...)", "mine"]
    assert numbered(things, list(map(label, things))) == expected
