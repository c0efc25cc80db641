"""Agents with `start_game` see one whole game at a time, and `game_ids` tell games apart."""

import copy
import pickle
import shutil
import sys
import threading
import types
from collections import defaultdict
from functools import partial

import gymnasium
import numpy as np
import pytest

import trefliki
from trefliki import BatchAgent, Game, Rules
from trefliki.agents.asking import move_in
from trefliki.agents.loading import load_seated
from trefliki.agents.networks.agent_file import read_agent_file
from trefliki.arena import (
    best_response,
    collect,
    compare,
    evaluate,
    exact_win_rate,
    exam,
    tournament,
)
from trefliki.errors import AgentError
from trefliki.game.history import states_through
from trefliki.train import train

RULES = Rules(3, 2)


class Diarist:
    """Plays as `runner` does, and fails unless it sees one seat of one whole game at a time."""

    def __init__(self, everyone=None):
        self.games = 0
        self.moves = 0
        self.finished = []
        if everyone is not None:
            everyone.append(self)

    def end_game(self, game):
        assert game.winner is not None
        assert game.history[: len(self.history or ())] == (self.history or ())
        self.finished.append(game)

    def start_game(self, player):
        self.games += 1
        self.player = player
        self.history = None

    def act(self, game):
        assert game.player == self.player
        if self.history is None:
            self.history = ()
            yards = [[-1] * game.rules.pawns] * game.rules.players
            self.state = trefliki.State(game.rules, yards, game.history[0].player)
        assert game.history[: len(self.history)] == self.history
        self.state = states_through(self.state, game.history[len(self.history) :])[-1]
        assert self.state.throw(game.die) == game.state
        self.history = game.history
        self.moves += 1
        return game.legal_actions()[0]


class Uncopyable(Diarist):
    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()


class Tracker(BatchAgent):
    """Notes how many positions it is asked about at once, and the positions under each id."""

    def __init__(self):
        self.sizes = []
        self.by_id = defaultdict(list)

    def act_batch(self, positions):
        assert len(set(positions.game_ids)) == len(positions)
        self.sizes.append(len(positions))
        for game_id, pawns in zip(positions.game_ids, positions.pawns, strict=True):
            self.by_id[game_id].append(pawns)
        return 3 - positions.action_masks()[:, ::-1].argmax(axis=1)  # Which leaves many choices.

    def games_seen(self):
        for seen in self.by_id.values():  # Nobody leaves the home, so a new game would show.
            at_home = (np.array(seen) >= 40).sum(axis=2)
            assert (np.diff(at_home, axis=0) >= 0).all()
        return len(self.by_id)


def single(opponents):
    env = gymnasium.make("Trefliki-v0", rules=RULES, opponents=opponents)
    seen = [env.reset(seed=1)[0]]
    for _ in range(60):
        observation, _, ended, _, _ = env.step(env.unwrapped.action_masks().argmax())
        seen.append(env.reset()[0] if ended else observation)
    return seen


def vector(opponents, **options):
    env = gymnasium.make_vec("Trefliki-v0", 3, rules=RULES, opponents=opponents, **options)
    return [env.reset(seed=1)[0], *stepped(env, 60)]


def stepped(env, steps):
    def masks():
        return np.array(env.call("action_masks")) if hasattr(env, "envs") else env.action_masks()

    return [env.step(masks().argmax(axis=1))[0] for _ in range(steps)]


def sb3(opponents):
    env = trefliki.sb3_vec_env(3, rules=RULES, opponents=opponents)
    env.seed(1)
    env.reset()
    return [env.step(np.argmax(env.env_method("action_masks"), axis=1))[0] for _ in range(60)]


def result_of(evaluation):
    return evaluation.wins, evaluation.throws_per_game


PLACES = {
    "match": lambda one: result_of(evaluate(one, "random", rules=RULES, games=6)),
    "opponents": lambda one: result_of(evaluate("greedy", one, rules=RULES, games=6)),
    "every seat": lambda one: result_of(evaluate(one, [one, one], rules=RULES, games=6)),
    "compare": lambda one: compare(one, "greedy", rules=RULES, games=6).difference,
    "collect": lambda one: collect(one, rules=RULES, games=3).observation,
    "single": single,
    "vector": vector,
    "cut short": lambda one: vector(one, max_episode_steps=9, autoreset_mode="SameStep"),
    "sync": lambda one: vector(one, vectorization_mode="sync"),
    "sb3": sb3,
}


@pytest.mark.parametrize("place", PLACES)
def test_class_gives_each_place_an_agent_that_sees_whole_games(place):
    everyone = []
    found = PLACES[place](partial(Diarist, everyone))
    assert sum(one.games for one in everyone) > 1
    assert sum(one.moves for one in everyone) > 0
    assert len(everyone) <= 6
    if place not in ("match", "opponents", "every seat", "compare"):  # Those have other dice.
        np.testing.assert_equal(found, PLACES[place]("runner"))


@pytest.mark.parametrize("place", sorted(PLACES.keys() - {"match", "compare"}))
def test_one_object_is_refused_where_two_are_needed(place):
    with pytest.raises(AgentError, match="never copied: give its class"):
        PLACES[place](Diarist())


@pytest.mark.parametrize(
    "play",
    [
        lambda one: evaluate(one, rules=Rules(2), games=20),
        lambda one: evaluate("greedy", one, rules=Rules(2), games=20),
        lambda one: compare("greedy", "random", one, rules=Rules(2), games=10),
        lambda one: compare(one, one, rules=Rules(2), games=10),
        lambda one: tournament([one, "greedy", "random"], rules=Rules(2), games=10),
        lambda one: exam(one, games=20),
    ],
)
def test_no_dice_come_twice_and_every_game_is_shown_at_its_end(play):
    diarist = Diarist()
    play(diarist)
    openings = {tuple(throw.die for throw in game.history[:25]) for game in diarist.finished}
    assert len(openings) == diarist.games == 20


def test_interval_is_that_of_independent_games():
    low, high = evaluate(Diarist, "runner", rules=Rules(2, 2), games=600).interval
    assert (high - low) / 2 == pytest.approx(1.96 * (0.25 / 600) ** 0.5, rel=0.12)


@pytest.mark.parametrize("place", PLACES)
def test_game_ids_differ_between_games_and_between_calls(place):
    tracker = Tracker()
    PLACES[place](tracker)
    games = tracker.games_seen()
    assert 1 < games < sum(tracker.sizes) / 2

    PLACES[place](tracker)
    assert tracker.games_seen() == 2 * games


def test_game_id_is_constant_through_a_game():
    tracker = Tracker()
    evaluate(tracker, "random", rules=Rules(2), games=20)
    assert tracker.games_seen() == 20


def test_two_batch_agents_at_one_table_both_get_large_batches():
    one, other = Tracker(), Tracker()
    evaluate(one, other, rules=Rules(2), games=200)
    assert min(np.mean(tracker.sizes[5:25]) for tracker in (one, other)) > 130


def test_tournament_needs_a_class_for_a_table_of_opponents_or_a_cluster():
    assert tournament([Diarist, "greedy"], rules=RULES, games=6).games == 6
    for options in ({"rules": RULES}, {"rules": Rules(2), "scheduler": "tcp://127.0.0.1:1"}):
        with pytest.raises(AgentError, match="give its class"):
            tournament([Diarist(), "greedy"], games=6, **options)


def test_run_trains_against_it_as_against_any_other(tmp_path, monkeypatch):
    def weights_learnt(opponent):
        short = {"steps": 256, "games": 8, "rollout": 16, "batch_size": 64, "report_games": 2}
        keys = short | {"rules.players": 2, "rules.pawns": 2, "selection.games": 2}
        run = train("quick-plain", overrides=keys | {"opponents": opponent}, out=tmp_path / "run")
        weights = read_agent_file(run.agent).weights
        shutil.rmtree(run.folder)
        return weights

    monkeypatch.setitem(sys.modules, "diarists", types.SimpleNamespace(Diarist=Diarist))
    np.testing.assert_equal(weights_learnt("diarists:Diarist"), weights_learnt("runner"))


def test_the_users_own_object_plays_every_game_if_it_can():
    agent = Uncopyable()
    evaluate(agent, rules=RULES, games=6)
    collect([agent, "random", "random"], rules=RULES, games=2)
    assert agent.games == 8


def test_closed_environment_gives_the_object_back():
    agent = Uncopyable()
    env = gymnasium.make("Trefliki-v0", players=2, opponents=agent)
    env.reset(seed=0)
    env.close()
    assert evaluate(agent, rules=RULES, games=3).games == 3


def test_checkpoint_keeps_the_histories_of_games_in_progress():
    played, resumed = (
        gymnasium.make_vec("Trefliki-v0", 3, players=3, opponents=Diarist) for _ in range(2)
    )
    played.reset(seed=0)
    resumed.reset(seed=5)
    stepped(played, 1)
    assert played._episodes.batch.throws.all()
    assert not played._episodes.batch.over.any()
    resumed._episodes.restore(played._episodes.saved())
    resumed._episodes.observe()
    np.testing.assert_equal(stepped(resumed, 40), stepped(played, 40))


def test_episode_whose_opponent_has_since_played_elsewhere_does_not_go_on():
    diarist = Diarist()
    env = gymnasium.make("Trefliki-v0", players=2, opponents=diarist).unwrapped

    def play_on():
        while not env.step(env.action_masks().argmax())[2]:
            pass

    env.reset(seed=0)
    evaluate(diarist, rules=RULES, games=3)
    with pytest.raises(AgentError, match="two games or seats at once"):
        play_on()
    env.reset(seed=0)
    play_on()
    assert diarist.finished[-1].history == env.game.history


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copy_of_an_environment_goes_on_with_its_opponents_memories(twin_of):
    env = gymnasium.make_vec("Trefliki-v0", 2, rules=RULES, opponents=Diarist)
    env.reset(seed=0)
    stepped(env, 8)
    twin = twin_of(env)
    np.testing.assert_equal(stepped(twin, 40), stepped(env, 40))


def test_it_can_be_seated_while_games_run():
    runs = []
    for opponent in (Diarist, "runner"):
        env = gymnasium.make_vec("Trefliki-v0", 3, rules=RULES)
        env.reset(seed=0)
        stepped(env, 10)
        env.set_opponents(opponent)
        runs.append(stepped(env, 60))
    np.testing.assert_equal(*runs)


def test_games_that_nobody_announces_begin_with_their_first_move():
    seated = load_seated(Diarist)
    for seed in (1, 2):
        game = Game(RULES, seed)
        while game.winner is None:
            game.play(move_in(game, seated))
    assert seated.first.own.games == 2


def test_batch_agent_and_function_with_start_game_get_one_game_at_a_time():
    class Batched(Tracker):
        def start_game(self, player):
            self.sizes.append("start")

    class Called:
        games = 0

        def start_game(self, player):
            self.games += 1

        def __call__(self, observation):
            return observation["action_mask"].argmax()

    batched, called = Batched(), Called()
    evaluate(batched, called, rules=Rules(2, 2), games=4)
    assert set(batched.sizes) == {"start", 1}
    assert batched.sizes.count("start") == batched.games_seen() == called.games == 4


def test_failures_name_the_agent_and_illegal_moves_follow_on_illegal():
    class Broken(Diarist):
        def start_game(self):
            pass

    class Illegal(Diarist):
        def act(self, game):
            return "pass"

    with pytest.raises(AgentError, match=r"'Broken' raised TypeError.* in start_game"):
        evaluate(Broken, games=4)
    assert evaluate(Illegal, games=4, on_illegal="forfeit").wins == 0


def test_whatever_has_no_histories_says_so():
    with pytest.raises(AgentError, match=r"has memory.*no histories"):
        exam(Diarist(), positions=5)
    with pytest.raises(AgentError, match=r"has memory.*no histories"):
        exact_win_rate("random", Diarist(), rules=Rules(2, 1))
    with pytest.raises(AgentError, match=r"has memory.*no histories"):
        best_response(Diarist(), rules=Rules(2, 1))


def test_class_that_was_loaded_first_still_fills_several_seats():
    match = {"rules": Rules(3, pawns=2), "games": 6}
    assert evaluate("greedy", trefliki.load_agent(Diarist), **match) == evaluate(
        "greedy", Diarist, **match
    )


@pytest.mark.parametrize("make", [trefliki.policy_agent, trefliki.value_agent, trefliki.text_agent])
def test_function_with_memory_is_refused_where_it_would_never_be_told(make):
    class Function:
        def end_game(self, game): ...
        def __call__(self, question): ...

    with pytest.raises(AgentError, match=f"{make.__name__} asks about each position alone"):
        make(Function())
