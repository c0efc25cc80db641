"""Many positions at once, as an agent may see them: without the dice to come."""

from collections.abc import Sequence

import numpy as np

from trefliki.compiling import compiled
from trefliki.compiling.bits import count, lowest, without_lowest
from trefliki.game.actions import progress_of
from trefliki.game.dice import Stream, draw
from trefliki.game.encoding import Masks, masks_of, observation_size, observe_rows
from trefliki.game.game import Game, Position, game_at, position_of, whim_of
from trefliki.game.moves import CORNERS, YARD
from trefliki.game.rows import CORNER, DIE, LEGAL, OWN, WHIM, Floats, Ints
from trefliki.game.rules import Rules, house_of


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
        return players_at(self.rules)[self._rows[:, CORNER]]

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
        return masks_of(self._rows)

    def observe(self, encoding: str = "features") -> Floats:
        """(n, size) float32: a fresh observation of each game, for the player who must move."""
        return observe_from(self, self._rows[:, CORNER].copy(), observation_size(encoding))

    def game(self, index: int) -> Game:
        """One position as a `Game` without history, and with dice of its own."""
        row = self._rows[index].tolist()
        return game_at(self.rules, position_in(row), Stream(draw(~row[WHIM])))


def rows_of(positions: Positions) -> Ints:
    """The positions as compiled code reads them. See `rows` for the columns."""
    return positions._rows


def positions_of(games: Sequence[Game]) -> Positions:
    """The positions of some games that share their rules."""
    rows = []
    for game in games:
        sides, corner, die, legal = position_of(game)
        rows.append((*sides, corner, die, legal, whim_of(game)))
    return Positions(games[0].rules, np.array(rows, np.int64))


def position_in(row: list[int]) -> Position:
    own, left, across, right = row[OWN : OWN + CORNERS]
    return Position((own, left, across, right), row[CORNER], row[DIE], row[LEGAL])


def players_at(rules: Rules) -> Ints:
    """(4,): the player at each corner, or -1."""
    return np.array([rules.corners.index(c) if c in rules.corners else -1 for c in range(CORNERS)])


def observe_from(positions: Positions, corners: Ints, size: int) -> Floats:
    observations = np.empty((len(positions), size), np.float32)
    observe_rows(observations, positions._rows, corners, house_of(positions.rules))
    return observations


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
