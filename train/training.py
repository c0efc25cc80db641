"""A training run from start to finish, whichever method learns."""

import time
import warnings
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from trefliki.agents.loading import is_path
from trefliki.agents.networks.agent_file import AGENT_FILE_NAME, write_agent_file
from trefliki.arena.entrants import enter
from trefliki.errors import ConfigError
from trefliki.game.rules import fair_share
from trefliki.machine import machine_memory
from trefliki.progress import progress_bar
from trefliki.stopping import RunStopped, signals_noted
from trefliki.storage.folders import locked_folder
from trefliki.train.checkpoint import load_checkpoint, save_checkpoint
from trefliki.train.config import Config, is_due
from trefliki.train.config_file import shareable
from trefliki.train.folder import (
    CHECKPOINT,
    CURVE,
    TENSORBOARD,
    check_folder,
    furnish,
    write_metrics,
)
from trefliki.train.learner import Learner, starting_file, torch_settings
from trefliki.train.logs import Log
from trefliki.train.plots import plot_curves
from trefliki.train.ppo.learner import PpoLearner
from trefliki.train.selection import Selector
from trefliki.train.td.learner import TdLearner
from trefliki.version import __version__

_LEARNERS: dict[str, type[PpoLearner | TdLearner]] = {"ppo": PpoLearner, "td": TdLearner}
_BYTES_PER_STEP = 1500  # What a rollout keeps of each, by either method.


class Training:
    """Making one checks everything that the config names, and writes nothing."""

    def __init__(self, config: Config, folder: Path, resume: bool) -> None:
        self._config, self._folder = config, folder
        _refuse_large_rollout(config)
        for key in config.idle_keys():
            warnings.warn(f"method = {config.method!r} ignores the config's {key}.", stacklevel=2)
        self.selector = Selector(config)
        method = _LEARNERS[config.method]
        saved = (
            load_checkpoint(folder / CHECKPOINT)
            if resume and (folder / CHECKPOINT).exists()
            else None
        )
        self._digests = _digests(config)
        if saved:
            _refuse_changed_agents(self._digests, saved["digests"])
            self.selector.restore(saved["selector"])
        # The kept agent has the network's shape, so a resumed run needs no start_from file.
        start = self.selector.kept if saved else starting_file(config, method.kind)
        self.learner: Learner = method(config, start)
        self.seconds = 0.0
        if saved:
            self.learner.restore(saved["learner"])
            self.seconds = saved["seconds"]

    def run(self, progress: bool) -> None:
        config, learner = self._config, self.learner
        with (
            signals_noted() as signals,
            torch_settings(config.threads),
            closing(Log(self._folder / TENSORBOARD, learner.steps)) as log,
            progress_bar("Training", config.steps, progress) as report,
        ):
            if learner.steps:
                self._publish()  # The run may have been killed right after its checkpoint.
            else:
                self._measure({}, log)
            while learner.steps < config.steps:
                before, began = learner.steps, time.perf_counter()
                figures = learner.improve()
                self.seconds += (spent := time.perf_counter() - began)
                self._refuse_divergence()
                log.add(figures | {"time/fps": (learner.steps - before) / spent}, learner.steps)
                finished = learner.steps >= config.steps
                if finished or is_due(config.selection.every, before, learner.steps):
                    self._measure(figures, log)
                report(learner.steps, self._note(figures))
                if finished or signals or is_due(config.checkpoint_every, before, learner.steps):
                    self._save(log)
                    if signals and not finished:
                        raise RunStopped(self._folder, learner.steps, signals[0])

    def _measure(self, figures: dict[str, float], log: Log) -> None:
        steps, figures = self.learner.steps, {"seconds": round(self.seconds, 2), **figures}
        measured = self.selector.measure(self.learner.agent_file(), steps, figures)
        log.add({f"selection/{name}": value for name, value in measured.items()}, steps)

    def _note(self, figures: dict[str, float]) -> str:
        against = Path(self._config.selection.against).name
        note = f"wins {self.selector.curve[-1]['win_rate']:.1%} against {against}"
        if "train/win_rate" in figures:
            note += f", {figures['train/win_rate']:.1%} in training"
        return note

    def _refuse_divergence(self) -> None:
        if not all(
            np.isfinite(array).all() for array in self.learner.agent_file().weights.values()
        ):
            raise ConfigError(
                f"Training diverged at step {self.learner.steps:,}: its weights are no longer "
                "finite. Start a new run with a lower learning_rate."
            )

    def _save(self, log: Log) -> None:
        """The checkpoint is the truth. The other files follow from it, and are written after it."""
        log.flush()
        state = {
            "learner": self.learner.state(),
            "selector": self.selector.state(),
            "seconds": self.seconds,
            "digests": self._digests,
        }
        save_checkpoint(self._folder / CHECKPOINT, state)
        self._publish()

    def _publish(self) -> None:
        config, selector = self._config, self.selector
        training = {
            "steps": selector.kept_steps,
            "version": __version__,
            "config": shareable(config),
        }
        kept = replace(selector.kept, training=training)
        write_agent_file(self._folder / AGENT_FILE_NAME, kept, half=config.half_precision)
        write_metrics(self._folder, selector.curve)
        title = f"Against {Path(config.selection.against).name}, with 95% intervals"
        plot_curves(
            self._folder / CURVE, {config.method: selector.curve}, title, {fair_share(config.rules)}
        )


def _refuse_large_rollout(config: Config) -> None:
    steps, most = config.games * config.rollout, machine_memory() // _BYTES_PER_STEP
    if steps > most:
        raise ConfigError(
            f"games times rollout is {steps:,} steps, and this machine's memory holds {most:,}. "
            "Lower either."
        )


def _digests(config: Config) -> list[tuple[str, str | None]]:
    """The agent files that a run goes on using. A user's own code may be mended in mid-run."""
    files = filter(is_path, config.agent_specs(but="start_from"))
    return [(Path(spec).name, enter(spec, config.rules)[1].sha256) for spec in files]


def _refuse_changed_agents(now: list[tuple[str, str | None]], then: list[list[str | None]]) -> None:
    for name, digest in now:
        if digest not in [earlier for _, earlier in then]:
            raise ConfigError(
                f"The agent {name} has changed since this run began. "
                "Put the earlier file back, or start a new run."
            )


def run_training(config: Config, folder: Path, resume: bool, progress: bool) -> Training:
    # Nothing is created until the config has proved sound, and nothing is read without the lock.
    fresh = None if resume else Training(config, folder, resume)
    with locked_folder(folder):
        check_folder(folder, config, resume)
        training = fresh or Training(config, folder, resume)
        furnish(folder, config)
        training.run(progress)
    return training
