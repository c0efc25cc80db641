"""`exam`: how much an agent's moves give away, by a judge's winning chances."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from trefliki.agents.agent import AgentSpec, refuse_memory
from trefliki.agents.asking import checked_on_illegal
from trefliki.agents.judge import Chances
from trefliki.arena.entrants import Entrant, enter, notice_unused_observation
from trefliki.arena.exams.answering import answers_of
from trefliki.arena.exams.choices import VERSION
from trefliki.arena.exams.estimate import NO_INTERVAL, Estimator
from trefliki.arena.exams.exam_file import SHIPPED_RULES
from trefliki.arena.exams.examiner import Examiner, exam_rules
from trefliki.arena.regret import JudgedMoves
from trefliki.arena.results import CostlyMove, mistake_lines
from trefliki.arrays import Doubles
from trefliki.game.encoding import Encoding
from trefliki.game.seated_batch import FORFEIT
from trefliki.inputs.checks import count_of, switch
from trefliki.rules.options import Rules, describe
from trefliki.rules.rules import fair_share
from trefliki.solver.size import as_good
from trefliki.storage.versioned import JsonResult, set_fields
from trefliki.system.threads import limited_threads, thread_count
from trefliki.version import __version__
from trefliki.view.tables import Summarised, Summary, rate_row

_PERFECT = Entrant("perfect")


@dataclass(frozen=True)
class Exam(JsonResult, Summarised):
    """An agent's grades. Chances, shares and rates are fractions of 1.

    Attributes:
        agent: Who was examined.
        exam_version: With `rules` and `judge`, it fixes the positions.
        version: That of trefliki.
        positions: How many were asked.
        best_share: The share of them in which the agent played one of the judge's best moves.
        mean_loss: The winning chances given away in an average decision, or its mean regret.
        win_rate: The estimate against a table of the judge. It is never exact.
        interval: Its 95% interval, which allows for the sample and for the estimate's bias. It is
            (0, 1) under a judge whose own errors we have not measured.
        mistakes: The costliest, worst first.
        illegal_answers: How many answers named no legal move.
        rules: The options of the game.
        judge: Whose games and winning chances set the exam.
        is_exact: Whether those chances are the solver's, so that each loss is the true one.
        mean_loss_interval: The 95% interval of `mean_loss`, by which agents are best compared.
            Results of 0.2 have None.
        value_error: For an agent that is a judge itself, the root mean square difference between
            its chances and the exam's, for the mover, after each legal move. Otherwise None.
        losses: (positions,): the chances given away in each position, in the order of
            `exam_positions`. They are not stored, so a loaded result has None.
    """

    _kind = "exam"
    agent: Entrant
    exam_version: int
    version: str
    positions: int
    best_share: float
    mean_loss: float
    win_rate: float
    interval: tuple[float, float]
    mistakes: tuple[CostlyMove, ...]
    illegal_answers: int = 0
    rules: Rules = SHIPPED_RULES
    judge: Entrant = _PERFECT
    is_exact: bool = True
    mean_loss_interval: tuple[float, float] | None = None
    value_error: float | None = None
    losses: Any = field(default=None, compare=False, repr=False)

    def _stored(self) -> dict[str, Any]:
        stored = set_fields(self)
        if self.mean_loss_interval is None:  # A result of 0.2 is written as it was read.
            del stored["rules"], stored["judge"], stored["is_exact"]
        return stored

    def _summary(self) -> Summary:
        loss_interval = ""
        if self.mean_loss_interval:
            low, high = self.mean_loss_interval
            loss_interval = f"({100 * low:.4f} to {100 * high:.4f})"
        rows = [
            ["Best moves", f"{self.best_share:.2%}", "", ""],
            ["Points given away in a decision", f"{100 * self.mean_loss:.4f}", loss_interval, ""],
            win_rate_row(self, "Wins"),
        ]
        if self.value_error is not None:
            rows.append(["Value error in points", f"{100 * self.value_error:.4f}", "", ""])

        which = f"the exam for {describe(self.rules)}"
        if self.is_exact and self.rules == SHIPPED_RULES:
            which = f"exam {self.exam_version}"
        title = f"{self.agent.name} in {which}: {self.positions:,} positions"
        return Summary(title, rows, self._notes() + mistake_lines(self.mistakes))

    def _notes(self) -> list[str]:
        if not self.positions:
            return ["No move is a choice under these rules, so every agent has its fair share."]

        notes = [f"The win rate is an estimate. The fair share is {fair_share(self.rules):.1%}."]
        if self.mean_loss_interval is None:
            notes.append("Its interval is from version 0.2, and does not allow for its bias.")
        elif self.interval == NO_INTERVAL:
            notes.append("It is only as good as the judge. The interval of the points is 95%.")
        else:
            notes.append("Intervals are 95%, and that of the win rate allows for its bias.")
        if not self.is_exact:
            notes.append(f"The chances behind every figure are estimated by {self.judge.name}.")
        if self.illegal_answers:
            notes.append(f"Illegal answers: {self.illegal_answers:,}.")
        return notes


def exam(
    agent: AgentSpec,
    positions: int | None = None,
    rules: Rules | None = None,
    judge: AgentSpec = None,
    *,
    observation: Any = "features",
    on_illegal: str = "raise",
    threads: int | None = None,
    progress: bool = False,
) -> Exam:
    """Grade an agent by the winning chances that its moves give away, without playing a match.

    Args:
        agent: Anything that `load_agent` takes, but for an agent with memory: the positions have
            no histories.
        positions: Ask only the first so many of `exam_positions`, for a slow agent.
        rules: By default two players and the rule sheet, which is exam 1.
        judge: An agent that knows winning chances, and whose own games give the positions. By
            default it is `"perfect"` in exam 1 and for two players with up to two pawns, and
            `"master"` elsewhere.
        observation: The encoding that your own agent is called with.
        on_illegal: What follows an illegal answer. `"raise"` stops the exam, `"forfeit"` gives all
            the position's chances away, and `"random"` grades a random legal move in its place.
        threads: The most threads that our own agents work on. By default one for each core. The
            result is the same for any number, and your code is called from your thread alone.
        progress: Show a progress bar on standard error.

    Returns:
        The grades. They mean nothing for an agent that has trained on `exam_positions`.

    Raises:
        AgentError: The agent has memory or gave an illegal answer, or `judge` knows no winning
            chances under these rules.
        ArgumentError: `positions` is more than the exam has.
    """
    wanted = None if positions is None else count_of("positions", positions)
    on_illegal = checked_on_illegal(on_illegal)
    threads = thread_count(threads)
    progress = switch("progress", progress)
    rules = exam_rules(rules)
    player, entrant = enter(agent, rules, Encoding.of(observation))
    refuse_memory(player, "The exam")
    notice_unused_observation(observation, [player])
    with limited_threads(threads):  # Either may have a game solved.
        player.prepare(rules)
        examiner = Examiner.of(rules, judge)

    every = examiner.choices(threads, progress)
    available = len(every.positions)
    about: dict[str, Any] = {
        "agent": entrant,
        "exam_version": VERSION,
        "version": __version__,
        "rules": rules,
        "judge": examiner.entrant,
        "is_exact": examiner.judge.is_exact,
    }
    if not available:
        return _without_choices(about)

    count = available if wanted is None else count_of("positions", wanted, available)
    asked = every if count == available else every.part(slice(count))
    sheet = answers_of(player, asked.positions, on_illegal, threads, progress)
    moves = JudgedMoves.of(asked.positions, asked.move_chances, sheet.actions)
    # A random move that stood in for an illegal answer is not shown as the agent's own.
    as_answered = moves._replace(actions=np.where(sheet.were_illegal, FORFEIT, sheet.actions))

    estimator = Estimator.of(every, examiner.judge.is_exact, may_forfeit=on_illegal == "forfeit")
    loss = estimator.mean_loss(moves.losses, asked.games, asked.positions.players)
    estimate = estimator.win_rate(loss)
    return Exam(
        positions=count,
        best_share=moves.best_count(as_good(rules)) / count,
        mean_loss=loss.mean,
        mean_loss_interval=loss.interval,
        win_rate=estimate.win_rate,
        interval=estimate.interval if examiner.is_measured else NO_INTERVAL,
        mistakes=as_answered.costliest(as_good(rules)),
        illegal_answers=int(sheet.were_illegal.sum()),
        value_error=_value_error(sheet.move_chances, asked.move_chances),
        losses=moves.losses,
        **about,
    )


def win_rate_row(graded: Exam, title: str) -> list[str]:
    """For a summary. The title goes on with "against", and the judge."""
    against = "perfect play" if graded.is_exact else graded.judge.name
    label, rate, interval, note = rate_row(
        f"{title} against {against}", graded.win_rate, graded.interval
    )
    return [label, rate, "(no interval)" if graded.interval == NO_INTERVAL else interval, note]


def _without_choices(about: dict[str, Any]) -> Exam:
    """With one pawn, every move is forced."""
    share = fair_share(about["rules"])
    return Exam(
        positions=0,
        best_share=1.0,
        mean_loss=0.0,
        mean_loss_interval=(0.0, 0.0),
        win_rate=share,
        interval=(share, share),
        mistakes=(),
        losses=np.zeros(0),
        **about,
    )


def _value_error(own: Chances | None, answers: Doubles) -> float | None:
    if own is None:
        return None
    is_legal = ~np.isnan(answers)
    errors = np.nan_to_num(own[is_legal]) - answers[is_legal]  # Huge weights can overflow.
    return float(np.sqrt(np.square(errors).mean()))
