"""Exact matches for two players: win rates without an interval, values, and best responses."""
