"""Playing a match: one agent against a table of another.

A match is a series of *deals*. A deal is one stream of dice and one starter, played once with the
agent in each seat, so neither seat nor first throw favours it. The starter moves on with each deal.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import BatchAgent
from trefliki.agents.lineup import Lineup, Watcher
from trefliki.arena.statistics import Scores
from trefliki.errors import whole_number
from trefliki.game.engine import Engine
from trefliki.game.rules import Rules

DEFAULT_GAMES = 12_000  # A whole number of deals at every table.
MOST_GAMES = 10**12


@dataclass(frozen=True)
class Match:
    agent: BatchAgent
    against: BatchAgent
    rules: Rules
    key: int  # Of the dice.


class Deals:
    """Some deals of a match on the engine. The games of a deal lie side by side."""

    def __init__(self, match: Match, numbers: range) -> None:
        players = match.rules.players
        self.match = match
        self.numbers = np.repeat(np.arange(numbers.start, numbers.stop, dtype=np.int64), players)
        self.seats = np.tile(np.arange(players), len(numbers))  # The agent's, in each game.
        self.firsts = (self.numbers + match.key % players) % players
        self.engine = Engine(match.rules, len(self.seats))
        self.engine.deal(self.engine.every_game, match.key, self.numbers, self.firsts)

    def play(self, watcher: Watcher | None = None) -> None:
        lineup, games = Lineup(self.engine, watcher), self.engine.every_game
        agent, against = lineup.add(self.match.agent), lineup.add(self.match.against)
        is_agent = self.seats[:, None] == np.arange(self.match.rules.players)
        lineup.seat(games, np.where(is_agent, agent, against))
        lineup.play(games)

    def wins(self) -> Scores:
        return self.by_deal(self.engine.players(self.engine.every_game) == self.seats)

    def by_deal(self, per_game: NDArray[Any]) -> Scores:
        return per_game.reshape(-1, self.match.rules.players).astype(np.float64)


def deals_for(games: int | None, rules: Rules) -> int:
    """The deals that make up so many games, rounded up with a notice."""
    games = whole_number("games", DEFAULT_GAMES if games is None else games, 1, MOST_GAMES)
    deals = -(-games // rules.players)
    if games % rules.players:
        warnings.warn(
            f"Playing {deals * rules.players:,} games in place of {games:,}, so that an agent "
            f"has each of the {rules.players} seats equally often.",
            stacklevel=3,
        )
    return deals


def portions(numbers: range, size: int = 1024) -> Iterator[range]:
    """Deals in portions that keep memory small and the progress bar moving."""
    return (numbers[at : at + size] for at in range(0, len(numbers), size))
