"""Grading an agent's moves by a judge's winning chances, on a fixed set of positions."""
