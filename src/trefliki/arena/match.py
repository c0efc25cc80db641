"""Playing a match: one agent against a table of another.

A match is a series of *deals*. A deal is one stream of dice and one starter, played once with the
agent in each seat, so neither seat nor first throw favours it. The starter moves on with each deal.
"""

from dataclasses import dataclass

import numpy as np

from trefliki.agents.agent import BatchAgent
from trefliki.agents.lineup import Lineup, Watcher
from trefliki.arena.statistics import Scores
from trefliki.game.engine import Engine
from trefliki.game.rows import Ints
from trefliki.game.rules import Rules

_DEALS_AT_ONCE = 1024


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

    def by_deal(self, per_game: Ints | Scores) -> Scores:
        return per_game.reshape(-1, self.match.rules.players).astype(np.float64)


def batches(numbers: range) -> list[range]:
    """Deals in portions that keep memory small and the progress bar moving."""
    return [numbers[at : at + _DEALS_AT_ONCE] for at in range(0, len(numbers), _DEALS_AT_ONCE)]
