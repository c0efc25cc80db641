"""Running independent jobs, here or on a Dask cluster."""

import contextvars
import pickle
import sys
import sysconfig
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from trefliki.errors import ClusterError, TreflikiError
from trefliki.support.extras import require
from trefliki.support.messages import shown
from trefliki.support.user_code import module_of
from trefliki.version import __version__

Job = TypeVar("Job")
Result = TypeVar("Result")

SECONDS_TO_CONNECT = 5
SECONDS_WITHOUT_WORKERS = 60
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def run_jobs(
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    scheduler: str | None = None,
    named: Iterable[Any] = (),
) -> Generator[tuple[int, Result], None, None]:
    """Yield `(index, function(jobs[index]))` as jobs finish. Without a scheduler they run here.

    On a cluster a job may run twice, if its worker dies. The function travels once, with all that
    it holds, and so does the user's own module of each thing or `"module:name"` in `named`.
    """
    if scheduler is None:
        for index, job in enumerate(jobs):
            yield index, function(job)
        return
    if not jobs:
        return
    require("cluster", "Running on a Dask cluster")
    with _by_value(named) as pack:
        packed, parcels = pack(function), [pack(job) for job in jobs]
    with _connect(scheduler) as client, client.as_current():
        # A task can be run again when its worker dies; scattered data would be lost.
        shared = client.submit(bytes, packed, pure=False)
        futures = [client.submit(_run, __version__, shared, job, pure=False) for job in parcels]
        yield from _as_finished(
            client, {future: at for at, future in enumerate(futures)}, scheduler
        )


@contextmanager
def _by_value(named: Iterable[Any]) -> Iterator[Callable[[Any], bytes]]:
    """Yields a pickler that writes out the code of the user's modules and their neighbours."""
    import cloudpickle  # type: ignore[import-untyped]

    folders = {file.parent for one in named if (file := _own_file(module_of(one)))}
    names = set(sys.modules) - cloudpickle.list_registry_pickle_by_value()
    own = {
        sys.modules[name] for name in names if (file := _own_file(name)) and file.parent in folders
    }
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield cloudpickle.dumps
    except Exception as problem:
        raise ClusterError(
            f"The work cannot be sent to the cluster: {problem!r}. An agent must not hold an open "
            "file, a lock or the like. Export it to an agent file, or leave out the scheduler."
        ) from problem
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def _own_file(name: str) -> Path | None:
    """The file of a module that is not installed, which the workers will not have."""
    module = sys.modules.get(name)
    source = getattr(module, "__dict__", {}).get("__file__")
    if not source or name.split(".")[0] == "trefliki" or getattr(module, "__name__", "") != name:
        return None
    return None if source.startswith(_INSTALLED) or "site-packages" in source else Path(source)


def _connect(scheduler: str) -> Any:
    from distributed import Client

    try:
        # With no address Dask would start a cluster, or take one from its own configuration.
        if not isinstance(scheduler, str) or not scheduler.strip():
            raise ValueError("that is no address")
        return Client(scheduler, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except Exception as problem:
        raise ClusterError(
            f"Cannot reach a Dask scheduler at {shown(scheduler)}: {problem}. Check the address, "
            "such as tcp://127.0.0.1:8786, and that `dask scheduler` runs there."
        ) from None


def _as_finished(client: Any, pending: dict[Any, int], scheduler: str) -> Iterator[tuple[int, Any]]:
    from distributed import wait

    staffed, patience = time.monotonic(), 1
    while pending:
        try:
            with suppress(TimeoutError):
                finished = wait(list(pending), 1, "FIRST_COMPLETED").done
                # Results come before failures, so that the caller can keep them.
                for future in sorted(finished, key=lambda future: future.status != "finished"):
                    # Its worker may have died with it. If it is only slow, it gets longer next
                    # time.
                    patience = min(2 * patience, SECONDS_WITHOUT_WORKERS * 16)
                    result, patience = future.result(patience), max(patience // 2, 1)
                    yield pending.pop(future), result
                    staffed = time.monotonic()
            if client.nthreads():
                staffed = time.monotonic()
        except TreflikiError:
            raise
        except Exception as problem:
            raise ClusterError(
                f"The cluster at {scheduler} failed: {problem!r}. Check that the scheduler still "
                f"runs, and that it and its workers have trefliki {__version__} and whatever the "
                "agents import."
            ) from None
        if time.monotonic() - staffed > SECONDS_WITHOUT_WORKERS:
            raise ClusterError(
                f"The scheduler at {scheduler} has had no workers for {SECONDS_WITHOUT_WORKERS} s. "
                f"Start some with `dask worker {scheduler}`."
            )


def _run(version: str, packed: bytes, job: bytes) -> Any:
    """What a worker does. Each job gets a fresh copy of the function."""
    if version != __version__:
        raise ClusterError(
            f"A worker has trefliki {__version__}, and this machine {version}. Install the same."
        )
    try:
        return contextvars.Context().run(pickle.loads(packed), pickle.loads(job))  # noqa: S301  # What `run_jobs` packed.
    except TreflikiError as problem:
        # Its cause may be a user's exception that cannot travel.
        raise type(problem)(str(problem)) from None
