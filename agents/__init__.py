"""Players: the baselines, networks, search, and users' own policies."""

from trefliki.agents.agent import Agent, BatchAgent
from trefliki.agents.export import export_agent
from trefliki.agents.loading import load_agent
from trefliki.agents.text import prompt_for, read_move, text_agent
from trefliki.agents.value import value_agent

__all__ = [
    "Agent",
    "BatchAgent",
    "export_agent",
    "load_agent",
    "prompt_for",
    "read_move",
    "text_agent",
    "value_agent",
]
