"""Win rate against CPU time for three ways to run PPO: `python -m benchmarks.learning`."""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from sb3_contrib import MaskablePPO

import trefliki
from trefliki.arena import evaluate
from trefliki.train import train
from trefliki.train.config_file import load_config

RULES = trefliki.Rules(players=2)
POINTS = 8
Curve = list[tuple[float, float]]  # CPU seconds without the measuring, and the win rate.


def stock(seed: int, seconds: float) -> Curve:
    """Its default network and settings, with its 2,048 steps a rollout spread over 16 games."""
    venv = trefliki.sb3_vec_env(16, players=2, seed=seed)
    model = MaskablePPO("MlpPolicy", venv, n_steps=128, seed=seed)
    spent = 0.0
    curve = []
    for due in np.linspace(0, seconds, POINTS + 1):
        while spent < due:
            began = time.process_time()
            model.learn(2048, reset_num_timesteps=False)
            spent += time.process_time() - began
        curve.append((spent, evaluate(model, rules=RULES, games=4000, seed=seed).win_rate))
    return curve


def recipe(config: str, seed: int) -> Curve:
    steps = load_config(config).steps
    overrides = {"seed": seed, "selection.every": steps // POINTS}
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        cpu_before = time.process_time()
        run = train(config, folder, overrides=overrides, progress=False)
        cpu = time.process_time() - cpu_before
        clock = time.perf_counter() - began
        result = evaluate(run.agent, rules=RULES, games=200_000, seed=2026)
    print(f"{config}, seed {seed}: {cpu:.0f} CPU seconds, {result.win_rate:.2%} of 200,000 games,")
    print(f"  and {run.exam.win_rate:.2%} in the exam", flush=True)
    return [(point.seconds * cpu / clock, point.win_rate) for point in run.curve]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.learning")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("learning.png"))
    given = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:  # So that no run pays for compiling.
        train("quick", scratch, overrides={"steps": 1}, progress=False)
    ways = {
        "quick": partial(recipe, "quick"),
        "quick-plain": partial(recipe, "quick-plain"),
        "stock MaskablePPO": partial(stock, seconds=60),
    }
    laps = [[way(seed) for way in ways.values()] for seed in range(given.seeds)]
    axes = Figure(figsize=(6, 3.6), layout="constrained").subplots()
    for name, curves in zip(ways, zip(*laps, strict=True), strict=True):
        seconds, rates = np.transpose(curves, (2, 0, 1))
        axes.plot(seconds.mean(axis=0), 100 * rates.mean(axis=0), label=name)
        axes.fill_between(seconds.mean(axis=0), *np.percentile(100 * rates, (0, 100), 0), alpha=0.2)
    axes.set(xlabel="CPU seconds of learning", ylabel="Wins against heuristic, %")
    axes.legend(title=f"Mean and range of {given.seeds} seeds")
    axes.figure.savefig(given.out, dpi=110)
