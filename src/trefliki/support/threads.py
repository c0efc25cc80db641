"""Sharing compiled work on many games among threads."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

_GAMES_WORTH_A_THREAD = 256
_PARTS_A_THREAD = 8  # So that a thread which is held up does not keep the others waiting.


def in_parts(threads: int, games: int, work: Callable[[slice], Result]) -> list[Result]:
    """Call `work` with slices that together cover some games."""
    if threads == 1 or games < 2 * _GAMES_WORTH_A_THREAD:
        return [work(slice(None))]
    size = max(games // (_PARTS_A_THREAD * threads), _GAMES_WORTH_A_THREAD)
    parts = [slice(start, start + size) for start in range(0, games, size)]
    return list(_pool(os.getpid(), threads).map(work, parts))


@functools.cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(threads)
