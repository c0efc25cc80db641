"""Sharing compiled work on many games among threads."""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Result = TypeVar("Result")

_GAMES_WORTH_A_THREAD = 256


def shared(threads: int, games: int, work: Callable[[slice], Result]) -> list[Result]:
    """Work in parts of falling size, which let all threads finish at the same time."""
    if threads == 1 or games < 2 * _GAMES_WORTH_A_THREAD:
        return [work(slice(None))]
    starts = [0]
    while starts[-1] < games:
        starts.append(
            starts[-1] + max((games - starts[-1]) // (2 * threads), _GAMES_WORTH_A_THREAD)
        )
    parts = itertools.starmap(slice, itertools.pairwise(starts))
    waiting = iter(list(parts))

    def take() -> list[Result]:
        return [work(part) for part in waiting]

    helpers = [_pool(os.getpid(), threads - 1).submit(take) for _ in range(threads - 1)]
    try:
        results = take()
    finally:
        wait(helpers)
    return results + [result for helper in helpers for result in helper.result()]


@functools.cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(threads)
