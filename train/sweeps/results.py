"""What a sweep finds, as a result, a table and a plot."""

from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import cast

from trefliki.arena.exams.result import graded_against
from trefliki.rules.rules import fair_share
from trefliki.storage.folders import write_csv
from trefliki.storage.versioned import JsonResult
from trefliki.train.across_seeds import Interval, interval_of_mean
from trefliki.train.curve import curve_in
from trefliki.train.plots import save_curves
from trefliki.train.report import Report
from trefliki.train.sweeps.job import Job
from trefliki.view.tables import Summarised, Summary

_COLUMNS = (
    *("setting", "seeds", "games", "mean", "low", "high", "failed"),
    *("fair_share", "exam", "exam_low", "exam_high", "judge"),
)


@dataclass(frozen=True)
class Setting:
    """The runs of a sweep that differ in their seed alone. Rates are fractions of 1.

    Attributes:
        label: The values that make the setting, such as `"learning_rate=0.001"`.
        runs: The folders of the runs that finished, inside the sweep's. `Run.load` reads each.
        seeds: The seed of each of those runs.
        games: The games behind each win rate.
        win_rates: Each run's win rate against `selection.against`, on fresh games.
        mean: Their mean. None if every run failed.
        interval: The mean's 95% interval, which allows for the seeds and for the games. None
            with fewer than two runs.
        failed: Why a run failed, by its folder. None if none did.
        fair_share: One over the number of players. It is None in a stored sweep that lacks it,
            and so are the fields below.
        exams: Each run's grade, which is the win rate of its exam.
        exam_mean: Their mean.
        exam_interval: That mean's 95% interval. None with fewer than two runs.
        judge: The agent that the grades are against, such as `"perfect"`.
        exam_games: The games behind each grade. None where the grades are stored estimates.
    """

    label: str
    runs: list[str]
    seeds: list[int]
    games: int
    win_rates: list[float]
    mean: float | None = None
    interval: tuple[float, float] | None = None
    failed: dict[str, str] | None = None
    fair_share: float | None = None
    exams: list[float] | None = None
    exam_mean: float | None = None
    exam_interval: tuple[float, float] | None = None
    judge: str | None = None
    exam_games: int | None = None


@dataclass(frozen=True)
class Sweep(JsonResult, Summarised):
    """The result of a sweep, which prints as a table.

    Attributes:
        folder: The folder that holds the runs, `sweep.json`, `sweep.csv` and `sweep.png`.
        settings: A `Setting` for each combination of the values other than the seed.
    """

    _kind = "sweep"
    _file_name = "sweep.json"
    folder: str
    settings: list[Setting]

    def _summary(self) -> Summary:
        columns = self._columns()
        rows = [list(columns), *zip(*columns.values(), strict=True)]
        return Summary("", rows, self._notes())

    def _columns(self) -> dict[str, list[str]]:
        settings = self.settings
        columns = {
            "Setting": [setting.label for setting in settings],
            "Seeds": [str(len(setting.seeds)) for setting in settings],
            "Games each": [f"{setting.games:,}" for setting in settings],
            "Mean win rate": [_percent(setting.mean) for setting in settings],
            "95% interval": [_span(setting.interval) for setting in settings],
        }
        if len({setting.fair_share for setting in settings}) > 1:
            columns["Fair share"] = [_percent(setting.fair_share) for setting in settings]
        if self._judges():
            columns["Grade"] = [_percent(setting.exam_mean) for setting in settings]
            columns["Its interval"] = [_span(setting.exam_interval) for setting in settings]
        if len(self._judges()) > 1:
            columns["Judge"] = [setting.judge or "-" for setting in settings]
        if any(setting.failed for setting in settings):
            columns["Failed"] = [str(len(setting.failed or ())) for setting in settings]
        return columns

    def _notes(self) -> list[str]:
        if any(setting.fair_share for setting in self.settings):
            notes = ["The intervals allow for the seeds and for the games."]
        else:
            notes = ["The intervals allow for the seeds alone."]
        if judges := self._judges():
            are_played = any(setting.exam_games for setting in self.settings)
            grade = "the win rate" if are_played else "an estimate of the win rate"
            notes.append(f"The grade is {grade} against {' or '.join(judges)}.")

        for setting in self.settings:
            notes += [f"{run} failed: {why}" for run, why in (setting.failed or {}).items()]
        notes.append(f"The runs, the table and the plot are in {self.folder}")
        return notes

    def _judges(self) -> list[str]:
        return sorted({setting.judge for setting in self.settings if setting.judge})


def summed_up(label: str, jobs: list[Job], failures: dict[str, str]) -> Setting:
    """The result of one setting's jobs. `failures` says why a run failed, by its folder."""
    finished = [job for job in jobs if job.has_result_and_report()]
    results = [job.result() for job in finished]
    rates = [result.win_rate for result in results]
    failed = {
        job.folder.name: failures[job.folder.name]
        for job in jobs
        if not job.has_result_and_report()
    }
    setting = Setting(
        label=label,
        runs=[job.folder.name for job in finished],
        seeds=[job.config.seed for job in finished],
        games=results[0].games if results else 0,
        win_rates=rates,
        mean=fmean(rates) if rates else None,
        interval=interval_of_mean(rates, [result.interval for result in results]),
        failed=failed or None,
        fair_share=fair_share(jobs[0].config.rules),
    )

    reports = [Report.load(job.folder) for job in finished]
    exams = [report.exam for report in reports if report.exam]
    if not exams:
        return setting
    grades = [cast(float, exam.win_rate) for exam in exams]
    intervals = [cast(Interval, exam.interval) for exam in exams]
    interval = interval_of_mean(grades, intervals, same_games=True)
    return replace(
        setting,
        exams=grades,
        exam_mean=fmean(grades),
        exam_interval=interval,
        judge=graded_against(exams[0]),
        exam_games=exams[0].games,
    )


def write_table(path: Path, sweep: Sweep) -> None:
    no_interval = (None, None)
    rows = [
        (
            setting.label,
            len(setting.seeds),
            setting.games,
            setting.mean,
            *(setting.interval or no_interval),
            " ".join(setting.failed or ()),
            setting.fair_share,
            setting.exam_mean,
            *(setting.exam_interval or no_interval),
            setting.judge,
        )
        for setting in sweep.settings
    ]
    write_csv(path, [_COLUMNS, *rows])


def write_plot(path: Path, sweep: Sweep) -> None:
    curves = {
        setting.label: [curve_in(Path(sweep.folder, run)) for run in setting.runs]
        for setting in sweep.settings
        if setting.runs
    }
    fair_shares = {setting.fair_share for setting in sweep.settings if setting.fair_share}
    save_curves(path, curves, "Mean across seeds", fair_shares)


def _percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.1%}"


def _span(interval: Interval | None) -> str:
    return "needs more seeds" if interval is None else "{:.1%} to {:.1%}".format(*interval)
