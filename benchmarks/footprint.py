"""What has no peer to race: start-up, scaling and memory."""

import os
import platform
import statistics
import tempfile
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import gymnasium
import numpy as np

import trefliki
from benchmarks.workloads import WORKLOADS

_MEMORY = Path("/proc/self/statm")


def processor() -> str:
    from llvmlite import binding
    from numba import config

    host = binding.get_host_cpu_name()
    features = binding.get_host_cpu_features()
    if config.CPU_NAME:
        return f"{platform.machine()} {host} (compiled for {config.CPU_NAME})"
    vectors = next((name for name in ("avx512f", "avx2", "neon") if features.get(name)), "narrow")
    return f"{platform.machine()} {host} ({vectors} vectors)"


def start_up(rounds: int) -> None:
    print("A new process, from its start to its end (seconds)")
    for title, name in (("one AEC game", "aec"), ("the first batched step", "batch")):
        cold = WORKLOADS[f"cold-{name}"]()
        warm = WORKLOADS[f"start-{name}"]()
        cached = statistics.median(1 / warm() for _ in range(rounds))
        print(f"  {title:<24} compiling {1 / cold():5.1f}   from the cache {cached:4.2f}")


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
    _, infos = envs.reset(seed=0)
    resident = []
    for _ in range(10):
        for _ in range(1000):
            *_, infos = envs.step(infos["action_mask"].argmax(axis=1))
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
        run = pool.submit(train, "quick-plain", folder, overrides=league, progress=False)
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
