import csv
import errno
import gc
import json
import random
import weakref
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import trefliki
from trefliki.agents.networks.agent_file import read_agent_file, write_agent_file
from trefliki.agents.networks.kinds import agent_from
from trefliki.arena import evaluate
from trefliki.game.samples import sample_positions
from trefliki.train import Run, plot_curves, train
from trefliki.train.config_file import load_config
from trefliki.train.folder import new_folder
from trefliki.train.learner import make_learner
from trefliki.train.ppo.learner import PpoLearner
from trefliki.train.selection import Selector

pytestmark = pytest.mark.usefixtures("short_grade")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    short = {"steps": 200_000, "games": 256, "selection.every": 100_000}
    short |= {"report_games": 4000, "selection.games": 2000}
    return train("quick", tmp_path_factory.mktemp("run"), overrides=short, progress=False)


def test_short_run_clearly_beats_random(run):
    assert run.results["random"].interval[0] > 0.65


def test_critic_of_moves_beats_plain_ppo_on_the_same_steps(run, tmp_path):
    short = {"steps": 200_000, "games": 256, "selection.games": 2, "report_games": 2}
    plain = train("quick-plain", tmp_path, overrides=short, progress=False)
    assert run.exam.mean_loss_interval[1] < plain.exam.mean_loss_interval[0]


def test_trained_agent_plays_as_an_opponent(run):
    envs = gymnasium.make_vec("Trefliki-v0", num_envs=500, players=2, opponents=run.folder)
    infos, chance, rewards = envs.reset(seed=0)[1], np.random.default_rng(0), []
    for _ in range(100):
        actions = (infos["action_mask"] * (1 + chance.random((500, 4)))).argmax(axis=1)
        _, reward, ended, _, infos = envs.step(actions)
        rewards += reward[ended].tolist()
    assert np.mean(rewards) < -0.3


def test_run_folder_tells_how_it_went(run):
    assert load_config(run.folder / "config.toml").steps == 200_000
    packages = json.loads((run.folder / "versions.json").read_text())["packages"]
    assert packages["trefliki"] == trefliki.__version__
    first, *_, last = csv.DictReader((run.folder / "metrics.csv").read_text().splitlines())
    assert float(first["high"]) < float(last["low"]) < float(last["win_rate"])
    assert (run.folder / "curve.png").read_bytes().startswith(b"\x89PNG")
    logged = EventAccumulator(str(run.folder / "tensorboard")).Reload()
    assert logged.Scalars("selection/win_rate")[-1].value == pytest.approx(float(last["win_rate"]))


def test_earlier_run_is_never_overwritten(run, small, tmp_path, monkeypatch):
    with pytest.raises(trefliki.TreflikiError, match="holds an earlier run"):
        train("quick", run.folder)
    monkeypatch.chdir(tmp_path)
    folders = [train("quick", overrides=small, progress=False).folder for _ in range(2)]
    assert [folder.name for folder in folders] == ["quick-1", "quick-2"]


def test_run_starts_from_and_plays_against_an_earlier_agent(run, small, tmp_path):
    earlier = {"start_from": run.folder, "opponents": [run.agent], "learning_rate": 1e-9}
    later = train("quick", tmp_path, overrides=small | earlier, progress=False)
    then, now = read_agent_file(run.agent), read_agent_file(later.agent)
    assert all(np.allclose(now.weights[name], then.weights[name], 0, 1e-6) for name in then.weights)
    assert str(run.folder) not in json.dumps(now.training)


def test_selection_keeps_the_latest_checkpoint_that_is_not_measurably_worse(run):
    selector = Selector(load_config("quick", {"selection.games": 2000}))
    good, bad = read_agent_file(run.agent), read_agent_file(run.agent)
    bad.weights["scorer.1.weight"] *= -1
    for steps, file in enumerate([bad, good, good, bad]):
        selector.measure(file, steps, {"seconds": 0})
    assert selector.kept_steps == 2


def test_rollout_is_freed_without_waiting_for_the_garbage_collector(small):
    learner = PpoLearner(load_config("quick-plain", small), None)
    observed = []

    def observe(real=learner.league.observe):
        observations = real()
        observed.append(weakref.ref(observations))
        return observations

    learner.league.observe = observe
    gc.disable()
    try:
        learner.improve()
        last_of_rollout = observed[-1]
        learner.improve()
        assert last_of_rollout() is None
    finally:
        gc.enable()


def test_policy_samples_exactly_the_actions_in_the_mask(small):
    policy = PpoLearner(load_config("quick-plain", small), None).method.model.policy
    policy.rng = np.random.default_rng(0)
    for pawns in (1, 4):  # With one pawn, every game ends before the learner has a choice.
        venv = trefliki.sb3_vec_env(num_envs=64, players=2, pawns=pawns, seed=0)
        observations = torch.as_tensor(venv.reset())
        sampled = np.zeros((64, 4), bool)
        for _ in range(100):
            sampled[np.arange(64), policy(observations)[0]] = True
        assert (sampled == venv.action_masks()).all()


def test_value_network_learns_by_self_play_alone(tmp_path):
    short = {"steps": 400_000, "games": 128, "td.hidden": [32], "td.lookahead": 0}
    short |= {"rules.pawns": 2, "selection.games": 200, "report_games": 2}
    run = train("expert", tmp_path, overrides=short | {"td.other_rules": 0}, progress=False)
    exact = evaluate(run.agent, "perfect", rules=run.rules, games=2000).against_perfect
    assert exact.interval[0] > 0.46  # `heuristic` wins 44%.


def test_value_network_learns_the_differences_between_a_teachers_moves(tmp_path):
    short = {"steps": 150_000, "games": 512, "batch_size": 256, "td.hidden": [32]}
    short |= {"rules.pawns": 2, "td.lookahead": 0, "selection.games": 200, "report_games": 2}
    run = train("master", tmp_path, overrides=short, progress=False)
    exact = evaluate(run.agent, "perfect", rules=run.rules, games=2000).against_perfect
    assert exact.interval[0] > 0.48


def test_widened_network_starts_with_the_same_chances_and_learns_in_its_new_units(small):
    config = load_config("master-3", small)
    learner = make_learner(config)
    expert = trefliki.load_agent("expert").for_rules(config.rules)
    positions = sample_positions(config.rules, 50)
    wide = learner.agent_file()
    assert wide.weights["value.1.weight"].shape == (256, 64)
    assert agent_from(wide, "wide").looking_ahead(0).chances(positions) == pytest.approx(
        expert.looking_ahead(0).chances(positions), abs=1e-6
    )
    learner.improve()
    assert learner.agent_file().weights["value.1.weight"][128:, :32].any()

    resumed = make_learner(config, kept=wide)  # It is not widened again.
    resumed.restore(learner.state())
    assert resumed.improve() == learner.improve()


@pytest.mark.parametrize(("config", "players"), [("ppo", 3), ("league", 4), ("expert", 3)])
def test_seed_fixes_a_run_and_global_generators_are_left_alone(config, players, small, tmp_path):
    def global_states():
        return random.getstate(), repr(np.random.get_state()), torch.get_rng_state().tolist()  # noqa: NPY002

    def weights(name, seed):
        overrides = small | {"seed": seed, "rules.players": players, "steps": 2048}
        run = train(config, tmp_path / name, overrides=overrides, progress=False)
        return [array.tolist() for _, array in sorted(read_agent_file(run.agent).weights.items())]

    before = global_states()
    assert weights("first", 1) == weights("again", 1) != weights("other", 2)
    assert global_states() == before


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"rollout": 1e12}, "games times rollout"),
        ({"method": "td", "games": 1e12}, "games times rollout"),
        ({"device": "abacus"}, "device = 'abacus' does not work here"),
        ({"opponents": ["heuristik"]}, "Did you mean 'heuristic'"),
        ({"opponents": []}, "nobody to play"),
        ({"ppo.coach": "greedy"}, "'greedy' knows no winning chances"),
        ({"method": "td", "td.teacher": "expert", "td.other_rules": 0.2}, "Set td.other_rules=0"),
        ({"start_from": "expert"}, "is not a scorer network"),
        ({"report_games": 1e15}, "report_games = .* is wrong"),
        ({"ppo.clip_range": 1e39}, "clip_range = .* is wrong"),
        ({"ppo.scorer": [4096] * 6}, "the limit is 256 MiB"),
        ({"opponents": ["random"] * 9000}, "could not be read again"),
        ({"steps": 1e12, "selection.every": 1}, "Raise selection.every"),
    ],
)
def test_mistake_is_found_before_anything_is_written(overrides, message, tmp_path):
    with pytest.raises(trefliki.TreflikiError, match=message):
        train("quick", tmp_path / "run", overrides=overrides)
    assert not (tmp_path / "run").exists()


def test_run_loads_prints_and_plots(run):
    loaded = Run.load(str(run.folder))
    assert loaded == run
    assert f"{run.results['random'].win_rate:.2%}" in str(loaded)
    figure = plot_curves({"$one$": run, "_three": [run, run.folder, loaded]})
    rates = [point.win_rate for point in run.curve]
    assert [line.get_ydata().tolist() for line in figure.axes[0].lines[:2]] == [
        rates,
        pytest.approx(rates),
    ]
    assert [text.get_text() for text in figure.axes[0].get_legend().texts][1] == "_three"
    assert plot_curves({"A": run}, figure.axes[0], x="seconds") is figure


def test_selection_measures_the_agent_as_it_ships(small, tmp_path):
    run = train(
        "expert",
        tmp_path,
        overrides=small | {"steps": 1024, "league.snapshot_every": 10**6},
        progress=False,
    )
    point = run.curve[-1].evaluation
    again = evaluate(run.agent, rules=run.rules, games=point.games, seed=point.seed)
    assert (again.wins, again.throws_per_game) == (point.wins, point.throws_per_game)


@pytest.mark.parametrize("config", ["quick", "league-plain", "expert"])
def test_collapse_gets_a_notice(config, small, tmp_path):
    wild = {"learning_rate": 10, "half_precision": False}
    with pytest.warns(UserWarning, match="Training has collapsed"):
        train(config, tmp_path, overrides=small | wild, progress=False)


def test_run_starts_from_a_scorer_without_a_critic(run, small, tmp_path):
    file = read_agent_file(run.agent)
    weights = {name: one for name, one in file.weights.items() if not name.startswith("critic")}
    write_agent_file(tmp_path / "bare.safetensors", replace(file, weights=weights))
    later = train(
        "quick", tmp_path / "run", overrides=small | {"start_from": tmp_path / "bare.safetensors"}
    )
    assert later.curve[0].win_rate > 0.45


def test_spreadsheet_that_holds_the_metrics_does_not_stop_the_run(small, tmp_path, monkeypatch):
    def as_on_windows(scratch, target, replace=Path.replace):
        if target.suffix == ".csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(scratch, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.warns(UserWarning, match=r"metrics\.csv.*goes on without it"):
        assert train("quick", tmp_path, overrides=small, progress=False).steps == 8192


def test_runs_that_start_together_get_a_folder_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("trefliki.train.folder._latest", lambda name: 0)  # Each looked first.
    assert [new_folder("quick").name for _ in range(2)] == ["quick-1", "quick-2"]
