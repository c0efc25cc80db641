"""What has no peer to race: start-up, scaling, memory, and the calls that an opponent gets."""

import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import gymnasium
import numpy as np

import trefliki

_MEMORY = Path("/proc/self/statm")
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


def processor() -> str:
    from llvmlite import binding

    features = binding.get_host_cpu_features()
    vectors = next((name for name in ("avx512f", "avx2", "neon") if features.get(name)), "narrow")
    return f"{platform.machine()} {binding.get_host_cpu_name()} ({vectors} vectors)"


def network_opponent(rounds: int) -> None:
    class Counted(trefliki.BatchAgent):
        network, passes, decisions = trefliki.load_agent("ppo"), 0, 0

        def act_batch(self, positions: trefliki.Positions) -> np.ndarray:
            self.passes += 1
            self.decisions += len(positions)
            return self.network.act_batch(positions)

    print("A network opponent in the vector environment, two players, per step")
    for games in (1024, 16_384):
        opponent, steps = Counted(), 100
        envs = gymnasium.make_vec("Trefliki-v0", num_envs=games, players=2, opponents=opponent)
        infos = envs.reset(seed=0)[1]
        for _ in range(steps):
            infos = envs.step(infos["action_mask"].argmax(axis=1))[-1]
        print(
            f"  {games:>6,} games: {opponent.passes / steps:.1f} forward passes for "
            f"{opponent.decisions / steps:,.0f} decisions"
        )


def start_up(rounds: int) -> None:
    print("A new process, from its start to its end (seconds)")
    for title, script in (("one AEC game", _ONE_GAME), ("the first batched step", _FIRST_BATCH)):
        with tempfile.TemporaryDirectory() as cache:
            seconds = []
            for _ in range(1 + rounds):
                began, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
                subprocess.run(
                    [sys.executable, "-c", script], env=environment, check=True, capture_output=True
                )
                seconds.append(time.perf_counter() - began)
        cached = statistics.median(seconds[1:])
        print(f"  {title:<24} compiling {seconds[0]:5.1f}   from the cache {cached:4.2f}")


def scaling(rounds: int) -> None:
    print("Random four-player games in one batch, per game")
    trefliki.Batch(trefliki.Rules(), 1).play_out()
    for games in (1_000, 10_000, 100_000, 1_000_000):
        tracemalloc.start()
        batch = trefliki.Batch(trefliki.Rules(), games, seed=0)
        held, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        laps = []
        for _ in range(rounds):
            began = time.perf_counter()
            batch.reset()
            batch.play_out()
            laps.append(time.perf_counter() - began)
        print(
            f"  {games:>9,} games: {statistics.median(laps) / games * 1e6:.2f} microseconds, "
            f"{held / games:.0f} bytes held, {peak / games:.0f} at the peak"
        )


def growth(rounds: int) -> None:
    if not _can_measure_memory():
        return
    envs = gymnasium.make_vec("Trefliki-v0", num_envs=1000, players=2)
    infos, resident = envs.reset(seed=0)[1], []
    for _ in range(10):
        for _ in range(1000):
            infos = envs.step(infos["action_mask"].argmax(axis=1))[-1]
        resident.append(_megabytes())
    print("Resident memory after each million steps of the vector environment (MB)")
    print(" ", " ".join(f"{size:.1f}" for size in resident))


def training_growth(rounds: int) -> None:
    from trefliki.train import train

    if not _can_measure_memory():
        return
    league = {"steps": 10_000_000, "league.snapshots": 3, "league.snapshot_every": 250_000}
    resident = []
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
        run = pool.submit(train, "quick", folder, overrides=league, progress=False)
        while not wait([run], timeout=0.5).done:
            resident.append(_megabytes())
        run.result()
    print("Resident memory in each tenth of ten million steps of a league (MB, median)")
    print(" ", " ".join(f"{np.median(tenth):.1f}" for tenth in np.array_split(resident, 10)))


def _can_measure_memory() -> bool:
    if not (found := _MEMORY.exists()):
        print("Memory growth is measured on Linux only.")
    return found


def _megabytes() -> float:
    return int(_MEMORY.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
