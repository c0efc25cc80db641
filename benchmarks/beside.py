"""Today's code against an earlier commit's, each in a process of its own, taking turns."""

import functools
import io
import multiprocessing
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

from benchmarks.timing import race

SLOW = ("cold", "command", "cores", "solve", "train")
ROOT = Path(__file__).parents[1]


def compare(commit: str, names: list[str], rounds: int) -> None:
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, capture_output=True)
    print(f"Beside {commit} (a second; median, and quartiles of the ratio over {rounds} rounds)")
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        with _worker(ROOT) as now, _worker(Path(folder)) as then:
            for name in names:
                runners = {"now": partial(now, name), commit: partial(then, name)}
                race(name, runners, min(rounds, 5) if name.startswith(SLOW) else rounds)


@contextmanager
def _worker(checkout: Path) -> Iterator[Callable[[str], float]]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(str(checkout / "src"), theirs))
    process.start()
    theirs.close()

    def run(name: str) -> float:
        ours.send(name)
        return ours.recv()

    try:
        yield run
    finally:
        process.kill()


def _serve(source: str, connection: Connection) -> None:
    sys.path.insert(0, source)
    os.environ["PYTHONPATH"] = source
    import trefliki
    from benchmarks.workloads import WORKLOADS

    if not trefliki.__file__.startswith(source):
        raise RuntimeError(f"Meant to time {source}, but imported {trefliki.__file__}.")

    runner = functools.cache(lambda name: WORKLOADS[name]())
    while True:
        connection.send(runner(connection.recv())())
