import csv
from pathlib import Path

import pytest

from trefliki import TreflikiError
from trefliki.train import Sweep, sweep
from trefliki.train.sweeps.across_seeds import mean_and_interval, student_quantile

AGENT_FILE = Path(__file__).parents[1] / "promises/samples/run-1/agent.safetensors"
OVER = {"seed": [0, 1], "learning_rate": [1e-3, 1e-2]}


@pytest.fixture(scope="module")
def settings(small):
    return small | {"steps": 4096, "report_games": 200, "opponents": [AGENT_FILE]}


@pytest.fixture(scope="module")
def local(settings, tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep")
    return sweep("quick", OVER, out, overrides=settings, progress=False)


def test_sweep_ends_with_a_table_and_a_plot(local):
    folder = Path(local.folder)
    rows = list(csv.DictReader((folder / "sweep.csv").read_text("utf-8-sig").splitlines()))
    assert [row["setting"] for row in rows] == ["learning_rate=0.001", "learning_rate=0.01"]
    assert [float(row["mean"]) for row in rows] == [sum(s.win_rates) / 2 for s in local.settings]
    assert Sweep.load(folder / "sweep.json") == local
    assert (folder / "sweep.png").read_bytes().startswith(b"\x89PNG")


def test_sweep_carries_on_without_repeating_a_run(local, settings):
    first, second = (Path(local.folder, run, "result.json") for run in local.settings[0].runs)
    written = first.stat().st_mtime_ns
    second.unlink()
    assert sweep("quick", OVER, local.folder, overrides=settings, progress=False) == local
    assert first.stat().st_mtime_ns == written


def test_cluster_trains_the_same_agents(local, settings, cluster, tmp_path):
    remote = sweep("quick", OVER, tmp_path, overrides=settings, scheduler=cluster.address)
    assert remote.settings == local.settings
    agent = "setting-2-seed-1/agent.safetensors"
    assert (tmp_path / agent).read_bytes() == Path(local.folder, agent).read_bytes()


@pytest.mark.parametrize(
    ("over", "message"),
    [
        ({"opponents": ["random", "gredy"]}, "Unknown agent 'gredy'"),
        ({"opponents": ["random", "perfect"]}, "16,052,754,015"),
        ({"device": ["cpu", "abacus"]}, "'abacus' does not work here"),
    ],
)
def test_mistake_in_a_later_run_is_found_before_the_first(over, message, tmp_path):
    with pytest.raises(TreflikiError, match=message):
        sweep("quick", over, tmp_path / "sweep")
    assert not (tmp_path / "sweep").exists()


def test_interval_across_seeds_is_students():
    quantiles = [student_quantile(freedom) for freedom in (1, 2, 9, 120)]
    assert quantiles == pytest.approx([12.706, 4.303, 2.262, 1.980], abs=1e-3)
    assert mean_and_interval([0.5, 0.6, 0.7])[1] == pytest.approx((0.3516, 0.8484), abs=1e-4)
    assert mean_and_interval([0.5]) == (0.5, None)
