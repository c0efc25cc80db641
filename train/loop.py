"""The training loop, whichever method learns: improve, measure, save, and go round again."""

import gc
import math
import time
import warnings
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from trefliki.agents.marks import is_unchanged
from trefliki.agents.networks.agent_file import AgentFile, file_content, file_in, write_agent_file
from trefliki.errors import AgentError, ArgumentError, ConfigError, FolderError, TreflikiError
from trefliki.inputs.checks import as_array
from trefliki.inputs.messages import shown
from trefliki.rules.rules import fair_share
from trefliki.system.limits import refuse_beyond_memory
from trefliki.system.progress import progress_bar
from trefliki.system.stopping import DeferredStop, note_on_stop
from trefliki.train.checkpoint import SIZE_LIMIT, Saved, load_checkpoint, save_checkpoint
from trefliki.train.config import Config, is_due
from trefliki.train.config_file import config_text, shareable
from trefliki.train.curve import Point, Row, point_of, write_metrics
from trefliki.train.folder import AGENTS, CHECKPOINT, CURVE, TENSORBOARD, agent_path
from trefliki.train.learner import make_learner, torch_settings, torch_threads
from trefliki.train.logs import Log
from trefliki.train.marks import (
    STATELESS,
    agent_digests,
    marks_of_starts,
    refuse_changed_agents,
    start_digest,
)
from trefliki.train.plots import save_curves
from trefliki.train.selection import Selector
from trefliki.version import __version__

_BYTES_PER_STEP = 250  # What a rollout keeps of each, beside its observation.
_MOST_POINTS = 20_000
_SECONDS_BETWEEN_PLOTS = 60
_LEAST_PATIENCE = 5  # Seconds that a request to stop waits for the end of an update.


class TrainingLoop:
    """A learner, and the state of its run.

    Making one loads and checks everything that the config names, and writes nothing.
    """

    def __init__(self, config: Config, checkpoint: Saved | None = None) -> None:
        _refuse_too_large_run(config)
        self._config = config
        self._selector = Selector(config)
        self._starts_marks = marks_of_starts(config)
        self._seconds = 0.0  # Spent on learning.
        self._figures: Row = {}  # Of the last update.
        self._ended_by_callback = False
        self._saved_steps: int | None = None
        self._plotted_at: float | None = None

        with torch_settings(torch_threads(config)):
            if checkpoint is None:
                self._begin()
            else:
                self._restore(checkpoint)

    @classmethod
    def resuming(cls, config: Config, folder: Path) -> "TrainingLoop":
        """Go on from a folder's checkpoint, or from the start if the run never got that far."""
        if (folder / CHECKPOINT).exists():
            return cls(config, load_checkpoint(folder / CHECKPOINT))
        if file_in(folder).exists():
            raise FolderError(
                f"{folder} has an agent but no checkpoint, so resuming would overwrite that agent. "
                "Restore the checkpoint, or begin a new run from the agent with the key start_from."
            )
        return cls(config)

    def run(
        self, folder: Path, progress: bool, callback: Callable[[Point], Any] | None = None
    ) -> None:
        """Train to the end. However that comes, all is saved but for an update that was cut off."""
        stop = DeferredStop()
        with (
            note_on_stop(lambda: self._what_is_saved(folder)),
            stop.deferring(aloud=progress),
            closing(Log(folder / TENSORBOARD, self._learner.steps)) as log,
            torch_settings(torch_threads(self._config)),
            progress_bar("Training", self._config.steps, progress) as show_progress,
        ):
            if self._saved_steps is not None:
                self._publish(folder)  # The run may have been killed right after its checkpoint.

            while True:
                # Between two updates the state is whole, so whatever stops us here can save it.
                try:
                    if self._is_measurement_due():
                        self._measure(folder, log, callback)
                    show_progress(self._learner.steps, self._status())
                    stop.raise_if_requested()
                except BaseException:
                    self._save(folder)
                    self._plot(folder)
                    raise

                if self._is_over():
                    break
                if self._is_checkpoint_due():
                    self._save(folder)
                    self._plot_now_and_then(folder)

                seconds = self._improve(log)
                stop.patience = _LEAST_PATIENCE + 2 * seconds

            self._save(folder)
            self._plot(folder)
            self._notice_collapse()

    def _begin(self) -> None:
        self._agent_digests = agent_digests(self._config)
        self._start_digest = start_digest(self._config)
        self._learner = make_learner(self._config)
        self._refuse_too_large_network()

    def _restore(self, checkpoint: Saved) -> None:
        refuse_changed_agents(self._config, checkpoint["digests"])
        if not is_unchanged(checkpoint["starts"], self._starts_marks):
            raise ConfigError(
                f"The starts deal other positions than they did when the run was saved. {STATELESS}"
            )
        self._agent_digests = checkpoint["digests"]
        self._start_digest = checkpoint["origin"]
        self._seconds = checkpoint["seconds"]
        self._figures = checkpoint["figures"]
        self._ended_by_callback = checkpoint["ended"]
        self._selector.restore(checkpoint["selector"])

        # The selected agent has the network's shape, so a resumed run needs no start_from file.
        self._learner = make_learner(self._config, self._selector.kept)
        if checkpoint["learner"]["steps"]:  # At step 0 that agent is all there is to restore.
            self._learner.restore(checkpoint["learner"])
        self._saved_steps = self._learner.steps

    def _is_over(self) -> bool:
        return self._ended_by_callback or self._learner.steps >= self._config.steps

    def _is_measurement_due(self) -> bool:
        if not self._selector.curve:
            return True
        measured = int(self._selector.curve[-1]["steps"])
        steps = self._learner.steps
        if measured == steps:
            return False
        return self._is_over() or is_due(self._config.selection.every, measured, steps)

    def _is_checkpoint_due(self) -> bool:
        return is_due(self._config.checkpoint_every, self._saved_steps or 0, self._learner.steps)

    def _improve(self, log: Log) -> float:
        """Play one rollout and learn from it. Returns the seconds that this took."""
        learner = self._learner
        steps_before = learner.steps
        began = time.perf_counter()
        self._figures = learner.improve()
        seconds = time.perf_counter() - began
        self._seconds += seconds

        if not learner.is_finite():
            raise ConfigError(
                f"Training diverged at step {learner.steps:,}: its weights are no longer finite. "
                "Start a new run with a lower learning_rate."
            )
        steps_a_second = (learner.steps - steps_before) / seconds
        log.add(self._figures | {"time/fps": steps_a_second}, learner.steps)
        return seconds

    def _measure(self, folder: Path, log: Log, callback: Callable[[Point], Any] | None) -> None:
        steps = self._learner.steps
        figures = {"seconds": round(self._seconds, 2), **self._figures}
        file = self._learner.agent_file()
        self._write_agent(agent_path(folder, steps, Path(file.file_name).suffix), file, steps)
        self._selector.measure(file, steps, figures)

        row = self._selector.curve[-1]
        logged = ("games", "win_rate", "low", "high")
        log.add({f"selection/{name}": row[name] for name in logged}, steps)

        if callback:
            self._ended_by_callback = _is_true(callback(self._selector.last_point(folder)))
        self._drop_other_agents(folder)

    def _drop_other_agents(self, folder: Path) -> None:
        """Those that are not to be kept, and any that a killed run wrote after its checkpoint."""
        selector = self._selector
        every_point = [int(row["steps"]) for row in selector.curve]
        steps = every_point if self._config.selection.keep else [selector.kept_steps]
        suffix = Path(selector.kept.file_name).suffix
        kept = {agent_path(folder, one, suffix) for one in steps}
        for file in set((folder / AGENTS).glob(f"step-{'[0-9]' * 10}{suffix}")) - kept:
            file.unlink()

    def _save(self, folder: Path) -> None:
        """The checkpoint is the truth. The other files follow from it, and are written after it."""
        if not self._selector.curve:
            return
        with suppress(TreflikiError):  # Starts that fail now are no reason to lose the run.
            self._starts_marks = marks_of_starts(self._config)
        checkpoint = {
            "starts": self._starts_marks,
            "learner": self._learner.state(),
            "selector": self._selector.state(),
            "seconds": self._seconds,
            "figures": self._figures,
            "ended": self._ended_by_callback,
            "digests": self._agent_digests,
            "origin": self._start_digest,  # A sweep checks that its runs share their start_from.
        }
        save_checkpoint(folder / CHECKPOINT, checkpoint)
        self._saved_steps = self._learner.steps
        self._publish(folder)

    def _publish(self, folder: Path) -> None:
        """Write the selected agent, and the table of the curve."""
        selector = self._selector
        self._write_agent(folder / selector.kept.file_name, selector.kept, selector.kept_steps)
        write_metrics(folder, selector.curve)

    def _write_agent(self, path: Path, file: AgentFile, steps: int) -> None:
        training = {"steps": steps, "version": __version__, "config": shareable(self._config)}
        write_agent_file(path, replace(file, training=training), half=self._config.half_precision)

    def _plot_now_and_then(self, folder: Path) -> None:
        """A plot takes far longer than a checkpoint, so not every checkpoint gets one."""
        if self._plotted_at is None:
            self._plot(folder)
        elif time.monotonic() - self._plotted_at > _SECONDS_BETWEEN_PLOTS:
            gc.collect()  # A figure is full of cycles, and a long run would pile them up.
            self._plot(folder)

    def _plot(self, folder: Path) -> None:
        config = self._config
        curve = [point_of(row, None, folder) for row in self._selector.curve]
        if curve:
            title = f"Against {Path(config.selection_name()).name}"
            shares = {fair_share(config.rules)}
            save_curves(folder / CURVE, {config.method: [curve]}, title, shares)
            self._plotted_at = time.monotonic()

    def _status(self) -> str:
        """The text beside the progress bar."""
        opponent = Path(self._config.selection_name()).name
        status = f"wins {self._selector.curve[-1]['win_rate']:.1%} against {opponent}"
        if "train/win_rate" in self._figures:
            status += f", {self._figures['train/win_rate']:.1%} in training"
        return status

    def _what_is_saved(self, folder: Path) -> str:
        if self._saved_steps is None:
            return "Nothing had been learnt yet."
        return f"The run is saved at step {self._saved_steps:,} in {folder}."

    def _notice_collapse(self) -> None:
        if not self._learner.steps:
            return
        symptom = self._selector.collapse(self._learner.agent_file())
        if symptom:
            warnings.warn(
                f"Training has collapsed: {symptom}. The agent is that of step "
                f"{self._selector.kept_steps:,}. Try a lower learning_rate.",
                stacklevel=2,
            )

    def _refuse_too_large_network(self) -> None:
        try:
            content = file_content(self._learner.agent_file(), self._config.half_precision)
        except AgentError as problem:
            raise ConfigError(str(problem)) from problem

        # The weights, Adam's two averages, the selected agent, and snapshots that still play.
        copies = 5 + 2 * self._config.league.snapshots
        bytes_a_copy = 2 * len(content)  # The file may be in half precision.
        if copies * bytes_a_copy > SIZE_LIMIT // 2:
            raise ConfigError("Such a checkpoint could not be read again. Keep fewer snapshots.")


def _is_true(answer: Any) -> bool:
    """Of Python, NumPy or torch. A lambda may return any other kind of value by the way."""
    if isinstance(answer, bool) or not hasattr(answer, "dtype"):
        return answer is True
    flags = as_array(answer)
    if flags.dtype == bool and flags.size != 1:
        raise ArgumentError(f"callback must return one True or False, not {shown(answer)}.")
    return bool(flags.dtype == bool and flags.item())


def _refuse_too_large_run(config: Config) -> None:
    config_text(config, Path())  # It refuses a config that could not be read again.

    observation_bytes = 4 * math.prod(config.encoding().shape_under(config.rules))
    rollout_steps = config.games * config.rollout
    needed = rollout_steps * (observation_bytes + _BYTES_PER_STEP)
    work = f"games times rollout is {rollout_steps:,} steps, which"
    refuse_beyond_memory(needed, work, "Lower either.", ConfigError)

    points = config.steps // max(config.selection.every, rollout_steps)
    if points > _MOST_POINTS:
        raise ConfigError(f"A run's curve holds {_MOST_POINTS:,} points. Raise selection.every.")
