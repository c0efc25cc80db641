"""Agents that can put a number on a position, such as `expert` and `perfect`."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import SeatedAgent, best_legal
from trefliki.arrays import Ints
from trefliki.game.game import Game
from trefliki.game.positions import Positions, as_positions
from trefliki.game.state import State
from trefliki.game.tree import afterstates
from trefliki.rules.board import ACTIONS

Chances = NDArray[np.floating[Any]]
MOST_LOOKAHEAD = 3


class Judge(SeatedAgent):
    """An agent that knows every player's winning chances, and plays the move with the best."""

    is_exact = False

    @abstractmethod
    def turn_chances(self, turns: Positions) -> Chances:
        """(n, players), in positions before their throws. Finished ones are among them."""

    def looking_ahead(self, most: int) -> "Judge":
        """The same judge, searching no more than so many throws ahead."""
        return self

    def choose(self, positions: Positions) -> Ints:
        return best_legal(self.own_chances_after(positions), positions.action_masks())

    def chances(self, game: Game | State | Positions) -> Any:
        """Each player's chances if the best moves are played, with the die if there is one.

        Args:
            game: At any moment. `Positions` give (n, players), and a `Game` or a `State` a tuple.
        """
        positions = as_positions(game)
        self.prepare(positions.rules)
        every = np.arange(len(positions))
        after = self.chances_after(positions)
        best = best_legal(after[every, :, positions.players], positions.action_masks())
        chances = after[every, best]

        has_no_move = positions.dice == 0
        if has_no_move.any():
            chances[has_no_move] = self.turn_chances(positions[has_no_move])
        return chances if isinstance(game, Positions) else tuple(chances[0].tolist())

    def move_chances(self, game: Game | State | Positions) -> Any:
        """Each player's chances after each legal action.

        Args:
            game: `Positions` give (n, 4, players), with NaN where an action is masked. A `Game`
                or a `State` gives a dict from each legal action to a tuple.
        """
        positions = as_positions(game)
        self.prepare(positions.rules)
        chances = self.chances_after(positions)
        if isinstance(game, Positions):
            return chances
        return {action: tuple(chances[0, action].tolist()) for action in game.legal_actions()}

    def chances_after(self, positions: Positions) -> Chances:
        """(n, 4, players): everyone's chances after each action; NaN where it is masked."""
        after = afterstates(positions)
        found = self.turn_chances(after.positions)
        chances = np.full((len(positions), ACTIONS, positions.rules.players), np.nan, found.dtype)
        chances[after.parents, after.actions] = found
        return chances

    def own_chances_after(self, positions: Positions) -> Chances:
        """(n, 4): the mover's chances after each action; NaN where it is masked."""
        return self.chances_after(positions)[np.arange(len(positions)), :, positions.players]


def with_lookahead(name: str, lookahead: int | None) -> str:
    """With a lookahead other than its own a judge plays other moves, and so has another name."""
    return name if lookahead is None else f"{name}@lookahead={lookahead}"
