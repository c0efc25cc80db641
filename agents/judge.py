"""Agents that can put a number on a position, such as `expert` and `perfect`."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import SeatedAgent, as_positions, best_legal
from trefliki.engine.rows import LEGAL, POSITION_COLUMNS
from trefliki.engine.tree import every_move
from trefliki.game.board import ACTIONS
from trefliki.game.game import Game
from trefliki.game.options import Rules, packed
from trefliki.game.positions import Positions, rows_of
from trefliki.game.state import State
from trefliki.support.arrays import Ints

Chances = NDArray[np.floating[Any]]


class Judge(SeatedAgent):
    """Gives every player's winning chances."""

    is_exact = False

    @abstractmethod
    def turn_chances(self, turns: Ints, rules: Rules) -> Chances:
        """(n, 4): each corner's chances in turns (see `engine.tree`), finished ones included."""

    def looking_ahead(self, most: int) -> "Judge":
        """The same judge, searching no more than so many throws ahead."""
        return self

    def act_batch(self, positions: Positions) -> Ints:
        self.prepare((positions := as_positions(positions)).rules)
        return best_legal(self.own_chances_after(positions), positions.action_masks())

    def chances(self, game: Game | State | Positions) -> Any:
        """Each player's chances if the best moves are played, with the die if there is one.

        A tuple for a `Game` or a `State`, and (n, players) for `Positions`.
        """
        positions = as_positions(game)
        self.prepare(rules := positions.rules)
        after, rows = self.chances_after(positions), rows_of(positions)
        best = best_legal(
            after[np.arange(len(rows)), :, positions.players], positions.action_masks()
        )
        chances = after[np.arange(len(rows)), best]
        if (no_move := rows[:, LEGAL] == 0).any():
            turns = np.ascontiguousarray(rows[no_move, :POSITION_COLUMNS])
            chances[no_move] = self.turn_chances(turns, rules)[:, rules.corners]
        return chances if isinstance(game, Positions) else tuple(chances[0].tolist())

    def move_chances(self, game: Game | State | Positions) -> Any:
        """Each player's chances after each legal action.

        A dict by action for a `Game` or a `State`. For `Positions` it is (n, 4, players), with
        NaN where an action is masked.
        """
        self.prepare((positions := as_positions(game)).rules)
        chances = self.chances_after(positions)
        if isinstance(game, Positions):
            return chances
        return {action: tuple(chances[0, action].tolist()) for action in game.legal_actions()}

    def chances_after(self, positions: Positions) -> Chances:
        """(n, 4, players): everyone's chances after each action; NaN where it is masked."""
        rules = positions.rules
        turns, games, actions = every_move(rows_of(positions), packed(rules))
        by_corner = self.turn_chances(turns, rules)
        chances = np.full((len(positions), ACTIONS, rules.players), np.nan, by_corner.dtype)
        chances[games, actions] = by_corner[:, rules.corners]
        return chances

    def own_chances_after(self, positions: Positions) -> Chances:
        """(n, 4): the mover's chances after each action; NaN where it is masked."""
        return self.chances_after(positions)[np.arange(len(positions)), :, positions.players]
