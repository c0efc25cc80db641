import errno
import os
from types import SimpleNamespace

import numpy as np
import pytest

from trefliki import Batch, Rules, TreflikiError, load_agent
from trefliki.errors import FolderError
from trefliki.game.tree import afterstates
from trefliki.solver import is_solved, solve
from trefliki.solver.grids import Grid
from trefliki.solver.iteration import fill
from trefliki.solver.layer import Layer
from trefliki.solver.layout import layout_of
from trefliki.solver.solution import turn_chances
from trefliki.storage.locks import HeldError, held


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TREFLIKI_CACHE", str(tmp_path))


@pytest.fixture
def sweeps(monkeypatch):
    """Counts the solver's sweeps, and raises `stop` once `limit` of them are done."""
    real = Layer.sweep

    def sweep(*arguments):
        if sweep.done == sweep.limit:
            raise sweep.stop
        sweep.done += 1
        return real(*arguments)

    sweep.done, sweep.limit, sweep.stop = 0, None, KeyboardInterrupt
    monkeypatch.setattr(Layer, "sweep", sweep)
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


def chances_in(solution):
    """Of the positions that some random games pass through."""
    batch, agent, found = Batch(solution.rules, 300, seed=0), load_agent("random"), []
    for _ in range(60):
        found.append(turn_chances(solution, afterstates(batch).positions))
        batch.step(agent.act_batch(batch))
    return np.concatenate(found)


@pytest.mark.parametrize(
    ("stop", "error"),
    [(KeyboardInterrupt, KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), FolderError)],
    ids=["stopped", "full disk"],
)
def test_interrupted_solve_carries_on(sweeps, monkeypatch, tmp_path, stop, error):
    monkeypatch.setattr("trefliki.solver.iteration._SECONDS_BETWEEN_SAVES", 0)
    solution = solve(Rules(2, 2))
    whole, needed = chances_in(solution), sweeps.done
    path, solution = solution.path, None  # Windows keeps a file for as long as it is mapped.
    path.unlink()
    sweeps.done, sweeps.limit, sweeps.stop = 0, needed - 1, stop
    with pytest.raises(error):
        solve(Rules(2, 2))
    assert not is_solved(Rules(2, 2))
    sweeps.done = 0
    assert abs(chances_in(solve(Rules(2, 2))) - whole).max() < 2e-7
    assert sweeps.done == 2  # Not even the last layer starts again.
    assert {path.suffix for path in tmp_path.iterdir()} <= {".table", ".lock"}


@pytest.fixture
def as_with_four_pawns(monkeypatch):
    """Sends a small game down the large one's path: 16 bits, threads, and mirroring in bands."""

    def begin():
        layout_of.cache_clear()
        monkeypatch.setattr("trefliki.solver.layout.MOST_PAWNS_IN_32_BITS", 0)
        monkeypatch.setattr("trefliki.solver.plan._CELLS_WORTH_THREADS", 0)
        monkeypatch.setattr("trefliki.solver.grids.BYTES_TO_TRANSPOSE", 50_000)
        monkeypatch.setattr("trefliki.solver.table_file._BYTES_CHECKED_EVERY_TIME", 0)

    yield begin
    layout_of.cache_clear()


@pytest.mark.parametrize(
    "rules",
    [Rules(2, 2), Rules.preset("maedn", pawns=2, tries=3, characters=["Treflik", "Rudolf"])],
    ids=["usual", "house"],
)
def test_sixteen_bits_keep_their_precision(rules, as_with_four_pawns):
    exact = chances_in(solve(rules))
    as_with_four_pawns()
    assert solve(rules).path.name.endswith(".v2.table")
    assert 0 < abs(chances_in(solve(rules)) - exact).max() < 1e-4


def test_first_players_chances_with_three_pawns(as_with_four_pawns, monkeypatch):
    """In 16 bits, which halve the time. The value is an independent solver's."""
    as_with_four_pawns()
    monkeypatch.setattr("trefliki.solver.grids.BYTES_TO_TRANSPOSE", 10**8)
    solution = solve(Rules(2, 3))
    assert solution.first_player_wins == pytest.approx(0.507807, abs=3e-5)


def test_large_table_is_read_through_only_after_a_change(as_with_four_pawns, monkeypatch):
    as_with_four_pawns()
    path = solve(Rules(2, 1)).path
    with monkeypatch.context() as patch:
        patch.delattr(Grid, "checksum")
        solve(Rules(2, 1))
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    os.utime(path, (0, 0))
    with pytest.warns(UserWarning, match="damaged"):
        solve(Rules(2, 1))


@pytest.mark.parametrize(
    ("scarce", "amount", "message"),
    [
        ("trefliki.system.limits.memory_left", 8 * 10**9, r"1[0-3]\.\d GB of memory.*8.0 GB left"),
        (
            "shutil.disk_usage",
            SimpleNamespace(free=30 * 10**9),
            r"6\d\.\d GB of disk.*room for 30.0 GB",
        ),
    ],
)
def test_solve_that_cannot_fit_is_refused_with_its_cost(
    monkeypatch, tmp_path, scarce, amount, message
):
    monkeypatch.setattr("trefliki.system.limits.memory_left", lambda: 10**11)
    monkeypatch.setattr(scarce, lambda *_: amount)
    with pytest.raises(TreflikiError, match=message):
        solve(Rules(2))
    assert not list(tmp_path.glob("*.part"))


def test_unusable_cache_folder_names_the_cure(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TREFLIKI_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(FolderError, match=r"\w\. Set TREFLIKI_CACHE"):
        solve(Rules(2, 1))


def test_solve_keeps_others_out_on_a_file_system_without_flock(monkeypatch, tmp_path):
    """Such as Lustre, on many clusters."""

    def flock(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    def fill_while_another_tries(*arguments):
        [holder] = tmp_path.glob("*.lock.holder")
        with pytest.raises(HeldError), held(holder.with_suffix("")):
            pass
        fill(*arguments)

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    monkeypatch.setattr("trefliki.solver.cache.fill", fill_while_another_tries)
    solve(Rules(2, 1))
    assert is_solved(Rules(2, 1))
