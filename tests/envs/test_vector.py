import dataclasses
from dataclasses import dataclass
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import trefliki
from trefliki.errors import ResetNeededError

ID = "trefliki:Trefliki-v0"


def last_legal(masks):
    return 3 - masks[..., ::-1].argmax(axis=-1)


def trajectory(envs, seed, steps=60):
    observations, infos = envs.reset(seed=seed)
    seen = [observations]
    for _ in range(steps):
        observations, *_, infos = envs.step(last_legal(infos["action_mask"]))
        seen.append(observations)
    return np.stack(seen, axis=1)


@pytest.mark.filterwarnings("ignore:Agent 'ppo' was trained")
def test_native_batch_plays_the_single_environments_game(every_rules):
    names = ("random", "runner", "greedy", "heuristic", "ppo")
    for seed, rules in enumerate(every_rules[::3]):
        options = dataclasses.asdict(rules)
        options |= {"opponents": names[seed % 5], "skip_forced": seed % 7 > 0}
        env, envs = gymnasium.make(ID, **options), gymnasium.make_vec(ID, 1, **options)
        one, many, over = env.reset(seed=seed), envs.reset(seed=seed), False
        while not over:
            action = last_legal(one[-1]["action_mask"])
            one, many = env.step(action), envs.step([action])
            assert np.array_equal(one[0], many[0][0])
            assert np.array_equal(one[-1]["action_mask"], many[-1]["action_mask"][0])
            over = one[2]
            assert (np.float32(one[1]), over) == (many[1][0], many[2][0])


def test_reset_step_ignores_its_action_and_masks_belong_to_observations():
    envs = gymnasium.make_vec(ID, 32, players=2)
    assert envs.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP
    (_, infos), ended, episodes = envs.reset(seed=0), np.zeros(32, bool), 0
    for _ in range(100):
        actions, restarted = np.where(ended, 3, last_legal(infos["action_mask"])), ended
        observations, rewards, ended, _, infos = envs.step(actions)
        assert envs.observation_space.contains(observations)
        assert np.array_equal(abs(rewards), ended)
        assert not ended[restarted].any()
        assert np.array_equal(observations[~ended, 190::32], infos["action_mask"][~ended])
        episodes += ended.sum()
    assert episodes > 32


def test_seed_gives_the_same_games_for_any_size():
    small, large = (gymnasium.make_vec(ID, size, opponents="ppo") for size in (3, 50))
    assert np.array_equal(trajectory(small, 1), trajectory(large, 1)[:3])


def test_neighbouring_seeds_share_no_game():
    envs = gymnasium.make_vec(ID, 200)
    games = [game.tobytes() for seed in (1, 2) for game in trajectory(envs, seed, 10)]
    assert len(set(games)) == 400


def test_time_limit_truncates():
    envs = gymnasium.make_vec(ID, 4, max_episode_steps=1)
    _, rewards, terminated, truncated, _ = envs.step(
        last_legal(envs.reset(seed=0)[1]["action_mask"])
    )
    assert (truncated.all(), terminated.any(), rewards.any()) == (True, False, False)


def test_masked_action_forfeits_its_own_game_only():
    envs = gymnasium.make_vec(ID, 2, skip_forced=False)
    envs.reset(seed=0)
    with pytest.warns(UserWarning, match="action_mask"):
        _, rewards, terminated, *_ = envs.step([3, 0])
    assert (rewards.tolist(), terminated.tolist()) == ([-1, 0], [True, False])


def test_misuse_gets_a_clear_error():
    envs = gymnasium.make_vec(ID, 2)
    with pytest.raises(ResetNeededError):
        envs.step([0, 0])
    envs.reset(seed=0)
    for actions in ([0], [0, 9], [0.0, 0.0]):
        with pytest.raises(ValueError, match="No game has changed"):
            envs.step(actions)
    with pytest.raises(ValueError, match="Use fewer"):
        gymnasium.make_vec(ID, 10**12)


def test_network_opponent_is_asked_for_many_games_at_once():
    sizes = []

    class Counted(trefliki.BatchAgent):
        def act_batch(self, positions):
            sizes.append(len(positions))
            return last_legal(positions.action_masks())

    trajectory(gymnasium.make_vec(ID, 1024, players=2, opponents=Counted()), 0, 10)
    assert len(sizes) < 400 < 5000 < sum(sizes)


def test_async_workers_find_the_id_and_give_masks():
    envs = gymnasium.make_vec(ID, 2, "async", {"context": "spawn"}, players=2)
    try:
        _, infos = envs.reset(seed=0)
        assert np.array_equal(envs.call("action_masks"), infos["action_mask"])
    finally:
        envs.close()


def test_end_on_the_last_allowed_step_is_a_termination():
    envs = gymnasium.make_vec(ID, num_envs=8, pawns=1, max_episode_steps=1)
    envs.reset(seed=0)
    _, _, terminated, truncated, _ = envs.step(np.zeros(8, int))
    assert terminated.all()
    assert not truncated.any()


def test_batch_agent_may_be_a_dataclass_and_is_named_after_it():
    @dataclass
    class Stubborn(trefliki.BatchAgent):
        action: int = 3

        def act_batch(self, positions):
            return np.full(len(positions), self.action)

    envs = gymnasium.make_vec(ID, num_envs=64, opponents=Stubborn())
    with pytest.raises(trefliki.TreflikiError, match="'Stubborn' played the masked action 3"):
        envs.reset(seed=0)


@pytest.mark.parametrize("make", [partial(gymnasium.make_vec, ID), trefliki.sb3_vec_env])
def test_nothing_is_shown_or_played_before_the_reset(make):
    envs = make(num_envs=2, render_mode="ansi")
    for use in (envs.render, envs.action_masks, partial(envs.step, np.zeros(2, int))):
        with pytest.raises(ResetNeededError, match="No game has been dealt"):
            use()
