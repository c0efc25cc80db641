"""A *runner* does a stretch of work, and returns its rate. Runners take turns in a race."""

import time
from collections.abc import Callable

import numpy as np

Runner = Callable[[], float]

# A shared machine's speed swings within seconds, so only short turns compare like with like.
TURN_SECONDS = 0.1


def race(title: str, runners: dict[str, Runner], rounds: int) -> None:
    """Warm each runner up, let them take turns, and compare the first with each of the others."""
    for runner in runners.values():
        runner()
    rates: dict[str, list[float]] = {name: [] for name in runners}
    for lap in range(rounds):
        # Whoever goes second finds the caches cold, or the processor hot.
        for name in reversed(runners) if lap % 2 else runners:
            rates[name].append(runners[name]())

    print(title)
    ours, *others = runners
    print(_line(ours, rates[ours]))
    for name in others:
        ratios = np.divide(rates[ours], rates[name])
        low, median, high = np.percentile(ratios, (25, 50, 75))
        print(f"{_line(name, rates[name])}{median:12,.2f}x ({low:,.2f} to {high:,.2f})", flush=True)


def _line(name: str, rates: list[float]) -> str:
    rate = float(np.median(rates))
    decimals = 3 if rate < 100 else 0
    return f"  {name:<44}{rate:>14,.{decimals}f}"


def timed(work: Callable[[], float], seconds: float = TURN_SECONDS) -> Runner:
    """A runner that repeats `work`, which returns how much it did."""

    def run() -> float:
        done = 0.0
        began = time.perf_counter()
        while (spent := time.perf_counter() - began) < seconds:
            done += work()
        return done / spent

    return run
