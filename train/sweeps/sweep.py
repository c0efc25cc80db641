"""`sweep`: one config over seeds and settings."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from trefliki.agents.loading import load_seated
from trefliki.agents.memory import in_two_places
from trefliki.errors import ArgumentError, FolderError
from trefliki.inputs.checks import switch
from trefliki.storage.files import PathLike, user_path
from trefliki.storage.folders import contents, locked_folder
from trefliki.system.extras import require
from trefliki.system.stopping import note_on_stop
from trefliki.train.config import Config
from trefliki.train.config_file import checked_overrides, load_config
from trefliki.train.folder import config_in, holds_run, new_folder, resumed_config
from trefliki.train.ignored_keys import notice_ignored_keys
from trefliki.train.launch import make_loop
from trefliki.train.marks import RunMarks
from trefliki.train.recipes import ConfigSource, config_name, is_recipe
from trefliki.train.sweeps.grid import checked_values, grid_of
from trefliki.train.sweeps.job import Job, own_copies
from trefliki.train.sweeps.remote import run_on_cluster
from trefliki.train.sweeps.results import Setting, Sweep, summed_up, write_plot, write_table

__all__ = ["Setting", "Sweep", "sweep"]  # Older pickles look for the two classes here.


def sweep(
    config: ConfigSource,
    over: Mapping[str, Sequence[Any]],
    out: PathLike | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = False,
    scheduler: str | None = None,
    progress: bool = True,
) -> Sweep:
    """Train with every combination of some values, as `trefliki sweep` does.

    Each run has its own report and grade, and its own copy of any object of yours. A run that
    fails, say by diverging, is named in the result, and the others go on.

    Args:
        config: A TOML file, the name of a shipped config, or a dict of the same shape.
        over: The values to try for each dotted key, such as `{"seed": [0, 1, 2]}`. They may be
            classes, functions or partials, for a key that takes your own code.
        out: The sweep's folder. By default the next free `runs/NAME-sweep-N`. A sweep that was
            interrupted, or has gained seeds, carries on from it.
        overrides: Values by dotted key that all the runs share.
        resume: Also use the stored runs in which your own code took part. It is checked by what it
            does, and the sweep is refused if that has changed.
        scheduler: The address of a Dask scheduler. Without one the runs take turns here.
        progress: Show progress bars on standard error.

    Returns:
        Each setting's win rates and grades, with their means and intervals.
    """
    require("train", "A sweep")
    name = config_name(config)
    overrides = checked_overrides(overrides)
    values = checked_values(over, overrides)
    folder = None if out is None else user_path(out)
    if switch("resume", resume) and folder is None:
        raise ArgumentError("resume carries on from a folder. Name it with out= or --out.")
    grid = grid_of(partial(_config_of, config, folder), values, overrides, name)

    # All are taken before any run, so that the seeds of a setting agree on them.
    marks = {label: RunMarks.of(configs[0]) for label, configs in grid.items()}
    for number, (first, *_) in enumerate(grid.values(), start=1):
        if not (folder and _run_folder(folder, number, first).is_dir()):
            notice_ignored_keys(first, config)
            _find_mistakes(first, is_for_cluster=scheduler is not None)

    with (
        locked_folder(folder or new_folder(f"{name}-sweep")) as path,
        note_on_stop(f"Repeat the command with --out {path} --resume to carry on."),
    ):
        settings = {}
        for number, (label, configs) in enumerate(grid.items(), start=1):
            settings[label] = [
                Job(one, marks[label], _run_folder(path, number, one)) for one in configs
            ]
        jobs = [job for setting in settings.values() for job in setting]
        _refuse_strangers(path, jobs)
        for job in jobs:
            job.check(resume)
        return _carry_out(settings, path, scheduler, progress)


def _config_of(
    source: ConfigSource, folder: Path | None, setting: int, values: Mapping[str, Any]
) -> Config:
    """A sweep that has begun goes on by its folder's own configs, whatever a recipe says today."""
    runs = [] if folder is None else list(filter(holds_run, sorted(folder.glob("setting-*"))))
    if not runs:
        return load_config(source, values)
    for run in runs:
        if run.name.startswith(f"setting-{setting}-"):
            return resumed_config(run, source, values)

    # A new setting. The recipe may have values of its own for another number of players.
    like_the_first = resumed_config(runs[0], source, values)
    if is_recipe(source) and like_the_first.rules.players != config_in(runs[0]).rules.players:
        return load_config(source, values)
    return like_the_first


def _carry_out(
    settings: dict[str, list[Job]], folder: Path, scheduler: str | None, progress: bool
) -> Sweep:
    jobs = [job for setting in settings.values() for job in setting]
    failures = {}
    waiting = [job for job in jobs if not job.has_result_and_report()]
    for job, failure in _run(waiting, scheduler, progress):
        if failure:
            failures[job.folder.name] = failure
            warnings.warn(f"{job.folder} failed, and the sweep goes on. {failure}", stacklevel=3)

    summaries = [summed_up(label, setting, failures) for label, setting in settings.items()]
    result = Sweep(str(folder), summaries)
    result.save(folder / "sweep.json")
    write_table(folder / "sweep.csv", result)
    write_plot(folder / "sweep.png", result)
    return result


def _run(
    jobs: list[Job], scheduler: str | None, progress: bool
) -> Iterator[tuple[Job, str | None]]:
    """Yield each job as it ends, with why it failed if it did."""
    # A run that lacks only its report stays here, where its agent is.
    remote = [job for job in jobs if scheduler is not None and not job.has_result()]
    local = [job for job in jobs if scheduler is None or job.has_result()]
    if scheduler is not None:
        yield from run_on_cluster(remote, scheduler, progress)
    for job in local:
        yield job, job.run(progress)


def _run_folder(folder: Path, setting_number: int, config: Config) -> Path:
    return folder / f"setting-{setting_number}-seed-{config.seed}"


def _find_mistakes(config: Config, is_for_cluster: bool) -> None:
    """Raise now what would otherwise come after hours of other runs."""
    if is_for_cluster:  # A worker may have a device that this machine lacks.
        config = config.changed({"device": "cpu"})
    against = load_seated(config.selection.against, config.encoding())
    if against.is_single:
        raise in_two_places(against, "in each run of a sweep")
    with own_copies(config) as with_copies:
        make_loop(with_copies)


def _refuse_strangers(folder: Path, jobs: list[Job]) -> None:
    ours = {job.folder.name for job in jobs}
    found = contents(folder)
    has_begun = not ours.isdisjoint(found)
    for name in found:
        # Once the sweep has begun, a user may keep notes beside it.
        is_note = has_begun and not name.startswith("setting-")
        if name not in ours and not is_note:
            raise FolderError(
                f"{folder} holds {name}, which is not part of this sweep. Choose another --out."
            )
