import csv
import json
import re
import resource
import shutil
import signal
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from trefliki import TreflikiError
from trefliki.train import Run, train
from trefliki.train.checkpoint import load_checkpoint
from trefliki.train.config_file import load_config
from trefliki.train.logs import Log

pytestmark = pytest.mark.usefixtures("short_grade")


@pytest.fixture(scope="module")
def settings(small):
    return small | {"steps": 20_480, "selection.every": 10_240, "ppo.shaping": 0.5}


@pytest.fixture(scope="module")
def left_alone(settings, tmp_path_factory):
    """What a run of each config ends with when nothing stops it."""
    ends = {}

    def end(config):
        if config not in ends:
            folder = tmp_path_factory.mktemp(config)
            ends[config] = end_of(train(config, folder, overrides=settings, progress=False).folder)
        return ends[config]

    return end


@pytest.fixture
def training(start, wait_for, settings, tmp_path):
    """Starts `trefliki train` into `run`, and returns the process at its first checkpoint."""

    def begin(config):
        sets = (f"--set={key}={value}" for key, value in settings.items())
        process = start("trefliki", "train", config, "--out", "run", *sets)
        wait_for(lambda: (tmp_path / "run/curve.png").exists() or process.poll() is not None)
        return process

    return begin


def end_of(folder):
    metrics = list(csv.DictReader((folder / "metrics.csv").read_text().splitlines()))
    logged = EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("train/learning_rate")
    return {
        "learner": load_checkpoint(folder / "checkpoint.safetensors")["learner"],
        "agent": (folder / "agent.safetensors").read_bytes(),
        "metrics": [row | {"seconds": None} for row in metrics],
        "log": [(event.step, event.value) for event in logged],
    }


def resumed(folder):
    return end_of(train(folder / "config.toml", folder, resume=True, progress=False).folder)


@pytest.mark.parametrize(
    ("config", "stop"),
    [
        ("league", signal.SIGINT),
        ("ppo", signal.SIGKILL),
        ("expert", signal.SIGTERM),
    ],
)
def test_stopped_run_ends_as_one_left_alone(config, stop, training, left_alone, tmp_path):
    process = training(config)
    process.send_signal(stop)
    said = process.communicate()[1]
    steps = load_checkpoint(tmp_path / "run/checkpoint.safetensors")["learner"]["steps"]
    assert steps < 20_480
    if stop != signal.SIGKILL:
        assert process.returncode == 128 + stop
        assert f"Stopped. The run is saved at step {steps:,}" in said
        assert "Traceback" not in said
    np.testing.assert_equal(resumed(tmp_path / "run"), left_alone(config))


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Only Linux limits a running process.")
def test_full_disk_loses_only_the_work_since_the_checkpoint(training, left_alone, tmp_path):
    process = training("ppo")
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (200_000, 200_000))
    said = process.communicate()[1]
    assert process.returncode == 2
    assert "Cannot write run/checkpoint.safetensors" in said
    assert "Traceback" not in said
    np.testing.assert_equal(resumed(tmp_path / "run"), left_alone("ppo"))


def test_log_drops_what_a_killed_run_wrote_after_its_checkpoint(tmp_path, monkeypatch):
    for start, value in ((0, 0.25), (1, 0.5)):
        with monkeypatch.context() as patch:
            patch.setattr("time.time", lambda start=start: 2e9 + start)
            with closing(Log(tmp_path, start)) as log:
                for steps in range(start + 1, 4):
                    log.add({"figure": value}, steps)
    logged = EventAccumulator(str(tmp_path)).Reload().Scalars("figure")
    assert [(event.step, event.value) for event in logged] == [(1, 0.25), (2, 0.5), (3, 0.5)]


def test_second_process_is_refused_and_a_broken_log_gets_one_message(training, tmp_path):
    process = training("ppo")
    process.send_signal(signal.SIGSTOP)
    with pytest.raises(TreflikiError, match="Another process is working in"):
        resumed(tmp_path / "run")

    [log] = (tmp_path / "run/tensorboard").iterdir()
    log.unlink()
    log.mkdir()
    process.send_signal(signal.SIGCONT)
    said = process.communicate()[1]
    assert process.returncode == 2
    assert "Cannot write run/tensorboard" in said
    assert "Traceback" not in said


def test_resume_refuses_an_agent_file_that_has_changed(small, tmp_path):
    rival = train("quick", tmp_path / "rival", overrides=small, progress=False).agent
    train("quick", tmp_path / "run", overrides=small | {"opponents": [rival]}, progress=False)
    rival.write_bytes((tmp_path / "run/agent.safetensors").read_bytes())
    with pytest.raises(TreflikiError, match="has changed since this run began"):
        resumed(tmp_path / "run")


def test_resume_refuses_what_it_cannot_continue(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TreflikiError, match="no run to resume"):
        train("quick", resume=True)
    train("quick", tmp_path, overrides=small, progress=False)
    with pytest.raises(TreflikiError, match="seed was 0 and is now 1"):
        train("quick", tmp_path, overrides=small | {"seed": 1}, resume=True)
    checkpoint = tmp_path / "checkpoint.safetensors"
    content = bytearray(checkpoint.read_bytes())
    content[-100] ^= 1
    checkpoint.write_bytes(content)
    with pytest.raises(TreflikiError, match="checksum does not match"):
        resumed(tmp_path)


@pytest.mark.parametrize("file", ["versions.json", "checkpoint.safetensors"])
def test_folder_of_a_later_release_asks_for_an_upgrade(file, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "promises/samples/run-1", tmp_path / "run")
    content = (folder / file).read_bytes()
    (folder / file).write_bytes(re.sub(rb'("format_version": ?"?)1', rb"\g<1>9", content, count=1))
    with pytest.raises(TreflikiError, match=r"format_version is 9.*Upgrade trefliki"):
        Run.load(folder)


@pytest.mark.parametrize(
    ("name", "then"),
    [("league", "recipes-0.1/league"), ("quick", "recipes-0.2/quick")],
)
def test_run_begun_with_an_earlier_recipe_resumes_by_its_name(name, then, small, tmp_path):
    recipe = Path(__file__).parents[2] / f"tests/promises/samples/{then}.toml"

    def fail(point):
        if point.steps:
            raise LookupError

    with pytest.raises(LookupError):
        train(recipe, tmp_path, overrides=small, callback=fail, progress=False)
    assert train(name, tmp_path, overrides=small, resume=True, progress=False).steps == 8192
    assert load_config(tmp_path / "config.toml") == load_config(recipe, small)


def test_resume_never_overwrites_an_agent_whose_checkpoint_is_gone(small, tmp_path):
    run = train("quick", tmp_path, overrides=small, progress=False)
    (tmp_path / "checkpoint.safetensors").unlink()
    with pytest.raises(TreflikiError, match="would overwrite that agent"):
        resumed(tmp_path)
    assert [point.win_rate for point in Run.load(tmp_path).curve] == [
        point.win_rate for point in run.curve
    ]


@pytest.mark.parametrize("written_as", ["{}", "C:\\Users\\Ola\\project\\rival"])
def test_run_resumes_after_moving_with_its_opponent(small, tmp_path, written_as):
    rival = shutil.copytree(
        Path(__file__).parents[1] / "promises/samples/run-1", tmp_path / "A/rival"
    )
    train(
        "quick",
        tmp_path / "A/run",
        overrides=small | {"opponents": [rival], "steps": 1024},
        progress=False,
    )
    config = (tmp_path / "A").rename(tmp_path / "B") / "run/config.toml"
    text = config.read_text("utf-8").replace(
        json.dumps(str(rival)), json.dumps(written_as.format(rival))
    )
    config.write_text(text, "utf-8")
    assert train(config, config.parent, resume=True, progress=False).steps == 1024
