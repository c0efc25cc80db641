"""Matches, comparisons and tournaments, with intervals that can go in a paper."""

from trefliki.arena.analysis import Analysis, analyse
from trefliki.arena.collection import collect
from trefliki.arena.comparison import Comparison, compare
from trefliki.arena.decisions import Decisions
from trefliki.arena.evaluation import evaluate
from trefliki.arena.exact import BestResponse, best_response, exact_win_rate
from trefliki.arena.exams.examiner import ExamPositions, exam_positions
from trefliki.arena.exams.grading import Exam, exam
from trefliki.arena.results import Evaluation
from trefliki.arena.tournaments.round_robin import tournament
from trefliki.arena.tournaments.standings import Standings

__all__ = [
    "Analysis",
    "BestResponse",
    "Comparison",
    "Decisions",
    "Evaluation",
    "Exam",
    "ExamPositions",
    "Standings",
    "analyse",
    "best_response",
    "collect",
    "compare",
    "evaluate",
    "exact_win_rate",
    "exam",
    "exam_positions",
    "tournament",
]
