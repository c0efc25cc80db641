"""The engine, on which `Game`, `Batch`, the environments, matches and training all run.

It trusts its callers with game indices and shapes: compiled code checks no bounds. A list of
games is always a contiguous int64 array without repeats.
"""

import functools

import numpy as np

from trefliki.compiling import compiled_in_place, compiled_when_hot, inlined
from trefliki.engine.lanes import empty_lanes, play_in_lanes
from trefliki.engine.playing import EVENTS, SEATED, Tallies, Tapes, landing_in, play_on
from trefliki.engine.rows import (
    CAPTURES,
    COLUMNS,
    CORNER,
    DECIDER_BITS,
    DECIDERS,
    LEGAL,
    POSITION_COLUMNS,
    STREAM,
    TALLY_BITS,
)
from trefliki.game.board import ACTIONS, CORNERS, Corner
from trefliki.game.dice import STRIDE, draw, first_counter, lots, random_bits
from trefliki.game.options import BareRules, PackedRules, Rules, packed
from trefliki.support.arrays import Flags, Ints
from trefliki.support.machine import refuse_beyond_memory
from trefliki.support.threads import in_parts

TAPE_ROOM = 512  # Enough for most games.
NO_ACTION = -1
ALONE = {action: np.array([action]) for action in range(NO_ACTION, ACTIONS)}  # For one game.
_ALL_PLAYED, _TAPE_FULL = -1, -2
_NOBODY = SEATED - 1  # In the place of deciders: the actions are only checked.
_NO_TALLIES = np.zeros((0, len(EVENTS)), np.int64)


class Engine:
    """Games under one set of rules. The cycle is `deal`, `seat`, then `advance`.

    With `room` for some throws, it keeps a tape of each game, and makes more room as needed.
    """

    def __init__(self, rules: Rules, size: int, threads: int = 1, room: int = 0) -> None:
        self.rules, self.packed, self.threads = rules, packed(rules), threads
        self._bare = self.packed[:]
        refuse_beyond_memory(size, 2 * 8 * COLUMNS)
        self.rows = np.zeros((size, COLUMNS), np.int64)
        self.tapes: Tapes = np.zeros((size, room), np.int16)
        self.tallies = _NO_TALLIES
        self.every_game = np.arange(size, dtype=np.int64)
        self.corners = np.array(rules.corners, np.int64)

    def deal(self, games: Ints, keys: Ints, numbers: Ints) -> Ints:
        """Set up games `numbers` of their seeds' keys, before their first throw.

        The lot says who starts. Returns (2, games): the lot for a learner's seat, and random bits.
        """
        drawn = np.empty((2, len(games)), np.int64)
        self.rows[games] = 0
        for kept in (self.tapes, self.tallies):
            if kept.size:
                kept[games] = 0
        _deal(self.rows, games, keys, numbers, self.corners, drawn)
        return drawn

    def place(self, games: Ints, positions: Ints) -> None:
        """Let games that were just dealt begin from other positions."""
        self.rows[games, :POSITION_COLUMNS] = positions[:, :POSITION_COLUMNS]

    def count_events(self) -> None:
        self.tallies = np.zeros((len(self.rows), len(EVENTS)), np.int64)

    def seat(self, games: Ints, deciders: Ints) -> None:
        """Say who moves for each player."""
        self.rows[games, DECIDERS] = self.decider_words(deciders)

    def decider_words(self, deciders: Ints) -> Ints:
        return deciders @ (1 << DECIDER_BITS * self.corners)

    def advance(self, games: Ints, actions: Ints | None = None, deciders: int = SEATED) -> int:
        """Play an action or NO_ACTION in each game, and on until it ends or somebody is asked.

        Returns -1, or else the place in `games` of the first illegal action, with nothing played.
        `deciders` takes the place of those that are seated.
        """
        actions = np.full(len(games), NO_ACTION) if actions is None else actions
        if not self.tapes.size:
            return self._advance_in_lanes(games, actions, deciders)
        rules = self._bare
        outcome = _advance(self.rows, self.tapes, self.tallies, games, actions, deciders, rules)
        if outcome == _TAPE_FULL:
            self.make_room()
            return self.advance(games, None, deciders)
        return outcome

    def _advance_in_lanes(self, games: Ints, actions: Ints, deciders: int) -> int:
        def play(some: slice, deciders: int = deciders) -> int:
            arrays = self.rows, empty_lanes(), self.tallies
            return _advance_many(*arrays, games[some], actions[some], deciders, self.packed)

        if self.threads > 1 and (illegal := play(slice(None), _NOBODY)) >= 0:
            return illegal
        return in_parts(self.threads, len(games), play)[0]

    def alone(self, game: int) -> "Engine":
        """A copy of one game, in an engine of its own."""
        twin, one = object.__new__(Engine), slice(game, game + 1)
        arrays = {"rows": self.rows[one].copy(), "tapes": self.tapes[one].copy()}
        twin.__dict__.update(
            self.__dict__, every_game=self.every_game[:1], tallies=_NO_TALLIES, **arrays
        )
        return twin

    def make_room(self) -> None:
        self.tapes = np.pad(self.tapes, ((0, 0), (0, self.tapes.shape[1] or TAPE_ROOM)))

    def captures(self) -> Ints:
        """(games, players): the captures that each player has made."""
        return share_of(self.rows[:, CAPTURES, None], self.corners)


def share_of(tallies: Ints, corners: Ints) -> Ints:
    return tallies >> TALLY_BITS * corners & (1 << TALLY_BITS) - 1


def are_over(rows: Ints) -> Flags:
    """Which of some games at rest have ended."""
    ended: Flags = rows[:, LEGAL] == 0
    return ended


def players_in(rows: Ints, rules: Rules) -> Ints:
    """Whose turn it is in each row; the winner where the game is over."""
    return _players_at(rules.corners).take(rows[:, CORNER])


@functools.cache
def _players_at(corners: tuple[Corner, ...]) -> Ints:
    return np.searchsorted(corners, range(CORNERS))


@compiled_when_hot
def _deal(rows: Ints, games: Ints, keys: Ints, numbers: Ints, corners: Ints, drawn: Ints) -> None:
    for place in range(len(games)):
        rows[games[place], STREAM] = counter = first_counter(keys[place], numbers[place])
        first, drawn[0, place] = lots(counter, len(corners))
        drawn[1, place] = random_bits(draw(counter - 2 * STRIDE))
        rows[games[place], CORNER] = corners[first]


@inlined
def _first_illegal(rows: Ints, games: Ints, actions: Ints) -> int:
    for place in range(len(games)):
        game, action = games[place], actions[place]
        stays = (action == NO_ACTION) | (action == 0) & (rows[game, LEGAL] == 0)  # It is over.
        if not stays | (landing_in(rows, game, action) != 0):
            return place
    return _ALL_PLAYED


@compiled_when_hot
def _advance(
    rows: Ints,
    tapes: Tapes,
    tallies: Tallies,
    games: Ints,
    actions: Ints,
    deciders: int,
    bare: BareRules,
) -> int:
    outcome, rules = _first_illegal(rows, games, actions), PackedRules(*bare)
    for place in range(len(games) if outcome < 0 else 0):
        if not play_on(rows, tapes, tallies, games[place], actions[place], deciders, rules):
            outcome = _TAPE_FULL
    return outcome


@compiled_in_place
def _advance_many(
    rows: Ints,
    lanes: Ints,
    tallies: Tallies,
    games: Ints,
    actions: Ints,
    deciders: int,
    rules: PackedRules,
) -> int:
    outcome = _first_illegal(rows, games, actions)
    if outcome < 0 and deciders != _NOBODY:
        play_in_lanes(rows, lanes, tallies, games, actions, deciders, rules)
    return outcome
