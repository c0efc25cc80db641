"""Exact matches for two players: win rates without an interval, values, and best responses."""

from trefliki.arena.exact.matches import best_response, exact_chances, exact_win_rate
from trefliki.arena.exact.results import BestResponse, ExactChances

__all__ = ["BestResponse", "ExactChances", "best_response", "exact_chances", "exact_win_rate"]
