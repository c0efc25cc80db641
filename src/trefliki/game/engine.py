"""The batched engine, on which `Batch`, the vector environments, matches and training all run.

It trusts its callers with game indices and shapes: compiled code checks no bounds. A list of
games is always a contiguous int64 array without repeats.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from trefliki.compiling import compiled
from trefliki.compiling.bits import wrapped
from trefliki.errors import ArgumentError
from trefliki.game.actions import landing_of
from trefliki.game.dice import STRIDE, Stream, first_counter, lots
from trefliki.game.game import Game, game_at
from trefliki.game.lanes import advance
from trefliki.game.positions import Positions, players_at, position_in
from trefliki.game.rows import (
    CAPTURE_BITS,
    CAPTURES,
    CHOSEN,
    COLUMNS,
    CORNER,
    COUNTER,
    DIE,
    LEGAL,
    OPEN_COLUMNS,
    OWN,
    PILOT_BITS,
    PILOTS,
    THROWS,
    Ints,
)
from trefliki.game.rules import Rules, house_of

BYTES_PER_GAME = 8 * COLUMNS
_GAMES_WORTH_A_THREAD = 256


class Engine:
    """Games under one set of rules. The cycle is `deal`, `seat`, then `advance` and `choose`."""

    def __init__(self, rules: Rules, size: int, threads: int = 1) -> None:
        self.rules, self.house, self.threads = rules, house_of(rules), threads
        refuse_beyond_memory(size, 2 * BYTES_PER_GAME)
        self.rows = np.zeros((size, COLUMNS), np.int64)
        self.every_game = np.arange(size, dtype=np.int64)
        self.corners = np.array(rules.corners, np.int64)
        self.players_at = players_at(rules)

    def deal(self, games: Ints, key: int, numbers: Ints, firsts: Ints | None = None) -> Ints:
        """Set up games `numbers` of a seed's key, before their first throw.

        The lot says who starts, unless `firsts` does. Returns the lot for a learner's seat.
        """
        firsts = np.full(len(games), -1) if firsts is None else firsts
        return _deal(self.rows, games, key, numbers, firsts, self.corners)

    def seat(self, games: Ints, pilots: Ints) -> None:
        """Say who moves for each player: (players,) for all games, or (games, players)."""
        _seat(self.rows, games, np.atleast_2d(pilots), self.corners)

    def choose(self, games: Ints, actions: Ints) -> int:
        """Note an action for each game, for `advance` to play.

        Returns -1, or else the place in `games` of the first illegal one, with nothing noted.
        """
        return _choose(self.rows, games, actions)

    def advance(self, games: Ints) -> None:
        """Play on as far as the pilots can: each game ends, or waits for an action."""
        helpers = min(self.threads, len(games) // _GAMES_WORTH_A_THREAD) - 1
        if helpers < 1:
            self._advance([games])
            return
        shares = _shares(games, self.threads)
        with ThreadPoolExecutor(helpers) as pool:
            helping = [pool.submit(self._advance, shares) for _ in range(helpers)]
            self._advance(shares)
        for helper in helping:
            helper.result()

    def positions(self, games: Ints) -> Positions:
        return Positions(self.rules, self.rows[games, :OPEN_COLUMNS])

    def players(self, games: Ints) -> Ints:
        """Who must move in each game; the winner where it is over."""
        players: Ints = self.players_at.take(self.rows[games, CORNER])
        return players

    def throws(self) -> Ints:
        return self.rows[:, THROWS].copy()

    def captures(self) -> Ints:
        """(games, players): the captures that each player has made."""
        return self.rows[:, CAPTURES, None] >> CAPTURE_BITS * self.corners & (1 << CAPTURE_BITS) - 1

    def game(self, game: int) -> Game:
        """A game at rest as a `Game`, which goes on with the same dice."""
        row = self.rows[game].tolist()
        return game_at(self.rules, position_in(row), Stream(wrapped(row[COUNTER] + STRIDE)))

    def _advance(self, shares: list[Ints]) -> None:
        """Take shares from a list that other threads may take from too, until it is empty."""
        while True:
            try:
                games = shares.pop()
            except IndexError:
                return
            advance(self.rows, games, self.house, _passes(self.rows, games))


def machine_memory() -> int:
    try:
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    except (AttributeError, ValueError):  # Windows, which refuses the allocation itself.
        return sys.maxsize


def refuse_beyond_memory(games: int, bytes_per_game: int) -> None:
    """Refuse early what the system would grant on paper, and then end the process for."""
    if games * bytes_per_game > (memory := machine_memory()):
        raise ArgumentError(
            f"A batch of {games:,} games needs {games * bytes_per_game // 10**9:,} GB, and this "
            f"machine has {memory // 10**9:,} GB. Use at most {memory // bytes_per_game:,} games."
        )


def _shares(games: Ints, threads: int) -> list[Ints]:
    """Parts of rising size. Taken from the end, they let all threads finish at the same time."""
    shares = []
    while len(games):
        size = max(len(games) // (2 * threads), _GAMES_WORTH_A_THREAD)
        shares.append(games[:size])
        games = games[size:]
    return shares[::-1]


@compiled
def _deal(rows: Ints, games: Ints, key: int, numbers: Ints, firsts: Ints, corners: Ints) -> Ints:
    seats = np.empty(len(games), np.int64)
    for place, game in enumerate(games):
        for column in range(COLUMNS):
            rows[game, column] = 0
        rows[game, COUNTER] = counter = first_counter(key, numbers[place])
        first, seats[place] = lots(counter, len(corners))
        rows[game, CORNER] = corners[first if firsts[place] < 0 else firsts[place]]
    return seats


@compiled
def _seat(rows: Ints, games: Ints, pilots: Ints, corners: Ints) -> None:
    for place, game in enumerate(games):
        word = 0
        for player, corner in enumerate(corners):
            word |= pilots[min(place, len(pilots) - 1), player] << PILOT_BITS * corner
        rows[game, PILOTS] = word


@compiled
def _choose(rows: Ints, games: Ints, actions: Ints) -> int:
    for place, game in enumerate(games):
        landing = landing_of(rows[game, OWN], rows[game, LEGAL], rows[game, DIE], actions[place])
        rows[game, CHOSEN] = landing
        if not landing:
            for earlier in range(place):
                rows[games[earlier], CHOSEN] = 0
            return place
    return -1


@compiled
def _passes(rows: Ints, games: Ints) -> int:
    """Many throws between two looks at the lanes if every pilot is `RANDOM`, which never stops."""
    for game in games:
        if rows[game, PILOTS] != 0:
            return 1
    return 16
