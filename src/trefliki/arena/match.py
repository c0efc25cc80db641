"""Playing a match: one agent against a table of others.

A match is a series of *deals*, which are duplicate games: one stream of dice and one starter,
played once with the agent in each seat. So neither seat nor first throw favours it. The starter
moves on with each deal. An agent with memory could learn repeated dice, so at its table each game
of a deal has dice of its own.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.lineup import Lineup
from trefliki.arrays import Ints
from trefliki.errors import AgentError
from trefliki.game.positions import Positions
from trefliki.game.record import Record
from trefliki.game.seated_batch import SeatedBatch, numbered_games
from trefliki.game.starts import Starts
from trefliki.game.state import State
from trefliki.rules.dice import seed_key
from trefliki.rules.options import Rules

DEALS_AT_ONCE = 1024
# Each match of a tournament has a key that no ordinary seed leads to. Stored results promise a seed
# with which `evaluate` plays the match again, so a range of seeds beyond 64 bits stands for those.
_SEEDS_OF_KEYS = range(10**20, 10**20 + 2**63)


@dataclass(frozen=True)
class Match:
    seated: tuple[
        SeatedAgent, ...
    ]  # The agent, and then its opponents clockwise. All are prepared.
    rules: Rules
    key: int  # Of the dice.
    starts: Starts | None = None
    on_illegal: str = "raise"
    folder: Path | None = None  # For the games' records.

    @property
    def has_memory(self) -> bool:
        return any(agent.has_memory for agent in self.seated)

    def renewed(self) -> "Match":
        """With a new agent for each one that has memory, and was given as a class."""
        if not self.has_memory:
            return self
        fresh = {id(agent): agent.renewed() for agent in self.seated}
        for agent in fresh.values():
            if agent.has_memory:
                agent.prepare(self.rules)
        return replace(self, seated=tuple(fresh[id(agent)] for agent in self.seated))


@dataclass(frozen=True)
class Deals:
    """Some deals of a match. The games of a deal lie side by side in one batch."""

    match: Match
    numbers: Ints  # Each game's deal.
    seats: Ints  # The agent's player in each game.
    lineup: Lineup

    @property
    def batch(self) -> SeatedBatch:
        return self.lineup.batch

    def winners(self) -> Ints:
        """(deals, seats): how many seats clockwise from the agent each game's winner sat."""
        players = self.match.rules.players
        # A game that still waits for a move was forfeited, and a lot gives it to another player.
        was_forfeited = self.batch.dice > 0
        seats_on = np.where(was_forfeited, 1 + self.batch.drawn_by_lot(players - 1), 0)
        return self.by_deal((self.batch.players + seats_on - self.seats) % players)

    def forfeiters(self) -> Ints:
        """(deals, seats): likewise for whoever forfeited each game, or -1."""
        seats_on = (self.batch.players - self.seats) % self.match.rules.players
        return self.by_deal(np.where(self.batch.dice > 0, seats_on, -1))

    def by_deal(self, by_game: NDArray[Any]) -> NDArray[Any]:
        """From (games, ...) to (deals, seats, ...)."""
        return by_game.reshape(-1, self.match.rules.players, *by_game.shape[1:])

    def own_and_others(self, counts: Ints) -> Ints:
        """The agent's total of some (games, players) counts, and that of all its opponents."""
        own = counts[self.batch.slots, self.seats].sum()
        return np.array([own, counts.sum() - own], np.int64)


def play_deals(
    match: Match, numbers: range, threads: int = 1, keeps_history: bool = False
) -> Deals:
    """Play some deals to their ends. After a failure, the games that had ended are still saved."""
    deals = _set_out(match, numbers, threads, keeps_history or match.folder is not None)
    try:
        deals.lineup.play_out(match.seated, first_seats=deals.seats)
    except (AgentError, KeyboardInterrupt):
        _save(deals, np.flatnonzero(deals.batch.over))
        raise
    _save(deals, deals.batch.slots)
    return deals


def portions(numbers: range, size: int = DEALS_AT_ONCE) -> Iterator[range]:
    """Deals in portions that keep memory small and the progress bar moving."""
    return (numbers[at : at + size] for at in range(0, len(numbers), size))


def match_key(seed: int) -> int:
    return seed - _SEEDS_OF_KEYS.start if seed in _SEEDS_OF_KEYS else seed_key(seed, "match")


def tournament_match_seed(seed: int, match: str) -> int:
    return _SEEDS_OF_KEYS.start + seed_key(seed, f"match {match}")


def _set_out(match: Match, numbers: range, threads: int, keeps_history: bool) -> Deals:
    players = match.rules.players
    deals = np.repeat(np.arange(numbers.start, numbers.stop, dtype=np.int64), players)
    seats = np.tile(np.arange(players, dtype=np.int64), len(numbers))
    streams = deals * players + seats if match.has_memory else deals
    batch, lots = numbered_games(match.rules, match.key, streams, threads, keeps_history)

    if match.starts:
        openings = match.starts.drawn(lots.bits[::players])
        batch.place(batch.slots, openings, picks=batch.slots // players)
    else:
        starters = (deals + match.key % players) % players
        batch.place(batch.slots, _usual_openings(match.rules), picks=starters)
    return Deals(match, deals, seats, Lineup(batch, on_illegal=match.on_illegal))


def _save(deals: Deals, games: Ints) -> None:
    folder = deals.match.folder
    if folder is None:
        return
    clockwise = [agent.name for agent in deals.match.seated]
    for game in games.tolist():
        seat = deals.seats.item(game)
        names = clockwise[-seat:] + clockwise[:-seat]
        number = deals.numbers[game] * len(names) + seat + 1
        record = Record.of(deals.batch.game_with_history(game), names)
        record.save(folder / f"game-{number:06}.json")


@functools.cache
def _usual_openings(rules: Rules) -> Positions:
    """All pawns in their yards, once with each player to start."""
    return Positions.of(State(rules, player=player) for player in range(rules.players))
