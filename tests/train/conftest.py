import pytest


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
