"""Episodes in which some seats are opponents', who play inside the environment."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from trefliki.agents.agent import AgentSpec
from trefliki.agents.lineup import CALLER
from trefliki.agents.loading import load_each, load_opponents
from trefliki.arrays import Ints
from trefliki.envs.episodes.every_seat import Episodes
from trefliki.envs.settings import Settings
from trefliki.errors import ArgumentError
from trefliki.inputs.checks import as_list
from trefliki.inputs.messages import shown, unknown


class LearnerEpisodes(Episodes):
    """The caller has one seat in each game, and opponents have the others."""

    def __init__(self, settings: Settings, size: int | None, opponents: AgentSpec) -> None:
        super().__init__(settings, size)
        self.seats = np.zeros((self.size, 1), np.int64)
        self.set_opponents(opponents)

    @property
    def observers(self) -> Ints:
        return self.seats.flatten()

    def set_opponents(self, opponents: AgentSpec) -> None:
        """Seat other opponents in every game that is dealt from now on."""
        if isinstance(opponents, Mapping):
            raise ArgumentError(
                "With one learner, opponents is an agent, or a list with one for each other seat. "
                "A dict by players is for trefliki.env and parallel_env."
            )
        self._agents = load_opponents(opponents, self.rules, self.settings.encoding)
        numbers = self.lineup.add_each(self._agents)
        self._clockwise = (CALLER, *numbers)
        self.opponents = opponents
        self.lineup.keep_only(set(numbers))

    def seat_opponents(self, games: Ints, seats: Ints) -> None:
        """Around the learner's `seats`."""
        self.lineup.seat(games, seats, self._clockwise)

    def saved(self) -> dict[str, Ints]:
        """The games in progress, for a checkpoint. The agents are the caller's to keep."""
        # The keys are those of the checkpoint's format, where the seats are those that are "paid".
        own = {"seated": self.lineup.seated, "paid": self.seats, "steps": self._steps}
        return self.batch.saved() | own

    def restore(self, arrays: Mapping[str, Ints]) -> None:
        self.batch.restore(arrays)
        self.seats[:] = arrays["paid"]
        self.lineup.restore(arrays["seated"], first_seats=self.observers)
        self._steps[:] = arrays["steps"]
        self.batch.set_observers(self.batch.slots, self.observers)
        self.started = True
        self.running = True

    def __getstate__(self) -> dict[str, Any]:
        if _are_named(as_list(self.opponents)):
            return super().__getstate__()
        return super().__getstate__() | {"opponents": self._agents}

    def _seat(self, games: Ints, drawn_seats: Ints) -> None:
        if self.settings.seat is not None:
            drawn_seats[:] = self.settings.seat
        self.seats.put(games, drawn_seats)
        self.batch.set_observers(games, drawn_seats)
        self.seat_opponents(games, drawn_seats)


class FixedSeatEpisodes(Episodes):
    """One live game, in which some players are opponents, and the caller has the others."""

    def __init__(self, settings: Settings, opponents: Mapping[str, AgentSpec]) -> None:
        super().__init__(settings)
        taken = self._players_in(opponents)
        own = [player for player in range(self.rules.players) if player not in taken]
        if not own:
            raise ArgumentError(
                "opponents has an agent for every player, so nobody is left to step the "
                "environment. Leave one out, or play a match with trefliki.arena.evaluate."
            )
        self.seats = np.array([own])
        self.set_opponents(opponents)

    @property
    def observers(self) -> Ints:
        """In a game that the opponents ended at the reset, the caller's first player passes."""
        return np.where(self.batch.over, self.seats[:, 0], self.batch.players)

    def set_opponents(self, opponents: AgentSpec) -> None:
        players = self._players_in(opponents)
        if sorted([*players, *self.seats[0]]) != list(range(self.rules.players)):
            raise ArgumentError(
                "The opponents' seats cannot change. Give them to a new environment."
            )
        agents = load_each(list(opponents.values()), self.settings.encoding)
        for agent in agents:
            agent.prepare(self.rules)

        numbers = dict(zip(players, self.lineup.add_each(agents), strict=True))
        self._by_player = tuple(numbers.get(player, CALLER) for player in range(self.rules.players))
        self._seated = dict(zip(opponents, agents, strict=True))
        self.opponents = opponents
        self.lineup.keep_only(set(numbers.values()))

    def __getstate__(self) -> dict[str, Any]:
        if _are_named(list(self.opponents.values())):
            return super().__getstate__()
        return super().__getstate__() | {"opponents": self._seated}

    def _players_in(self, opponents: object) -> list[int]:
        names = [player_name(player) for player in range(self.rules.players)]
        if not isinstance(opponents, Mapping):
            raise ArgumentError(
                'opponents must be a dict from players to agents, such as {"player_1": "ppo"}, '
                f"not {shown(opponents)}."
            )
        for name in opponents:
            if name not in names:
                raise ArgumentError(unknown("player", name, names))
        return [names.index(name) for name in opponents]

    def _seat(self, games: Ints, drawn_seats: Ints) -> None:
        self.lineup.seat(games, np.zeros_like(games), self._by_player)


def player_name(player: int) -> str:
    """As PettingZoo's agents are called."""
    return f"player_{player}"


def _are_named(opponents: Sequence[AgentSpec]) -> bool:
    """If not, a copy holds them as they were seated. A live model would drag its training along."""
    return all(isinstance(one, str | os.PathLike) for one in opponents)
