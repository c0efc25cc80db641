"""A *runner* does a stretch of work, and returns its rate. Runners take turns in a race."""

import statistics
import time
from collections.abc import Callable

Runner = Callable[[], float]


def race(title: str, runners: dict[str, Runner], rounds: int) -> None:
    """Warm each runner up, let them take turns, and compare the first with each of the others."""
    for runner in runners.values():
        runner()
    laps = [[runner() for runner in runners.values()] for _ in range(rounds)]
    print(title)
    for place, name in enumerate(runners):
        ratios = [lap[0] / lap[place] for lap in laps]
        ratio = f"{statistics.median(ratios):12,.2f}x ({min(ratios):,.2f} to {max(ratios):,.2f})"
        rate = statistics.median(lap[place] for lap in laps)
        print(f"  {name:<44}{rate:>14,.{3 * (rate < 100)}f}{ratio if place else ''}", flush=True)


def timed(work: Callable[[], float], seconds: float = 1.0) -> Runner:
    """A runner that repeats `work`, which returns how much it did."""

    def run() -> float:
        done, began = 0.0, time.perf_counter()
        while (spent := time.perf_counter() - began) < seconds:
            done += work()
        return done / spent

    return run
