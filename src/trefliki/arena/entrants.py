"""Who played, in a form that a paper can cite."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.loading import load_each, load_seated
from trefliki.agents.naming import import_named
from trefliki.game.encoding import Encoding
from trefliki.inputs.labels import numbered
from trefliki.inputs.user_code import source_digest
from trefliki.rules.options import Rules


@dataclass(frozen=True)
class Entrant:
    """An agent, as a result names it.

    Attributes:
        name: Its name. Different agents in one result have different names.
        sha256: The SHA-256 of its agent file, of its weights, or of the module that
            `"module:name"` points into. None if it has none of these.
    """

    name: str
    sha256: str | None = None


class Entry(NamedTuple):
    """An agent that is ready to be seated under some rules, and what results say of it."""

    agent: SeatedAgent
    entrant: Entrant

    def renamed(self, name: str) -> "Entry":
        """Under another name, in errors and records too."""
        return Entry(self.agent.named(name), replace(self.entrant, name=name))


def enter(spec: AgentSpec, rules: Rules, observation: Any = "features") -> Entry:
    return _entry(spec, load_seated(spec, observation), rules)


def enter_all(specs: Sequence[AgentSpec], rules: Rules, observation: Any) -> list[Entry]:
    """The entries of some agents, where different ones never share a name."""
    agents = load_each(specs, observation)
    notice_unused_observation(observation, agents)
    entries = [_entry(spec, agent, rules) for spec, agent in zip(specs, agents, strict=True)]

    # Our own agents are the same if their names and files are, and others if they are one object.
    things = [
        repr(entry.entrant) if isinstance(spec, str) or entry.agent.is_known_by_hash else spec
        for spec, entry in zip(specs, entries, strict=True)
    ]
    names = numbered(things, [entry.entrant.name for entry in entries])
    return list(map(Entry.renamed, entries, names))


def with_first_numbered(entries: Sequence[Entry]) -> list[Entry]:
    """Beside a `<lambda> (2)`, the verdict "<lambda> is better" would not say which one is."""
    names = [entry.entrant.name for entry in entries]
    firsts = {name for name in names if f"{name} (2)" in names and f"{name} (1)" not in names}
    return [
        entry.renamed(f"{name} (1)") if name in firsts else entry
        for entry, name in zip(entries, names, strict=True)
    ]


def notice_unused_observation(observation: Any, agents: Sequence[SeatedAgent]) -> None:
    """Warn if a user names an encoding that none of some agents would be given."""
    if isinstance(observation, Encoding):  # Training passes on that of its run, whoever plays.
        return
    name = Encoding.of(observation).name
    if name != "features" and not any(agent.takes_observation for agent in agents):
        warnings.warn(
            f"The observation {name} has no effect: none of these agents is a function or a "
            "network that is given observations.",
            stacklevel=3,
        )


def _entry(spec: AgentSpec, agent: SeatedAgent, rules: Rules) -> Entry:
    agent = agent.for_rules(rules)
    sha256 = agent.sha256()
    if sha256 is None and (imported := import_named(spec)):
        return Entry(agent.named(spec), Entrant(spec, source_digest(imported)))
    return Entry(agent, Entrant(agent.name, sha256))
