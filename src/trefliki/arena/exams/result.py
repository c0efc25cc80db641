"""What an exam finds."""

from dataclasses import dataclass, field
from typing import Any

from trefliki.arena.entrants import Entrant
from trefliki.arena.exams.exam_file import SHIPPED_RULES
from trefliki.arena.exams.grade import PERFECT
from trefliki.arena.results import CostlyMove, mistake_lines
from trefliki.rules.options import Rules, describe
from trefliki.rules.rules import fair_share
from trefliki.storage.versioned import JsonResult
from trefliki.view.tables import Summarised, Summary, rate_row


@dataclass(frozen=True)
class Exam(JsonResult, Summarised):
    """An agent's grade, and its moves in the fixed positions. Rates are fractions of 1.

    What comes from the games is None if none was played. What comes from the positions is None for
    an agent with memory.

    Attributes:
        agent: Who was examined.
        exam_version: With `rules` and `judge`, it fixes the positions.
        version: That of trefliki.
        positions: How many were asked.
        best_share: The share of them in which the agent played one of the judge's best moves.
        mean_loss: The winning chances given away in an average decision, or its mean regret.
        win_rate: The grade: the agent's win rate in its own games, against a table of `against`.
        interval: Its 95% interval, which allows for the error of any `stand_in`.
        mistakes: The costliest in the positions, worst first.
        illegal_answers: How many answers in the positions named no legal move.
        rules: The options of the game.
        judge: Whose games and winning chances set the positions.
        is_exact: Whether those chances are the solver's, so that each loss is the true one.
        mean_loss_interval: The 95% interval of `mean_loss`.
        value_error: For an agent that is a judge itself, the root mean square difference between
            its chances and the exam's, for the mover, after each legal move. Otherwise None.
        losses: (positions,): the chances given away in each position, in the order of
            `exam_positions`. For an agent that the table draws for, each is the expectation over
            its probabilities. They are not stored, so a loaded result has None.
        games: The games behind `win_rate`. Where this is None beside a `win_rate`, the exam is a
            stored one, whose rate was estimated from the positions.
        seed: That of the games' dice.
        against: `"perfect"`, or the judge that had the other seats, with its lookahead.
        stand_in: Who took the place of the solver's table, if anybody did.
        illegal_answers_in_games: How many answers in the games named no legal move.
    """

    _kind = "exam"
    agent: Entrant
    exam_version: int
    version: str
    positions: int = 0
    best_share: float | None = None
    mean_loss: float | None = None
    win_rate: float | None = None
    interval: tuple[float, float] | None = None
    mistakes: tuple[CostlyMove, ...] | None = None
    illegal_answers: int = 0
    rules: Rules = SHIPPED_RULES
    judge: Entrant = PERFECT
    is_exact: bool = True
    mean_loss_interval: tuple[float, float] | None = None
    value_error: float | None = None
    losses: Any = field(default=None, compare=False, repr=False)
    games: int | None = None
    seed: int | None = None
    against: Entrant | None = None
    stand_in: Entrant | None = None
    illegal_answers_in_games: int | None = None

    def _summary(self) -> Summary:
        which = f"the exam for {describe(self.rules)}"
        if self.is_exact and self.rules == SHIPPED_RULES:
            which = f"exam {self.exam_version}"
        title = f"{self.agent.name} in {which}"
        if self.positions:
            title += f": {self.positions:,} positions"

        rows = grade_rows(self, "Wins") + self._rows_of_positions()
        return Summary(title, rows, self._notes() + mistake_lines(self.mistakes or ()))

    def _rows_of_positions(self) -> list[list[str]]:
        if self.best_share is None or self.mean_loss is None:
            return []
        interval = ""
        if self.mean_loss_interval:
            low, high = self.mean_loss_interval
            interval = f"({100 * low:.4f} to {100 * high:.4f})"
        rows = [
            ["Best moves", f"{self.best_share:.2%}", "", ""],
            ["Points given away in a decision", f"{100 * self.mean_loss:.4f}", interval, ""],
        ]
        if self.value_error is not None:
            rows.append(["Value error in points", f"{100 * self.value_error:.4f}", "", ""])
        return rows

    def _notes(self) -> list[str]:
        notes = [f"Intervals are 95%. The fair share is {fair_share(self.rules):.1%}."]
        if self.win_rate is None:
            notes.append("No game was played, so there is no win rate. Ask for some games.")
        if self.stand_in:
            notes.append(f"{self.stand_in.name} stood in for the table, within the interval.")
        if self.best_share is None:
            notes.append("The agent has memory, and the fixed positions have no histories.")
        elif not self.positions:
            notes.append("No move is a choice under these rules.")
        elif not self.is_exact:
            notes.append(f"The chances in the positions are estimated by {self.judge.name}.")
        if self.illegal_answers or self.illegal_answers_in_games:
            in_games = f", and {self.illegal_answers_in_games:,} in the games" if self.games else ""
            notes.append(f"Illegal answers: {self.illegal_answers:,}{in_games}.")
        return notes


def graded_against(graded: Exam) -> str:
    """The name of the opponent that an exam's win rate is against."""
    return (graded.against or graded.judge).name


def grade_rows(graded: Exam, title: str) -> list[list[str]]:
    """One for a summary, if there is a grade. The title goes on with "against", and the judge."""
    if graded.win_rate is None or graded.interval is None:
        return []
    name = graded_against(graded)
    against = "perfect play" if name == PERFECT.name else name
    source = f"{graded.games:,} games" if graded.games else "estimated from the positions"
    return [rate_row(f"{title} against {against}", graded.win_rate, graded.interval, source)]
