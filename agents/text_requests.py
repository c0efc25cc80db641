"""Calling a slow function, plain or async: many calls at once, and again after a failure."""

import functools
import inspect
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from threading import Lock, Thread
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_FIRST_PAUSE = 0.1  # Seconds. Each is twice as long as the last.
_LONGEST_PAUSE = 30.0
_STARTING_THE_LOOP = Lock()


def map_concurrently(
    work: Callable[[Item], Result], items: Sequence[Item], concurrency: int
) -> list[Result]:
    """After a failure or Ctrl-C, the calls in flight finish, and those that wait are dropped."""
    if concurrency == 1:  # In the caller's own thread, to which a model may be bound.
        return [work(item) for item in items]

    pool = ThreadPoolExecutor(concurrency)
    try:
        calls = [pool.submit(work, item) for item in items]
        for call in as_completed(calls):
            call.result()  # Which raises as soon as any call does.
        return [call.result() for call in calls]
    finally:
        pool.shutdown(cancel_futures=True)


def request(function: Callable[[str], Any], prompt: str, retries: int) -> Any:
    """What the function returns. Only the failure of the last try is raised."""
    pause = _FIRST_PAUSE
    for _ in range(retries):
        with suppress(Exception):
            return _finished(function(prompt))
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
    return _finished(function(prompt))


def _finished(result: Any) -> Any:
    if not inspect.isawaitable(result):
        return result

    import asyncio  # It is slow to import, and most commands need none.

    with _STARTING_THE_LOOP:
        loop = _event_loop(os.getpid())
    return asyncio.run_coroutine_threadsafe(_awaited(result), loop).result()


async def _awaited(result: Awaitable[Any]) -> Any:
    return await result


@functools.cache
def _event_loop(process: int) -> Any:
    """One for each process, since threads do not survive a fork.

    It has a thread of its own, because in a notebook the caller's already runs a loop. It is never
    closed, because an async client stays bound to the loop on which it first connected.
    """
    import asyncio

    loop = asyncio.new_event_loop()

    def run() -> None:
        while True:
            # These two stop a loop. They also reach whoever waits for the task that raised them.
            with suppress(SystemExit, KeyboardInterrupt):
                loop.run_forever()

    Thread(target=run, name="trefliki text agents", daemon=True).start()
    return loop
