"""Ours against a peer at the same work. A runner does a stretch of it, and returns its rate."""

import itertools
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import ludopy
import numpy as np
import pettingzoo
import pyspiel

import trefliki

Runner = Callable[[], float]
MAEDN = trefliki.Rules.preset("maedn", players=4)


def race(title: str, unit: str, runners: dict[str, Runner], rounds: int) -> None:
    """Warm each runner up, let them take turns, and compare the first with each of the others."""
    for runner in runners.values():
        runner()
    laps = [[runner() for runner in runners.values()] for _ in range(rounds)]
    print(f"{title} ({unit} a second; median, and range of the ratio over {rounds} rounds)")
    for place, name in enumerate(runners):
        ratios = [lap[0] / lap[place] for lap in laps]
        ratio = f"{statistics.median(ratios):12,.2f}x ({min(ratios):,.2f} to {max(ratios):,.2f})"
        rate = statistics.median(lap[place] for lap in laps)
        print(f"  {name:<44}{rate:>12,.0f}{ratio if place else ''}")


def timed(work: Callable[[], int], seconds: float = 1.0) -> Runner:
    """A runner that repeats `work`, which returns how much it did."""

    def run() -> float:
        done, began = 0, time.perf_counter()
        while (spent := time.perf_counter() - began) < seconds:
            done += work()
        return done / spent

    return run


def random_games(threads: int) -> Callable[[], int]:
    batch = trefliki.Batch(MAEDN, 50_000, seed=0, threads=threads)

    def work() -> int:
        batch.reset()
        return len(batch.play_out("random"))

    return work


def engine(rounds: int) -> None:
    game, seeds = pyspiel.load_game("maedn", {"players": 4}), itertools.count()
    bots = [pyspiel.make_uniform_random_bot(player, player) for player in range(4)]
    # Python reaches the rollouts only through a search. Each simulation plays 200 whole games.
    search = pyspiel.MCTSBot(
        game, pyspiel.RandomRolloutEvaluator(200, 0), 2, 2, 100, False, 0, False
    )
    chance = random.Random(0)

    def with_bots() -> int:
        pyspiel.evaluate_bots(game.new_initial_state(), bots, next(seeds))
        return 1

    def with_rollouts() -> int:
        after_a_six = game.new_initial_state().child(5)  # A search cannot start before a throw.
        return 200 * search.mcts_search(after_a_six).explore_count

    def with_ludopy() -> int:
        table, won = ludopy.Game(), False
        while not won:
            (_, movable, *_), _ = table.get_observation()
            won = table.answer_observation(chance.choice(movable) if len(movable) else -1)[-1]
        return 1

    runners = {
        "trefliki Batch.play_out, maedn": timed(random_games(threads=1)),
        "OpenSpiel maedn, C++ RandomRolloutEvaluator": timed(with_rollouts),
        "OpenSpiel maedn, C++ evaluate_bots": timed(with_bots),
        "LUDOpy, by its own rules": timed(with_ludopy),
    }
    race("Random four-player games", "whole games", runners, rounds)


def threads(rounds: int) -> None:
    one, two = (trefliki.Batch(MAEDN, 50_000, seed=0, threads=count) for count in (1, 2))
    same = np.array_equal(one.play_out(), two.play_out()) and np.array_equal(one.pawns, two.pawns)
    runners = {"two threads": timed(random_games(2)), "one thread": timed(random_games(1))}
    race(f"The same on two threads, identical results: {same}", "whole games", runners, rounds)


def aec(rounds: int) -> None:
    def loop(env: Any) -> Callable[[], int]:
        chance = random.Random(0)
        env.reset(seed=0)

        def episode() -> int:
            moves = 0
            env.reset()
            for _ in env.agent_iter():
                observation, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    env.step(None)
                else:
                    env.step(chance.choice(observation["action_mask"].nonzero()[0].tolist()))
                    moves += 1
            return moves

        return episode

    runners = {
        "trefliki.env(), four players, features": timed(loop(trefliki.env())),
        "PettingZoo connect_four": timed(loop(pettingzoo.make("aec", "classic/connect_four-v3"))),
    }
    race("The AEC loop", "moves, each with observation and mask,", runners, rounds)


def vector(rounds: int) -> None:
    envs = gymnasium.make_vec("Trefliki-v0", num_envs=1024, players=2, opponents="heuristic")
    _, infos = envs.reset(seed=0)
    restarting = 0
    noise = itertools.cycle(1 + np.random.default_rng(0).random((64, 1024, 4), np.float32))
    game, chance = pyspiel.load_game("maedn", {"players": 2}), random.Random(0)

    def ours() -> int:
        nonlocal infos, restarting
        moves = 1024 - restarting  # A step that only deals a new game is no move.
        _, _, ended, _, infos = envs.step((infos["action_mask"] * next(noise)).argmax(axis=1))
        restarting = np.count_nonzero(ended)
        return moves

    def theirs() -> int:
        state, moves = game.new_initial_state(), 0
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(int(chance.random() * 6))
            else:
                state.observation_tensor()
                state.apply_action(chance.choice(state.legal_actions()))
                moves += 1
        return moves

    runners = {
        "trefliki make_vec, learner's choices only": timed(ours),
        "OpenSpiel from Python, both players' moves": timed(theirs),
    }
    race("Two players, 1,024 games against heuristic", "observed moves", runners, rounds)


def ppo(rounds: int) -> None:
    import torch
    from sb3_contrib import MaskablePPO

    from trefliki.train import train

    torch.set_num_threads(1)

    def ours() -> float:
        with tempfile.TemporaryDirectory() as folder:
            short = {"steps": 600_000, "selection.games": 2, "report_games": 2}
            run = train("quick", folder, overrides=short, progress=False)
        return run.steps / run.seconds

    def stock() -> float:
        model = MaskablePPO("MlpPolicy", gymnasium.make("Trefliki-v0", players=2), device="cpu")
        began = time.perf_counter()
        model.learn(4096)
        return model.num_timesteps / (time.perf_counter() - began)

    runners = {"trefliki train quick": ours, "MaskablePPO defaults, single environment": stock}
    race("PPO, playing and learning", "learner steps", runners, rounds)
