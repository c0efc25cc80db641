"""Exact values for two players."""

from trefliki.solver.size import count_states, solvable
from trefliki.solver.solution import Solution, is_solved, solve
from trefliki.storage.pickles import pickle_as_members_of

__all__ = ["Solution", "count_states", "is_solved", "solvable", "solve"]

pickle_as_members_of(__name__, ["solve"])
