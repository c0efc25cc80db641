from functools import partial

import pytest

from trefliki.arena import exam


@pytest.fixture(scope="session")
def small():
    """Overrides that shrink a shipped config to a run of a second or two."""
    return {
        "steps": 8192,
        "games": 64,
        "rollout": 16,
        "batch_size": 256,
        "checkpoint_every": 4096,
        "report_games": 12,
        "league.snapshot_every": 2048,
        "selection.games": 120,
        "selection.every": 4096,
    }


@pytest.fixture(scope="session")
def tiny():
    """Overrides for a run of one update, in a game with two pawns, whose exam is short."""
    return {
        "steps": 64,
        "games": 16,
        "rollout": 4,
        "batch_size": 32,
        "report_games": 12,
        "selection.games": 12,
        "rules.pawns": 2,
        "rules.players": 3,
    }


@pytest.fixture
def short_grade(monkeypatch):
    """Ends this process's runs with a few games for the grade, which would take most of them."""
    monkeypatch.setattr("trefliki.train.report.exam", partial(exam, games=24))
