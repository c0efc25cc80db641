import csv
import re
import shutil
import signal
from pathlib import Path

import numpy as np
import pandas
import pytest

from trefliki import TreflikiError
from trefliki.train import Sweep, sweep
from trefliki.train.across_seeds import mean_and_interval, student_quantile
from trefliki.train.ppo.learner import PpoLearner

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
        ({"opponents": ["random", "perfect"]}, "solve --pawns 4"),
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


def test_failed_run_is_named_and_the_rest_go_on(settings, tmp_path):
    (tmp_path / "Thumbs.db").touch()
    with pytest.warns(UserWarning, match="setting-1-seed-0 failed"):
        result = sweep(
            "quick",
            {"learning_rate": np.array([1e30, 1e-3])},
            tmp_path,
            overrides=settings,
            progress=False,
        )
    assert [(one.mean is None, bool(one.failed)) for one in result.settings] == [
        (True, True),
        (False, False),
    ]
    assert re.search("setting-1-seed-0 failed: .*diverged", str(result))
    assert Sweep.load(tmp_path) == result
    with (tmp_path / "sweep.csv").open(encoding="utf-8") as file:
        assert next(csv.DictReader(file))["setting"] == "learning_rate=1e+30"
    assert pandas.read_csv(tmp_path / "sweep.csv")["mean"][1] == result.settings[1].mean


@pytest.mark.parametrize("key", ["opponents", "selection.against", "start_from"])
def test_sweep_never_mixes_runs_that_met_different_agents(key, local, settings, tmp_path):
    overrides = settings | {
        key: shutil.copy(AGENT_FILE, tmp_path / "best.safetensors"),
        "steps": 1024,
    }
    sweep("quick", {"seed": [0]}, tmp_path / "sweep", overrides=overrides, progress=False)
    shutil.copy(Path(local.folder, "setting-1-seed-0/agent.safetensors"), overrides[key])
    with pytest.raises(TreflikiError, match=r"best\.safetensors has changed"):
        sweep("quick", {"seed": [0, 1]}, tmp_path / "sweep", overrides=overrides, progress=False)


def test_stop_in_a_runs_last_rollout_stops_the_sweep(settings, tmp_path, monkeypatch):
    def improve(learner, real=PpoLearner.improve):
        signal.raise_signal(signal.SIGINT)
        return real(learner)

    monkeypatch.setattr(PpoLearner, "improve", improve)
    with pytest.raises(KeyboardInterrupt):
        sweep(
            "quick",
            {"seed": [0, 1]},
            tmp_path,
            overrides=settings | {"steps": 1024},
            progress=False,
        )
    assert [path.parent.name for path in tmp_path.glob("*/checkpoint.safetensors")] == [
        "setting-1-seed-0"
    ]
