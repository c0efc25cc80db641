"""Agents that can put a number on a position: `expert` and `perfect`."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import Competitor, best_legal
from trefliki.game.board import ACTIONS
from trefliki.game.engine.rows import Ints
from trefliki.game.engine.tree import every_move
from trefliki.game.game import Game
from trefliki.game.options import Rules, packed
from trefliki.game.positions import Positions, positions_of, rows_of

Chances = NDArray[np.floating[Any]]


class Judge(Competitor):
    """Gives every player's winning chances."""

    is_exact = False

    @abstractmethod
    def turn_chances(self, turns: Ints, rules: Rules) -> Chances:
        """(n, 4): each corner's chances in turns (see `engine.tree`), finished ones included."""

    def looking_ahead(self, most: int) -> "Judge":
        """The same judge, searching no more than so many throws ahead."""
        return self

    def act_batch(self, positions: Positions) -> Ints:
        self.prepare(positions.rules)
        return best_legal(self.own_chances_after(positions), positions.action_masks())

    def chances(self, game: Game) -> tuple[float, ...]:
        """Each player's chances with the die as it lies, if the best move is played."""
        if game.winner is not None:
            return tuple(float(player == game.winner) for player in range(game.rules.players))
        return max(self.move_chances(game).values(), key=lambda chances: chances[game.player])

    def move_chances(self, game: Game) -> dict[int, tuple[float, ...]]:
        """Each player's chances after each legal action."""
        chances = self.chances_after(positions_of([game]))[0]
        return {action: tuple(chances[action].tolist()) for action in game.legal_actions()}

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
