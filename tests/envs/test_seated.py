"""Opponents inside the PettingZoo forms."""

import copy
import pickle

import gymnasium
import pytest
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

import trefliki
from trefliki.errors import ArgumentError

OPPONENTS = {"player_1": "heuristic", "player_3": "ppo@temperature=1"}


def seated(form=trefliki.env, **options):
    return form(players=4, opponents=OPPONENTS, **options)


def episode(env):
    """What each agent is shown and paid, if all play their first legal action."""
    steps = []
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, info = env.last()
        steps.append((agent, seen["observation"].tolist(), reward, terminated, info["winner"]))
        env.step(None if terminated or truncated else seen["action_mask"].argmax())
    return steps


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("options", [{}, {"rewards": {"capture": 1}, "on_illegal": "random"}])
def test_pettingzoos_own_tests(options):
    api_test(seated(**options), num_cycles=300)
    seed_test(lambda: seated(**options))
    parallel_api_test(seated(trefliki.parallel_env, **options), num_cycles=300)
    parallel_seed_test(lambda: seated(trefliki.parallel_env, on_illegal="random"))


@pytest.mark.parametrize("seed", range(4))
def test_opponents_play_what_they_would_if_they_were_stepped(seed):
    whole = trefliki.env(rewards={"captured": -1})
    part = trefliki.env(
        rewards={"captured": -1}, opponents={"player_0": "runner", "player_2": "runner"}
    )
    whole.reset(seed=seed)
    part.reset(seed=seed)
    assert part.possible_agents == part.agents == ["player_1", "player_3"]

    expected = [step for step in episode(whole) if step[0] in part.possible_agents]
    found = episode(part)
    assert sorted(found[-2:]) == sorted(expected[-2:])
    for agent in part.possible_agents:  # What precedes the first move is paid after it.
        assert sum(one[2] for one in found if one[0] == agent) == pytest.approx(
            sum(one[2] for one in expected if one[0] == agent)
        )
    assert [step[:2] for step in found[:-2]] == [step[:2] for step in expected[:-2]]


def test_one_seat_is_the_single_environment():
    turns = trefliki.env(players=2, opponents={"player_0": "ppo@temperature=1"})
    single = gymnasium.make(
        "Trefliki-v0", players=2, seat=1, opponents="ppo@temperature=1"
    ).unwrapped
    turns.reset(seed=4)
    single.reset(seed=4)
    episode(turns)
    while not single.step(single.action_masks().argmax())[2]:
        pass
    assert turns.game.history == single.game.history


def test_game_that_the_opponents_win_at_the_reset_takes_one_pass():
    env = trefliki.env(players=3, pawns=1, opponents={"player_0": "runner"})
    env.reset(options={"pawns": [[39], [-1], [-1]], "first": 0, "dice": [1]})
    assert [env.observe(agent)["action_mask"].tolist() for agent in env.agents] == [
        [1, 0, 0, 0],
        [0] * 4,
    ]
    assert not any(env.terminations.values())
    env.step(0)
    assert env.rewards == {"player_1": -0.5, "player_2": -0.5}
    assert all(env.terminations.values())
    assert env.infos["player_2"]["winner"] == 0


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copy_goes_on_alike(twin_of):
    env = seated()
    env.reset(seed=1)
    env.step(env.last()[0]["action_mask"].argmax())
    twin = twin_of(env)
    assert episode(twin) == episode(env)
    assert twin.game.history == env.game.history


def test_opponents_can_be_replaced_in_the_same_seats():
    env = seated()
    env.opponents = dict.fromkeys(OPPONENTS, "runner")
    fresh = trefliki.env(opponents=env.opponents)
    env.reset(seed=2)
    fresh.reset(seed=2)
    assert episode(env) == episode(fresh)
    with pytest.raises(ArgumentError, match="seats cannot change"):
        env.set_opponents({"player_0": "runner"})
    with pytest.raises(ArgumentError, match="without opponents"):
        trefliki.env().set_opponents(OPPONENTS)


@pytest.mark.parametrize(
    ("opponents", "cause"),
    [
        ("heuristic", "dict from players to agents"),
        ({"player_2": "ppo"}, "Unknown player 'player_2'"),
        ({"player_0": "ppo", "player_1": "ppo"}, "nobody is left"),
    ],
)
def test_wrong_opponents_are_refused(opponents, cause):
    with pytest.raises(ArgumentError, match=cause):
        trefliki.env(players=2, opponents=opponents)


def test_form_with_one_learner_says_whom_a_dict_is_for():
    with pytest.raises(trefliki.TreflikiError, match=r"A dict by players is for trefliki\.env"):
        trefliki.sb3_vec_env(2, opponents={"player_1": "greedy"})
