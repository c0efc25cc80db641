"""Players: the baselines, networks, search, and users' own policies."""

from trefliki.agents.agent import Agent, BatchAgent
from trefliki.agents.loading import load_agent
from trefliki.agents.networks.export import export_agent

__all__ = ["Agent", "BatchAgent", "export_agent", "load_agent"]
