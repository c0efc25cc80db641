"""Playing a match: one agent against a table of others.

A match is a series of *deals*. A deal is one stream of dice and one starter, played once with the
agent in each seat, so neither seat nor first throw favours it. The starter moves on with each deal.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.lineup import Lineup
from trefliki.arena.statistics import Scores
from trefliki.engine.engine import TAPE_ROOM, Engine, are_over, players_in
from trefliki.engine.rows import CORNER, POSITION_COLUMNS, RANDOM_BITS, position_at
from trefliki.errors import AgentError
from trefliki.game.dice import one_of, seed_key
from trefliki.game.game import game_on
from trefliki.game.options import Rules
from trefliki.game.records.record import Record
from trefliki.game.starts import Starts
from trefliki.support.arrays import Ints
from trefliki.support.checks import count_of

DEFAULT_GAMES = 12_000  # A whole number of deals at every table.
MOST_GAMES = 10**12
# A match of a tournament has a key of its own. Its seed is that key plus this.
_KEYS_AS_SEEDS = 10**20


@dataclass(frozen=True)
class Match:
    agent: SeatedAgent
    against: tuple[SeatedAgent, ...]  # Clockwise from the agent.
    rules: Rules
    key: int  # Of the dice.
    starts: Starts | None = None
    on_illegal: str = "raise"

    @property
    def seated(self) -> tuple[SeatedAgent, ...]:
        return self.agent, *self.against


def match_key(seed: int) -> int:
    return seed - _KEYS_AS_SEEDS if (seed - _KEYS_AS_SEEDS) >> 63 == 0 else seed_key(seed, "match")


def match_seed(key: int) -> int:
    """The seed with which `evaluate` plays a key's games."""
    return key + _KEYS_AS_SEEDS


class Deals:
    """Some deals of a match, played to their end. The games of a deal lie side by side."""

    def __init__(
        self, match: Match, numbers: range, taped: bool = False, folder: Path | None = None
    ) -> None:
        """A `folder` gets their records. After a failure, those of the games that had ended."""
        players = match.rules.players
        self.match = match
        self.numbers = np.repeat(np.arange(numbers.start, numbers.stop, dtype=np.int64), players)
        self.seats = np.tile(np.arange(players), len(numbers))  # The agent's, in each game.
        self.engine = engine = Engine(
            match.rules, len(self.seats), room=TAPE_ROOM * (taped or folder is not None)
        )
        self.corners, games = engine.corners[self.seats], engine.every_game
        bits = engine.deal(games, np.full(len(games), match.key), self.numbers)[1]
        engine.rows[:, CORNER] = engine.corners[(self.numbers + match.key % players) % players]
        if match.starts:
            engine.place(games, match.starts.rows_for(bits[::players]).repeat(players, axis=0))
        self.openings = engine.rows[:, :POSITION_COLUMNS].copy()

        lineup = Lineup(engine, on_illegal=match.on_illegal)
        lineup.seat(games, self.seats, lineup.add_each(match.seated))
        try:
            lineup.play_out()
        except (AgentError, KeyboardInterrupt):
            self._save(games[are_over(engine.rows)], folder)
            raise
        self._save(games, folder)
        by_agent = [self.seats[where] == who for where, who in lineup.illegal]
        own = int(sum(map(np.count_nonzero, by_agent)))
        self.illegal_answers = own, sum(map(len, by_agent)) - own

    def _save(self, games: Ints, folder: Path | None) -> None:
        if folder is None:
            return
        names = [agent.name for agent in self.match.seated]
        for at, seat in zip(games.tolist(), self.seats[games].tolist(), strict=True):
            game = game_on(self.engine.alone(at), position_at(self.openings, at))
            path = folder / f"game-{self.numbers[at] * len(names) + seat + 1:06}.json"
            Record.of(game, names[-seat:] + names[:-seat]).save(path)

    def wins(self) -> Scores:
        """A game that is not over was forfeited by its mover, and a lot gives it to another."""
        rows, players = self.engine.rows, self.match.rules.players
        seats_on = np.where(are_over(rows), 0, 1 + one_of(players - 1, rows[:, RANDOM_BITS]))  # type: ignore[arg-type]
        return self.by_deal((players_in(rows, self.match.rules) + seats_on) % players == self.seats)

    def by_deal(self, per_game: NDArray[Any]) -> Scores:
        return per_game.reshape(-1, self.match.rules.players).astype(np.float64)


def deals_for(games: int | None, rules: Rules) -> int:
    """The deals that make up so many games, rounded up with a notice."""
    games = count_of("games", DEFAULT_GAMES if games is None else games, MOST_GAMES)
    deals = -(-games // rules.players)
    if games % rules.players:
        warnings.warn(
            f"Playing {deals * rules.players:,} games in place of {games:,}, so that an agent "
            f"has each of the {rules.players} seats equally often.",
            stacklevel=4,
        )
    return deals


def portions(numbers: range, size: int = 1024) -> Iterator[range]:
    """Deals in portions that keep memory small and the progress bar moving."""
    return (numbers[at : at + size] for at in range(0, len(numbers), size))
