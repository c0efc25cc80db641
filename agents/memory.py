"""Users' agents that have `start_game` or `end_game`. None of them is ever copied."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from trefliki.agents.agent import Answers, Place, SeatedAgent
from trefliki.agents.own import OwnAgent
from trefliki.arrays import Ints
from trefliki.errors import AgentError
from trefliki.game.game import Game, with_other_dice
from trefliki.game.positions import Positions
from trefliki.inputs.user_code import blaming
from trefliki.rules.options import Rules


@dataclass(eq=False)
class _Sitting:
    """One of the user's objects in one seat of one game."""

    agent: OwnAgent
    is_current: bool = True  # Until the object begins another game, and leaves this one behind.


# By the id of the user's object, since several matches and environments may have been given it.
_LATEST: WeakValueDictionary[int, _Sitting] = WeakValueDictionary()


class MemoryAgent(SeatedAgent):
    """The user's one object, or with `make` a new one for each place."""

    is_users_code = True
    knows_probabilities = False
    can_be_probed = False
    has_memory = True
    needs_history = True

    def __init__(self, first: OwnAgent, make: Callable[[], OwnAgent] | None) -> None:
        self.name = first.name
        self.takes_observation = first.takes_observation
        self.is_single = make is None
        self.first = first
        self.make = make
        self._by_place: dict[Place, OwnAgent] = {}
        self._sittings: dict[tuple[int, int], _Sitting] = {}  # By game id and player.
        self._rules: Rules | None = None

    def prepare(self, rules: Rules) -> None:
        self._rules = rules
        for agent in self._by_place.values() or [self.first]:
            agent.prepare(rules)

    def renewed(self) -> SeatedAgent:
        first = self.first if self.make is None else self.make()
        return MemoryAgent(first, self.make).named(self.name)

    def begin_game(self, game_id: int, player: int, place: Place) -> None:
        sitting = _Sitting(self._agent_in(place))
        self._sittings[game_id, player] = sitting
        if earlier := _LATEST.get(id(sitting.agent.own)):
            earlier.is_current = False
        _LATEST[id(sitting.agent.own)] = sitting
        self._tell(sitting, "start_game", player)

    def end_game(self, game_id: int, player: int, finished: Game | None) -> None:
        sitting = self._sittings.pop((game_id, player), None)
        if sitting is not None and sitting.is_current and finished is not None:
            self._tell(sitting, "end_game", with_other_dice(finished))

    def ask(
        self, positions: Positions, on_illegal: str = "raise", games: list[Game] | None = None
    ) -> Answers:
        if games is None:
            raise no_history(self, "A batch of positions")
        each = [
            self._ask_one(positions[at : at + 1], on_illegal, game) for at, game in enumerate(games)
        ]
        actions, were_illegal, _ = zip(*each, strict=True)
        return Answers(np.concatenate(actions), np.concatenate(were_illegal))

    def choose(self, positions: Positions) -> Ints:
        raise no_history(self, "A batch of positions")

    def _ask_one(self, position: Positions, on_illegal: str, game: Game) -> Answers:
        seat = position.game_ids.item(), game.player
        if seat not in self._sittings:  # No table has announced this game.
            self.begin_game(*seat, place=(0, game.player))
        sitting = self._sittings[seat]
        if not sitting.is_current:
            raise in_two_places(self, "in two games or seats at once")
        _ = game.history  # Kept in the game, so that the agent's copy need not read it all again.
        return sitting.agent.ask(position, on_illegal, [game])

    def _agent_in(self, place: Place) -> OwnAgent:
        if place not in self._by_place:
            agent = self.first
            if self.make is not None and self._by_place:
                agent = self.make()
                if self._rules is not None:
                    agent.prepare(self._rules)
            agent.name = self.name
            self._by_place[place] = agent
        return self._by_place[place]

    def _tell(self, sitting: _Sitting, method: str, argument: Any) -> None:
        if hasattr(sitting.agent.own, method):
            with blaming(f"Agent {self.name!r}", AgentError, f" in {method}"):
                getattr(sitting.agent.own, method)(argument)


def remembers(own: Any) -> bool:
    """Whether a user's object declares that it has memory."""
    return any(callable(getattr(own, method, None)) for method in ("start_game", "end_game"))


def refuse_memory(function: Any, taker: str) -> None:
    """For what makes an agent of a function, which is asked about positions alone."""
    if remembers(function):
        raise AgentError(
            f"{taker} asks about each position alone, and would never call start_game or end_game. "
            "For an agent with memory, give the class an act(game), and seat that."
        )


def refuse_in_several_seats(agents: Sequence[SeatedAgent]) -> None:
    """Of the agents of one table."""
    for agent in agents:
        seats = sum(other is agent for other in agents)
        if agent.is_single and seats > 1:
            raise in_two_places(agent, f"in {seats} seats of one table")


def in_two_places(agent: SeatedAgent, where: str) -> AgentError:
    return AgentError(
        f"Agent {agent.name!r} is one object with memory, and is needed {where}. It is never "
        "copied: give its class, or functools.partial(TheClass, ...), and each place gets a new "
        "one. A network among the partial's arguments is shared by all of them."
    )


def no_history(agent: SeatedAgent, asker: str) -> AgentError:
    """For whatever asks about positions alone. `asker` opens a sentence."""
    return AgentError(
        f"Agent {agent.name!r} has memory: its moves depend on the game so far. {asker} has no "
        "histories to show it. Measure it in whole games, with evaluate or `trefliki eval`."
    )
