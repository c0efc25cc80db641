"""Running independent jobs, here or on a Dask cluster."""

import contextvars
import pickle
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from trefliki.errors import ClusterError, TreflikiError
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import is_installed, module_of
from trefliki.system.extras import require
from trefliki.version import __version__

Job = TypeVar("Job")
Result = TypeVar("Result")

SECONDS_TO_CONNECT = 5
SECONDS_WITHOUT_WORKERS = 60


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
        packed_function = pack(function)
        packed_jobs = [pack(job) for job in jobs]

    with _connect(scheduler) as client:
        # A task can be run again when its worker dies; scattered data would be lost.
        shared = client.submit(bytes, packed_function, pure=False)
        indices = {
            client.submit(_run, __version__, shared, job, pure=False): index
            for index, job in enumerate(packed_jobs)
        }
        with _naming_failures(scheduler):
            yield from _as_finished(client, indices, scheduler)


@contextmanager
def _by_value(named: Iterable[Any]) -> Iterator[Callable[[Any], bytes]]:
    """Yields a pickler that writes out the code of the user's modules and their neighbours."""
    import cloudpickle  # type: ignore[import-untyped]

    folders = {_own_folder(module_of(one)) for one in named} - {None}
    unregistered = set(sys.modules) - cloudpickle.list_registry_pickle_by_value()
    own = [sys.modules[name] for name in unregistered if _own_folder(name) in folders]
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


def _own_folder(name: str) -> Path | None:
    """The folder of a module that is not installed, which the workers will not have."""
    attributes = getattr(sys.modules.get(name), "__dict__", {})
    is_alias = attributes.get("__name__") != name
    if is_alias or not attributes.get("__file__") or is_installed(name):
        return None
    return Path(attributes["__file__"]).parent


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
    """Dask waits for workers for ever, so we count them whenever its time is up."""
    from distributed import as_completed

    patience = SECONDS_WITHOUT_WORKERS
    while pending:
        had_workers = bool(client.nthreads())
        try:
            for finished in as_completed(pending, client.loop, timeout=patience).batches():
                # Results come before failures, so that the caller can keep them.
                for future in sorted(finished, key=lambda future: future.status != "finished"):
                    if future.status == "error":
                        _raise_failure(future.exception(), scheduler)
                    result = future.result(patience)  # Its worker may have died with it.
                    had_workers = True
                    yield pending.pop(future), result
        except TimeoutError:
            if not had_workers and not client.nthreads():
                raise ClusterError(
                    f"The scheduler at {scheduler} has had no workers for {patience} s. Start "
                    f"some with `dask worker {scheduler}`."
                ) from None


@contextmanager
def _naming_failures(scheduler: str) -> Iterator[None]:
    try:
        yield
    except Exception as problem:
        _raise_failure(problem, scheduler)


def _raise_failure(problem: BaseException, scheduler: str) -> NoReturn:
    """As an error of ours, so that a job's own `TimeoutError` is not taken for Dask's."""
    if isinstance(problem, TreflikiError):
        raise problem
    raise ClusterError(
        f"The cluster at {scheduler} failed: {problem!r}. Check that the scheduler still runs, "
        f"and that it and its workers have trefliki {__version__} and whatever the agents import."
    ) from None


def _run(version: str, packed: bytes, job: bytes) -> Any:
    """What a worker does. Each job gets a fresh copy of the function."""
    if version != __version__:
        raise ClusterError(
            f"A worker has trefliki {__version__}, and this machine {version}. Install the same."
        )
    try:
        function, argument = map(pickle.loads, (packed, job))  # What `run_jobs` packed.
        # In a copy, the job leaves nothing behind, and can still tell that it is on a worker.
        return contextvars.copy_context().run(function, argument)
    except TreflikiError as problem:
        # Its cause may be a user's exception that cannot travel.
        raise type(problem)(str(problem)) from None
