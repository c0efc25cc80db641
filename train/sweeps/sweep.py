"""`sweep`: one config over seeds and settings."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from trefliki.errors import FolderError
from trefliki.storage.files import PathLike, user_path
from trefliki.storage.folders import contents, locked_folder
from trefliki.system.extras import require
from trefliki.system.stopping import note_on_stop
from trefliki.train.config import Config
from trefliki.train.config_file import checked_overrides
from trefliki.train.fingerprints import Fingerprints
from trefliki.train.folder import conflicts, new_folder, relocated
from trefliki.train.ignored_keys import notice_ignored_keys
from trefliki.train.launch import make_loop
from trefliki.train.recipes import ConfigSource, config_name, editions
from trefliki.train.sweeps.grid import Grid, checked_values, grid_of
from trefliki.train.sweeps.job import Job
from trefliki.train.sweeps.remote import run_on_cluster
from trefliki.train.sweeps.results import Setting, Sweep, summed_up, write_plot, write_table

__all__ = ["Setting", "Sweep", "sweep"]  # Users' pickles look for the two classes here.


def sweep(
    config: ConfigSource,
    over: Mapping[str, Sequence[Any]],
    out: PathLike | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Sweep:
    """Train with every combination of some values, as `trefliki sweep` does.

    Each run is the one that `train` would make, report and exam included. A run that fails, say
    by diverging, is named in the result, and the others go on.

    Args:
        config: A TOML file, the name of a shipped config, or a dict of the same shape.
        over: The values to try for each dotted key, such as `{"seed": [0, 1, 2]}`. They may be
            classes, functions or partials, for a key that takes your own code.
        out: The sweep's folder. By default the next free `runs/NAME-sweep-N`. A sweep that was
            interrupted, or has gained seeds, carries on from it.
        overrides: Values by dotted key that all the runs share.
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

    if folder and contents(folder):
        # A recipe's name stands for the edition that the sweep began with, or the nearest to it.
        grids = [grid_of(edition, values, overrides, name) for edition in editions(config)]
        grid = _relocated(min(grids, key=lambda grid: _count_conflicts(grid, folder)), folder)
    else:
        grid = grid_of(config, values, overrides, name)

    # All are taken before any code has run, so that the seeds of a setting agree on them.
    fingerprints = {label: Fingerprints.of(configs[0]) for label, configs in grid.items()}
    for number, (first, *_) in enumerate(grid.values(), start=1):
        if not (folder and _run_folder(folder, number, first).is_dir()):
            notice_ignored_keys(first, config)
            _find_mistakes(first, is_for_cluster=scheduler is not None)

    with (
        locked_folder(folder or new_folder(f"{name}-sweep")) as path,
        note_on_stop(f"Repeat the command with --out {path} to carry on."),
    ):
        settings = {}
        for number, (label, configs) in enumerate(grid.items(), start=1):
            settings[label] = [
                Job(one, fingerprints[label], _run_folder(path, number, one)) for one in configs
            ]
        return _carry_out(settings, path, scheduler, progress)


def _carry_out(
    settings: dict[str, list[Job]], folder: Path, scheduler: str | None, progress: bool
) -> Sweep:
    jobs = [job for setting in settings.values() for job in setting]
    _refuse_strangers(folder, jobs)
    for job in jobs:
        job.check()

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


def _count_conflicts(grid: Grid, folder: Path) -> int:
    return sum(
        len(conflicts(_run_folder(folder, number, config), config))
        for number, configs in enumerate(grid.values(), start=1)
        for config in configs
    )


def _relocated(grid: Grid, folder: Path) -> Grid:
    return {
        label: [relocated(config, folder) for config in configs] for label, configs in grid.items()
    }


def _find_mistakes(config: Config, is_for_cluster: bool) -> None:
    """Raise now what would otherwise come after hours of other runs."""
    if is_for_cluster:  # A worker may have a device that this machine lacks.
        config = config.changed({"device": "cpu"})
    make_loop(config)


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
