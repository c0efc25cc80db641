"""Many positions at once, as an agent may see them: without the dice to come."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from trefliki.compiling import compiled
from trefliki.compiling.bits import count, lowest, without_lowest
from trefliki.engine.encoding import observation_size, observed
from trefliki.engine.engine import players_in
from trefliki.engine.rows import CORNER, DIE, LEGAL, OPEN_COLUMNS, OWN, RANDOM_BITS
from trefliki.errors import ArgumentError, PositionError
from trefliki.game.board import CORNERS, YARD, progress_of
from trefliki.game.dice import draw, random_bits
from trefliki.game.game import Game, engine_of, game_at
from trefliki.game.options import Rules, describe, packed
from trefliki.game.state import State, row_of
from trefliki.support.arrays import Floats, Ints, Masks
from trefliki.support.checks import whole_number
from trefliki.support.messages import shown


class Positions:
    """Many positions under one set of rules. `n` below is `len(positions)`.

    Indexing with a mask, a slice or a list of numbers gives `Positions` again.
    """

    rules: Rules
    _rows: Ints
    _observers: Ints | None = None  # Corners, unless they are the movers'.

    def __init__(self, *arguments: Any) -> None:
        raise ArgumentError("Positions are made with Positions.of([game_or_state, ...]).")

    @staticmethod
    def of(games_or_states: "Iterable[Game | State | Positions]") -> "Positions":
        """The positions of some games or states under the same rules. Each waits for a move."""
        given: Any = games_or_states
        is_one = isinstance(given, Positions) or not isinstance(given, Iterable)
        parts = [_waiting(one, at) for at, one in enumerate([given] if is_one else given)]
        if len({rules for rules, _ in parts}) != 1:
            raise PositionError(
                "Positions.of needs one or more games or states, all with the same rules."
            )
        return positions_in(parts[0][0], np.concatenate([rows for _, rows in parts]))

    def __getitem__(self, which: Any) -> "Positions":
        picked = which if isinstance(which, slice) else np.atleast_1d(np.arange(len(self))[which])
        if getattr(picked, "ndim", 1) != 1:
            raise ArgumentError(f"Pick positions by a mask, a slice or a list, not {shown(which)}.")
        observers = None if self._observers is None else self._observers[picked].copy()
        return positions_in(self.rules, self._rows[picked, :OPEN_COLUMNS].copy(), observers)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} with {describe(self.rules)}>"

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
        return _pawns(
            self._rows,
            np.zeros(len(self), np.int64),
            np.array(self.rules.corners),
            self.rules.pawns,
        )

    @property
    def observers(self) -> Ints:
        """(n,): whom an observation is for: the mover, unless an environment names another."""
        if self._observers is None:
            return self.players
        return np.searchsorted(self.rules.corners, self._observers)

    @property
    def sides(self) -> Ints:
        """(n, players, pawns): the same as `pawns`, clockwise from the observer."""
        return _pawns(self._rows, self.observers, np.array(self.rules.corners), self.rules.pawns)

    def action_masks(self) -> Masks:
        """(n, 4) int8: the legal actions; all 0 where the observer has no move."""
        return observed(self._rows, self._observers, 0, packed(self.rules))[1]

    def observe(self, encoding: str = "features") -> Floats:
        """(n, size) float32: a fresh observation of each game, for its observer."""
        return observed(
            self._rows, self._observers, observation_size(encoding), packed(self.rules)
        )[0]

    def game(self, index: int) -> Game:
        """One position as a `Game` without history, and with dice of its own."""
        row = self._rows[whole_number("index", index, -len(self), len(self) - 1)]
        return game_at(self.rules, row, draw(~row.item(RANDOM_BITS)))


def positions_in(rules: Rules, rows: Ints, observers: Ints | None = None) -> Positions:
    """Rows as `Positions`. They may go to a user only with the open columns alone."""
    positions = object.__new__(Positions)
    positions.rules, positions._rows, positions._observers = rules, rows, observers
    return positions


def rows_of(positions: Positions) -> Ints:
    """The positions in their array form."""
    return positions._rows


def positions_of(games: list[Game]) -> Positions:
    """The positions of some games that share their rules."""
    rows = [engine_of(game).rows[:, :OPEN_COLUMNS] for game in games]
    return positions_in(games[0].rules, np.concatenate(rows))


def _waiting(one: object, place: int) -> tuple[Rules, Ints]:
    if isinstance(one, Positions | Game):
        rows = (one._rows if isinstance(one, Positions) else engine_of(one).rows)[:, :OPEN_COLUMNS]
    elif isinstance(one, State):
        rows = row_of(one)
        rows[0, RANDOM_BITS] = random_bits(draw(hash(one) + place))
    else:
        raise PositionError(f"Positions.of takes games and states, not {shown(one)}.")
    if not rows[:, LEGAL].all():
        raise PositionError(
            f"Item {place}, {one!r}, does not wait for a move. Leave out finished games, and "
            "call throw(face) on a state until it has a die."
        )
    return one.rules, rows


@compiled
def _pawns(rows: Ints, firsts: Ints, corners: Ints, pawns: int) -> Ints:
    placed = np.full((len(rows), len(corners), pawns), YARD)
    for game in range(len(rows)):
        for player in range(len(corners)):
            corner = corners[(firsts[game] + player) % len(corners)]
            side = rows[game, OWN + (corner - rows[game, CORNER]) % CORNERS]
            while side:
                placed[game, player, count(side) - 1] = progress_of(lowest(side))
                side = without_lowest(side)
    return placed
