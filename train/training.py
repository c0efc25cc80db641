"""A training run from start to finish, whichever method learns."""

import math
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from trefliki.agents.networks.agent_file import file_content, file_in, write_agent_file
from trefliki.errors import AgentError, ConfigError, FolderError
from trefliki.game.rules import fair_share
from trefliki.storage.folders import locked_folder
from trefliki.support.machine import machine_memory
from trefliki.support.progress import progress_bar
from trefliki.support.stopping import DeferredStop, note_on_stop
from trefliki.train.checkpoint import SIZE_LIMIT, Saved, load_checkpoint, save_checkpoint
from trefliki.train.config import Config, is_due
from trefliki.train.config_file import config_text, shareable
from trefliki.train.curve import Point, write_metrics
from trefliki.train.digests import digests, refuse_changed_agents, start_digest
from trefliki.train.folder import CHECKPOINT, CURVE, TENSORBOARD, check_folder, furnish
from trefliki.train.learner import Learner, starting_file, torch_settings
from trefliki.train.logs import Log
from trefliki.train.plots import save_curves
from trefliki.train.ppo.learner import PpoLearner
from trefliki.train.selection import Selector
from trefliki.train.td.learner import TdLearner
from trefliki.version import __version__

Callback = Callable[[Point], Any]

_LEARNERS: dict[str, type[PpoLearner | TdLearner]] = {"ppo": PpoLearner, "td": TdLearner}
_BYTES_PER_STEP = 250  # What a rollout keeps of each, beside its observation.
_MOST_POINTS = 20_000


class Training:
    """Making one checks everything that the config names, and writes nothing."""

    def __init__(self, config: Config, saved: Saved | None = None) -> None:
        self._config = config
        _refuse_too_much(config)
        for key in config.idle_keys():
            warnings.warn(f"method = {config.method!r} ignores the config's {key}.", stacklevel=2)
        self.selector, method = Selector(config), _LEARNERS[config.method]
        # What a checkpoint holds beside the learner and the selector.
        self._about: Saved = {
            "seconds": 0.0,
            "figures": {},
            "ended": False,
            "digests": digests(config),
        }
        if saved:
            refuse_changed_agents(config, saved)
            self.selector.restore(saved["selector"])
            self._about = {name: saved[name] for name in (*self._about, "origin")}
        else:
            self._about["origin"] = start_digest(config)
        # The kept agent has the network's shape, so a resumed run needs no start_from file.
        start = self.selector.kept if saved else starting_file(config, method.kind(config))
        with torch_settings(config.threads):
            self.learner: Learner = method(config, start)
            if not saved:
                self._refuse_large_network()
            elif saved["learner"]["steps"]:
                self.learner.restore(saved["learner"])
        self.saved_steps: int | None = self.learner.steps if saved else None

    @property
    def seconds(self) -> float:
        return float(self._about["seconds"])

    def run(self, folder: Path, progress: bool, callback: Callback | None = None) -> None:
        """However it ends, all is saved but for a rollout that was cut off."""
        config, learner, stop = self._config, self.learner, DeferredStop()
        self._folder, self._log = folder, Log(folder / TENSORBOARD, learner.steps)
        with (
            note_on_stop(self._what_is_kept),
            stop.deferring(aloud=progress),
            torch_settings(config.threads),
            progress_bar("Training", config.steps, progress) as report,
        ):
            if self.saved_steps is not None:
                self._publish()  # The run may have been killed right after its checkpoint.
            while True:
                try:
                    self._measure_if_due(callback)
                    report(learner.steps, self._note())
                    stop.raise_if_requested()
                except BaseException:
                    self._save()
                    raise
                if self._is_over() or is_due(
                    config.checkpoint_every, self.saved_steps or 0, learner.steps
                ):
                    self._save()
                if self._is_over():
                    break
                stop.patience = 5 + 2 * self._improve()
            if learner.steps and (how := self.selector.collapse(learner.agent_file())):
                warnings.warn(
                    f"Training has collapsed: {how}. The agent is that of step "
                    f"{self.selector.kept_steps:,}. Try a lower learning_rate.",
                    stacklevel=2,
                )

    def _is_over(self) -> bool:
        return bool(self._about["ended"]) or self.learner.steps >= self._config.steps

    def _improve(self) -> float:
        """Returns the seconds that it took."""
        learner, before, began = self.learner, self.learner.steps, time.perf_counter()
        figures = self._about["figures"] = learner.improve()
        self._about["seconds"] += (spent := time.perf_counter() - began)
        if not learner.is_finite():
            raise ConfigError(
                f"Training diverged at step {learner.steps:,}: its weights are no longer finite. "
                "Start a new run with a lower learning_rate."
            )
        self._log.add(figures | {"time/fps": (learner.steps - before) / spent}, learner.steps)
        return spent

    def _measure_if_due(self, callback: Callback | None) -> None:
        steps, curve = self.learner.steps, self.selector.curve
        last = int(curve[-1]["steps"]) if curve else -1
        if last == steps or not (
            self._is_over() or is_due(self._config.selection.every, last, steps)
        ):
            return
        figures = {"seconds": round(self.seconds, 2), **self._about["figures"]}
        point = self.selector.measure(self.learner.agent_file(), steps, figures)
        self._log.add(
            {f"selection/{name}": curve[-1][name] for name in ("games", "win_rate", "low", "high")},
            steps,
        )
        if callback and (answer := callback(point)) is not None:
            self._about["ended"] = isinstance(answer, bool | np.bool_) and bool(answer)

    def _note(self) -> str:
        against, figures = Path(self._config.selection.against).name, self._about["figures"]
        note = f"wins {self.selector.curve[-1]['win_rate']:.1%} against {against}"
        return note + (
            f", {figures['train/win_rate']:.1%} in training" if "train/win_rate" in figures else ""
        )

    def _what_is_kept(self) -> str:
        if self.saved_steps is None:
            return "Nothing had been learnt yet."
        return f"The run is saved at step {self.saved_steps:,} in {self._folder}."

    def _save(self) -> None:
        """The checkpoint is the truth. The other files follow from it, and are written after it."""
        if self.selector.curve:
            state = {
                "learner": self.learner.state(),
                "selector": self.selector.state(),
                **self._about,
            }
            save_checkpoint(self._folder / CHECKPOINT, state)
            self.saved_steps = self.learner.steps
            self._publish()

    def _publish(self) -> None:
        config, selector = self._config, self.selector
        training = {
            "steps": selector.kept_steps,
            "version": __version__,
            "config": shareable(config),
        }
        kept = replace(selector.kept, training=training)
        write_agent_file(self._folder / kept.file_name, kept, half=config.half_precision)
        write_metrics(self._folder, selector.curve)
        curves = {str(config.method): [[Point.of(row, None) for row in selector.curve]]}
        title = f"Against {Path(config.selection.against).name}"
        save_curves(self._folder / CURVE, curves, title, {fair_share(config.rules)})

    def _refuse_large_network(self) -> None:
        try:
            size = len(file_content(self.learner.agent_file(), self._config.half_precision))
        except AgentError as problem:
            raise ConfigError(str(problem)) from problem
        # The weights, Adam's two averages, the kept agent, and snapshots that still play.
        if 2 * size * (5 + 2 * self._config.league.snapshots) > SIZE_LIMIT // 2:
            raise ConfigError("Such a checkpoint could not be read again. Keep fewer snapshots.")


def _refuse_too_much(config: Config) -> None:
    config_text(config)
    size = 4 * math.prod(config.encoding().shape_under(config.rules)) + _BYTES_PER_STEP
    steps, most = config.games * config.rollout, machine_memory() // size
    if steps > most:
        raise ConfigError(
            f"games times rollout is {steps:,} steps, and this machine's memory holds {most:,}. "
            "Lower either."
        )
    if config.steps // max(config.selection.every, steps) > _MOST_POINTS:
        raise ConfigError(f"A run's curve holds {_MOST_POINTS:,} points. Raise selection.every.")


def run_training(
    config: Config,
    folder: Callable[[], Path],
    resume: bool,
    progress: bool,
    callback: Callback | None = None,
) -> Path:
    """`folder` is asked for once the config has proved sound, since it may create one."""
    fresh = None if resume else Training(config)
    with locked_folder(folder()) as path:  # Nothing is read without the lock.
        check_folder(path, config, resume)
        training = fresh or Training(config, _checkpoint_in(path))
        furnish(path, config)
        training.run(path, progress, callback)
    return path


def _checkpoint_in(folder: Path) -> Saved | None:
    if (folder / CHECKPOINT).exists():
        return load_checkpoint(folder / CHECKPOINT)
    if file_in(folder).exists():
        raise FolderError(
            f"{folder} has an agent but no checkpoint, so resuming would overwrite that agent. "
            "Restore the checkpoint, or begin a new run from the agent with the key start_from."
        )
    return None
