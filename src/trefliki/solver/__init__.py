"""Exact values for two players."""

from trefliki.solver.size import count_states, solvable
from trefliki.solver.solution import Solution, is_solved, solve

__all__ = ["Solution", "count_states", "is_solved", "solvable", "solve"]
