"""Matches and tournaments, with intervals that can go in a paper."""

from trefliki.arena.evaluation import evaluate
from trefliki.arena.results import Evaluation
from trefliki.arena.tournaments.round_robin import tournament
from trefliki.arena.tournaments.standings import Standings
from trefliki.play.analysis import Analysis, analyse

__all__ = ["Analysis", "Evaluation", "Standings", "analyse", "evaluate", "tournament"]
