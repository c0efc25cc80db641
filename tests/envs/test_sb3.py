import numpy as np
import pytest
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor, VecNormalize

import trefliki

ID = "trefliki:Trefliki-v0"
MAKERS = {
    "native": lambda: trefliki.sb3_vec_env(2, players=2, seed=0),
    "monitored": lambda: VecMonitor(trefliki.sb3_vec_env(2, players=2, seed=0)),
    "normalised": lambda: VecNormalize(trefliki.sb3_vec_env(2, players=2), norm_obs=False),
    "dummy": lambda: make_vec_env(ID, 2, seed=0, env_kwargs={"players": 2}),
    "spawned": lambda: make_vec_env(
        ID, 2, seed=0, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": "spawn"}
    ),
}


@pytest.mark.parametrize("maker", MAKERS)
def test_masks_arrive_and_belong_to_the_observation(maker):
    venv, episodes = MAKERS[maker](), 0
    try:
        assert is_masking_supported(venv)
        observations = venv.reset()
        for _ in range(150):
            masks = get_action_masks(venv)
            running = observations[:, 180] == 1  # A game can end before the learner's first choice.
            assert np.array_equal(masks[running], observations[running, 190::32])
            observations, _, dones, infos = venv.step(masks.argmax(axis=1))
            for game in np.flatnonzero(dones):
                episodes += 1
                assert infos[game]["TimeLimit.truncated"] is False
                assert not infos[game]["terminal_observation"][180:].any()  # Nobody is to move.
    finally:
        venv.close()
    assert episodes >= 2


def test_time_limit_is_marked():
    venv = trefliki.sb3_vec_env(1, seed=0, max_episode_steps=1)
    venv.reset()
    _, rewards, dones, infos = venv.step(venv.action_masks().argmax(axis=1))
    assert (rewards[0], dones[0], infos[0]["TimeLimit.truncated"]) == (0, True, True)


def test_seed_takes_effect_at_the_next_reset():
    venv, twin = (trefliki.sb3_vec_env(8, seed=0) for _ in range(2))
    first = venv.reset()
    twin.reset()
    venv.seed(5)
    actions = venv.action_masks().argmax(axis=1)
    assert np.array_equal(venv.step(actions)[0], twin.step(actions)[0])
    assert np.array_equal(seeded := venv.reset(), trefliki.sb3_vec_env(8, seed=5).reset())
    assert not np.array_equal(seeded, first)


@pytest.mark.parametrize("maker", ["monitored", "dummy"])
def test_opponent_is_swapped_through_wrappers(maker):
    asked = []

    def newcomer(observation):
        asked.append(observation)
        return observation["action_mask"].argmax()

    venv = MAKERS[maker]()
    venv.reset()
    venv.env_method("set_opponents", newcomer)
    while not venv.step(get_action_masks(venv).argmax(axis=1))[2].any():
        assert not asked
    for _ in range(100):
        venv.step(get_action_masks(venv).argmax(axis=1))
    assert asked


def test_infos_name_the_seat():
    venv = trefliki.sb3_vec_env(num_envs=4, seat=2, seed=0)
    venv.reset()
    assert [info["seat"] for info in venv.step(venv.action_masks().argmax(axis=1))[3]] == [2] * 4
