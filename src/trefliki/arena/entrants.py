"""Who played, in a form that a paper can cite."""

import copy
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from trefliki.agents.adapters import ObjectAgent
from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.baseline import Baseline
from trefliki.agents.judge import Judge
from trefliki.agents.loading import load_seated
from trefliki.agents.networks.scorer import ScorerAgent
from trefliki.agents.text import TextAgent
from trefliki.game.encoding import Encoding
from trefliki.inputs.identity import label, numbered
from trefliki.inputs.user_code import is_import, source_digest
from trefliki.rules.options import Rules

_UNENCODED = (Baseline, Judge, ScorerAgent, ObjectAgent, TextAgent)  # They see the game itself.


@dataclass(frozen=True)
class Entrant:
    """An agent, as a result names it.

    Attributes:
        name: Its name. Different agents in one result have different names.
        sha256: The SHA-256 of its agent file, of its SB3 weights, or of the module that
            `"module:name"` points into. None if it has none of these.
    """

    name: str
    sha256: str | None = None


class Entry(NamedTuple):
    agent: SeatedAgent
    entrant: Entrant

    def renamed(self, name: str) -> "Entry":
        """Under another name, in errors and records too."""
        if name == self.entrant.name:
            return self
        agent = copy.copy(self.agent)
        agent.name = name
        return Entry(agent, replace(self.entrant, name=name))


def enter(spec: AgentSpec, rules: Rules, observation: Any = "features") -> Entry:
    agent = load_seated(spec, observation=observation).for_rules(rules)
    sha256 = agent.fingerprint()
    if sha256 is None and is_import(spec):
        return Entry(agent, Entrant(spec, source_digest(spec)))
    return Entry(agent, Entrant(agent.name, sha256))


def notice_unused_observation(observation: Any, agents: Sequence[SeatedAgent]) -> None:
    """Warn if a user names an encoding that none of some agents would be given."""
    if isinstance(observation, Encoding):  # Training passes on that of its run, whoever plays.
        return
    name = Encoding.of(observation).name
    if name != "features" and all(isinstance(agent, _UNENCODED) for agent in agents):
        warnings.warn(
            f"The observation {name} has no effect: none of these agents is a function or a "
            "network that is given observations.",
            stacklevel=3,
        )


def told_apart(specs: Sequence[AgentSpec], entries: Sequence[Entry]) -> list[Entry]:
    """The entries of some agents, where different ones no longer share a name."""
    things = []
    for spec, (agent, entrant) in zip(specs, entries, strict=True):
        is_known_by_entrant = isinstance(spec, str) or entrant.sha256 or not agent.is_users_code
        things.append(entrant if is_known_by_entrant else spec)

    names = [entry.entrant.name for entry in entries]
    shared = {
        name for name, other in zip(names, numbered(things, names), strict=True) if name != other
    }
    names = [
        _with_settings(thing, name) if name in shared else name
        for thing, name in zip(things, names, strict=True)
    ]
    return list(map(Entry.renamed, entries, numbered(things, names)))


def with_first_numbered(entries: Sequence[Entry]) -> list[Entry]:
    """Beside a `<lambda> (2)`, the verdict "<lambda> is better" would not say which one is."""
    names = [entry.entrant.name for entry in entries]
    firsts = {name for name in names if f"{name} (2)" in names and f"{name} (1)" not in names}
    return [
        entry.renamed(f"{name} (1)") if name in firsts else entry
        for entry, name in zip(entries, names, strict=True)
    ]


def may_share_threads(*agents: SeatedAgent) -> bool:
    """Whether several threads may ask these agents at once: only if none runs a user's code."""
    return all(
        type(agent).__module__.startswith("trefliki.")
        and not (agent.is_users_code or agent.has_memory)
        for agent in agents
    )


def _with_settings(thing: Any, name: str) -> str:
    """Such as `Search(depth=2)`. Digits of a fingerprint would say no more than a `(2)`."""
    spelt_out = label(thing, short=True)
    return spelt_out if spelt_out.startswith(f"{name}(") and "#" not in spelt_out else name
