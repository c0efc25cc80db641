import itertools
import json
import os
import random
import subprocess
import sys
import textwrap
import time
import types
from contextlib import suppress
from pathlib import Path

import hypothesis
import pytest
from hypothesis import strategies as st

import trefliki
from trefliki.rules.options import HOUSE_RULES

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Some tests import onnxruntime by themselves.
os.environ.setdefault("JAX_PLATFORMS", "cpu")  # Each process would claim most of a GPU.

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=300
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    """Keeps solver tables out of the user's cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TREFLIKI_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def every_rules():
    """Every combination of the rule options, at every table."""
    names = ("Treflik", "Treflinka", "Mikołaj", "Rudolf")
    tables = [table for size in (2, 3, 4) for table in itertools.combinations(names, size)]
    house_rules = [option["choices"] for option in HOUSE_RULES.values()]
    every = itertools.product((1, 2, 3, 4), tables, *house_rules)
    return [trefliki.Rules(None, *options) for options in every]


@pytest.fixture
def command(tmp_path):
    """Runs `trefliki ...` as a real process in the test's own folder."""

    def run(*arguments, stdin="", **environment):
        return subprocess.run(
            [sys.executable, "-P", "-m", "trefliki", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=tmp_path,
            env=os.environ | environment,
            timeout=300,
        )

    return run


@pytest.fixture
def refusal(command):
    """Runs a command that holds a user's mistake, and returns its one message."""

    def run(*arguments, **environment):
        finished = command(*arguments, **environment)
        assert finished.returncode == 2, finished.stderr
        assert finished.stdout == ""
        assert "Traceback" not in finished.stderr
        return finished.stderr

    return run


@pytest.fixture
def python(tmp_path):
    """Runs some Python in a process of its own, and returns what it printed."""

    def run(code, **environment):
        script = tmp_path / "script.py"
        script.write_text(textwrap.dedent(code), encoding="utf-8")
        finished = subprocess.run(
            [sys.executable, script],
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=os.environ | environment,
            timeout=300,
        )
        assert finished.returncode == 0, finished.stderr
        return finished.stdout

    return run


@pytest.fixture(scope="session")
def short_endings():
    """A line of Python, after which a process's runs are measured in a few games."""
    return f"import runpy; runpy.run_path({str(Path(__file__).with_name('short_endings.py'))!r})\n"


@pytest.fixture(scope="session")
def positions():
    """Yields a copy of a random game before each of its moves, and last the finished game."""

    def play(rules, seed=0):
        game, chance = trefliki.Game(rules, seed), random.Random(seed)
        while legal := game.legal_actions():
            yield game.copy()
            game.play(chance.choice(legal))
        yield game

    return play


@pytest.fixture(scope="session")
def wait_for():
    """Waits until a condition holds. The deadline only keeps a broken test from hanging."""

    def wait(condition):
        deadline = time.monotonic() + 240
        while not condition():
            assert time.monotonic() < deadline, "The awaited moment never came."
            time.sleep(0.01)

    return wait


@pytest.fixture
def start(tmp_path):
    """Starts `python -m ...` in the background, and ends it after the test."""
    started = []

    def run(*arguments, folder=tmp_path, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        command = [sys.executable, "-P", "-m", *map(str, arguments)]
        started.append(subprocess.Popen(command, cwd=folder, encoding="utf-8", **options))
        return started[-1]

    yield run
    for process in started:
        with suppress(BrokenPipeError), process:
            process.kill()


@pytest.fixture
def cluster(start, wait_for, tmp_path_factory):
    """A Dask scheduler and two worker processes on 127.0.0.1, each in a folder of its own."""
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    file = tmp_path_factory.mktemp("scheduler") / "address.json"
    start("distributed.cli.dask_scheduler", *local, "--port", 0, "--scheduler-file", file, **quiet)
    wait_for(lambda: file.exists() and file.read_text().endswith("}"))
    address = json.loads(file.read_text())["address"]
    worker = ("distributed.cli.dask_worker", address, *local, "--no-nanny", "--nthreads", 1)
    workers = [start(*worker, folder=tmp_path_factory.mktemp("worker"), **quiet) for _ in range(2)]
    return types.SimpleNamespace(address=address, workers=workers)


@pytest.fixture(scope="session")
def damaged():
    """A strategy for some bytes with a stretch of them replaced."""

    @st.composite
    def strategy(draw, content):
        start = draw(st.integers(0, len(content)))
        stop = start + draw(st.sampled_from([0, 1, 2, 8, len(content)]))
        return content[:start] + draw(st.binary(max_size=8)) + content[stop:]

    return strategy


@pytest.fixture(scope="session")
def altered():
    """A strategy for a JSON document with one value, at any depth, replaced by any other."""
    anything = st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner),
        max_leaves=4,
    )

    @st.composite
    def strategy(draw, document, root=True):
        if not (isinstance(document, dict | list) and document and (root or draw(st.booleans()))):
            return draw(anything)
        keys = list(document) if isinstance(document, dict) else range(len(document))
        key, changed = draw(st.sampled_from(keys)), document.copy()
        changed[key] = draw(strategy(document[key], root=False))
        return changed

    return strategy
