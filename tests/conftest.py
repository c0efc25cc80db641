import itertools
import os
import subprocess
import sys

import pytest

import trefliki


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
    switch = (False, True)
    return [
        trefliki.Rules(None, *options)
        for options in itertools.product((1, 2, 3, 4), tables, switch, (1, 3), switch, switch)
    ]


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
