"""Several agents as one, of which one member plays each seat of each game."""

from collections.abc import Sequence

import numpy as np

from trefliki.agents.agent import Answers, SeatedAgent
from trefliki.agents.composite import Composite
from trefliki.agents.sampling import drawn
from trefliki.arrays import Doubles, Ints
from trefliki.game.game import Game
from trefliki.game.positions import Positions
from trefliki.game.seated_batch import FORFEIT

_SEATS_REMEMBERED = 2**18


class Mixture(Composite):
    """A `Lineup` seats the members themselves. The methods here serve everyone else.

    Attributes:
        weights: Each member's chance, above 0. They add up to 1.
    """

    def __init__(self, name: str, members: Sequence[SeatedAgent], weights: Doubles) -> None:
        super().__init__(name, members)
        self.weights = weights
        self._drawn: dict[tuple[int, int], int] = {}  # A member by game id and player.

    def members_by_lot(self, lots: Doubles) -> Ints:
        """The member that each number from 0 to 1 draws."""
        return np.searchsorted(self.weights.cumsum()[:-1], lots, side="right")

    def ask(
        self, positions: Positions, on_illegal: str = "raise", games: list[Game] | None = None
    ) -> Answers:
        if games is not None:
            member: int = self._members_in(positions).item()
            return self.members[member].ask(positions, on_illegal, games)

        # A position without its game might be any member's, so it gets the weighted mean.
        each = [member.ask(positions, on_illegal) for member in self.members]
        probabilities = np.tensordot(self.weights, [one.probabilities for one in each], axes=1)
        actions = np.where(
            probabilities.any(axis=1), drawn(positions, probabilities).actions, FORFEIT
        )
        return Answers(actions, np.any([one.were_illegal for one in each], axis=0), probabilities)

    def choose(self, positions: Positions) -> Ints:
        members = self._members_in(positions)
        actions = np.zeros(len(positions), np.int64)
        for member in np.unique(members):
            is_its = members == member
            actions[is_its] = self.members[member].choose(positions[is_its])
        return actions

    def seeded(self, seed: int) -> "Mixture":
        twin = super().seeded(seed)
        twin._drawn = {}
        return twin

    def _members_in(self, positions: Positions) -> Ints:
        """Each is drawn when its seat is first seen, and stays for the game."""
        members = []
        for seat in zip(positions.game_ids.tolist(), positions.players.tolist(), strict=True):
            if seat not in self._drawn:
                self._drawn[seat] = int(self.members_by_lot(np.array(self._next_bits() / 2**32)))
            members.append(self._drawn[seat])
        if len(self._drawn) > 2 * _SEATS_REMEMBERED:
            self._drawn = dict(list(self._drawn.items())[-_SEATS_REMEMBERED:])
        return np.array(members, np.int64)


def members_of(agent: SeatedAgent) -> list[tuple[SeatedAgent, float]]:
    """Each agent that may play in its place, with its chance. For most, that is itself alone."""
    if not isinstance(agent, Mixture):
        return [(agent, 1.0)]
    return list(zip(agent.members, agent.weights.tolist(), strict=True))
