"""The options of the Gymnasium environments: one learner against opponents."""

from dataclasses import dataclass
from typing import Any

from trefliki.agents.agent import AgentSpec, BatchAgent
from trefliki.agents.loading import load_batch_agent
from trefliki.errors import AgentError, ArgumentError, shown, whole_number
from trefliki.game.encoding import observation_size
from trefliki.game.rules import Rules, rules_from

_OWN_OPTIONS = ("opponents", "observation", "seat", "skip_forced", "render_mode")


@dataclass(frozen=True)
class LearnerSeat:
    rules: Rules
    observation: str
    size: int
    seat: int | None
    skip_forced: bool

    @classmethod
    def of(
        cls,
        observation: str = "features",
        seat: int | None = None,
        skip_forced: bool = True,
        **rule_options: Any,
    ) -> "LearnerSeat":
        rules = rules_from(rule_options, _OWN_OPTIONS)
        if seat is not None:
            seat = whole_number("seat", seat, 0, rules.players - 1)
        if skip_forced not in (False, True):
            raise ArgumentError(f"skip_forced must be True or False, not {shown(skip_forced)}.")
        return cls(rules, observation, observation_size(observation), seat, bool(skip_forced))

    def opponents(self, specs: AgentSpec) -> list[BatchAgent]:
        """An agent for each other seat, clockwise from the learner, ready for these rules."""
        seats = self.rules.players - 1
        listed = isinstance(specs, list | tuple)
        if listed and len(specs) != seats:
            raise AgentError(
                f"A table of {self.rules.players} has {seats} other seat(s), and {len(specs)} "
                "opponent(s) were listed. List one for each, or give one agent for all."
            )
        agents = [
            load_batch_agent(spec, None, self.observation)
            for spec in (specs if listed else [specs])
        ]
        for agent in agents:
            agent.prepare(self.rules)
        return agents if listed else agents * seats
