"""Our side of every race. It uses public names alone, so that it runs on earlier releases."""

import inspect
import itertools
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np

import trefliki
from benchmarks.timing import Runner, timed
from trefliki import arena

MAEDN = trefliki.Rules.preset("maedn", players=4)
EXAM_POSITIONS = 124_169  # Asking for them by number leaves out the grade's games.
ENTRANTS = ["random", "greedy", "heuristic", "ppo"]
# Releases before 0.3 always played a match on one thread.
_ONE_THREAD = {"threads": 1} if "threads" in inspect.signature(arena.evaluate).parameters else {}
_ONE_GAME = """
import trefliki
env = trefliki.env()
env.reset(seed=0)
for agent in env.agent_iter():
    observation, _, over, _, _ = env.last()
    env.step(None if over else observation["action_mask"].argmax())
"""
_FIRST_BATCH = """
import gymnasium
envs = gymnasium.make_vec("trefliki:Trefliki-v0", num_envs=1024)
envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1))
"""


def random_games(threads: int = 1) -> Runner:
    batch = trefliki.Batch(MAEDN, 50_000, seed=0, threads=threads)

    def work() -> int:
        batch.reset()
        return len(batch.play_out("random"))

    return timed(work)


def aec_moves(env: Any) -> Runner:
    """With a cheap pick of a random legal action, so that the time is the environment's."""
    rng = random.Random(0)
    env.reset(seed=0)

    def episode() -> int:
        moves = 0
        env.reset()
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(rng.choice(observation["action_mask"].nonzero()[0].tolist()))
                moves += 1
        return moves

    return timed(episode)


def single_steps(**options: Any) -> Runner:
    """With the same cheap pick."""
    env = gymnasium.make("Trefliki-v0", **options)
    rng = random.Random(0)
    env.reset(seed=0)

    def episode() -> int:
        _, info = env.reset()
        steps = 0
        while True:
            action = rng.choice(info["action_mask"].nonzero()[0].tolist())
            _, _, terminated, truncated, info = env.step(action)
            steps += 1
            if terminated or truncated:
                return steps

    return timed(episode)


def batched_moves(envs: Any, draws_ahead: bool = True) -> Runner:
    """Random legal actions. A step that only deals a new game is no move."""
    size = envs.num_envs
    _, infos = envs.reset(seed=0)
    restarting = 0
    deals_alone = envs.metadata["autoreset_mode"] == gymnasium.vector.AutoresetMode.NEXT_STEP
    rng = np.random.default_rng(0)
    noise = (1 + rng.random((size, 4), np.float32) for _ in itertools.count())
    if draws_ahead:
        noise = itertools.cycle(list(itertools.islice(noise, 64)))

    def work() -> int:
        nonlocal infos, restarting
        moves = size - restarting
        _, _, ended, _, infos = envs.step((infos["action_mask"] * next(noise)).argmax(axis=1))
        restarting = np.count_nonzero(ended) * deals_alone
        return moves

    return timed(work)


def vector_moves(size: int = 1024, **options: Any) -> Runner:
    return batched_moves(gymnasium.make_vec("Trefliki-v0", size, **{"players": 2, **options}))


def own_moves() -> Runner:
    """With events, rewards and starts."""
    starts = trefliki.Positions.of(choices(trefliki.Rules(2), 20))
    return vector_moves(rewards={"capture": 0.1}, starts=starts)


def collected_decisions(games: int = 1024) -> Runner:
    collect = partial(arena.collect, "heuristic", rules=trefliki.Rules(2), games=games)
    return timed(lambda: len(collect(**_ONE_THREAD).action))


def match_games(agent: str, games: int, players: int = 2, **options: Any) -> Runner:
    """On one thread."""
    rules = trefliki.Rules(players)
    match = partial(arena.evaluate, agent, rules=rules, games=games, **options, **_ONE_THREAD)
    return timed(lambda: match().games)


def calls(function: str, *agents: Any, **options: Any) -> Runner:
    """Whole calls of one of the arena's functions, with as many threads as it takes by default."""

    def work() -> int:
        getattr(arena, function)(*agents, **options)
        return 1

    return timed(work)


def command(line: str) -> Runner:
    return starts("-m", "trefliki", *line.split())


def decisions(name: str, players: int) -> Runner:
    """One at a time, in single games."""
    agent = trefliki.load_agent(name)
    games = choices(trefliki.Rules(players), 4)
    return timed(lambda: len([agent.act(game) for game in games]))


def plain_moves() -> Runner:
    def work() -> int:
        game = trefliki.Game(seed=0)
        moves = 0
        while legal := game.legal_actions():
            game.play(legal[0])
            moves += 1
        return moves

    return timed(work)


def frames() -> Runner:
    env = trefliki.env(render_mode="rgb_array")
    env.reset(seed=0)
    return timed(lambda: len([env.render()]))


def training_steps(config: Any, **overrides: Any) -> Runner:
    def run() -> float:
        from trefliki.train import train

        short = {"steps": 600_000, "selection.games": 2, "report_games": 2} | overrides
        with tempfile.TemporaryDirectory() as folder:
            run = train(config, folder, overrides=short, progress=False)
        return run.steps / run.seconds

    return run


def starts(*arguments: str, fresh: str = "") -> Runner:
    """Whole processes. `fresh` names the variable of a cache that each of them finds empty."""

    def work() -> int:
        with tempfile.TemporaryDirectory() as folder:
            variables = os.environ | ({fresh: folder} if fresh else {})
            command = [sys.executable, "-P", *arguments]
            subprocess.run(command, cwd=folder, env=variables, check=True, capture_output=True)
        return 1

    return timed(work, 0.01)


def choices(rules: trefliki.Rules, games: int) -> list[trefliki.Game]:
    """The positions of some games in which there is a choice."""
    player = trefliki.load_agent("heuristic")
    found = []
    for seed in range(games):
        game = trefliki.Game(rules, seed)
        while game.winner is None:
            if len(game.legal_actions()) > 1:
                found.append(game.copy())
            game.play(player.act(game))
    return found


# The first release's `quick`, which stock MaskablePPO trains.
PLAIN_PPO = {"batch_size": 1024, "learning_rate": 1e-2, "trace_decay": 0.7}
PLAIN_PPO |= {"rules": {"players": 2}, "ppo": {"epochs": 1}}

WORKLOADS: dict[str, Callable[[], Runner]] = {
    "engine": random_games,
    "engine-threads": partial(random_games, 2),
    "game": plain_moves,
    "aec": lambda: aec_moves(trefliki.env()),
    "single": single_steps,
    "single-ppo": partial(single_steps, opponents="ppo"),
    "vector": vector_moves,
    "vector-4": partial(vector_moves, players=4),
    "self-play": lambda: batched_moves(trefliki.self_play_env(1024, players=2)),
    "self-play-4": lambda: batched_moves(trefliki.self_play_env(1024)),
    "vector-own": own_moves,
    "collect": collected_decisions,
    "collect-long": partial(collected_decisions, 8192),
    "vector-ppo": partial(vector_moves, opponents="ppo"),
    "vector-ppo-16": partial(vector_moves, 16, opponents="ppo"),
    "vector-expert": partial(vector_moves, opponents="expert"),
    "eval-greedy": partial(match_games, "greedy", 100_000),
    "eval-ppo": partial(match_games, "ppo", 4096),
    "eval-expert": partial(match_games, "expert", 2048),
    "eval-luck": partial(match_games, "ppo", 400, luck_adjusted=True),
    "cores-eval-greedy": partial(calls, "evaluate", "greedy"),
    "cores-eval-greedy-long": partial(calls, "evaluate", "greedy", games=120_000),
    "cores-eval-ppo": partial(calls, "evaluate", "ppo"),
    "cores-eval-expert": partial(calls, "evaluate", "expert", games=400),
    "cores-eval-luck": partial(calls, "evaluate", "ppo", games=1200, luck_adjusted=True),
    "cores-compare": partial(calls, "compare", "ppo", "greedy"),
    "cores-exam": partial(calls, "exam", "expert"),
    "cores-exam-positions": partial(calls, "exam", "expert", positions=EXAM_POSITIONS),
    "cores-tournament": partial(calls, "tournament", ENTRANTS),
    "command-eval": partial(command, "eval ppo"),
    "command-eval-long": partial(command, "eval ppo --games 120000"),
    "command-compare": partial(command, "compare ppo greedy"),
    "command-exam": partial(command, "exam expert"),
    "command-tournament": partial(command, f"tournament {' '.join(ENTRANTS)}"),
    "act-ppo": partial(decisions, "ppo", 2),
    "act-expert": partial(decisions, "expert", 2),
    "act-expert-4": partial(decisions, "expert", 4),
    "frame": frames,
    "train-ppo": partial(training_steps, PLAIN_PPO),
    "start-aec": partial(starts, "-c", _ONE_GAME),
    "start-batch": partial(starts, "-c", _FIRST_BATCH),
    "command-train": partial(command, "train quick"),
    "command-train-3": partial(command, "train quick --set rules.players=3"),
    "command-train-4": partial(command, "train quick --set rules.players=4"),
    "cold-aec": partial(starts, "-c", _ONE_GAME, fresh="NUMBA_CACHE_DIR"),
    "cold-batch": partial(starts, "-c", _FIRST_BATCH, fresh="NUMBA_CACHE_DIR"),
    "solve-2": partial(starts, "-m", "trefliki", "solve", "--pawns", "2", fresh="TREFLIKI_CACHE"),
}
