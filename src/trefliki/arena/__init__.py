"""Matches, comparisons and tournaments, with intervals that can go in a paper.

To follow a match, begin at `evaluation.py`. It checks its `options`, seats its agents (`seating`),
has portions of deals played (`playing`, `match`), and adds their `totals` up to `results`.
"""

from trefliki.arena.analysis import Analysis, Mistake, analyse
from trefliki.arena.collection import collect
from trefliki.arena.comparison import Comparison, compare
from trefliki.arena.decisions import Decisions
from trefliki.arena.entrants import Entrant
from trefliki.arena.evaluation import evaluate
from trefliki.arena.exact import (
    BestResponse,
    ExactChances,
    best_response,
    exact_chances,
    exact_win_rate,
)
from trefliki.arena.exams.exam import exam
from trefliki.arena.exams.examiner import ExamPositions, exam_positions
from trefliki.arena.exams.result import Exam
from trefliki.arena.results import AgainstPerfect, CostlyMove, Evaluation, LuckAdjusted, SeatResult
from trefliki.arena.statistics import Estimate
from trefliki.arena.tournaments.ratings import Difference, Rating
from trefliki.arena.tournaments.round_robin import tournament
from trefliki.arena.tournaments.standings import Standings
from trefliki.storage.pickles import pickle_as_members_of

__all__ = [
    "AgainstPerfect",
    "Analysis",
    "BestResponse",
    "Comparison",
    "CostlyMove",
    "Decisions",
    "Difference",
    "Entrant",
    "Estimate",
    "Evaluation",
    "ExactChances",
    "Exam",
    "ExamPositions",
    "LuckAdjusted",
    "Mistake",
    "Rating",
    "SeatResult",
    "Standings",
    "analyse",
    "best_response",
    "collect",
    "compare",
    "evaluate",
    "exact_chances",
    "exact_win_rate",
    "exam",
    "exam_positions",
    "tournament",
]

pickle_as_members_of(__name__, __all__)
