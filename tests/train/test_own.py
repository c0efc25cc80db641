"""A run with a user's own network, encoding, rewards and starts gets all that ours gets."""

import importlib
import inspect
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from trefliki import TreflikiError
from trefliki.errors import ConfigError
from trefliki.train import Run, sweep, train
from trefliki.train.checkpoint import load_checkpoint

pytestmark = pytest.mark.usefixtures("short_grade")
NAMED = {"ppo.network": "mine:Mine", "ppo.observation": "mine:encode", "starts": "mine:late_game"}


@pytest.fixture(scope="module")
def mine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("code")
    shutil.copy(Path(__file__).with_name("own_code.py"), folder / "mine.py")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module("mine")


@pytest.fixture(scope="module")
def settings(small, mine):
    return (
        small
        | NAMED
        | {
            "ppo.rewards": {"capture": 0.1},
            "steps": 4096,
            "selection.every": 2048,
            "checkpoint_every": 1024,
        }
    )


@pytest.fixture(scope="module")
def run(settings, tmp_path_factory):
    before = torch.get_rng_state()
    finished = train("league", tmp_path_factory.mktemp("run"), overrides=settings, progress=False)
    assert torch.equal(before, torch.get_rng_state())
    return finished


def learner_in(folder):
    return load_checkpoint(folder / "checkpoint.safetensors")["learner"]


def test_run_is_played_without_torch_and_without_the_network(run, python, mine, tmp_path):
    (tmp_path / "theirs.py").write_text(inspect.getsource(mine.encode))
    code = f"""
        import sys; sys.modules["torch"] = None
        import trefliki.arena, trefliki.train
        run = trefliki.train.Run.load({str(run.folder)!r})
        agent = trefliki.load_agent(run.folder, observation="theirs:encode")
        then = run.results["greedy"]
        now = trefliki.arena.evaluate(agent, "greedy", rules=run.rules, games=12, seed=then.seed)
        print(run.agent.name, now.throws_per_game == then.throws_per_game, "mine" in sys.modules)
    """
    assert python(code) == "agent.onnx True False\n"
    assert Run.load(run.folder) == run


def test_run_that_its_callback_broke_off_resumes_exactly(run, settings, mine, tmp_path):
    def fail(point):
        if point.steps:
            raise LookupError

    things = {"ppo.network": mine.Mine, "ppo.observation": mine.encode, "starts": mine.late_game}
    with pytest.raises(LookupError):
        train("league", tmp_path, overrides=settings | things, callback=fail, progress=False)
    assert learner_in(tmp_path)["steps"] == 2048
    resumed = train(tmp_path / "config.toml", tmp_path, resume=True, progress=False)
    np.testing.assert_equal(learner_in(tmp_path), learner_in(run.folder))
    assert resumed.agent.read_bytes() == run.agent.read_bytes()


def test_callback_ends_a_run_as_a_finished_one(small, tmp_path):
    points = []

    def enough(point):
        points.append((point.steps, point.evaluation.win_rate))
        return point.steps > 0

    for resume in (False, True):
        run = train(
            "quick", tmp_path, overrides=small, callback=enough, resume=resume, progress=False
        )
        assert (run.steps, len(run.results)) == (4096, 4)
        assert [(point.steps, point.win_rate) for point in run.curve] == points


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda outputs: 1 / 0, "mine:Mine raised ZeroDivisionError"),
        (
            lambda outputs: (outputs[:, :3], outputs[:, 4]),
            r"mine:Mine must return logits of shape \(64, 4\)",
        ),
        (lambda outputs: (outputs[:, :4] * np.nan, outputs[:, 4]), "mine:Mine returned NaN"),
    ],
)
def test_fault_in_mid_run_is_named_and_leaves_the_checkpoint_whole(
    fault, message, settings, mine, tmp_path, monkeypatch
):
    monkeypatch.setattr(mine, "FAULTS", [])
    with pytest.raises(ConfigError, match=message):
        train(
            "league",
            tmp_path,
            overrides=settings,
            progress=False,
            callback=lambda point: point.steps and mine.FAULTS.append(fault),
        )
    assert learner_in(tmp_path)["steps"] == 2048


def test_later_run_starts_from_it_and_plays_against_it(run, settings, tmp_path):
    later = {
        "start_from": run.folder,
        "opponents": [run.agent],
        "learning_rate": 1e-9,
        "steps": 1024,
    }
    train("quick", tmp_path, overrides=settings | later, progress=False)
    kept = load_checkpoint(run.folder / "checkpoint.safetensors")["selector"]["kept"]["weights"]
    assert learner_in(tmp_path)["weights"]["network.layers.0.weight"] == pytest.approx(
        kept["layers.0.weight"], abs=1e-6
    )


def test_cluster_that_lacks_the_code_trains_the_same_agent(run, settings, cluster, tmp_path):
    sweep("league", {"seed": [0]}, tmp_path, overrides=settings, scheduler=cluster.address)
    assert (tmp_path / "setting-1-seed-0/agent.onnx").read_bytes() == run.agent.read_bytes()


def test_encoding_alone_gets_a_plain_network_and_rewards_steer_it(small, tmp_path):
    steps = {
        "steps": 40_000,
        "games": 256,
        "selection.every": 40_000,
        "selection.games": 2,
        "report_games": 600,
        "trace_decay": 0.0,
    }
    own = {"ppo.observation": lambda positions: positions.observe()[:, 190:]}
    runs = [
        train(
            {"rules": {"players": 2}},
            tmp_path / str(pay),
            overrides=small | steps | own | {"ppo.rewards.capture": pay},
            progress=False,
        )
        for pay in (-1, 1)
    ]
    shy, bold = (run.results["random"].captures_per_game for run in runs)
    assert bold > 1.5 * shy


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"ppo.rewards": {"captur": 1}}, "Did you mean 'capture'"),
        ({"rules.players": 3}, "under the same rules"),
        ({"ppo.network": "mine:Mien"}, "Did you mean 'Mine'"),
        ({"ppo.network": torch.nn.Linear(3, 4)}, "must be a class"),
        ({"ppo.network": lambda size: torch.nn.Linear(size, 4)}, "must return logits"),
        ({"ppo.shaping": 1}, "use ppo.rewards"),
    ],
)
def test_mistake_is_found_before_anything_is_written(overrides, message, settings, tmp_path):
    with pytest.raises(TreflikiError, match=message):
        train("quick", tmp_path / "run", overrides=settings | overrides)
    assert not (tmp_path / "run").exists()
