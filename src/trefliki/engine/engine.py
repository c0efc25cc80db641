"""The games behind a `Game` or a `Batch`, with their dice.

It trusts its callers with game numbers and shapes, since compiled code checks no bounds. A list of
games is always a contiguous int64 array without repeats.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from trefliki.arrays import Ints
from trefliki.compiling import compiled_in_place, inlined
from trefliki.compiling.bits import wrapped
from trefliki.compiling.memory import scratch
from trefliki.engine.lanes import LANE_WORDS, play_in_lanes
from trefliki.engine.playing import (
    DECIDER_BITS,
    EVENT_COUNT,
    Deciders,
    Tallies,
    Tapes,
    landing_in,
    play_on,
)
from trefliki.engine.rows import (
    COLUMNS,
    CORNER,
    GAME_ID,
    LEGAL,
    POSITION_COLUMNS,
    STREAM,
    THROWS,
)
from trefliki.rules.deciders import NO_ACTION
from trefliki.rules.dice import STRIDE, draw, first_counter, lots, random_bits
from trefliki.rules.options import BareRules, PackedRules, Rules, packed
from trefliki.system.limits import refuse_beyond_memory
from trefliki.system.threads import in_parts

_TAPE_ROOM = 512  # Enough for most games.
_BYTES_A_GAME = 8 * (COLUMNS + 12)  # With what dealing and stepping take for a moment.
_PLAYED, _ILLEGAL, _TAPE_FULL = range(3)
_GAMES_A_SERIES = 2**36
_series = itertools.count()


class Lots(NamedTuple):
    """What each game's seed draws beside its dice."""

    seats: Ints  # The player that a learner is to be.
    bits: Ints  # For picking a start.


class HasEngine(Protocol):
    _engine: "Engine"


def engine_of(batch: HasEngine) -> "Engine":
    """The way behind `Batch`, for the modules that may import the engine."""
    return batch._engine


def new_game_ids() -> int:
    """The first of a long series of game ids that nothing else in this process uses."""
    return next(_series) % (2**63 // _GAMES_A_SERIES) * _GAMES_A_SERIES


class Engine:
    """Games under one set of rules. The cycle is `deal`, `seat`, then `advance`."""

    def __init__(
        self, rules: Rules, size: int, threads: int = 1, taped: bool = False, tallied: bool = False
    ) -> None:
        self.rules = rules
        self.packed = packed(rules)
        self.bare = self.packed[:]
        self.corners = np.array(rules.corners, np.int64)
        self.threads = threads

        refuse_beyond_memory(size * _BYTES_A_GAME, f"A batch of {size:,} games", "Use fewer.")
        self.every_game = np.arange(size, dtype=np.int64)
        self._no_actions = np.full(size, NO_ACTION)
        self.rows = np.zeros((size, COLUMNS), np.int64)
        self.deciders: Deciders = np.zeros(size, np.int64)
        self.tapes: Tapes = np.zeros((size, _TAPE_ROOM if taped else 0), np.int16)
        self.tallies = np.zeros((size, EVENT_COUNT), np.int64) if tallied else None
        self.next_id = new_game_ids()

    def deal(self, games: Ints, keys: Ints, numbers: Ints, added: int = 0) -> Lots:
        """Set up some games, before the throw of a starter by lot.

        Each slot has a seed's key and a game's number. That number first grows by `added`.
        """
        seats = np.empty(len(games), np.int64)
        bits = np.empty(len(games), np.int64)
        _deal(self.rows, games, keys, numbers, added, self.next_id, self.corners, seats, bits)
        self.next_id += len(games)
        if self.tapes.size:
            self.tapes[... if len(games) == len(self.rows) else games] = 0  # The first is quicker.
        if self.tallies is not None:
            self.tallies[games] = 0
        return Lots(seats, bits)

    def place(self, games: Ints, rows: Ints) -> None:
        """Let games that were just dealt begin from other positions."""
        self.rows[games, :POSITION_COLUMNS] = rows[:, :POSITION_COLUMNS]

    def script(self, game: int, dice: Sequence[int]) -> None:
        """Put some throws before those of a game that was just dealt."""
        self.rows[game, STREAM] = wrapped(self.rows.item(game, STREAM) - len(dice) * STRIDE)
        while self.tapes.shape[1] < len(dice):
            self.lengthen_tapes()
        self.tapes[game, : len(dice)] = dice

    def next_counter(self, game: int) -> int:
        """The counter of the throw after the waiting one."""
        return self.rows.item(game, STREAM) + (self.rows.item(game, THROWS) + 1) * STRIDE

    def set_next_counter(self, game: int, counter: int) -> None:
        """Give a game other dice after its waiting throw."""
        throws = self.rows.item(game, THROWS)
        self.rows[game, STREAM] = wrapped(counter - (throws + 1) * STRIDE)
        self.tapes[game, throws:] = 0

    def decider_words(self, by_player: Ints) -> Deciders:
        """From (..., players) deciders to the form of `deciders`."""
        return by_player @ (1 << (DECIDER_BITS * self.corners))

    def advance(self, games: Ints, actions: Ints | None = None, by_hand: bool = False) -> bool:
        """Play an action or NO_ACTION in each game, and on until it ends or somebody is asked.

        Returns False, with nothing played, if any action is illegal. `by_hand` asks for every
        move whoever is seated, and needs tapes.
        """
        if actions is None:
            actions = self._no_actions[: len(games)]
        if not self.tapes.size:
            advance = self._advance_in_lanes if self.threads == 1 else self._advance_on_threads
            return advance(games, actions)

        deciders = None if by_hand else self.deciders
        outcome = _advance(self.rows, self.tapes, self.tallies, deciders, games, actions, self.bare)
        if outcome == _TAPE_FULL:
            self.lengthen_tapes()
            return self.advance(games, None, by_hand)
        return outcome == _PLAYED

    def lengthen_tapes(self) -> None:
        more = max(self.tapes.shape[1], _TAPE_ROOM)
        self.tapes = np.hstack([self.tapes, np.zeros((len(self.rows), more), np.int16)])

    def forget_history(self, game: int) -> None:
        """Let a game's count of throws, and its tape, start at the waiting throw."""
        counter = self.next_counter(game)
        self.rows[game, THROWS] = 0
        self.set_next_counter(game, counter)

    def alone(self, game: int) -> "Engine":
        """A copy of one game, in an engine of its own, with a tape."""
        one = slice(game, game + 1)
        twin = object.__new__(Engine)
        vars(twin).update(vars(self))
        twin.every_game = self.every_game[:1]
        twin.rows = self.rows[one].copy()
        twin.deciders = self.deciders[one].copy()
        twin.tapes = self.tapes[one].copy()
        twin.tallies = None
        if not twin.tapes.size:
            twin.lengthen_tapes()
            twin.forget_history(0)
        return twin

    def _advance_in_lanes(self, games: Ints, actions: Ints) -> bool:
        lanes = scratch(LANE_WORDS, np.int64)
        return _advance_in_lanes(
            self.rows, lanes, self.tallies, self.deciders, games, actions, self.bare
        )

    def _advance_on_threads(self, games: Ints, actions: Ints) -> bool:
        if not _check_actions(self.rows, games, actions):  # Before any part is played.
            return False
        in_parts(
            self.threads,
            len(games),
            lambda some: self._advance_in_lanes(games[some], actions[some]),
        )
        return True


@compiled_in_place
def _deal(
    rows: Ints,
    games: Ints,
    keys: Ints,
    numbers: Ints,
    added: int,
    first_id: int,
    corners: Ints,
    seats: Ints,
    bits: Ints,
) -> None:
    for at in range(len(games)):
        game = games[at]
        numbers[game] += added
        counter = first_counter(keys[game], numbers[game])
        starter, seat = lots(counter, len(corners))
        for column in range(COLUMNS):
            rows[game, column] = 0
        rows[game, CORNER] = corners[starter]
        rows[game, GAME_ID] = first_id + at
        rows[game, STREAM] = counter
        seats[at] = seat
        bits[at] = random_bits(draw(counter - 2 * STRIDE))


@inlined
def _are_legal(rows: Ints, games: Ints, actions: Ints) -> bool:
    """A game that is over takes action 0, and ignores it."""
    are_legal = True
    for at in range(len(games)):
        game = games[at]
        action = actions[at]
        is_ignored = (action == NO_ACTION) | ((action == 0) & (rows[game, LEGAL] == 0))
        are_legal &= is_ignored | (landing_in(rows, game, action) != 0)
    return are_legal


@compiled_in_place
def _check_actions(rows: Ints, games: Ints, actions: Ints) -> bool:
    return _are_legal(rows, games, actions)


@compiled_in_place
def _advance(
    rows: Ints,
    tapes: Tapes,
    tallies: Tallies | None,
    deciders: Deciders | None,
    games: Ints,
    actions: Ints,
    bare: BareRules,
) -> int:
    if not _are_legal(rows, games, actions):
        return _ILLEGAL
    outcome = _PLAYED
    for at in range(len(games)):
        if not play_on(rows, tapes, tallies, deciders, games[at], actions[at], PackedRules(*bare)):
            outcome = _TAPE_FULL
    return outcome


@compiled_in_place
def _advance_in_lanes(
    rows: Ints,
    lanes: Ints,
    tallies: Tallies | None,
    deciders: Deciders,
    games: Ints,
    actions: Ints,
    bare: BareRules,
) -> bool:
    if not _are_legal(rows, games, actions):
        return False
    play_in_lanes(rows, lanes, tallies, deciders, games, actions, PackedRules(*bare))
    return True
