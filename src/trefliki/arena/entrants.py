"""Who played, in a form that a paper can cite."""

from dataclasses import dataclass
from typing import Any

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.loading import load_seated
from trefliki.game.options import Rules
from trefliki.support.user_code import is_import, source_digest


@dataclass(frozen=True)
class Entrant:
    """An agent's name, and the SHA-256 of its agent file, its SB3 weights or its module."""

    name: str
    sha256: str | None = None


def enter(
    spec: AgentSpec, rules: Rules, observation: Any = "features"
) -> tuple[SeatedAgent, Entrant]:
    agent = load_seated(spec, observation=observation).for_rules(rules)
    if (fingerprint := agent.fingerprint()) is None and is_import(spec):
        return agent, Entrant(spec, source_digest(spec))
    return agent, Entrant(agent.name, fingerprint)


def may_share_threads(*agents: SeatedAgent) -> bool:
    """Whether several threads may ask these agents at once: only if none runs a user's code."""
    return all(
        type(agent).__module__.startswith("trefliki.")
        and not (agent.is_users_code or agent.has_memory)
        for agent in agents
    )
