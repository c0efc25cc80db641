"""Recorded games of v0. If one fails, the change needs a new version of the environment."""

import hashlib
import json
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest

import trefliki  # noqa: F401

RECORDED = json.loads(Path(__file__).with_name("playthroughs-v0.json").read_text())


def aec_steps(options, seed, actions):
    env = pettingzoo.make("aec", "trefliki/trefliki-v0", **options)
    env.reset(seed=seed)
    for action in actions:
        seen = [array for agent in env.agents for array in env.observe(agent).values()]
        env.step(action)
        yield [*seen, env.state()], [env.rewards[agent] for agent in env.agents]


def single_steps(options, seed, actions):
    env = gymnasium.make("Trefliki-v0", **options)
    yield [env.reset(seed=seed)[0]], [0]
    for action in actions:
        observation, reward, _, _, info = env.step(action)
        yield [observation, info["action_mask"], info["seat"]], [reward]


def digest(arrays):
    content = b"".join(np.asarray(array, "<f4").tobytes() for array in arrays)
    return hashlib.sha256(content).hexdigest()[:6]


@pytest.mark.parametrize("game", RECORDED, ids=lambda game: f"{game['kind']}-{game['seed']}")
def test_v0_plays_as_it_was_recorded(game):
    play = {"aec": aec_steps, "single": single_steps}[game["kind"]]
    seen, rewards = zip(
        *play(game["options"], game["seed"], map(int, game["actions"])), strict=True
    )
    assert list(map(digest, seen)) == game["observations"].split()
    assert not np.any(rewards[:-1])
    assert rewards[-1] == game["rewards"]
