"""`train`: from a config to a run's folder with a measured agent."""

import gc
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trefliki.errors import ArgumentError, FolderError
from trefliki.inputs.checks import switch
from trefliki.inputs.messages import shown
from trefliki.storage.files import PathLike, user_path
from trefliki.storage.folders import locked_folder
from trefliki.system.extras import require
from trefliki.system.stopping import note_on_stop
from trefliki.system.threads import limited_threads
from trefliki.train.config import Config
from trefliki.train.config_file import load_config
from trefliki.train.curve import Point
from trefliki.train.folder import (
    CHECKPOINT,
    REPORT,
    check_folder,
    describe_run,
    holds_run,
    latest_folder,
    new_folder,
    remove_unfinished_writes,
    resumed_config,
)
from trefliki.train.ignored_keys import notice_ignored_keys
from trefliki.train.marks import RunMarks
from trefliki.train.recipes import ConfigSource, config_name
from trefliki.train.report import measure_run
from trefliki.train.run import Run

if TYPE_CHECKING:
    from trefliki.train.loop import TrainingLoop

_HOW_TO_GO_ON = "Repeat the command with --resume to continue."


def train(
    config: ConfigSource = "quick",
    out: PathLike | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = False,
    progress: bool = True,
    callback: Callable[[Point], Any] | None = None,
) -> Run:
    """Train an agent, as `trefliki train` does. Ctrl-C saves the run before it is raised.

    Args:
        config: A TOML file, the name of a shipped config, or a dict of the same shape.
        out: The run's folder. By default the next free `runs/NAME-N`, or the latest to resume.
        overrides: Values by dotted key, such as `{"rules.players": 4}`. Where a key takes a
            `"module:name"` of an agent, a network, an encoding or starts, it also takes the thing.
        resume: Continue the run in `out` by its own config, with which a file and `overrides` must
            agree. Objects must be given again. If `out` holds no run yet, the run begins there.
        progress: Show a progress bar on standard error.
        callback: Called with each `Point` of the learning curve. If it returns True, the run ends
            there as a finished one. If it raises, the run is saved first.

    Returns:
        The finished run, with its agent's file, its matches and its grade.
    """
    require("train", "Training")
    resume = switch("resume", resume)
    if not (callback is None or callable(callback)):
        raise ArgumentError(f"callback must be a function of a point, not {shown(callback)}.")
    folder = None if out is None else user_path(out)

    if resume and folder is None:
        folder = latest_folder(config_name(config))
        if not holds_run(folder):
            raise FolderError(f"There is no run to resume in {folder}. Name one with --out.")
    if resume and folder and holds_run(folder):
        _resume(config, overrides, folder, progress, callback)
    else:
        if resume:  # A job that is queued again has one command for both.
            print(f"There is no run to resume in {folder}, so it begins.", file=sys.stderr)
        folder = _begin(config, overrides, folder, progress, callback)
    return Run.load(folder)


def make_loop(config: Config, folder: Path | None = None) -> "TrainingLoop":
    """The loop of a new run, or of the one in a folder. This finds mistakes, and writes nothing."""
    gc.collect()  # An earlier run's rollouts hang in SB3's cycles, and many would fill the memory.
    from trefliki.train.loop import TrainingLoop  # It imports torch, which takes seconds.

    with limited_threads(config.thread_count()):
        return TrainingLoop(config) if folder is None else TrainingLoop.resuming(config, folder)


def complete_run(
    folder: Path,
    config: Config,
    marks: RunMarks,
    loop: "TrainingLoop | None" = None,
    progress: bool = False,
    callback: Callable[[Point], Any] | None = None,
) -> None:
    """Train to the end, and write the report. Without a `loop`, go on from what the folder has."""
    with locked_folder(folder), limited_threads(config.thread_count()):
        # Another process may have come first, before we had the lock.
        check_folder(folder, config, resume=loop is None)
        loop = loop or make_loop(config, folder)

        remove_unfinished_writes(folder)
        describe_run(folder, config)
        if not (folder / CHECKPOINT).exists():
            marks.write(folder)

        loop.run(folder, progress, callback)
        measure_run(folder, config, progress).save(folder / REPORT)


def _begin(
    source: ConfigSource,
    overrides: Mapping[str, Any] | None,
    folder: Path | None,
    progress: bool,
    callback: Callable[[Point], Any] | None,
) -> Path:
    config = load_config(source, overrides)
    if folder:
        check_folder(folder, config, resume=False)
    notice_ignored_keys(config, source)
    marks = RunMarks.of(config)
    loop = make_loop(config)

    folder = folder or new_folder(config_name(source))  # Only now, so a mistake leaves none.
    with note_on_stop(_HOW_TO_GO_ON):
        complete_run(folder, config, marks, loop, progress, callback)
    return folder


def _resume(
    source: ConfigSource,
    overrides: Mapping[str, Any] | None,
    folder: Path,
    progress: bool,
    callback: Callable[[Point], Any] | None,
) -> None:
    config = resumed_config(folder, source, overrides)
    check_folder(folder, config, resume=True)

    marks = RunMarks.of(config)
    if (folder / CHECKPOINT).exists():  # Otherwise nothing was learnt, and the run begins anew.
        marks.check(folder)
    with note_on_stop(_HOW_TO_GO_ON):
        complete_run(folder, config, marks, None, progress, callback)
