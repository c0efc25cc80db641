"""Grading an agent on positions whose exact answers ship with the package."""
