"""The engine, on which `Game`, `Batch`, the environments, matches and training all run.

It trusts its callers with game indices and shapes: compiled code checks no bounds. A list of
games is always a contiguous int64 array without repeats.
"""

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from trefliki.compiling import compiled_when_hot
from trefliki.game.actions import landing_of
from trefliki.game.board import ACTIONS, CORNERS, Corner
from trefliki.game.dice import first_counter, lots
from trefliki.game.engine.lanes import play_out
from trefliki.game.engine.playing import Tapes, play_on
from trefliki.game.engine.rows import (
    CAPTURE_BITS,
    CAPTURES,
    COLUMNS,
    CORNER,
    DECIDER_BITS,
    DECIDERS,
    DIE,
    LEGAL,
    OWN,
    STREAM,
    Flags,
    Ints,
)
from trefliki.game.options import PackedRules, Rules, packed
from trefliki.machine import refuse_beyond_memory

NO_ACTION = -1
ALONE = {action: np.array([action]) for action in range(NO_ACTION, ACTIONS)}  # For one game.
_ALL_PLAYED, _TAPE_FULL = -1, -2
_GAMES_WORTH_A_THREAD = 256


class Engine:
    """Games under one set of rules. The cycle is `deal`, `seat`, then `advance`.

    With `room` for some throws, it keeps a tape of each game, and makes more room as needed.
    """

    def __init__(self, rules: Rules, size: int, threads: int = 1, room: int = 0) -> None:
        self.rules, self.packed, self.threads = rules, packed(rules), threads
        refuse_beyond_memory(size, 2 * 8 * COLUMNS)
        self.rows = np.zeros((size, COLUMNS), np.int64)
        self.tapes: Tapes = np.zeros((size, room), np.int16)
        self.every_game = np.arange(size, dtype=np.int64)
        self.corners = np.array(rules.corners, np.int64)

    def deal(self, games: Ints, keys: Ints, numbers: Ints) -> Ints:
        """Set up games `numbers` of their seeds' keys, before their first throw.

        The lot says who starts. Returns the other lot, for a learner's seat.
        """
        seats = np.empty_like(games)
        self.rows[games], self.tapes[games] = 0, 0
        _deal(self.rows, games, keys, numbers, self.corners, seats)
        return seats

    def seat(self, games: Ints, deciders: Ints) -> None:
        """Say who moves for each player: (players,) for all games, or (games, players)."""
        self.rows[games, DECIDERS] = deciders @ (1 << DECIDER_BITS * self.corners)

    def advance(self, games: Ints, actions: Ints | None = None, deciders: int = -1) -> int:
        """Play an action or NO_ACTION in each game, and on until it ends or somebody is asked.

        Returns -1, or else the place in `games` of the first illegal action, with nothing played.
        `deciders` takes the place of those that are seated.
        """
        actions = np.full(len(games), NO_ACTION) if actions is None else actions
        outcome = _advance(self.rows, self.tapes, games, actions, self.packed, deciders)
        if outcome == _TAPE_FULL:
            self.make_room()
            return self.advance(games, None, deciders)
        return outcome

    def play_out(self, games: Ints) -> None:
        """The same where only baselines sit, and several times faster, but without a tape."""
        self._share(len(games), lambda some: play_out(self.rows, games[some], self.packed))

    def alone(self, game: int) -> "Engine":
        """A copy of one game, in an engine of its own."""
        twin, one = object.__new__(Engine), slice(game, game + 1)
        arrays = {"rows": self.rows[one].copy(), "tapes": self.tapes[one].copy()}
        twin.__dict__.update(self.__dict__, every_game=self.every_game[:1], **arrays)
        return twin

    def make_room(self) -> None:
        self.tapes = np.hstack((self.tapes, np.zeros_like(self.tapes)))

    def captures(self) -> Ints:
        """(games, players): the captures that each player has made."""
        return self.rows[:, CAPTURES, None] >> CAPTURE_BITS * self.corners & (1 << CAPTURE_BITS) - 1

    def _share(self, games: int, work: Callable[[slice], object]) -> None:
        """Work in parts of falling size, which let all threads finish at the same time."""
        if self.threads == 1:
            work(slice(None))
            return
        parts = [slice(0, 0)]
        while (start := parts[-1].stop) < games:
            size = max((games - start) // (2 * self.threads), _GAMES_WORTH_A_THREAD)
            parts.append(slice(start, start + size))
        with ThreadPoolExecutor(self.threads) as pool:
            list(pool.map(work, parts[1:]))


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
def _deal(rows: Ints, games: Ints, keys: Ints, numbers: Ints, corners: Ints, seats: Ints) -> None:
    for place in range(len(games)):
        rows[games[place], STREAM] = counter = first_counter(keys[place], numbers[place])
        first, seats[place] = lots(counter, len(corners))
        rows[games[place], CORNER] = corners[first]


@compiled_when_hot
def _advance(
    rows: Ints, tapes: Tapes, games: Ints, actions: Ints, rules: PackedRules, deciders: int
) -> int:
    """Two rounds: the first only checks the actions, and the second plays them."""
    outcome = _ALL_PLAYED
    for playing in range(2):
        for place in range(len(games)):
            game, action = games[place], actions[place]
            landing = landing_of(rows[game, OWN], rows[game, LEGAL], rows[game, DIE], action)
            is_over = rows[game, LEGAL] == 0  # Then action 0 stands for no move as well.
            if not landing and action != NO_ACTION and not (is_over and action == 0):
                return place
            seated = rows[game, DECIDERS] if deciders < 0 else deciders
            if playing and not play_on(rows, tapes, game, landing, seated, rules):
                outcome = _TAPE_FULL
    return outcome
