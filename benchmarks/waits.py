"""How long a user waits: for a match, for a decision and for a frame."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np

import trefliki
from benchmarks.workloads import choices
from trefliki.arena import evaluate
from trefliki.view.screen import Screen


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def matches(rounds: int) -> None:
    print("Two-player matches against heuristic, once each (seconds)")
    match = partial(evaluate, rules=trefliki.Rules(players=2), threads=1)
    for agent, games in (("greedy", 1_000_000), ("ppo", 100_000), ("expert", 100_000)):
        match(agent, games=2)
        print(f"  {agent:<8}{games:>10,} games {seconds(partial(match, agent, games=games)):6.1f}")
    print("Luck adjustment against heuristic: the games it saves, and a game's time (factors)")
    for players in (2, 4):
        for agent in ("greedy", "ppo", "expert"):
            match = partial(evaluate, agent, rules=trefliki.Rules(players), games=2400, threads=1)
            gain = match(luck_adjusted=True).luck_adjusted.gain
            laps = range(3 if (agent, players) == ("ppo", 2) else 1)
            cost = statistics.median(
                seconds(partial(match, luck_adjusted=True)) / seconds(match) for _ in laps
            )
            print(f"  {agent:<8}{players} players {gain:6.1f} {cost:6.1f}")
    match = partial(evaluate, "ppo", rules=trefliki.Rules(2), games=2400)
    for judge in ("expert", "master"):
        print(f"  ppo     2 players {match(luck_adjusted=judge).luck_adjusted.gain:6.1f} {judge}")


def moments(rounds: int) -> None:
    print("In single games (milliseconds: median, and 99th percentile)")
    tasks = {name: trefliki.load_agent(name).act for name in ("ppo", "expert", "master")}
    for players in (2, 4):
        games = choices(trefliki.Rules(players), 4 * rounds)
        for name, task in (tasks | {"rgb_array": Screen("rgb_array").render}).items():
            task(games[0])
            laps = [1000 * seconds(partial(task, game)) for game in games]
            median, slow = statistics.median(laps), np.percentile(laps, 99)
            print(f"  {name:<10}{players} players {median:6.2f} {slow:6.2f}")
