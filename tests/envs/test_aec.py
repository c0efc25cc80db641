import copy
import pickle

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, seed_test

import trefliki
from trefliki.errors import ResetNeededError

ABOUT_TO_WIN = {"pawns": [[39], [-1], [-1]], "first": 0, "dice": [1]}


def played(env):
    """Plays the highest legal actions to the end. Returns all that `last` gave."""
    seen = []
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, _ = env.last()
        seen.append((agent, observation["observation"].tobytes(), reward, terminated, truncated))
        env.step(None if terminated or truncated else observation["action_mask"].nonzero()[0][-1])
    return seen


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("make", [trefliki.env, trefliki.raw_env])
@pytest.mark.parametrize("options", [{}, {"players": 2, "observation": "board"}, {"players": 3}])
def test_pettingzoo_conformance(make, options):
    api_test(make(**options), num_cycles=500)
    seed_test(lambda: make(**options))


@pytest.mark.filterwarnings("ignore")
def test_state_is_the_whole_position():
    env = trefliki.env(players=3)
    env.reset(seed=0)
    assert env.state_space.contains(env.state())
    assert np.array_equal(env.state(), env.observe("player_0")["observation"][:190])


def test_registry_makes_it_and_forwards_max_cycles():
    env = pettingzoo.make("aec", "trefliki/trefliki-v0", max_cycles=3, players=2, preset="maedn")
    env.reset(seed=0)
    assert env.unwrapped.game.rules == trefliki.Rules.preset("maedn", players=2)
    assert [step[2:] for step in played(env)] == [(0, False, False)] * 6 + [(0, False, True)] * 2


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_seat_gets_its_final_reward_once(players):
    env = trefliki.env(players=players)
    env.reset(seed=players)
    rewards = [(agent, reward) for agent, _, reward, *_ in played(env) if reward]
    expected = dict.fromkeys(env.possible_agents, -1 / (players - 1))
    assert sorted(rewards) == sorted((expected | {f"player_{env.game.winner}": 1}).items())


def test_seat_that_never_moved_gets_its_loss():
    env = trefliki.env(players=3, pawns=1)
    env.reset(options=ABOUT_TO_WIN)
    rewards = {agent: reward for agent, _, reward, *_ in played(env)}
    assert rewards == {"player_0": 1, "player_1": -0.5, "player_2": -0.5}


def test_six_selects_the_same_agent_and_others_have_an_empty_mask():
    env = trefliki.env()
    env.reset(options={"first": 2, "dice": [6, 1]})
    env.step(np.array(0))
    masks = [env.observe(agent)["action_mask"].tolist() for agent in env.agents]
    assert (env.agent_selection, masks) == ("player_2", [[0] * 4, [0] * 4, [1, 0, 0, 0], [0] * 4])


def test_reset_gets_through_three_thousand_misses():
    env = trefliki.env()
    env.reset(options={"dice": [1] * 3000 + [6]})
    assert (len(env.game.history), env.last()[0]["action_mask"].sum()) == (3000, 1)


def test_win_on_the_last_allowed_step_is_a_termination():
    env = trefliki.env(players=2, pawns=1, max_cycles=1)
    env.reset(options={"pawns": [[33], [-1]], "first": 0, "dice": [6, 1]})
    assert played(env)[2][2:] == (1, True, False)


def test_step_before_reset_or_after_the_end_is_a_clear_error():
    env = trefliki.env(players=3, pawns=1)
    with pytest.raises(ResetNeededError, match="reset"):
        env.step(0)
    env.reset(options=ABOUT_TO_WIN)
    env.step(0)
    with pytest.raises(ValueError, match="must be None"):
        env.step(0)
    played(env)
    with pytest.raises(ResetNeededError, match="over"):
        env.step(0)


def test_masked_action_forfeits():
    env = trefliki.env(players=3)
    env.reset(options={"first": 1, "dice": [6]})
    with pytest.warns(UserWarning, match="action_mask"):
        env.step(3)
    rewards = {agent: reward for agent, _, reward, *_ in played(env)}
    assert rewards == {"player_0": 0, "player_1": -1, "player_2": 0}


@pytest.mark.parametrize(
    ("make", "action"),
    [(trefliki.raw_env, 3), (trefliki.raw_env, 4), (trefliki.env, 4), (trefliki.env, None)],
)
def test_refused_action_changes_nothing(make, action):
    env, twin = make(), make()
    env.reset(seed=1)
    twin.reset(seed=1)
    with pytest.raises(trefliki.IllegalActionError):
        env.step(action)
    assert played(env) == played(twin)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copy_in_mid_game_continues_identically(clone):
    env = trefliki.env(render_mode="ansi")
    env.reset(seed=1)
    for _ in range(30):
        env.step(env.game.legal_actions()[0])
    twin = clone(env)
    assert (twin.render(), played(twin)) == (env.render(), played(env))


def test_seeded_pair_of_games_is_reproducible_and_keeps_the_rules():
    def pair():
        env = trefliki.env(players=2, pawns=2)
        env.reset(seed=1)
        first = played(env)
        env.reset()
        assert env.game.rules == trefliki.Rules(2, 2)
        return first, played(env)

    first, second = pair()
    assert first != second
    assert pair() == (first, second)


def test_options_last_one_episode_and_an_unknown_key_warns():
    env = trefliki.env(players=3, pawns=1)
    with pytest.warns(UserWarning, match="dices"):
        env.reset(seed=0, options=ABOUT_TO_WIN | {"dices": [1]})
    assert env.game.pawns[0] == (39,)
    env.reset()
    assert env.game.pawns[0] == (-1,)


def test_looking_and_thinking_use_up_no_dice():
    watched, plain = trefliki.env(players=2, render_mode="rgb_array"), trefliki.env(players=2)
    agents = [trefliki.load_agent(name) for name in ("random", "expert")]
    watched.reset(seed=2)
    plain.reset(seed=2)
    for _ in range(20):
        watched.render(), watched.state(), watched.observe("player_1")
        for agent in agents:
            agent.act(watched.game)
        for env in (watched, plain):
            env.step(env.game.legal_actions()[0])
    assert watched.game.history == plain.game.history


def test_kept_observation_does_not_change():
    env = trefliki.env()
    env.reset(seed=0)
    kept = env.last()[0]
    before = copy.deepcopy(kept)
    played(env)
    assert all(np.array_equal(kept[key], before[key]) for key in before)


def test_one_network_fits_all_rules():
    tables = [trefliki.env(), trefliki.env(players=2, pawns=1, tries=3)]
    assert tables[0].observation_space("player_0") == tables[1].observation_space("player_1")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"observation": "pixels"}, "board, features"),
        ({"render_mode": "png"}, "ansi, rgb_array, human"),
        ({"max_cycle": 3}, "Did you mean 'max_cycles'"),
        ({"max_cycles": 0}, "at least 1"),
    ],
)
def test_wrong_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        trefliki.env(**options)


def test_info_that_marks_illegal_actions_keeps_the_keys_of_the_reset():
    """TorchRL ignores an info that starts empty, but fails on a new key in any other."""
    env = trefliki.env(players=2, pawns=1, on_illegal="random")
    env.reset(seed=0)
    assert env.infos["player_0"] == {"illegal": False, "winner": -1}
    while env.game.winner is None:
        env.step(0)
    assert env.infos["player_0"] == {"illegal": False, "winner": env.game.winner}
