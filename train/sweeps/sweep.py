"""`sweep`: one config over seeds and settings."""

import itertools
import json
import math
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from trefliki.errors import ConfigError, FolderError
from trefliki.game.rules import fair_share
from trefliki.storage.files import PathLike, user_path
from trefliki.storage.folders import contents, locked_folder, write_csv
from trefliki.storage.versioned import JsonResult
from trefliki.support.cluster import run_jobs
from trefliki.support.extras import require
from trefliki.support.messages import shown
from trefliki.support.progress import progress_bar
from trefliki.support.stopping import note_on_stop
from trefliki.support.user_code import name_of
from trefliki.train.across_seeds import mean_and_interval
from trefliki.train.config import Config
from trefliki.train.config_file import ConfigSource, config_name, editions, load_config, plain
from trefliki.train.curve import curve_in
from trefliki.train.folder import conflicts, new_folder, relocated
from trefliki.train.plots import save_curves
from trefliki.train.sweeps.job import Job, Parcel
from trefliki.view.tables import Summarised, Summary

_MOST_RUNS = 10_000


@dataclass(frozen=True)
class Setting:
    """The runs that differ in their seed alone."""

    label: str
    runs: list[str]  # The folders of those that finished, inside the sweep's.
    seeds: list[int]
    games: int  # Behind each win rate.
    win_rates: list[float]  # Against `selection.against`, on fresh games.
    mean: float | None = None  # None if every run failed.
    interval: tuple[float, float] | None = None  # 95%, across seeds; None for a single one.
    failed: dict[str, str] | None = None  # The folder of each run that failed, and why.


@dataclass(frozen=True)
class Sweep(JsonResult, Summarised):
    """The result of a sweep."""

    _kind = "sweep"
    _file_name = "sweep.json"
    folder: str
    settings: list[Setting]

    def _summary(self) -> Summary:
        rows = [
            ["Setting", "Seeds", "Games each", "Mean win rate", "95% interval across seeds", ""]
        ]
        for one in self.settings:
            spread = (
                "{:.1%} to {:.1%}".format(*one.interval) if one.interval else "needs more seeds"
            )
            mean, failed = (
                "-" if one.mean is None else f"{one.mean:.1%}",
                f"{len(one.failed or ())} failed",
            )
            rows.append(
                [
                    one.label,
                    str(len(one.seeds)),
                    f"{one.games:,}",
                    mean,
                    spread,
                    failed if one.failed else "",
                ]
            )
        notes = [
            f"{run} failed: {why}"
            for one in self.settings
            for run, why in (one.failed or {}).items()
        ]
        return Summary("", rows, [*notes, f"The runs, the table and the plot are in {self.folder}"])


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

    A run that fails, say by diverging, is named in the result, and the others go on.

    Args:
        config: As for `train`.
        over: The values of each dotted key, such as `{"seed": [0, 1, 2]}`.
        out: The folder. A sweep that was interrupted carries on from it.
        overrides: Values by dotted key that all the runs share.
        scheduler: The address of a Dask scheduler. Without one the runs take turns here.
        progress: Show progress bars on standard error.
    """
    require("train", "A sweep")
    name, named = f"{config_name(config)}-sweep", None if out is None else user_path(out)
    plans = [
        _planned(one, over, overrides or {}, named, config_name(config)) for one in editions(config)
    ]
    groups = next(filter(_fits_its_folders, plans), plans[0])
    for first, *_ in groups.values():
        first.rehearse(here=scheduler is None)
    with (
        locked_folder(named or new_folder(name)) as folder,
        note_on_stop(f"Repeat the command with --out {folder} to carry on."),
    ):
        groups = {
            label: [replace(job, folder=folder / job.folder.name) for job in group]
            for label, group in groups.items()
        }
        jobs = [job for group in groups.values() for job in group]
        _check(jobs, folder)
        waiting = [job for job in jobs if not job.finished]
        runs = (
            _run_here(waiting, progress)
            if scheduler is None
            else _run_on_cluster(waiting, scheduler, progress)
        )
        failures = {}
        for job, failure in runs:
            if failure:
                failures[job.folder.name] = failure
                warnings.warn(
                    f"{job.folder} failed, and the sweep goes on. {failure}", stacklevel=2
                )
        result = Sweep(
            str(folder), [_summed_up(label, group, failures) for label, group in groups.items()]
        )
        _write(folder, result, groups)
    return result


def _planned(
    config: ConfigSource,
    over: Mapping[str, Sequence[Any]],
    shared: Mapping[str, Any],
    folder: Path | None,
    name: str,
) -> dict[str, list[Job]]:
    """The jobs of each setting, by its label."""
    over = plain(over) if isinstance(over, Mapping) else {}
    for key, values in over.items():
        listed = isinstance(values, Sequence) and not isinstance(values, str) and len(values) > 0
        if not listed or len({repr(value) for value in values[:_MOST_RUNS]}) < len(
            values[:_MOST_RUNS]
        ):
            raise ConfigError(
                f"A sweep needs a list of different values for {key}, not {shown(values)}."
            )
    if not over or math.prod(map(len, over.values())) > _MOST_RUNS:
        raise ConfigError(
            f"A sweep has 1 to {_MOST_RUNS:,} runs. Give values such as --over seed=0,1,2."
        )
    keys = [key for key in over if key != "seed"]
    seeds = [{"seed": seed} for seed in over["seed"]] if "seed" in over else [{}]
    groups = {}
    for number, values in enumerate(itertools.product(*(over[key] for key in keys)), start=1):
        setting = dict(zip(keys, values, strict=True))
        label = ", ".join(f"{key}={_written(value)}" for key, value in setting.items())
        configs = [load_config(config, {**shared, **setting, **seed}) for seed in seeds]
        groups[label or name] = [
            _job(one, folder, f"setting-{number}-seed-{one.seed}") for one in configs
        ]
    return groups


def _fits_its_folders(groups: dict[str, list[Job]]) -> bool:
    return not any(conflicts(job.folder, job.config) for group in groups.values() for job in group)


def _job(config: Config, folder: Path | None, name: str) -> Job:
    if folder is None:  # It will be a new one.
        return Job(config, Path(os.devnull, name))
    return Job(relocated(config, folder) if contents(folder) else config, folder / name)


def _written(value: Any) -> str:
    if isinstance(value, str) or callable(value):
        return name_of(value)
    return json.dumps(value, default=str, ensure_ascii=False)


def _check(jobs: list[Job], folder: Path) -> None:
    ours, found = {job.folder.name for job in jobs}, contents(folder)
    # Once the sweep has begun, a user may keep notes beside it.
    strangers = [
        name
        for name in found
        if name not in ours and (name.startswith("setting-") or ours.isdisjoint(found))
    ]
    if strangers:
        raise FolderError(
            f"{folder} holds {strangers[0]}, which is not part of this sweep. Choose another --out."
        )
    for job in jobs:
        job.check()


def _run_here(jobs: list[Job], progress: bool) -> Iterator[tuple[Job, str | None]]:
    return ((job, job.run(progress)) for job in jobs)


def _run_on_cluster(
    jobs: list[Job], scheduler: str, progress: bool
) -> Iterator[tuple[Job, str | None]]:
    parcels = [job.parcel() for job in jobs]
    code = [one for parcel in parcels for one in (*parcel.config.code(), *parcel.code.values())]
    finishing = run_jobs(Parcel.run, parcels, scheduler, code)
    with closing(finishing), progress_bar(f"{len(jobs)} runs", len(jobs), progress) as report:
        for done, (index, (files, failure)) in enumerate(finishing, start=1):
            jobs[index].unpack(files)
            report(done)
            yield jobs[index], failure


def _summed_up(label: str, jobs: list[Job], failures: dict[str, str]) -> Setting:
    failed = {job.folder.name: failures[job.folder.name] for job in jobs if not job.finished}
    done = [job for job in jobs if job.finished]
    results = [job.result() for job in done]
    rates, games = [result.win_rate for result in results], results[0].games if done else 0
    mean, interval = mean_and_interval(rates) if done else (None, None)
    runs, seeds = [job.folder.name for job in done], [job.config.seed for job in done]
    return Setting(label, runs, seeds, games, rates, mean, interval, failed or None)


def _write(folder: Path, result: Sweep, groups: dict[str, list[Job]]) -> None:
    result.save(folder / "sweep.json")
    rows = [
        (
            one.label,
            len(one.seeds),
            one.games,
            one.mean,
            *(one.interval or ("", "")),
            " ".join(one.failed or ()),
        )
        for one in result.settings
    ]
    write_csv(
        folder / "sweep.csv",
        [("setting", "seeds", "games", "mean", "low", "high", "failed"), *rows],
    )
    curves = {
        label: [curve_in(job.folder) for job in jobs if job.finished]
        for label, jobs in groups.items()
    }
    shares = {fair_share(job.config.rules) for jobs in groups.values() for job in jobs}
    save_curves(
        folder / "sweep.png",
        {label: some for label, some in curves.items() if some},
        "Mean across seeds",
        shares,
    )
