"""Who may sit at a server's games: people, and the agents that were named when it started."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.asking import move_in
from trefliki.agents.hints import is_perfect_at_hand
from trefliki.agents.loading import load_seated
from trefliki.agents.naming import AGENT_NAMES, is_built_in
from trefliki.errors import AgentError
from trefliki.game.game import Game
from trefliki.game.positions import as_positions
from trefliki.inputs.messages import printable, unknown, with_reason
from trefliki.inputs.user_code import blaming
from trefliki.rules.options import Rules


class Seat(NamedTuple):
    name: str  # As the record has it.
    label: str | None = None  # What requests call its agent. A person has none.
    agent: SeatedAgent | None = None

    def pick(self, game: Game) -> int:
        """Its agent's move."""
        if self.agent is None:
            raise AgentError(f"{self.name} is a person, and picks on the page.")
        with _reported(self.label):
            return move_in(game, self.agent)


class Roster:
    """Every agent is loaded here, at the start: a request only picks one by its label."""

    def __init__(self, own_agents: Iterable[str], seed: int | None) -> None:
        specs = [*AGENT_NAMES, *(spec for spec in own_agents if not is_built_in(spec))]
        self.agents = {printable(spec, 1000): load_seated(spec) for spec in specs}
        if seed is not None:  # Only a mixture draws by a seed of its own, and not by the game's.
            self.agents = {label: agent.seeded(seed) for label, agent in self.agents.items()}

    def offered(self, rules: Rules) -> list[str]:
        """The labels of those who can play at once. No request may start minutes of solving."""
        return [label for label in self.agents if label != "perfect" or is_perfect_at_hand(rules)]

    def seat_person(self, name: str) -> Seat:
        """A record holds nothing but names, so no person may go by an agent's."""
        if name in self.agents:
            return Seat(f"{name} (person)")
        return Seat(name)

    def seat_agent(self, label: str, name: str, rules: Rules) -> Seat:
        """The agent, ready to move at once. A class with memory gives each seat a new one."""
        self._check_offered(label, rules)
        with _reported(label), blaming(f"Agent {label!r}", AgentError, " while getting ready"):
            agent = self.agents[label].renewed()
            agent.prepare(rules)
            if not agent.is_users_code:  # Its first move may have to be compiled.
                agent.ask(as_positions(Game(rules, 0)))
        return Seat(name, label, agent.for_rules(rules))

    def _check_offered(self, label: str, rules: Rules) -> None:
        if label not in self.agents:
            cure = "To seat your own, start the server with --agent."
            absent = AgentError(f"{unknown('agent', label, self.agents)} {cure}")
            raise with_reason(absent, "unknownAgent", agent=printable(label))
        if label not in self.offered(rules):
            unsolved = AgentError(
                "Here 'perfect' plays two-player games with one or two pawns, and with more once "
                "`trefliki solve --pawns 3` or 4 has made the table for these rules."
            )
            raise with_reason(unsolved, "noTable", agent=label)


@contextmanager
def _reported(label: str | None) -> Iterator[None]:
    """Of an agent's failure, the console gets the whole, and the page the gist."""
    try:
        yield
    except AgentError as problem:
        print(printable(str(problem), 2000), file=sys.stderr)
        cause = problem.__cause__
        reason = "agentRaised" if cause else "agentRefused"
        gist = AgentError(str(problem))
        raise with_reason(gist, reason, agent=label, exception=type(cause).__name__) from problem
