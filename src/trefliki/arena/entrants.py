"""Who played, in a form that a paper can cite."""

import hashlib
import sys
from dataclasses import dataclass
from pathlib import Path

from trefliki.agents.agent import AgentSpec, BatchAgent
from trefliki.agents.guests import ModelAgent
from trefliki.agents.loading import is_import, load_batch_agent
from trefliki.agents.network import TrainedAgent
from trefliki.agents.stored import Shipped
from trefliki.game.rules import Rules


@dataclass(frozen=True)
class Entrant:
    """An agent's name, and the SHA-256 of its agent file, its SB3 weights or its module."""

    name: str
    sha256: str | None = None


def enter(
    spec: AgentSpec, rules: Rules, observation: str = "features"
) -> tuple[BatchAgent, Entrant]:
    agent = load_batch_agent(spec, observation=observation)
    stored = agent.at(rules) if isinstance(agent, Shipped) else agent
    if isinstance(stored, TrainedAgent):
        return agent, Entrant(agent.name, stored.file.sha256)
    if isinstance(agent, ModelAgent):
        return agent, Entrant(agent.name, agent.sha256())
    if isinstance(spec, str) and is_import(spec):
        source = getattr(sys.modules.get(spec.split(":")[0]), "__file__", None)
        if source and Path(source).is_file():
            return agent, Entrant(spec, hashlib.sha256(Path(source).read_bytes()).hexdigest())
        return agent, Entrant(spec)
    return agent, Entrant(agent.name)
