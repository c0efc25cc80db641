"""Playing a match: one agent against a table of another.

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

from trefliki.agents.agent import Competitor
from trefliki.agents.lineup import Lineup
from trefliki.arena.statistics import Scores
from trefliki.errors import whole_number
from trefliki.game.engine.engine import Engine
from trefliki.game.engine.rows import CORNER, POSITION_COLUMNS, position_at
from trefliki.game.game import TAPE_ROOM, game_on
from trefliki.game.options import Rules
from trefliki.game.records.record import Record

DEFAULT_GAMES = 12_000  # A whole number of deals at every table.
MOST_GAMES = 10**12


@dataclass(frozen=True)
class Match:
    agent: Competitor
    against: Competitor
    rules: Rules
    key: int  # Of the dice.


class Deals:
    """Some deals of a match, played to their end. The games of a deal lie side by side."""

    def __init__(self, match: Match, numbers: range, taped: bool = False) -> None:
        players = match.rules.players
        self.match = match
        self.numbers = np.repeat(np.arange(numbers.start, numbers.stop, dtype=np.int64), players)
        self.seats = np.tile(np.arange(players), len(numbers))  # The agent's, in each game.
        self.engine = engine = Engine(match.rules, len(self.seats), room=TAPE_ROOM * taped)
        self.corners = engine.corners[self.seats]
        engine.deal(engine.every_game, np.full(len(self.seats), match.key), self.numbers)
        engine.rows[:, CORNER] = engine.corners[(self.numbers + match.key % players) % players]
        self.openings = engine.rows[:, :POSITION_COLUMNS].copy()

        lineup = Lineup(engine)
        clockwise = lineup.add_each([match.agent, *[match.against] * (players - 1)])
        lineup.seat(engine.every_game, self.seats, clockwise)
        lineup.play_out()

    def save(self, folder: Path) -> None:
        """Write a record of each game. They must be taped."""
        match, players = self.match, self.match.rules.players
        for at, (number, seat) in enumerate(np.stack([self.numbers, self.seats], 1).tolist()):
            game = game_on(self.engine.alone(at), position_at(self.openings, at))
            names = [(match.agent if one == seat else match.against).name for one in range(players)]
            Record.of(game, names).save(folder / f"game-{number * players + seat + 1:06}.json")

    def wins(self) -> Scores:
        return self.by_deal(self.engine.rows[:, CORNER] == self.corners)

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
