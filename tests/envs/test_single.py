import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import trefliki
from trefliki import Record
from trefliki.errors import AgentError, ResetNeededError

ID = "trefliki:Trefliki-v0"


def finished(env, info):
    """Plays the highest legal actions. Returns the observations and the last reward."""
    seen, over = [], False
    while not over:
        observation, reward, over, _, info = env.step(info["action_mask"].nonzero()[0][-1])
        seen.append(observation.tobytes())
    return seen, reward


@pytest.mark.filterwarnings("ignore:A masked action")
@pytest.mark.parametrize("options", [{}, {"players": 2, "opponents": "random"}])
def test_both_check_envs(options):
    from stable_baselines3.common.env_checker import check_env as sb3_check_env

    check_env(gymnasium.make(ID, **options).unwrapped, skip_render_check=True)
    sb3_check_env(gymnasium.make(ID, **options))


def test_loss_on_an_opponents_turn_comes_with_the_step_before():
    env = gymnasium.make(ID, players=2, pawns=2, seat=0)
    env.reset(options={"pawns": [[5, 3], [43, 39]], "first": 0, "dice": [1, 1]})
    assert env.step(0)[1:4] == (-1, True, False)
    with pytest.raises(ResetNeededError):
        env.step(0)


@pytest.mark.parametrize(("first", "reward"), [(0, 1), (1, -1)])
def test_game_without_a_decision_is_an_episode_of_one_step(first, reward):
    env = gymnasium.make(ID, players=2, pawns=1, seat=0)
    _, info = env.reset(options={"pawns": [[39], [39]], "first": first, "dice": [1]})
    assert info["action_mask"].tolist() == [1, 0, 0, 0]
    assert env.step(0)[1:3] == (reward, True)


@pytest.mark.parametrize("skip_forced", [False, True])
def test_forced_moves_are_skipped_on_request(skip_forced):
    env = gymnasium.make(ID, skip_forced=skip_forced)
    choices = [env.reset(seed=seed)[1]["action_mask"].sum() for seed in range(20)]
    assert (min(choices) > 1) is np.bool_(skip_forced)


def test_seat_is_drawn_unless_it_is_fixed():
    drawn, fixed = gymnasium.make(ID), gymnasium.make(ID, seat=2)
    assert {drawn.reset(seed=seed)[1]["seat"] for seed in range(40)} == {0, 1, 2, 3}
    assert {fixed.reset(seed=seed)[1]["seat"] for seed in range(5)} == {2}


def test_masked_action_forfeits():
    env = gymnasium.make(ID)
    _, info = env.reset(seed=0)
    with pytest.warns(UserWarning, match="action_mask"):
        assert env.step(info["action_mask"].argmin())[1:3] == (-1, True)


class Witness:
    def __init__(self):
        self.seats = set()

    def act(self, game):
        self.seats.add(game.player)
        return game.legal_actions()[0]


def test_listed_opponents_sit_clockwise_from_the_learner():
    opponents = [Witness(), Witness(), Witness()]
    env = gymnasium.make(ID, seat=2, opponents=opponents)
    finished(env, env.reset(seed=0)[1])
    assert [opponent.seats for opponent in opponents] == [{3}, {0}, {1}]
    with pytest.raises(AgentError, match="3 other seat"):
        gymnasium.make(ID, opponents=["random", "greedy"])


def test_opponent_swapped_through_wrappers_plays_from_the_next_game():
    env, newcomer = gymnasium.make(ID, players=2), Witness()
    _, info = env.reset(seed=0)
    env.get_wrapper_attr("set_opponents")(newcomer)
    finished(env, info)
    assert not newcomer.seats
    finished(env, env.reset()[1])
    assert newcomer.seats


def test_opponent_never_sees_the_dice_to_come():
    foreseen = []

    class Seer:
        def act(self, game):
            future, action = game.copy(), game.legal_actions()[-1]
            future.play(action)
            foreseen.append((len(future.history), future.die))
            return action

    env = gymnasium.make(ID, opponents=Seer())
    finished(env, env.reset(seed=0)[1])
    dice = [throw.die for throw in env.unwrapped.game.history]
    hits = [dice[at] == die for at, die in foreseen if at < len(dice)]
    assert len(hits) > 30
    assert np.mean(hits) < 0.4


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copy_in_mid_game_continues_identically(clone):
    env = gymnasium.make(ID, opponents=["random", "ppo", "greedy"])
    _, info = env.reset(seed=0)
    assert finished(clone(env), info) == finished(env, info)


def cheat(observation):
    return observation["action_mask"].argmin()


def crash(observation):
    raise KeyError("oops")


@pytest.mark.parametrize(("opponent", "message"), [(cheat, "masked"), (crash, "oops")])
def test_failing_opponent_is_named_and_never_a_win(opponent, message):
    env = gymnasium.make(ID, opponents=opponent)
    with pytest.raises(AgentError, match=f"{opponent.__name__}.*{message}"):
        finished(env, env.reset(seed=0)[1])
    with pytest.raises(AgentError, match=f"{opponent.__name__}.*{message}"):
        gymnasium.make_vec(ID, num_envs=64, opponents=opponent).reset(seed=0)


def test_function_gets_the_pettingzoo_observation():
    space, seen = trefliki.env(observation="board").observation_space("player_0"), []

    def first_legal(observation):
        seen.append(space.contains(observation))
        return observation["action_mask"].argmax()

    env = gymnasium.make(ID, observation="board", opponents=first_legal)
    finished(env, env.reset(seed=0)[1])
    assert set(seen) == {True}


def test_random_opponent_varies_under_scripted_dice():
    env = gymnasium.make(ID, players=2, seat=0, opponents="random", skip_forced=False)
    position = {"pawns": [[0, -1, -1, -1], [1, 2, 3, 4]], "first": 1, "dice": [6, 6, 6, 6, 5, 1]}
    openings = set()
    for seed in range(40):
        env.reset(seed=seed, options=position)
        openings.add(tuple(throw.action for throw in env.unwrapped.game.history))
    assert len(openings) > 30


def test_game_stays_live_through_its_episode_and_keeps_its_end():
    env = gymnasium.make(ID, opponents=["random", "ppo", "greedy"])
    _, info = env.reset(seed=0)
    game = env.unwrapped.game
    _, reward = finished(env, info)
    history, winner = game.history, game.winner
    env.reset()
    assert (winner == info["seat"]) == (reward == 1)
    assert (game.history, Record.of(game).game().winner) == (history, winner)
    assert env.unwrapped.game.winner is None
