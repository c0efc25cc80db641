"""Many positions at once, as an agent may see them: without the dice to come."""

import numpy as np

from trefliki.compiling import compiled
from trefliki.compiling.bits import count, lowest, without_lowest
from trefliki.game.board import CORNERS, YARD, progress_of
from trefliki.game.dice import draw
from trefliki.game.engine.engine import players_in
from trefliki.game.engine.rows import CORNER, DIE, OPEN_COLUMNS, OWN, RANDOM_BITS, Floats, Ints
from trefliki.game.game import Game, engine_of, game_at
from trefliki.game.observation.encoding import Masks, observation_size, observed
from trefliki.game.options import Rules, packed


class Positions:
    """Positions under one set of rules. `n` below is `len(positions)`."""

    def __init__(self, rules: Rules, rows: Ints) -> None:
        self.rules = rules
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def players(self) -> Ints:
        """(n,): who must move; the winner where a game is over."""
        return players_in(self._rows, self.rules)

    @property
    def dice(self) -> Ints:
        """(n,): the throw that waits to be played; 0 where a game is over."""
        return self._rows[:, DIE].copy()

    @property
    def pawns(self) -> Ints:
        """(n, players, pawns): progress values, falling, as in `Game.pawns`."""
        return _pawns(self._rows, np.array(self.rules.corners), self.rules.pawns)

    def action_masks(self) -> Masks:
        """(n, 4) int8: the legal actions; all 0 where a game is over."""
        return observed(self._rows, None, 0, packed(self.rules))[1]

    def observe(self, encoding: str = "features") -> Floats:
        """(n, size) float32: a fresh observation of each game, for the player who must move."""
        return observed(self._rows, None, observation_size(encoding), packed(self.rules))[0]

    def game(self, index: int) -> Game:
        """One position as a `Game` without history, and with dice of its own."""
        row = self._rows[index]
        return game_at(self.rules, row, draw(~row.item(RANDOM_BITS)))


def rows_of(positions: Positions) -> Ints:
    """The positions in their array form."""
    return positions._rows


def positions_of(games: list[Game]) -> Positions:
    """The positions of some games that share their rules."""
    rows = [engine_of(game).rows[:, :OPEN_COLUMNS] for game in games]
    return Positions(games[0].rules, np.concatenate(rows))


@compiled
def _pawns(rows: Ints, corners: Ints, pawns: int) -> Ints:
    placed = np.full((len(rows), len(corners), pawns), YARD)
    for game in range(len(rows)):
        for player, corner in enumerate(corners):
            side = rows[game, OWN + (corner - rows[game, CORNER]) % CORNERS]
            while side:
                placed[game, player, count(side) - 1] = progress_of(lowest(side))
                side = without_lowest(side)
    return placed
