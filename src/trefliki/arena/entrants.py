"""Who played, in a form that a paper can cite."""

import hashlib
import sys
from dataclasses import dataclass
from pathlib import Path

from trefliki.agents.agent import AgentSpec, Competitor
from trefliki.agents.loading import is_import, load_competitor
from trefliki.game.options import Rules


@dataclass(frozen=True)
class Entrant:
    """An agent's name, and the SHA-256 of its agent file, its SB3 weights or its module."""

    name: str
    sha256: str | None = None


def enter(
    spec: AgentSpec, rules: Rules, observation: str = "features"
) -> tuple[Competitor, Entrant]:
    agent = load_competitor(spec, observation=observation).for_rules(rules)
    if (fingerprint := agent.fingerprint()) is None and isinstance(spec, str) and is_import(spec):
        source = getattr(sys.modules.get(spec.split(":")[0]), "__file__", None)
        if source and Path(source).is_file():
            return agent, Entrant(spec, hashlib.sha256(Path(source).read_bytes()).hexdigest())
        return agent, Entrant(spec)
    return agent, Entrant(agent.name, fingerprint)
