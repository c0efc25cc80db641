"""The agents that a server seats, and its live games."""

import itertools
import secrets
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from threading import Lock

from trefliki.agents.hints import is_perfect_at_hand
from trefliki.agents.loading import AGENT_NAMES, is_built_in, load_seated
from trefliki.errors import AgentError, ArgumentError, TreflikiError
from trefliki.game.dice import seed_key
from trefliki.game.game import Game
from trefliki.game.options import Rules
from trefliki.game.records.record import Record, waits_for_move
from trefliki.support.messages import printable, unknown
from trefliki.support.reasons import with_reason
from trefliki.support.user_code import blaming
from trefliki.web.sitting import Seat, Sitting, agent_failure

MOST_GAMES = 200


class UnknownGameError(TreflikiError):
    """No live game has this id."""


class Room:
    """Every agent is loaded here, at the start: a request only picks one by its label."""

    def __init__(self, own_agents: Iterable[str], seed: int | None) -> None:
        specs = [*AGENT_NAMES, *(spec for spec in own_agents if not is_built_in(spec))]
        self.agents = {printable(spec, 1000): load_seated(spec, seed) for spec in specs}
        self._seed, self._numbers, self._listing = seed, itertools.count(), Lock()
        self._sittings: OrderedDict[str, Sitting] = OrderedDict()

    def offered(self, rules: Rules) -> list[str]:
        """No request may start minutes of solving."""
        return [label for label in self.agents if label != "perfect" or is_perfect_at_hand(rules)]

    def open(self, table: Rules | Record, seats: Sequence[Seat], game_id: str | None = None) -> str:
        """Start a game, or go on with a record's, and return its id. One that is live stays.

        Past `MOST_GAMES`, the longest untouched one ends.
        """
        rules = table if isinstance(table, Rules) else table.rules
        if len(seats) != rules.players:
            raise ArgumentError(f"These rules need {rules.players} seats, not {len(seats)}.")
        seats = [
            self.seated(Seat(label, printable(name.strip()) or label or character), rules)
            for (label, name, _), character in zip(seats, rules.characters, strict=True)
        ]
        number = next(self._numbers)
        dice = seed_key(self._seed, f"game {number}") if number else self._seed
        if isinstance(table, Rules):
            sitting = Sitting(Game(rules, dice), seats, 0, False)
        else:
            game = table.game(dice)
            sitting = Sitting(game, seats, len(table.throws), waits_for_move(table))
        with self._listing:
            self._sittings.setdefault(game_id := game_id or secrets.token_hex(12), sitting)
            if len(self._sittings) > MOST_GAMES:
                self._sittings.popitem(last=False)
        return game_id

    def sitting(self, game_id: str) -> Sitting:
        with self._listing:
            if game_id not in self._sittings:
                gone = UnknownGameError("The server no longer has this game. Start a new one.")
                raise with_reason(gone, "gone")
            self._sittings.move_to_end(game_id)
            return self._sittings[game_id]

    def seated(self, seat: Seat, rules: Rules) -> Seat:
        """The seat with its agent, ready to move at once. Each game has a copy of a user's own."""
        if (label := seat.label) is None:
            return seat
        if label not in self.agents:
            hint = "To seat your own, start the server with --agent."
            absent = AgentError(f"{unknown('agent', label, self.agents)} {hint}")
            raise with_reason(absent, "unknownAgent", agent=printable(label))
        if label not in self.offered(rules):
            unsolved = AgentError(
                "Here 'perfect' plays two-player games with one or two pawns, and with more once "
                "`trefliki solve --pawns 3` or 4 has made the table for these rules."
            )
            raise with_reason(unsolved, "noTable")
        try:
            with blaming(f"Agent {label!r}", AgentError, " while getting ready"):
                (agent := self.agents[label].fresh()).prepare(rules)
                if not agent.is_users_code:  # Its first move may have to be compiled.
                    agent.act_in(Game(rules, 0))
        except AgentError as problem:
            raise agent_failure(problem, label) from problem
        return seat._replace(agent=agent.for_rules(rules))
