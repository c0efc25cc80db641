"""The agents that a server seats, and its live games."""

import secrets
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from trefliki.agents.agent import Competitor
from trefliki.agents.loading import AGENT_NAMES, is_built_in, load_competitor
from trefliki.errors import AgentError, ArgumentError, TreflikiError, printable, unknown
from trefliki.game.dice import Stream, first_counter, seed_key
from trefliki.game.game import Game
from trefliki.game.options import Rules
from trefliki.play.analysis import best_judge
from trefliki.web.sitting import Sitting

MOST_GAMES = 200


class UnknownGameError(TreflikiError):
    """No live game has this id."""


class Seat(NamedTuple):
    agent: str | None  # None seats a person.
    name: str


class Room:
    """Every agent is loaded here, at the start: a request only picks one by its label."""

    def __init__(self, own_agents: Iterable[str], seed: int | None) -> None:
        specs = [*AGENT_NAMES, *(spec for spec in own_agents if not is_built_in(spec))]
        self.agents = {printable(spec, 1000): load_competitor(spec, seed) for spec in specs}
        self._key, self._games_opened = seed_key(seed), 0
        self._sittings: OrderedDict[str, Sitting] = OrderedDict()

    def open(self, rules: Rules, seats: Sequence[Seat]) -> str:
        """Start a game and return its id. Past `MOST_GAMES`, the longest untouched one ends."""
        if len(seats) != rules.players:
            raise ArgumentError(f"These rules need {rules.players} seats, not {len(seats)}.")
        agents = [None if seat.agent is None else self._agent(seat.agent, rules) for seat in seats]
        names = [
            printable(seat.name.strip()) or seat.agent or character
            for seat, character in zip(seats, rules.characters, strict=True)
        ]
        game = Game(rules, Stream(first_counter(self._key, self._games_opened)))
        self._games_opened += 1
        game_id = secrets.token_hex(12)
        self._sittings[game_id] = Sitting(game, agents, names)
        if len(self._sittings) > MOST_GAMES:
            self._sittings.popitem(last=False)
        return game_id

    def sitting(self, game_id: str) -> Sitting:
        if game_id not in self._sittings:
            raise UnknownGameError("The server no longer has this game. Start a new one.")
        self._sittings.move_to_end(game_id)
        return self._sittings[game_id]

    def _agent(self, label: str, rules: Rules) -> Competitor:
        if label not in self.agents:
            hint = "To seat your own, start the server with --agent."
            raise AgentError(f"{unknown('agent', label, self.agents)} {hint}")
        agent = self.agents[label]
        if agent.name == "perfect" and best_judge(rules) != "perfect":
            raise AgentError(
                "Here 'perfect' plays two-player games with one or two pawns, and with three once "
                "`trefliki solve --pawns 3` has made the table for these rules."
            )
        agent.prepare(rules)
        return agent
