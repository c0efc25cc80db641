"""`Run`: what a run's folder says about it."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trefliki.agents.naming import file_named
from trefliki.agents.networks.agent_file import file_in
from trefliki.arena.exams.result import Exam, grade_rows
from trefliki.arena.results import Evaluation
from trefliki.errors import FolderError
from trefliki.rules.options import Rules
from trefliki.rules.rules import fair_share
from trefliki.storage.files import PathLike, user_path
from trefliki.train.curve import Point, curve_in
from trefliki.train.folder import config_in, holds_run
from trefliki.train.report import report_in
from trefliki.view.tables import Summarised, Summary, rate_row


class _ByOpponent(dict[str, Evaluation]):
    """A run knows a file by its whole path, and a user by any."""

    def __missing__(self, name: PathLike) -> Evaluation:
        for known, result in self.items():
            if _shortest(known) == _shortest(os.fspath(name)):
                return result
        raise KeyError(name)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def _shortest(name: str) -> str:
    """An opponent's name, in which a path starts from the current folder if it lies there."""
    file = file_named(name)
    if file is None or not os.path.exists(file):
        return name
    path = Path(file).resolve()
    here = Path.cwd().resolve()
    return str(path.relative_to(here) if path.is_relative_to(here) else path) + name[len(file) :]


@dataclass(frozen=True)
class Run(Summarised):
    """A training run, which prints as a table of its results.

    Attributes:
        folder: The run's folder.
        agent: The file of the agent that was selected. `load_agent` takes it, or the folder.
        rules: The rules that it learnt under.
        steps: The steps that the run had learnt from at the last point of its curve.
        seconds: The time that this learning took, without the measurements.
        results: The agent's matches against each baseline, `selection.against` and each of the
            `opponents`, by name or path, on games that neither training nor selection saw. Empty
            until the run has finished.
        curve: The learning curve, from step 0 on.
        exam: The agent's grade under the run's rules. None until the run has finished, and for
            a stored run that has none.
    """

    folder: Path
    agent: Path
    rules: Rules
    steps: int
    seconds: float
    results: dict[str, Evaluation]
    curve: tuple[Point, ...] = field(default=(), repr=False)
    exam: Exam | None = field(default=None, repr=False)

    @classmethod
    def load(cls, folder: PathLike) -> "Run":
        """Read a run, finished or not. This needs neither torch nor the code of its network.

        Args:
            folder: The folder of a run, or of one of a sweep's runs.
        """
        folder = user_path(folder)
        agent = file_in(folder)
        if not holds_run(folder) or not agent.is_file():
            raise FolderError(
                f"{folder} holds no run with an agent. Name a folder that `trefliki train` made."
            )

        config = config_in(folder)
        curve = curve_in(folder)
        report = report_in(folder, config)
        return cls(
            folder=folder,
            agent=agent,
            rules=config.rules,
            steps=curve[-1].steps,
            seconds=curve[-1].seconds,
            results=_ByOpponent(report.results),
            curve=curve,
            exam=report.exam,
        )

    def _summary(self) -> Summary:
        title = (
            f"Trained for {self.steps:,} steps in {self.seconds:.0f} s. "
            f"The run is in {self.folder}."
        )
        if not self.results:
            last = self.curve[-1]
            row = rate_row("Last point of the curve", last.win_rate, last.interval)
            return Summary(title, [row])

        rows = []
        for name, result in self.results.items():
            games = f"{result.games:,} games"
            rows.append(
                rate_row(f"Against {_shortest(name)}", result.win_rate, result.interval, games)
            )
        notes = [
            "Wins in fresh games, with 95% intervals. "
            f"The fair share is {fair_share(self.rules):.0%}."
        ]
        if self.exam:
            rows += grade_rows(self.exam, "Grade:")
        return Summary(title, rows, notes)
