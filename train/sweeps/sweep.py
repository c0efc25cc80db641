"""`sweep`: one config over seeds and settings."""

import itertools
import json
import math
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trefliki.cluster import run_jobs
from trefliki.errors import ConfigError, FolderError, shown
from trefliki.extras import require
from trefliki.game.rules import fair_share
from trefliki.progress import progress_bar
from trefliki.storage.files import PathLike, user_path, write_whole
from trefliki.storage.folders import locked_folder, write_csv
from trefliki.storage.versioned import as_json, read_json
from trefliki.train.config_file import ConfigSource, config_name, load_config
from trefliki.train.folder import check_folder, default_folder
from trefliki.train.sweeps.across_seeds import mean_and_interval, mean_curve
from trefliki.train.sweeps.job import Job, Parcel

_MOST_RUNS = 10_000


@dataclass(frozen=True)
class Setting:
    """The runs that differ in their seed alone."""

    label: str
    runs: list[str]  # Their folders, inside the sweep's.
    seeds: list[int]
    games: int  # Behind each win rate.
    win_rates: list[float]  # Against `selection.against`, on fresh games.
    mean: float
    interval: tuple[float, float] | None = None  # 95%, across seeds; None for a single one.


@dataclass(frozen=True)
class Sweep:
    """The result of a sweep."""

    folder: str
    settings: list[Setting]

    @classmethod
    def load(cls, path: PathLike) -> "Sweep":
        """Read the `sweep.json` of a sweep's folder."""
        return read_json(path, "sweep", cls)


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

    Args:
        config: As for `train`.
        over: The values of each dotted key, such as `{"seed": [0, 1, 2]}`.
        out: The folder. A sweep that was interrupted carries on from it.
        overrides: Values by dotted key that all the runs share.
        scheduler: The address of a Dask scheduler. Without one the runs take turns here.
        progress: Show progress bars on standard error.
    """
    require("train", "A sweep")
    folder = (
        default_folder(f"{config_name(config)}-sweep", False) if out is None else user_path(out)
    )
    groups = _planned(config, over, overrides or {}, folder)
    jobs = [job for group in groups.values() for job in group]
    _check(jobs, folder)
    for first, *_ in groups.values():
        first.rehearse(here=scheduler is None)
    with locked_folder(folder):
        waiting = [job for job in jobs if not job.finished]
        if scheduler is None:
            for job in waiting:
                job.run(progress)
        else:
            _run_on_cluster(waiting, scheduler, progress)
        result = Sweep(str(folder), [_summed_up(label, group) for label, group in groups.items()])
        _write(folder, result, groups)
    return result


def _planned(
    config: ConfigSource, over: Mapping[str, Sequence[Any]], shared: Mapping[str, Any], folder: Path
) -> dict[str, list[Job]]:
    """The jobs of each setting, by its label."""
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
        groups[label or config_name(config)] = [
            Job(one, folder / f"setting-{number}-seed-{one.seed}") for one in configs
        ]
    return groups


def _written(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)


def _check(jobs: list[Job], folder: Path) -> None:
    ours = {job.folder.name for job in jobs} | {"sweep.json", "sweep.csv", "sweep.png"}
    if strangers := sorted({path.name for path in folder.glob("[!.]*")} - ours):
        raise FolderError(
            f"{folder} holds {strangers[0]}, which is not part of this sweep. Choose another --out."
        )
    for job in jobs:
        check_folder(job.folder, job.config, resume=job.folder.is_dir())


def _run_on_cluster(jobs: list[Job], scheduler: str, progress: bool) -> None:
    finishing = run_jobs(Parcel.run, [job.parcel() for job in jobs], scheduler)
    with closing(finishing), progress_bar(f"{len(jobs)} runs", len(jobs), progress) as report:
        for done, (index, files) in enumerate(finishing, start=1):
            jobs[index].unpack(files)
            report(done)


def _summed_up(label: str, jobs: list[Job]) -> Setting:
    results = [job.result() for job in jobs]
    rates = [result.win_rate for result in results]
    runs, seeds = [job.folder.name for job in jobs], [job.config.seed for job in jobs]
    return Setting(label, runs, seeds, results[0].games, rates, *mean_and_interval(rates))


def _write(folder: Path, result: Sweep, groups: dict[str, list[Job]]) -> None:
    from trefliki.train.plots import plot_curves

    write_whole(folder / "sweep.json", as_json("sweep", result))
    rows = [
        (s.label, len(s.seeds), s.games, s.mean, *(s.interval or ("", ""))) for s in result.settings
    ]
    write_csv(folder / "sweep.csv", [("setting", "seeds", "games", "mean", "low", "high"), *rows])
    curves = {label: mean_curve([job.curve() for job in jobs]) for label, jobs in groups.items()}
    shares = {fair_share(job.config.rules) for jobs in groups.values() for job in jobs}
    plot_curves(folder / "sweep.png", curves, "Mean across seeds, with 95% intervals", shares)
