"""Ours against a peer at the same work. Each runs the plain loop that its users would write."""

import itertools
import random
import time
from typing import Any

import gymnasium
import ludopy
import numpy as np
import pettingzoo
import pyspiel

import trefliki
from benchmarks.timing import Runner, race, timed
from benchmarks.workloads import MAEDN, PLAIN_PPO, WORKLOADS, batched_moves

_ROLLOUTS = 200


def engine(rounds: int) -> None:
    game = pyspiel.load_game("maedn", {"players": 4})
    seeds = itertools.count()
    bots = [pyspiel.make_uniform_random_bot(player, player) for player in range(4)]
    # Python reaches the rollouts only through a search, each of whose simulations plays many.
    evaluator = pyspiel.RandomRolloutEvaluator(_ROLLOUTS, 0)
    search = pyspiel.MCTSBot(game, evaluator, 2, 2, 100, False, 0, False)
    rng = random.Random(0)

    def with_bots() -> int:
        pyspiel.evaluate_bots(game.new_initial_state(), bots, next(seeds))
        return 1

    def with_rollouts() -> int:
        after_a_six = game.new_initial_state().child(5)  # A search cannot start before a throw.
        return _ROLLOUTS * search.mcts_search(after_a_six).explore_count

    def with_ludopy() -> int:
        table = ludopy.Game()
        is_won = False
        while not is_won:
            (_, movable, *_), _ = table.get_observation()
            *_, is_won = table.answer_observation(rng.choice(movable) if len(movable) else -1)
        return 1

    runners = {
        "trefliki Batch.play_out, maedn": WORKLOADS["engine"](),
        "OpenSpiel maedn, C++ RandomRolloutEvaluator": timed(with_rollouts),
        "OpenSpiel maedn, C++ evaluate_bots": timed(with_bots),
        "LUDOpy, by its own rules": timed(with_ludopy),
    }
    race("Random four-player games", runners, rounds)


def threads(rounds: int) -> None:
    one, two = (trefliki.Batch(MAEDN, 50_000, seed=0, threads=count) for count in (1, 2))
    same = np.array_equal(one.play_out(), two.play_out()) and np.array_equal(one.pawns, two.pawns)
    runners = {"two threads": WORKLOADS["engine-threads"](), "one thread": WORKLOADS["engine"]()}
    race(f"The same on two threads, identical results: {same}", runners, rounds)


def aec(rounds: int) -> None:
    runners = {
        "trefliki.env(), four players, features": _aec_loop(trefliki.env()),
        "PettingZoo connect_four": _aec_loop(pettingzoo.make("aec", "classic/connect_four-v3")),
    }
    race("Moves of the AEC loop, each with observation and mask", runners, rounds)


def _aec_loop(env: Any) -> Runner:
    env.reset(seed=0)

    def episode() -> int:
        moves = 0
        env.reset()
        for agent in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(env.action_space(agent).sample(observation["action_mask"]))
                moves += 1
        return moves

    return timed(episode)


def single(rounds: int) -> None:
    runners = {
        "Trefliki-v0, four players, heuristic": _gymnasium_loop("Trefliki-v0"),
        "CartPole-v1": _gymnasium_loop("CartPole-v1"),
    }
    race("Steps of a single Gymnasium environment, with action_space.sample", runners, rounds)

    runners = {
        "Trefliki-v0, four players, heuristic": WORKLOADS["single"](),
        "CartPole-v1": _quick_cart_pole(),
    }
    race("The same with Python's random module, which picks sooner", runners, rounds)


def _quick_cart_pole() -> Runner:
    env = gymnasium.make("CartPole-v1")
    env.reset(seed=0)
    rng = random.Random(0)

    def episode() -> int:
        env.reset()
        steps = 0
        while True:
            _, _, terminated, truncated, _ = env.step(rng.randrange(2))
            steps += 1
            if terminated or truncated:
                return steps

    return timed(episode)


def _gymnasium_loop(name: str) -> Runner:
    """Only an environment that has a mask pays for sampling from one."""
    env = gymnasium.make(name)
    env.reset(seed=0)

    def episode() -> int:
        _, info = env.reset()
        steps = 0
        while True:
            action = env.action_space.sample(info.get("action_mask"))
            _, _, terminated, truncated, info = env.step(action)
            steps += 1
            if terminated or truncated:
                return steps

    return timed(episode)


def vector(rounds: int) -> None:
    game = pyspiel.load_game("maedn", {"players": 2})
    rng = random.Random(0)

    def theirs() -> int:
        state = game.new_initial_state()
        moves = 0
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(int(rng.random() * 6))
            else:
                state.observation_tensor()
                state.apply_action(rng.choice(state.legal_actions()))
                moves += 1
        return moves

    ours = gymnasium.make_vec("Trefliki-v0", 1024, players=2)
    runners = {
        "trefliki make_vec, learner's choices only": batched_moves(ours, draws_ahead=False),
        "OpenSpiel from Python, both players' moves": timed(theirs),
    }
    race("Observed moves: two players, 1,024 games against heuristic", runners, rounds)


def ppo(rounds: int) -> None:
    """With the same settings on both sides, so that the ratio is not that of two recipes."""
    import torch
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.env_util import make_vec_env

    torch.set_num_threads(1)
    envs = make_vec_env("Trefliki-v0", 1024, env_kwargs={"players": 2, "render_mode": None})
    settings = {"n_steps": 32, "n_epochs": 1, "batch_size": PLAIN_PPO["batch_size"]}

    def stock() -> float:
        model = MaskablePPO("MlpPolicy", envs, device="cpu", **settings)
        began = time.perf_counter()
        model.learn(65_536)
        return model.num_timesteps / (time.perf_counter() - began)

    runners = {
        "trefliki, MaskablePPO on the batched engine": WORKLOADS["train-ppo"](),
        "MaskablePPO on make_vec_env, same settings": stock,
    }
    race("Learner steps of PPO, playing and learning", runners, min(rounds, 3))
