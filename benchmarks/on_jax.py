"""The game in JAX beside Pgx's backgammon, and beside our own vector environment.

    python -m benchmarks.on_jax [--games N ...] [--rounds N]

It runs on one core of the CPU, unless JAX_PLATFORMS names another device.
"""

import argparse
import os
import time
from importlib.metadata import version
from typing import Any

# These have to precede JAX, which starts a thread for each core that it may use.
os.environ.setdefault("JAX_PLATFORMS", "cpu")
if os.environ["JAX_PLATFORMS"] == "cpu" and hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import jax
import jax.numpy as jnp
import pgx

import trefliki
import trefliki.jax
from benchmarks.footprint import processor
from benchmarks.timing import Runner, race, timed
from benchmarks.workloads import batched_moves

TABLES = {
    "two players, board": {"players": 2, "observation": "board"},
    "four players, features": {"players": 4, "observation": "features"},
}
OPENING_STEPS = 40
TIMED_STEPS = 8
COMPILING_ROUNDS = 5


def random_steps(env: Any, games: int) -> Runner:
    """Each step is a call that returns the whole state, so no observation can be left out.

    The timed steps follow an opening, and no game is dealt anew. Under `vmap` that would be an
    `init` for every game at every step, which costs backgammon far more than it costs us.
    """

    @jax.jit
    def step(states: Any, key: jax.Array) -> tuple[Any, jax.Array]:
        next_key, move_key, dice_key = jax.random.split(key, 3)
        # The n-th legal action takes one draw, where `categorical` takes one for every action.
        legal_so_far = states.legal_action_mask.cumsum(axis=1)
        picks = jax.random.uniform(move_key, (games, 1)) * legal_so_far[:, -1:]
        actions = (legal_so_far > picks).argmax(axis=1)
        return jax.vmap(env.step)(states, actions, jax.random.split(dice_key, games)), next_key

    def played_on(states: Any, key: jax.Array, steps: int) -> tuple[Any, jax.Array]:
        for _ in range(steps):
            states, key = step(states, key)
        return jax.block_until_ready((states, key))

    new_games = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(0), games))
    opened = played_on(new_games, jax.random.key(1), OPENING_STEPS)

    def work() -> int:
        played_on(*opened, TIMED_STEPS)
        return games * TIMED_STEPS

    return timed(work)


def compilations(env: Any, games: int) -> Runner:
    """Of a batched `step`, with its tracing, from empty caches."""
    keys = jax.random.split(jax.random.key(0), games)
    states = jax.eval_shape(jax.vmap(env.init), keys)
    actions = jnp.zeros(games, jnp.int32)

    def run() -> float:
        jax.clear_caches()
        began = time.perf_counter()
        jax.jit(jax.vmap(env.step)).lower(states, actions, keys).compile()
        return 1 / (time.perf_counter() - began)

    return run


def race_steps(games: int, rounds: int) -> None:
    backgammon = random_steps(pgx.make("backgammon"), games)
    for table, options in TABLES.items():
        vector = trefliki.self_play_env(games, skip_forced=False, **options)
        runners = {
            "trefliki.jax": random_steps(trefliki.jax.Env(**options), games),
            "Pgx's backgammon": backgammon,
            "self_play_env on the CPU, without passes": batched_moves(vector, draws_ahead=False),
        }
        race(f"Steps: {table}, {games:,} games", runners, rounds)


def race_compiling(games: int, rounds: int) -> None:
    for table, options in TABLES.items():
        runners = {
            "trefliki.jax": compilations(trefliki.jax.Env(**options), games),
            "Pgx's backgammon": compilations(pgx.make("backgammon"), games),
        }
        race(f"Compilations of step: {table}, {games:,} games", runners, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.on_jax")
    parser.add_argument("--games", type=int, nargs="+", default=[1024], help="Played side by side.")
    parser.add_argument("--rounds", type=int, default=40, help="Interleaved rounds of each race.")
    arguments = parser.parse_args()
    if min(*arguments.games, arguments.rounds) < 1:
        parser.error("the games and the rounds must be at least 1")

    jax.config.update("jax_enable_compilation_cache", False)  # A user's would hide the compiling.
    print(f"{processor()}, with JAX on {jax.devices()[0].device_kind}")
    print(", ".join(f"{name} {version(name)}" for name in ("trefliki", "jax", "pgx")))
    print("Races give a median rate a second, and the median and quartiles of our ratio to it.")
    for games in arguments.games:
        print(flush=True)
        race_steps(games, arguments.rounds)
    print(flush=True)
    race_compiling(arguments.games[0], min(arguments.rounds, COMPILING_ROUNDS))


if __name__ == "__main__":
    main()
