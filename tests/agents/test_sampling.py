"""Agents that play by chance: the table draws their moves, by the probabilities that they state."""

import pickle
import shutil
from functools import partial
from importlib.resources import files

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN

import trefliki
from trefliki import Game, Rules, State, load_agent, mixture, policy_agent
from trefliki.arena import collect, evaluate, exam, exam_positions, tournament
from trefliki.errors import AgentError, ArgumentError

TWO = Rules(2)


def uniform(positions):
    masks = positions.action_masks()
    return masks / masks.sum(axis=1, keepdims=True)


def last(observation):
    return np.flatnonzero(observation["action_mask"])[-1]


def linear():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return torch.nn.Sequential(torch.nn.Linear(318, 4), torch.nn.Dropout(0.5))


def model(kind, policy="MlpPolicy"):
    return kind(policy, gymnasium.make("Trefliki-v0", players=2), seed=0)


SAMPLED = {
    "scorer": lambda: load_agent("ppo", temperature=2),
    "scorer with epsilon": lambda: load_agent("ppo", epsilon=0.3),
    "both": lambda: load_agent("ppo@temperature=1@epsilon=0.2"),
    "baseline": lambda: load_agent("heuristic", epsilon=0.4),
    "judge": lambda: load_agent("expert@lookahead=0,epsilon=0.4"),
    "probabilities": lambda: policy_agent(uniform),
    "module": lambda: load_agent(linear(), temperature=0.5),
    "model": lambda: load_agent(model(MaskablePPO), temperature=1),
}


@pytest.fixture(scope="module")
def choices():
    return exam_positions().positions[:300]


@pytest.mark.parametrize("form", SAMPLED)
def test_moves_come_as_often_as_the_probabilities_say(form):
    agent = SAMPLED[form]()
    decisions = collect(agent, rules=TWO, games=300, observation="features")
    stated = agent.probabilities(decisions.positions)
    np.testing.assert_allclose(decisions.probabilities, stated, atol=1e-5)
    assert not stated[decisions.mask == 0].any()

    # By rank, since any rule that is wrong in the same way for all actions would pass by number.
    order = np.argsort(-stated, axis=1, kind="stable")
    by_rank = np.take_along_axis(stated, order, axis=1).astype(float)
    played = (order == decisions.action[:, None]).sum(axis=0)
    spread = np.sqrt((by_rank * (1 - by_rank)).sum(axis=0))
    assert (abs(played - by_rank.sum(axis=0)) <= 4 * spread).all()
    assert played[1] > 100


@pytest.mark.parametrize("form", [*SAMPLED, "mixture"])
def test_seed_fixes_an_environment_of_any_size_and_a_copy_of_it(form):
    agent = mixture(["greedy", "ppo@temperature=1"]) if form == "mixture" else SAMPLED[form]()

    def first_slot(size, opponents, threads=1):
        envs = gymnasium.make_vec(
            "Trefliki-v0", size, rules=TWO, opponents=opponents, threads=threads
        )
        envs.reset(seed=3)
        return [envs.step(envs.action_masks().argmax(axis=1))[0][0].tolist() for _ in range(60)]

    assert first_slot(1, agent) == first_slot(600, pickle.loads(pickle.dumps(agent)), threads=2)


@pytest.mark.parametrize(
    "text", ["ppo@temperature=1.5", "ppo@epsilon=0.3", "ppo@temperature=1@epsilon=0.2"]
)
def test_compiled_draws_are_those_of_the_plain_path(text):
    agent = load_agent(text)

    class Plain(trefliki.BatchAgent):
        def act_batch(self, positions):
            return agent.act_batch(positions)

    compiled, plain = (collect(one, rules=TWO, games=100) for one in (agent, Plain()))
    assert compiled.action.tolist() == plain.action.tolist()


def test_draws_use_up_no_dice():
    def dice(opponent):
        env = gymnasium.make("Trefliki-v0", rules=TWO, opponents=opponent).unwrapped
        env.reset(seed=5)
        while len(env.game.history) < 20:
            env.step(env.action_masks().argmax())
        return [throw.die for throw in env.game.history[:20]]

    assert (
        dice("runner") == dice("ppo@temperature=3@epsilon=0.5") == dice(mixture(["ppo", "random"]))
    )


def test_temperature_divides_the_logits_and_epsilon_spreads_a_share(choices):
    trained = load_agent("ppo").probabilities(choices).astype(float)
    sharpened = trained**2 / (trained**2).sum(axis=1, keepdims=True)
    agent = load_agent("ppo", temperature=0.5, epsilon=0.1)
    expected = 0.9 * sharpened + 0.1 * uniform(choices)
    np.testing.assert_allclose(agent.probabilities(choices), expected, atol=1e-5)

    twice = load_agent(load_agent("runner", epsilon=0.5), epsilon=0.5)
    once = load_agent("runner", epsilon=0.75)
    np.testing.assert_allclose(twice.probabilities(choices), once.probabilities(choices))


@pytest.mark.parametrize("agent", ["ppo@temperature=5", mixture(["runner", last])])
def test_seed_fixes_act(agent):
    state = State(TWO, [[20, 9, 2, -1], [30, 2, -1, -1]], die=6)

    def moves(seed):
        seeded = load_agent(agent, seed)
        return [seeded.act(state) for _ in range(40)]

    assert moves(1) == moves(1) != moves(2)
    assert len(set(moves(1))) > 1


def test_mixture_keeps_one_member_in_each_seat_of_each_game():
    agent = mixture(["runner", last], weights=[3, 1])
    decisions = collect(agent, games=400)
    is_first = decisions.action == decisions.mask.argmax(axis=1)
    seats = decisions.game * 4 + decisions.player
    counts = np.bincount(seats, minlength=1600)
    shares = np.bincount(seats, is_first, 1600)[counts > 0] / counts[counts > 0]
    assert set(shares.tolist()) == {0, 1}
    assert shares.mean() == pytest.approx(0.75, abs=0.04)
    assert 0 < np.mean([len(set(is_first[decisions.game == game])) == 2 for game in range(400)]) < 1
    assert np.isnan(decisions.probabilities[:, 0]).tolist() == (~is_first).tolist()


def test_mixture_keeps_its_member_outside_a_table_too():
    agent = load_agent(mixture(["runner", last]), seed=0)
    styles = set()
    for seed in range(8):
        game, firsts = Game(TWO, seed), set()
        while game.winner is None:
            legal, action = game.legal_actions(), agent.act(game)
            if game.player == 0 and len(legal) > 1:
                firsts.add(action == legal[0])
            game.play(action)
        styles.add(frozenset(firsts))
    assert styles == {frozenset([True]), frozenset([False])}


def test_mixtures_nest_and_take_an_epsilon(choices):
    nested = load_agent(mixture([mixture(["runner", "greedy"]), "heuristic"]), epsilon=0.2)
    each = [
        load_agent(name, epsilon=0.2).probabilities(choices)
        for name in ("runner", "greedy", "heuristic")
    ]
    expected = np.tensordot([0.25, 0.25, 0.5], each, axes=1)
    np.testing.assert_allclose(nested.probabilities(choices), expected, atol=1e-6)


def test_member_with_memory_is_told_only_of_its_own_games():
    told = []

    class Counting:
        def start_game(self, player):
            told.append(player)

        def act(self, game):
            return game.legal_actions()[0]

    evaluate("greedy", mixture([Counting, "random"]), rules=Rules(3, pawns=2), games=60)
    assert 30 < len(told) < 90


def test_exam_takes_the_expectation():
    paper = exam_positions()
    chances = paper.move_chances[:500]
    regrets = np.nan_to_num(np.nanmax(chances, axis=1, keepdims=True) - chances)
    for agent in (
        load_agent("ppo", temperature=1),
        mixture(["greedy", "random"]),
        load_agent(last, epsilon=0.5),
    ):
        expected = (agent.probabilities(paper.positions[:500]) * regrets).sum(axis=1)
        np.testing.assert_allclose(exam(agent, 500).losses, expected, atol=1e-6)


def test_text_is_the_name_and_a_file_of_that_name_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(files("trefliki.agents") / "weights/ppo-2.safetensors", "mine")
    texts = ["mine@temperature=1.0", "expert@lookahead=0", "greedy@epsilon=0.1"]
    standings = tournament(texts, rules=TWO, games=20)
    assert [agent.name for agent in standings.agents] == texts

    shutil.copy("mine", "runner@epsilon=1")
    wins = partial(evaluate, rules=TWO, games=200)
    assert wins("runner@epsilon=1").wins == wins("ppo").wins


def test_commands_take_options(command):
    finished = command(
        "eval", "ppo@temperature=1", "--against", "greedy@epsilon=0.1", "--games", 40
    )
    assert "ppo@temperature=1 against greedy@epsilon=0.1" in finished.stdout


def test_module_is_seated_as_it_is_and_keeps_each_layers_mode(choices):
    module = linear().train()
    module[0].eval()
    with torch.no_grad():
        logits = module[0](torch.as_tensor(choices.observe())).numpy()
    expected = np.where(choices.action_masks(), logits, -np.inf).argmax(axis=1)
    assert load_agent(module).act_batch(choices).tolist() == expected.tolist()
    assert [layer.training for layer in module.modules()] == [True, False, True]

    on_the_board = torch.nn.Linear(190, 4).double()
    assert evaluate(on_the_board, rules=TWO, games=4).games == 4


def test_recurrent_policy_is_sampled_with_its_memory():
    recurrent = model(RecurrentPPO, "MlpLstmPolicy")
    play = partial(collect, rules=TWO, games=2)
    assert (
        play(load_agent(recurrent, temperature=1e-6)).action.tolist()
        == play(recurrent).action.tolist()
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda probs: probs * [1, 1, 1, np.nan], "NaN"),
        (lambda probs: probs + np.array([1, -1, 0, 0]), "negative"),
        (lambda probs: np.full_like(probs, 0.25), "masked action"),
        (lambda probs: probs * 0, "add up to 1"),
        (lambda probs: probs[:, :3], "shape"),
    ],
)
def test_wrong_probabilities_name_the_agent_and_the_position(spoil, cause):
    def mine(positions):
        return spoil(uniform(positions))

    with pytest.raises(AgentError, match=f"'mine'.*{cause}.*<State"):
        evaluate(policy_agent(mine), rules=TWO, games=20)


@pytest.mark.parametrize(
    "weights", [[0, 0], [1, -1], [1, np.nan], [1, np.inf], [1], [1, None], "ab", 3]
)
def test_weights_that_are_none_are_refused(weights):
    with pytest.raises(AgentError, match=r"greedy, random.*weights"):
        mixture(["greedy", "random"], weights)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: load_agent("heuristic", temperature=1), "epsilon"),
        (lambda: load_agent(model(partial(DQN, buffer_size=10)), temperature=1), "logits"),
        (lambda: load_agent("ppo", temperature=-1), "temperature"),
        (lambda: load_agent("ppo@epsilon=2"), "epsilon"),
        (lambda: load_agent("ppo@temprature=1"), "Did you mean 'temperature'"),
        (lambda: load_agent("ppo@epsilon=0,1"), "option"),
        (lambda: load_agent("ppo@epsilon=0.1@epsilon=0.2"), "twice"),
        (lambda: load_agent("ppo@epsilon=0.1", epsilon=0.2), "not both"),
        (lambda: mixture([]), "one or more"),
        (lambda: mixture("ppo"), "list"),
    ],
)
def test_wrong_options_are_refused(make, cause):
    with pytest.raises((AgentError, ArgumentError), match=cause):
        make()


def test_module_that_ends_in_a_softmax_plays_as_its_logits_and_as_its_file(tmp_path):
    class Network(torch.nn.Sequential):
        def __init__(self):
            super().__init__(torch.nn.Linear(318, 4))
            self.act = torch.nn.Softmax(dim=1)  # A layer of that name is no act(game).

    network = Network()
    trefliki.export_agent(network, tmp_path / "agent.onnx")
    positions = collect("random", rules=TWO, games=5).positions
    expected = load_agent(network[0], temperature=0.5).probabilities(positions)
    for agent in (network, tmp_path / "agent.onnx"):
        found = load_agent(agent, temperature=0.5).probabilities(positions)
        np.testing.assert_allclose(found, expected, atol=1e-5)
