"""Matches and tournaments, with intervals that can go in a paper."""

from trefliki.arena.analysis import Analysis, analyse
from trefliki.arena.evaluation import evaluate
from trefliki.arena.results import Evaluation
from trefliki.arena.round_robin import tournament
from trefliki.arena.standings import Standings

__all__ = ["Analysis", "Evaluation", "Standings", "analyse", "evaluate", "tournament"]
