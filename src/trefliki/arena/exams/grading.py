"""`exam`: how far an agent is from perfect play, without the solver's table."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from trefliki.agents.agent import AgentSpec
from trefliki.agents.asking import ask_batch, checked_on_illegal
from trefliki.arena.entrants import Entrant, enter
from trefliki.arena.exams.exam_file import GAMES, RULES, VERSION, read_exam
from trefliki.arena.match import portions
from trefliki.arena.regret import JudgedMoves
from trefliki.arena.results import CostlyMove, mistake_lines
from trefliki.arena.statistics import Sums, Z, adjusted
from trefliki.game.encoding import Encoding
from trefliki.solver.size import as_good
from trefliki.storage.versioned import JsonResult
from trefliki.support.checks import whole_number
from trefliki.support.progress import progress_bar
from trefliki.version import __version__
from trefliki.view.tables import Summarised, Summary, rate_row

_MOST_AT_ONCE = 4096


@dataclass(frozen=True)
class Exam(JsonResult, Summarised):
    """An agent's grades with two players and four pawns. All figures are fractions of 1."""

    _kind = "exam"
    agent: Entrant
    exam_version: int
    version: str  # Of trefliki.
    positions: int
    best_share: float  # Of the positions, those in which it played a best move.
    mean_loss: float  # The winning chances given away in an average decision.
    win_rate: float  # The estimate against perfect play.
    interval: tuple[float, float]  # 95%
    mistakes: tuple[CostlyMove, ...]  # The costliest, worst first.
    illegal_answers: int = 0

    def _summary(self) -> Summary:
        rows = [
            ["Best moves", f"{self.best_share:.2%}", "", ""],
            ["Points given away in a decision", f"{100 * self.mean_loss:.4f}", "", ""],
            rate_row("Wins against perfect play", self.win_rate, self.interval),
        ]
        notes = ["The win rate is an estimate, with its 95% interval. Perfect play has 50%."]
        if self.illegal_answers:
            notes.append(f"Illegal answers: {self.illegal_answers:,}.")
        title = f"{self.agent.name} in exam {self.exam_version}: {self.positions:,} positions"
        return Summary(title, rows, notes + mistake_lines(self.mistakes))


def exam(
    agent: AgentSpec,
    positions: int | None = None,
    *,
    observation: Any = "features",
    on_illegal: str = "raise",
    progress: bool = False,
) -> Exam:
    """Grade an agent's moves by their exact chances, with two players and the rule sheet.

    Args:
        agent: Anything that `load_agent` takes.
        positions: Ask only so many, for a slow agent. They are the same ones every time.

    The other arguments are those of `evaluate`.
    """
    every, chances, games = read_exam()
    asked = len(every) if positions is None else whole_number("positions", positions, 1, len(every))
    on_illegal = checked_on_illegal(on_illegal)
    player, entrant = enter(agent, RULES, Encoding.of(observation))
    player.prepare(RULES)

    answers = []
    with progress_bar(f"{asked:,} positions", asked, progress) as report:
        for some in portions(range(asked), min(asked // 50 + 1, _MOST_AT_ONCE)):
            answers.append(ask_batch(player, every[some.start : some.stop], on_illegal))
            report(some.stop)
    actions = np.concatenate([one.actions for one in answers])
    moves = JudgedMoves.of(every[:asked], chances[:asked], actions)

    # Each position that is asked stands in for those that are not.
    seats = 2 * games[:asked] + moves.positions.players
    losses = len(every) / asked * np.bincount(seats, moves.losses, 2 * GAMES)
    rate, error = adjusted(Sums.of(0.5 - losses.reshape(-1, 2)))
    return Exam(
        agent=entrant,
        exam_version=VERSION,
        version=__version__,
        positions=asked,
        best_share=1 - len(moves.mistakes(as_good(RULES))) / asked,
        mean_loss=(0.5 - rate) * 2 * GAMES / len(every),
        win_rate=_damped(rate),
        interval=(_damped(rate - Z * error), _damped(min(rate + Z * error, 0.5))),
        mistakes=moves.costliest(as_good(RULES)),
        illegal_answers=sum(int(one.were_illegal.sum()) for one in answers),
    )


def _damped(rate: float) -> float:
    """An agent that has fallen behind has less left to lose than these even games suggest.

    So its losses are taken off the logarithm of its odds. Small ones come out the same.
    """
    return 0.5 + math.tanh(2 * rate - 1) / 2
