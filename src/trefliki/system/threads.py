"""How many threads our own work may use, and sharing it among them."""

import functools
import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import TypeVar

import numpy as np

from trefliki.inputs.checks import count_of
from trefliki.system.limits import usable_cores
from trefliki.system.progress import ReportDone

Job = TypeVar("Job")
Result = TypeVar("Result")

MOST_THREADS = 1024
_GAMES_WORTH_A_THREAD = 256
_PARTS_A_THREAD = 8  # So that a thread which is held up does not keep the others waiting.
_JOBS_AHEAD_A_THREAD = 4
_LIMIT: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count(threads: int | None) -> int:
    """A user's `threads`, checked. None stands for the cores that this process may use.

    NUMBA_NUM_THREADS limits those too. Work that already runs beside other work,
    on a Dask worker or under `in_order`, gets one.
    """
    if threads is not None:
        return count_of("threads", threads, MOST_THREADS)
    if limit := _LIMIT.get():
        return limit
    if _is_on_dask_worker():
        return 1

    import numba

    return min(usable_cores(), int(numba.config.NUMBA_NUM_THREADS))


@contextmanager
def limited_threads(threads: int) -> Iterator[None]:
    """Inside, and on this thread, `thread_count(None)` is so many."""
    token = _LIMIT.set(threads)
    try:
        yield
    finally:
        _LIMIT.reset(token)


def in_order(
    work: Callable[[Job], Result], jobs: Iterable[Job], threads: int
) -> Generator[Result, None, None]:
    """`map(work, jobs)` on some threads. With one, the work is done by the caller's own.

    `jobs` is read by the caller's thread, and only a little ahead, so it may be endless.
    """
    if threads == 1:
        yield from map(work, jobs)
        return

    pool = ThreadPoolExecutor(threads, initializer=_LIMIT.set, initargs=(1,))
    begun: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            begun.append(pool.submit(work, job))
            if len(begun) > _JOBS_AHEAD_A_THREAD * threads:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def in_portions(
    work: Callable[[range], Result], total: int, at_once: int, threads: int, report: ReportDone
) -> list[Result]:
    """`work` on ranges that cover a total. They do not depend on the number of threads."""
    portions = (range(at, min(at + at_once, total)) for at in range(0, total, at_once))
    results: list[Result] = []
    with closing(in_order(work, portions, threads)) as coming:
        for result in coming:
            results.append(result)
            report(min(len(results) * at_once, total))
    return results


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


def _is_on_dask_worker() -> bool:
    if sys.modules.get("distributed") is None:
        return False
    from distributed import get_worker

    try:
        get_worker()
    except ValueError:
        return False
    return True


def flushes_denormals() -> bool:
    """Whether this thread's processor rounds the tiniest floats to 0. torch has no getter."""
    with np.errstate(under="ignore"):
        return bool(np.float32(1e-38) * np.float32(0.01) == 0)
