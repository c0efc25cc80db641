"""Many moments of the game at once: the batched form of `State`."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trefliki import old_pickles
from trefliki.arrays import Flags, Floats, Ints, Masks
from trefliki.engine.encoding import MOVERS, masks_of, observed
from trefliki.engine.engine import Engine, new_game_ids
from trefliki.engine.reading import (
    NONE_WRONG,
    hashes_of,
    pawns_in,
    redraw_bits,
    rows_from,
    winners_in,
    write_players,
)
from trefliki.engine.rows import (
    DIE,
    GAME_ID,
    MISSES,
    OPEN_COLUMNS,
    POSITION_COLUMNS,
    RANDOM_BITS,
    position_at,
)
from trefliki.engine.tree import first_unthrown, play_each, throw_each
from trefliki.errors import ArgumentError, PositionError, TreflikiError
from trefliki.game.game import Game, game_on
from trefliki.game.indexing import integers, picked_places, repeats_among
from trefliki.game.state import State, state_at
from trefliki.inputs.checks import as_array, choice, whole_number
from trefliki.inputs.messages import shown
from trefliki.rules.board import CORNERS
from trefliki.rules.dice import draw, random_bits
from trefliki.rules.observation import SIZES
from trefliki.rules.options import BareRules, Rules, checked_rules, describe
from trefliki.rules.rules import payoffs


class Positions:
    """Many states under one set of rules: before a throw, waiting for a move, or over.

    It is an immutable value, and holds no dice to come. Make one with `of` or `from_arrays`.
    Indexing with a boolean mask, a slice or a list of numbers gives `Positions` again. Below, `n`
    is `len(positions)`.
    """

    __slots__ = ("__weakref__", "_observers", "_rows", "_rules")
    _rules: Rules
    _rows: Ints
    _observers: Ints  # Their corners, or MOVERS.

    def __init__(self, *arguments: Any) -> None:
        raise ArgumentError("Positions are made with Positions.of or Positions.from_arrays.")

    @staticmethod
    def of(games_or_states: "Iterable[Game | State | Positions] | Positions") -> "Positions":
        """The positions of some games or states, in their order.

        Args:
            games_or_states: One or more, all under the same rules. `Positions` among them are
                joined.
        """
        given: Any = games_or_states
        is_one = isinstance(given, Positions) or not isinstance(given, Iterable)
        items = [given] if is_one else list(given)
        first_id = new_game_ids()
        parts = [_rows_of_item(item, place, first_id) for place, item in enumerate(items)]
        if len({item.rules for item in items}) != 1:
            raise PositionError(
                "Positions.of needs one or more games or states, all with the same rules."
            )
        rows = np.concatenate(parts)
        if len(items) > 1:
            _part_copies(rows, rows[:, RANDOM_BITS])
        return positions_in(items[0].rules, rows)

    @staticmethod
    def from_arrays(
        rules: Rules,
        pawns: ArrayLike,
        players: ArrayLike = 0,
        dice: ArrayLike = 0,
        misses: ArrayLike = 0,
    ) -> "Positions":
        """Positions from the arrays that they show. An impossible one is refused, by its index.

        A single number, or a single placement of pawns, stands for all `n` positions.

        Args:
            rules: The options of the game.
            pawns: (n, players, pawns): each pawn's progress, in any order. -1 is the yard.
            players: (n,): whose turn it is; the winner where the pawns show a finished game.
            dice: (n,): the throw that waits to be played, or 0 if it is not thrown yet.
            misses: (n,): with `tries=3`, the tries that are used up.
        """
        rules = checked_rules(rules)
        placement = (rules.players, rules.pawns)
        given = {"players": players, "dice": dice, "misses": misses}
        size = _common_length(as_array(pawns), *map(as_array, given.values()))
        placed = integers("pawns", pawns, (size, *placement))
        movers, faces, tries = (integers(name, one, (size,)) for name, one in given.items())

        corners = np.array(rules.corners)
        rows, wrong = rows_from(placed, corners, movers, faces, tries, rules._packed)
        if wrong != NONE_WRONG:
            arguments = [one[wrong].tolist() for one in (placed, movers, faces, tries)]
            arguments[2] = arguments[2] or None
            _refuse(wrong, lambda: State(rules, *arguments))
        rows[:, GAME_ID] = new_game_ids() + np.arange(size)
        return positions_in(rules, rows)

    @property
    def rules(self) -> Rules:
        """The options of the game, which all the positions share."""
        return self._rules

    @property
    def pawns(self) -> Ints:
        """(n, players, pawns): each pawn's progress, falling, with the players in their order."""
        return self._pawns_from(np.zeros(len(self), np.int64))

    @property
    def players(self) -> Ints:
        """(n,): who must throw or move; the winner where a game is over."""
        players = np.empty(len(self._rows), np.int64)
        write_players(players, self._rows, self._bare)
        return players

    @property
    def dice(self) -> Ints:
        """(n,): the throw that waits to be played; 0 before the throw, and where a game is over."""
        return self._rows[:, DIE].copy()

    @property
    def misses(self) -> Ints:
        """(n,): with `tries=3`, the tries that are used up in this turn."""
        return self._rows[:, MISSES].copy()

    @property
    def observers(self) -> Ints:
        """(n,): whom an observation is for: the mover, unless an environment names another."""
        if not len(self._observers):
            return self.players
        return _players_by_corner(self._rules).take(self._observers)

    @property
    def sides(self) -> Ints:
        """(n, players, pawns): as `pawns`, with the players clockwise from the observer."""
        return self._pawns_from(self.observers)

    @property
    def winners(self) -> Ints:
        """(n,): the winner of each game, or -1 while it runs."""
        return winners_in(self._rows, self._bare)

    @property
    def over(self) -> Flags:
        """(n,): which games have ended."""
        return self.winners >= 0

    @property
    def returns(self) -> Floats:
        """(n, players): each player's reward, as the environments pay it: all 0 until the end."""
        return _payoffs_by_winner(self._rules).take(self.winners, axis=0)

    @property
    def hashes(self) -> NDArray[np.uint64]:
        """(n,) uint64: equal for equal states, and the same in every process."""
        return hashes_of(self._rows)

    @property
    def game_ids(self) -> Ints:
        """(n,): a number that is constant through each game, and differs between games."""
        return self._rows[:, GAME_ID].copy()

    def throw(self, faces: ArrayLike) -> "Positions":
        """After a throw each: waiting for the move, or before the next throw if it is unusable.

        Args:
            faces: (n,), or one for all: from 1 to 6. Finished games ignore theirs.
        """
        thrown = integers("faces", faces, (len(self),))
        rows, wrong = throw_each(self._rows, thrown, self._bare)
        if wrong != NONE_WRONG:
            _refuse(wrong, lambda: self.state(wrong).throw(thrown.item(wrong)))
        return positions_in(self._rules, rows)

    def play(self, actions: ArrayLike) -> "Positions":
        """After a move each, and before the next throw.

        Args:
            actions: (n,), or one for all. Finished games ignore theirs. Every other position must
                wait for a move, in which its action is legal.
        """
        chosen = integers("actions", actions, (len(self),))
        rows, wrong = play_each(self._rows, chosen, self._bare)
        if wrong != NONE_WRONG:
            _refuse(wrong, lambda: self.state(wrong).play(chosen.item(wrong)))
        return positions_in(self._rules, rows)

    def action_masks(self) -> Masks:
        """(n, 4) int8: 1 for each legal action. All are 0 where the observer has no move."""
        return masks_of(self._rows, self._observers)

    def observe(self, encoding: str = "features") -> Floats:
        """(n, size) float32: a fresh observation of each position, for its observer.

        Args:
            encoding: `"features"` for 318 values, or `"board"` for 190.
        """
        encoding = choice("observation encoding", encoding, SIZES)
        observations, _ = observed(self._rows, self._observers, encoding, self._bare)
        return observations

    def state(self, index: int) -> State:
        """One position as a `State`.

        Args:
            index: Its place. A negative one counts from the end.
        """
        return state_at(self._rules, position_at(self._rows, self._checked_index(index)))

    def game(self, index: int) -> Game:
        """One position as a `Game` without history, and with dice of its own.

        Args:
            index: Its place. A position before its throw is thrown on, until somebody can move.
        """
        row = self._rows[self._checked_index(index)]
        engine = Engine(self._rules, 1, taped=True)
        engine.rows[0, :OPEN_COLUMNS] = row[:OPEN_COLUMNS]
        engine.set_next_counter(0, draw(~row.item(RANDOM_BITS)))
        if not row[DIE]:
            engine.advance(engine.every_game, by_hand=True)
            engine.forget_history(0)
        return game_on(engine)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, which: Any) -> "Positions":
        places = picked_places(which, len(self))
        picked = self._take(places)
        if not isinstance(which, slice):
            _part_copies(picked._rows, places)
        return picked

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Positions):
            return NotImplemented
        mine = self._rows[:, :POSITION_COLUMNS]
        theirs = other._rows[:, :POSITION_COLUMNS]
        return self._rules == other._rules and np.array_equal(mine, theirs)

    def __hash__(self) -> int:
        return hash(self.hashes.tobytes())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} with {describe(self._rules)}>"

    def __getstate__(self) -> dict[str, Any]:
        rows = self._rows
        return {
            "arrays": (
                self._rules,
                self.pawns.astype(np.int8),
                self.players,
                self.dice,
                self.misses,
            ),
            "random_bits": rows[:, RANDOM_BITS].copy(),
            "game_ids": self.game_ids,
            "observing_corners": self._observers,
        }

    def __setstate__(self, state: Any) -> None:
        if "arrays" not in state:
            self._rules, self._rows, self._observers = old_pickles.positions_in(state)
            return
        positions = Positions.from_arrays(*state["arrays"])
        self._rules = positions._rules
        self._rows = positions._rows
        self._rows[:, RANDOM_BITS] = state["random_bits"]
        self._rows[:, GAME_ID] = state["game_ids"]
        self._observers = state["observing_corners"]

    @property
    def _bare(self) -> BareRules:
        return self._rules._packed[:]

    def _take(self, places: Ints) -> "Positions":
        """Some positions, with the open columns alone. Copies keep the same random bits."""
        rows = self._rows.take(places, axis=0)
        if rows.shape[1] > OPEN_COLUMNS:
            rows = rows[:, :OPEN_COLUMNS].copy()
        observers = self._observers.take(places) if len(self._observers) else MOVERS
        return positions_in(self._rules, rows, observers)

    def _pawns_from(self, firsts: Ints) -> Ints:
        return pawns_in(self._rows, firsts, np.array(self._rules.corners), self._rules.pawns)

    def _checked_index(self, index: int) -> int:
        return whole_number("index", index, -len(self), len(self) - 1) % len(self)


def positions_in(rules: Rules, rows: Ints, observers: Ints = MOVERS) -> Positions:
    """Rows as `Positions`, unchecked. Nothing may change them afterwards."""
    positions = object.__new__(Positions)
    positions._rules = rules
    positions._rows = rows
    positions._observers = observers
    return positions


def as_positions(asked: Game | State | Positions) -> Positions:
    """A game, a state or positions as their movers see them, for the length of one call."""
    if isinstance(asked, Positions):
        return positions_in(asked.rules, asked._rows)
    if isinstance(asked, Game):
        return positions_in(asked.rules, asked._rows.copy())
    if isinstance(asked, State):
        return Positions.of([asked])
    raise ArgumentError(f"Expected a Game, a State or Positions, not {shown(asked)}.")


def seen_by(positions: Positions, players: Ints | int) -> Positions:
    """The same positions, with one player, or one for each, as their observer."""
    observers = np.empty(len(positions), np.int64)
    observers[:] = np.take(positions.rules.corners, players)
    return positions_in(positions.rules, positions._rows, observers)


def refuse_unthrown(positions: Positions, purpose: str) -> None:
    """For whatever needs a waiting move. Finished games pass."""
    wrong = first_unthrown(positions._rows, positions._bare)
    if wrong != NONE_WRONG:
        raise PositionError(
            f"{purpose} needs positions that wait for a move, and the one at index {wrong} is "
            "before its throw. Call throw(faces), and keep those with a die: "
            "positions[positions.dice > 0]."
        )


def _rows_of_item(item: object, place: int, first_id: int) -> Ints:
    if isinstance(item, Positions | Game):
        return item._rows[:, :OPEN_COLUMNS]
    if not isinstance(item, State):
        raise PositionError(f"Positions.of takes games and states, not {shown(item)}.")
    rows = item._rows
    rows[0, RANDOM_BITS] = random_bits(draw(hash(item) + place))
    rows[0, GAME_ID] = first_id + place
    return rows


def _part_copies(rows: Ints, origins: Ints) -> None:
    """Copies of one position get dice and random picks of their own."""
    copies = repeats_among(origins)
    if len(copies):
        redraw_bits(rows, copies)


def _common_length(pawns: NDArray[Any], *columns: NDArray[Any]) -> int:
    """That of the first argument of `from_arrays` which has an entry for each position."""
    if pawns.ndim == 3:
        return len(pawns)
    return next((len(column) for column in columns if column.ndim == 1), 1)


def _refuse(index: int, attempt: Callable[[], State]) -> None:
    """`State` says what is wrong with one position."""
    try:
        attempt()
    except TreflikiError as problem:
        raise type(problem)(f"At index {index}: {problem}") from None


@functools.cache
def _players_by_corner(rules: Rules) -> Ints:
    return np.searchsorted(rules.corners, range(CORNERS))


@functools.cache
def _payoffs_by_winner(rules: Rules) -> Floats:
    """The last row is for winner -1."""
    winners = [*range(rules.players), None]
    return np.array([payoffs(winner, rules) for winner in winners], np.float32)
