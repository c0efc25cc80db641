"""Every form of the environment behind one face, so that a test covers them all."""

from collections import defaultdict
from functools import partial
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import trefliki
from trefliki import EVENTS

ID = "trefliki:Trefliki-v0"


def aec_steps(env, seed, options):
    env.reset(seed=seed, options=options)
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, info = env.last()
        yield int(agent[-1]), seen["observation"], reward, info.get("events")
        env.step(None if terminated or truncated else seen["action_mask"].argmax())


def parallel_steps(env, seed, options):
    (seen, infos), rewards = env.reset(seed=seed, options=options), defaultdict(float)
    while True:
        for agent, one in seen.items():
            yield int(agent[-1]), one["observation"], rewards[agent], infos[agent].get("events")
        if not env.agents:
            return
        seen, rewards, _, _, infos = env.step(
            {name: one["action_mask"].argmax() for name, one in seen.items()}
        )


def single_steps(env, seed, options):
    (seen, info), reward, over = env.reset(seed=seed, options=options), 0, False
    while True:
        yield info["seat"], seen, reward, info.get("events")
        if over:
            return
        seen, reward, over, _, info = env.step(info["action_mask"].argmax())


def vector_steps(envs, seed, options):
    seen, infos = envs.reset(seed=seed, options=options)
    rewards, over, players = None, [False], envs.rules.players
    seats = range(players) if "player" in infos else infos["seat"][:1]
    while True:
        observation = infos["final_obs"][0] if over[0] and "final_obs" in infos else seen[0]
        for place, seat in enumerate(seats):
            events = "events" in infos and {
                name: np.ravel(infos["events"][name][0])[place] for name in EVENTS
            }
            yield seat, observation, 0 if rewards is None else np.ravel(rewards[0])[place], events
        if over[0]:
            return
        seen, rewards, over, _, infos = envs.step(infos["action_mask"].argmax(axis=1))


def sb3_steps(venv, seed, options):
    if seed is not None:
        venv.seed(seed)
    venv.set_options(options)
    seen, over = venv.reset(), [False]
    yield (seat := venv.reset_infos[0]["seat"]), seen[0], 0, venv.reset_infos[0].get("events")
    while not over[0]:
        seen, rewards, over, infos = venv.step(venv.action_masks().argmax(axis=1))
        yield (
            seat,
            infos[0].get("terminal_observation", seen[0]),
            rewards[0],
            infos[0].get("events"),
        )


def vector(mode):
    return partial(gymnasium.make_vec, ID, 3, opponents="runner", autoreset_mode=mode)


FORMS = {
    "aec": (trefliki.env, aec_steps),
    "parallel": (trefliki.parallel_env, parallel_steps),
    "single": (
        lambda **options: gymnasium.make(ID, **{"opponents": "runner"} | options).unwrapped,
        single_steps,
    ),
    "vector": (vector(AutoresetMode.NEXT_STEP), vector_steps),
    "same-step": (vector(AutoresetMode.SAME_STEP), vector_steps),
    "sb3": (partial(trefliki.sb3_vec_env, 3, opponents="runner"), sb3_steps),
    "self-play": (partial(trefliki.self_play_env, 3), vector_steps),
}


@pytest.fixture(params=FORMS)
def form(request):
    """`episode` plays slot 0 by lowest actions: (player, observation, reward, events) a step."""
    make, steps = FORMS[request.param]

    def episode(env, seed=None, options=None):
        return list(steps(env, seed, options))

    def observations(env, seed=None, options=None):
        return b"".join(step[1].tobytes() for step in episode(env, seed, options))

    return SimpleNamespace(
        name=request.param, make=make, episode=episode, observations=observations
    )
