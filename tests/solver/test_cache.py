import numpy as np
import pytest

from trefliki import Rules
from trefliki.errors import FolderError
from trefliki.solver import is_solved, iteration, solve
from trefliki.solver.layout import CERTAIN, VALUE
from trefliki.solver.table_file import HEADER_BYTES


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TREFLIKI_CACHE", str(tmp_path))


@pytest.fixture
def sweeps(monkeypatch):
    """Counts the solver's passes, and interrupts it once `limit` of them are done."""
    real = iteration.sweep

    def sweep(*arguments):
        if sweep.done == sweep.limit:
            raise KeyboardInterrupt
        sweep.done += 1
        return real(*arguments)

    sweep.done, sweep.limit = 0, None
    monkeypatch.setattr(iteration, "sweep", sweep)
    return sweep


def test_table_is_solved_once(sweeps):
    assert not is_solved(Rules(2, 1))
    value = solve(Rules(2, 1)).first_player_wins
    sweeps.limit = sweeps.done
    assert is_solved(Rules(2, 1))
    assert solve(Rules(2, 1)).first_player_wins == value


@pytest.mark.parametrize(
    "damage",
    [
        lambda old: old[:-1],
        lambda old: old[:5000] + b"\x55" + old[5001:],
        lambda old: b"?" + old[1:],
    ],
    ids=["cut", "value", "header"],
)
def test_damaged_table_is_noticed_and_rebuilt(damage):
    path = solve(Rules(2, 1)).path
    path.write_bytes(damage(sound := path.read_bytes()))
    with pytest.warns(UserWarning, match="damaged"):
        solve(Rules(2, 1))
    assert path.read_bytes() == sound


def chances_in(path):
    return 0.5 + np.fromfile(path, VALUE, offset=HEADER_BYTES) / (2 * CERTAIN)


def test_interrupted_solve_carries_on(sweeps):
    path = solve(Rules(2, 2)).path
    whole, needed = chances_in(path), sweeps.done
    path.unlink()
    sweeps.done, sweeps.limit = 0, needed - 1
    with pytest.raises(KeyboardInterrupt):
        solve(Rules(2, 2))
    assert not path.exists()
    sweeps.done = 0
    assert abs(chances_in(solve(Rules(2, 2)).path) - whole).max() < 1e-7
    assert sweeps.done < needed - 1


def test_unusable_cache_folder_names_the_cure(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TREFLIKI_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(FolderError, match="TREFLIKI_CACHE"):
        solve(Rules(2, 1))
