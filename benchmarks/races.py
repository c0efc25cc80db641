"""Ours against a peer at the same work."""

import itertools
import random
import time

import gymnasium
import ludopy
import numpy as np
import pettingzoo
import pyspiel

import trefliki
from benchmarks.timing import race, timed
from benchmarks.workloads import MAEDN, WORKLOADS, aec_moves, single_steps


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
        "trefliki.env(), four players, features": WORKLOADS["aec"](),
        "PettingZoo connect_four": aec_moves(pettingzoo.make("aec", "classic/connect_four-v3")),
    }
    race("Moves of the AEC loop, each with observation and mask", runners, rounds)


def single(rounds: int) -> None:
    runners = {
        "Trefliki-v0, four players, heuristic": single_steps(),
        "CartPole-v1": single_steps("CartPole-v1"),
    }
    race("Steps of a single Gymnasium environment", runners, rounds)


def vector(rounds: int) -> None:
    game, chance = pyspiel.load_game("maedn", {"players": 2}), random.Random(0)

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
        "trefliki make_vec, learner's choices only": WORKLOADS["vector"](),
        "OpenSpiel from Python, both players' moves": timed(theirs),
    }
    race("Observed moves: two players, 1,024 games against heuristic", runners, rounds)


def ppo(rounds: int) -> None:
    import torch
    from sb3_contrib import MaskablePPO

    torch.set_num_threads(1)

    def stock() -> float:
        model = MaskablePPO("MlpPolicy", gymnasium.make("Trefliki-v0", players=2), device="cpu")
        began = time.perf_counter()
        model.learn(4096)
        return model.num_timesteps / (time.perf_counter() - began)

    runners = {
        "trefliki, MaskablePPO on the batched engine": WORKLOADS["train-ppo"](),
        "MaskablePPO defaults, single environment": stock,
    }
    race("Learner steps of PPO, playing and learning", runners, rounds)
