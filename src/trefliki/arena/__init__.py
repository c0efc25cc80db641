"""Matches and tournaments, with intervals that can go in a paper."""

from trefliki.arena.evaluation import evaluate
from trefliki.arena.results import Evaluation

__all__ = ["Evaluation", "evaluate"]
