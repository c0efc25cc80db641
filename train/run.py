"""`train`: from a config to a run folder and a measured agent."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trefliki.agents.networks.agent_file import file_in
from trefliki.arena.evaluation import evaluate
from trefliki.arena.exams.exam_file import RULES
from trefliki.arena.exams.grading import Exam, exam
from trefliki.arena.results import Evaluation
from trefliki.errors import ArgumentError, FolderError
from trefliki.game.deciders import BASELINES
from trefliki.game.dice import seed_key
from trefliki.game.options import Rules
from trefliki.game.rules import fair_share
from trefliki.storage.files import PathLike, user_path, write_whole
from trefliki.storage.versioned import as_json, read_json
from trefliki.support.extras import require
from trefliki.support.messages import shown, unknown
from trefliki.support.stopping import note_on_stop
from trefliki.train.config import Config
from trefliki.train.config_file import ConfigSource, config_name, editions, load_config
from trefliki.train.curve import Point, curve_in
from trefliki.train.folder import (
    CONFIG,
    REPORT,
    RESULT,
    check_folder,
    conflicts,
    latest_folder,
    new_folder,
    relocated,
)
from trefliki.train.plots import draw_curves
from trefliki.view.tables import Summarised, Summary, rate_row

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class _Report:
    results: dict[str, Evaluation]
    exam: Exam | None = None


@dataclass(frozen=True)
class Run(Summarised):
    """A training run. One that has not finished has no `results`."""

    folder: Path
    agent: Path  # The agent file of the checkpoint that was kept.
    rules: Rules
    steps: int
    seconds: float  # Spent on learning, without the measurements.
    results: dict[str, Evaluation]  # By opponent, on games that neither training nor selection saw.
    curve: tuple[Point, ...] = field(default=(), repr=False)
    exam: Exam | None = field(default=None, repr=False)  # With two players and the rule sheet.

    @classmethod
    def load(cls, folder: PathLike) -> "Run":
        """Read a run's folder. It needs neither torch nor the code of the run's network."""
        folder = user_path(folder)
        if not (folder / CONFIG).is_file() or not file_in(folder).is_file():
            raise FolderError(
                f"{folder} holds no run with an agent. Name a folder that `trefliki train` made."
            )
        config, curve, report = load_config(folder / CONFIG), curve_in(folder), _Report({})
        if (folder / REPORT).exists():
            report = read_json(folder / REPORT, "report", _Report)
        elif (folder / RESULT).exists():
            report = _Report({config.selection.against: Evaluation.load(folder / RESULT)})
        return cls(
            folder,
            file_in(folder),
            config.rules,
            curve[-1].steps,
            curve[-1].seconds,
            report.results,
            curve,
            report.exam,
        )

    def _summary(self) -> Summary:
        title = f"Trained for {self.steps:,} steps in {self.seconds:.0f} s."
        title += f" The run is in {self.folder}."
        if not self.results:
            return Summary(
                title,
                [
                    rate_row(
                        "Last point of the curve", self.curve[-1].win_rate, self.curve[-1].interval
                    )
                ],
            )
        rows = [
            rate_row(f"Against {name}", one.win_rate, one.interval, f"{one.games:,} games")
            for name, one in self.results.items()
        ]
        if graded := self.exam:
            best = f"{graded.best_share:.1%} best moves"
            rows.append(
                rate_row("Exam: against perfect play", graded.win_rate, graded.interval, best)
            )
        return Summary(
            title,
            rows,
            [
                "Wins in fresh games, with 95% intervals. The fair share is "
                f"{fair_share(self.rules):.0%}."
            ],
        )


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
        out: The run folder. By default the next free `runs/NAME-N`, or the latest to resume.
        overrides: Values by dotted key, such as `{"rules.players": 4}`.
        resume: Continue the run in `out` from its checkpoint.
        progress: Show a progress bar on standard error.
        callback: Called with each point of the learning curve. If it returns True, the run ends
            there as a finished one. If it raises, the run is saved first.
    """
    require("train", "Training")
    if not (callback is None or callable(callback)):
        raise ArgumentError(f"callback must be a function of a point, not {shown(callback)}.")
    settings, name = load_config(config, overrides), config_name(config)
    named = user_path(out) if out is not None else latest_folder(name) if resume else None
    if named and resume:
        meant = (load_config(one, overrides) for one in editions(config))
        settings = relocated(
            next((one for one in meant if not conflicts(named, one)), settings), named
        )
    if named:
        check_folder(named, settings, resume)
    from trefliki.train.training import run_training  # It loads torch, so mistakes come first.

    with note_on_stop("Repeat the command with --resume to continue."):
        folder = run_training(
            settings, lambda: named or new_folder(name), resume, progress, callback
        )
        opponents = dict.fromkeys([*BASELINES, settings.selection.against])
        results = {against: report(folder, against, settings) for against in opponents}
        is_examined = settings.rules == RULES
        graded = exam(file_in(folder), observation=settings.encoding()) if is_examined else None
    write_whole(folder / REPORT, as_json("report", _Report(results, graded)))
    return Run.load(folder)


def report(folder: Path, against: str, config: Config) -> Evaluation:
    """Measure a run's agent on games that neither training nor selection has seen."""
    games, seed = config.report_games, seed_key(config.seed, "report")
    return evaluate(
        file_in(folder),
        against,
        rules=config.rules,
        games=games,
        seed=seed,
        observation=config.encoding(),
    )


def plot_curves(runs: Mapping[str, Any], ax: Any = None, *, x: str = "steps") -> "Figure":
    """A figure with a learning curve for each label: of one run, or the mean across several.

    Args:
        runs: For each label a `Run` or a folder, or a list of them, such as one for each seed.
        ax: Matplotlib axes to draw on. By default a new figure, which pyplot does not know of.
        x: `"steps"` or `"seconds"`.
    """
    if x not in ("steps", "seconds"):
        raise ArgumentError(unknown("x", x, ("steps", "seconds")))
    listed = runs.items() if isinstance(runs, Mapping) else ()
    groups = {
        label: [some] if isinstance(some, Run | str | os.PathLike) else list(some)
        for label, some in listed
    }
    if not groups or not all(groups.values()):
        raise ArgumentError(
            f'plot_curves takes runs by label, such as {{"A": runs}}, not {shown(runs)}.'
        )
    loaded = {
        label: [one if isinstance(one, Run) else Run.load(one) for one in some]
        for label, some in groups.items()
    }
    curves = {
        label: [run.curve or curve_in(run.folder) for run in some] for label, some in loaded.items()
    }
    return draw_curves(
        curves, {fair_share(run.rules) for some in loaded.values() for run in some}, ax, x
    )
