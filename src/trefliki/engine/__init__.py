"""Compiled play on arrays. It is private, and `Positions` and `Batch` are its door."""
