import csv
import json
import re
import shutil
import signal
from functools import partial
from pathlib import Path

import numpy as np
import pandas
import pytest

from trefliki import Positions, Rules, TreflikiError
from trefliki.train import Run, Sweep, sweep, train
from trefliki.train.across_seeds import interval_of_mean
from trefliki.train.config_file import load_config
from trefliki.train.folder import describe_run
from trefliki.train.marks import RunMarks
from trefliki.train.ppo.learner import PpoLearner
from trefliki.train.sweeps.grid import checked_values, grid_of
from trefliki.train.sweeps.job import Job
from trefliki.train.sweeps.remote import Parcel

AGENT_FILE = Path(__file__).parents[1] / "promises/samples/run-1/agent.safetensors"
OVER = {"seed": [0, 1], "learning_rate": [1e-3, 1e-2]}


@pytest.fixture(scope="module")
def settings(small):
    agents = {"opponents": [AGENT_FILE], "selection.against": AGENT_FILE}
    return small | {"steps": 2048, "report_games": 200} | agents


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


def test_run_of_a_sweep_is_the_run_that_train_makes(local, settings, tmp_path):
    overrides = settings | {"seed": 1, "learning_rate": 1e-2, "threads": 1}
    alone = train("quick", tmp_path, overrides=overrides, progress=False)
    inside = Run.load(Path(local.folder, "setting-2-seed-1"))
    assert inside.agent.read_bytes() == alone.agent.read_bytes()
    assert [one.wins for one in inside.results.values()] == [
        one.wins for one in alone.results.values()
    ]
    assert inside.exam.win_rate == alone.exam.win_rate == local.settings[1].exams[1]


def test_table_has_a_grade_at_any_table_and_the_fair_share_where_it_varies(local, tiny, tmp_path):
    shared = {key: value for key, value in tiny.items() if key != "rules.players"}
    result = sweep("quick", {"rules.players": [3, 4]}, tmp_path, overrides=shared, progress=False)
    assert re.search(r"players=3 .* 33\.3% .*\n.*players=4 .* 25\.0% ", str(result))
    assert "master@lookahead=1." in str(result)
    assert "Fair share" not in str(local)
    run = Run.load(tmp_path / "setting-2-seed-0")
    assert run.exam.rules == run.rules
    assert 0.05 < run.exam.win_rate < 0.25
    assert pandas.read_csv(tmp_path / "sweep.csv")["exam"][1] == pytest.approx(run.exam.win_rate)


def test_runs_of_an_earlier_release_get_their_reports(tmp_path):
    folder = shutil.copytree(AGENT_FILE.parents[1] / "sweep-1", tmp_path / "sweep")
    run = folder / "setting-1-seed-0"
    before = {path: path.read_bytes() for path in run.iterdir()}
    assert Run.load(run).exam is None
    assert "allow for the seeds alone" in str(Sweep.load(folder))
    [setting] = sweep(run / "config.toml", {"seed": [0]}, folder, progress=False).settings
    assert setting.exams == [Run.load(run).exam.win_rate]
    assert {path: path.read_bytes() for path in before} == before


def load(setting, values):
    return load_config("quick", values)


def scaled(positions, by):
    return positions.sides / by


@pytest.mark.usefixtures("short_grade")
def test_sweep_tells_partials_apart(tiny, tmp_path):
    def over(*scales):
        values = {"ppo.observation": [partial(scaled, by=by) for by in scales]}
        return sweep("quick", values, tmp_path, overrides=tiny, resume=True, progress=False)

    first, second = over(1, 43).settings
    assert (first.label[-12:], second.label[-13:]) == ("scaled(by=1)", "scaled(by=43)")
    assert (first.runs, second.runs) == (["setting-1-seed-0"], ["setting-2-seed-0"])
    with pytest.raises(TreflikiError, match=r"ppo\.observation was .*by=1.* and is now .*by=43"):
        over(43, 1)

    stored = tmp_path / "setting-2-seed-0/config.toml"
    with pytest.raises(TreflikiError, match=r"scaled\(by=43\).* cannot be imported"):
        train(stored, tmp_path / "again")
    again = {"ppo.observation": partial(scaled, by=43)}
    assert train(stored, stored.parent, overrides=again, resume=True, progress=False).exam


class Scaled:
    def __init__(self, by):
        self.by = by

    def __call__(self, positions):
        return positions.sides / self.by


def drawn_from(positions, count, rng):
    return positions[rng.integers(len(positions), size=count)]


def start_with(pawn):
    return Positions.from_arrays(Rules(2), [[[pawn, -1, -1, -1], [-1] * 4]], dice=2)


@pytest.mark.parametrize(
    ("key", "make"),
    [
        ("ppo.observation", Scaled),
        ("ppo.observation", lambda by: partial(scaled, by=np.full(4, by))),
        ("ppo.observation", lambda by: lambda positions: positions.sides / by),
        ("starts", start_with),
        ("starts", lambda pawn: partial(drawn_from, start_with(pawn))),
    ],
    ids=["object", "array", "closure", "positions", "sampler"],
)
def test_things_of_one_name_are_different_settings(key, make, tmp_path):
    grid = grid_of(load, {key: [make(1), make(2)]}, {}, "quick")
    [first], [second] = grid.values()
    describe_run(tmp_path, first)
    RunMarks.of(first).write(tmp_path)

    Job(first, RunMarks.of(first), tmp_path).check(resume=True)
    (tmp_path / "result.json").touch()  # It marks the run as trained.
    with pytest.raises(TreflikiError, match=r"has changed|conflicts"):
        Job(second, RunMarks.of(second), tmp_path).check(resume=True)
    with pytest.raises(TreflikiError, match="different values"):
        grid_of(load, {key: [make(1)] * 2}, {}, "quick")


def test_cluster_trains_the_same_agents(local, settings, cluster, tmp_path):
    remote = sweep("quick", OVER, tmp_path, overrides=settings, scheduler=cluster.address)
    assert remote.settings == local.settings
    agent = "setting-2-seed-1/agent.safetensors"
    assert (tmp_path / agent).read_bytes() == Path(local.folder, agent).read_bytes()
    report = "setting-2-seed-1/report.json"
    theirs = (tmp_path / report).read_text("utf-8").replace(str(tmp_path), local.folder)
    assert json.loads(theirs) == json.loads(Path(local.folder, report).read_text("utf-8"))


def test_run_that_was_begun_here_goes_on_at_a_worker(tmp_path):
    folder = shutil.copytree(AGENT_FILE.parents[1] / "run-3", tmp_path / "run")
    config = load_config(folder / "config.toml")
    files, failure = Parcel.of(Job(config, RunMarks.of(config), folder)).run()
    assert failure is None
    # The table has the seconds that each point took, which a second try would not repeat.
    assert files["metrics.csv"].startswith((folder / "metrics.csv").read_bytes())


@pytest.mark.parametrize(
    ("over", "message"),
    [
        ({"opponents": ["random", "gredy"]}, "Unknown agent 'gredy'"),
        ({"opponents": ["random", "perfect"]}, "solve --pawns 4"),
        ({"seed": [1, 1.0]}, "different values for seed"),
        ({"learning_rate": [0.1, 0.1]}, "different values for learning_rate"),
        ({"device": ["cpu", "abacus"]}, "'abacus' does not work here"),
    ],
)
def test_mistake_in_a_later_run_is_found_before_the_first(over, message, tmp_path):
    with pytest.raises(TreflikiError, match=message):
        sweep("quick", over, tmp_path / "sweep")
    assert not (tmp_path / "sweep").exists()


def test_interval_across_seeds_is_students():
    rates = [0.5, 0.6, 0.7]
    intervals = [(rate - 0.01, rate + 0.01) for rate in rates]
    assert interval_of_mean(rates, intervals) == pytest.approx((0.3516, 0.8484), abs=1e-4)
    assert interval_of_mean(rates[:1], intervals[:1]) is None


def test_seeds_that_tie_are_no_surer_than_their_games():
    rates = [0.5] * 4
    intervals = [(0.4, 0.7)] * 4
    assert interval_of_mean(rates, intervals) == pytest.approx((0.45, 0.6))
    assert interval_of_mean(rates, intervals, same_games=True) == pytest.approx((0.4, 0.7))


@pytest.mark.usefixtures("short_grade")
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
@pytest.mark.usefixtures("short_grade")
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


def test_key_that_is_set_in_two_ways_is_refused_or_noticed():
    with pytest.raises(TreflikiError, match=r"varies ppo\.gamma twice"):
        checked_values({"ppo": [{"gamma": 0.5}, {"gamma": 0.6}], "ppo.gamma": [0.9]}, {})
    with pytest.warns(UserWarning, match=r"override of rules\.pawns is ignored"):
        checked_values({"rules": [Rules(2), Rules(3)]}, {"rules.pawns": 1})


def test_rules_as_values_are_labelled_briefly():
    grid = grid_of(load, {"rules": [Rules(2), Rules(3, 2)]}, {}, "quick")
    assert list(grid) == ["rules=(2 players)", "rules=(3 players, pawns=2)"]


def test_values_in_another_order_are_refused_with_a_cure_for_a_sweep(local, settings):
    over = OVER | {"learning_rate": OVER["learning_rate"][::-1]}
    with pytest.raises(TreflikiError, match="in their earlier order"):
        sweep("quick", over, local.folder, overrides=settings, progress=False)
