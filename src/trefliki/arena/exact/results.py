"""What is kept of an exact match: a best response, or the value function of two policies."""

import hashlib
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from trefliki.agents.agent import SeatedAgent, best_legal
from trefliki.arrays import Doubles, Ints
from trefliki.errors import AgentError, PositionError
from trefliki.game.game import Game
from trefliki.game.positions import Positions, as_positions
from trefliki.game.state import State
from trefliki.game.tree import afterstates, thrown_at
from trefliki.rules.board import ACTIONS, SIX
from trefliki.rules.options import Rules, describe
from trefliki.solver.match import MatchValues
from trefliki.storage.pickles import OfThisRelease


class BestResponse(SeatedAgent):
    """The agent that wins most often against one given agent, as `best_response` returns it.

    It is seated like any other, under the rules that it was computed for. It holds its winning
    chances in every position: at most 16 MB with two pawns, and 3.2 GB with three.
    """

    is_quickly_foreseen = True

    def __init__(self, against: str, seats: Sequence[MatchValues]) -> None:
        self.name = f"best response to {against}"
        self.knows_its_seat = len(seats) > 1
        self._by_player = seats[0], seats[-1]

    @property
    def rules(self) -> Rules:
        """The options of the game that it plays."""
        return self._by_player[0].rules

    @property
    def win_rate(self) -> float:
        """Its exact win rate against that agent, from 0 to 1, over both seats and both starters."""
        # A copy of that agent would win one half, so only rounding could take it below.
        return max(fmean(values.win_rate for values in self._by_player), 0.5)

    @property
    def exploitability(self) -> float:
        """How much that agent can be beaten by: `win_rate` less one half. Perfect play has 0."""
        return self.win_rate - 0.5

    def prepare(self, rules: Rules) -> None:
        if rules != self.rules:
            raise AgentError(
                f"Agent {self.name!r} was computed for {describe(self.rules)}, and cannot play "
                f"with {describe(rules)}. Pass rules=response.rules, or compute another."
            )

    def choose(self, positions: Positions) -> Ints:
        after = afterstates(positions)
        movers = positions.players[after.parents]
        chances = np.zeros((len(positions), ACTIONS))
        for player, values in enumerate(self._by_player):
            is_mover = movers == player
            moves = after.parents[is_mover], after.actions[is_mover]
            chances[moves] = values.chances(after.positions[is_mover], player)
        return best_legal(chances, positions.action_masks())

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for values in self._by_player:
            digest.update(values.values.data)
        return digest.hexdigest()

    def __repr__(self) -> str:
        return (
            f"<BestResponse {self.name!r} with {describe(self.rules)}: win rate "
            f"{self.win_rate:.4%}, exploitability {100 * self.exploitability:.4f} points>"
        )


class ExactChances(OfThisRelease):
    """The true value function of two policies, as `exact_chances` returns it.

    Attributes:
        rules: The options of the game that it was computed for.
    """

    def __init__(self, agents: Sequence[SeatedAgent], values: MatchValues) -> None:
        self.rules = values.rules
        self._agents = agents
        self._values = values  # Those of player 0.

    def __call__(self, positions: Positions | Game | State) -> Any:
        """Each player's winning chances, if both play on by their policies.

        Args:
            positions: At any moment. `Positions` give (n, 2), and a `Game` or a `State` a tuple.
        """
        asked = as_positions(positions)
        if asked.rules != self.rules:
            raise PositionError(
                f"These chances were computed for {describe(self.rules)}, and the positions have "
                f"{describe(asked.rules)}. Compute others with those rules."
            )
        first = self._of_first(asked)
        chances = np.column_stack([first, 1 - first])
        return chances if isinstance(positions, Positions) else tuple(chances[0].tolist())

    def __repr__(self) -> str:
        names = " against ".join(agent.name for agent in self._agents)
        return f"<ExactChances of {names} with {describe(self.rules)}>"

    def _of_first(self, positions: Positions) -> Doubles:
        """The table holds the first try of a turn. Any other moment is a step or two from one."""
        has_move = positions.dice > 0
        is_later_try = positions.misses > 0
        is_held = ~(has_move | is_later_try)
        chances = np.empty(len(positions))
        chances[is_held] = self._values.chances(positions[is_held], 0)
        if has_move.any():
            chances[has_move] = self._over_moves(positions[has_move])
        if is_later_try.any():
            turns = np.flatnonzero(is_later_try)
            faces = np.tile(np.arange(1, SIX + 1), len(turns))
            thrown = thrown_at(positions, np.repeat(turns, SIX), faces)
            chances[turns] = self._of_first(thrown).reshape(-1, SIX).mean(axis=1)
        return chances

    def _over_moves(self, positions: Positions) -> Doubles:
        probabilities = positions.action_masks().astype(np.float64)
        has_choice = probabilities.sum(axis=1) > 1
        for player, agent in enumerate(self._agents):
            is_its = has_choice & (positions.players == player)
            if is_its.any():
                probabilities[is_its] = agent.ask(positions[is_its]).probabilities

        after = afterstates(positions)
        shares = probabilities[after.parents, after.actions] * self._of_first(after.positions)
        return np.asarray(np.bincount(after.parents, shares, len(positions)), np.float64)
