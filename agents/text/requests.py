"""Calling a slow function, plain or async: many calls at once, and again after a failure.

After a final failure or Ctrl-C nothing new begins. The calls in flight finish, and are kept.
"""

import functools
import inspect
import os
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, suppress
from threading import Event, Lock, Thread
from typing import Any

_FIRST_PAUSE = 0.1  # Seconds. Each is twice as long as the last.
_LONGEST_PAUSE = 30.0
_STARTING_THE_LOOP = Lock()


def run_concurrently(jobs: Sequence[Callable[[Event], None]], concurrency: int) -> None:
    """Each job is given an event, which says that the work has been stopped."""
    is_stopped = Event()

    def run(job: Callable[[Event], None]) -> None:
        try:
            if not is_stopped.is_set():
                job(is_stopped)
        except BaseException:
            is_stopped.set()
            raise

    if concurrency == 1:  # In the caller's own thread, to which a model may be bound.
        for job in jobs:
            run(job)
        return

    pool = ThreadPoolExecutor(concurrency)
    try:
        for call in as_completed([pool.submit(run, job) for job in jobs]):
            call.result()  # Which raises as soon as any call does.
    finally:
        is_stopped.set()
        pool.shutdown(cancel_futures=True)


def request(
    call: Callable[[], Any],
    keep: Callable[[Any], None],
    blame: Callable[[], AbstractContextManager[None]],
    retries: int,
    is_stopped: Event,
) -> None:
    """Hand what `call` returns to `keep`. Only the last try's failure is raised, in `blame`."""
    pause = _FIRST_PAUSE
    for retries_left in range(retries, -1, -1):
        try:
            answer = _finished(call(), keep)
        except (Exception, SystemExit) as problem:
            if not retries_left or isinstance(problem, SystemExit):
                with blame():
                    raise
        else:
            keep(answer)
            return
        if is_stopped.wait(pause):
            return
        pause = min(2 * pause, _LONGEST_PAUSE)


def _finished(result: Any, keep: Callable[[Any], None]) -> Any:
    if not inspect.isawaitable(result):
        return result

    import asyncio  # It is slow to import, and most commands need none.

    with _STARTING_THE_LOOP:
        loop = _event_loop(os.getpid())
    in_flight = asyncio.run_coroutine_threadsafe(_awaited(result), loop)
    try:
        return in_flight.result()
    except KeyboardInterrupt:
        with suppress(Exception):  # It is paid for. A second Ctrl-C gives it up.
            keep(in_flight.result())
        raise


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
