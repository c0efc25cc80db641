"""Playing a match: one agent against a table of others.

A match is a series of *deals*, which are duplicate games: one stream of dice and one starter,
played once with the agent in each seat. So neither seat nor first throw favours it. The starter
moves on with each deal.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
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
from trefliki.game.seated_batch import SeatedBatch
from trefliki.game.starts import Starts
from trefliki.game.state import State
from trefliki.rules.options import Rules

DEALS_AT_ONCE = 1024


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


class Deals:
    """Some deals of a match, played to their end. The games of a deal lie side by side."""

    def __init__(
        self,
        match: Match,
        numbers: range,
        keeps_history: bool = False,
        folder: Path | None = None,
        threads: int = 1,
    ) -> None:
        """A `folder` gets their records. After a failure, those of the games that had ended."""
        players = match.rules.players
        self.match = match
        self.numbers = np.repeat(np.arange(numbers.start, numbers.stop), players)  # By game.
        self.seats = np.tile(np.arange(players), len(numbers))  # The agent's, by game.
        keeps_history |= folder is not None
        self.batch = SeatedBatch(match.rules, len(self.seats), threads, keeps_history)
        self._set_out()

        lineup = Lineup(self.batch, on_illegal=match.on_illegal)
        try:
            lineup.play_out(self.seats, match.seated)
        except (AgentError, KeyboardInterrupt):
            self._save(np.flatnonzero(self.batch.over), folder)
            raise
        self._save(self.batch.slots, folder)
        self.illegal_answers = self.own_and_others(lineup.illegal_answers)

    def winners(self) -> Ints:
        """(deals, seats): how many seats clockwise from the agent each game's winner sat."""
        players = self.match.rules.players
        # A game that still waits for a move was forfeited, and a lot gives it to another player.
        was_forfeited = self.batch.dice > 0
        seats_on = np.where(was_forfeited, 1 + self.batch.drawn_by_lot(players - 1), 0)
        return self.by_deal((self.batch.players + seats_on - self.seats) % players)

    def by_deal(self, by_game: NDArray[Any]) -> NDArray[Any]:
        """From (games, ...) to (deals, seats, ...)."""
        return by_game.reshape(-1, self.match.rules.players, *by_game.shape[1:])

    def own_and_others(self, counts: Ints) -> tuple[int, int]:
        """The agent's total of some (games, players) counts, and that of all its opponents."""
        own = int(counts[self.batch.slots, self.seats].sum())
        return own, int(counts.sum()) - own

    def _set_out(self) -> None:
        match = self.match
        players = match.rules.players
        slots = self.batch.slots
        lots = self.batch.deal_numbered(slots, match.key, self.numbers)
        if match.starts:
            openings = match.starts.drawn(lots.bits[::players])
            self.batch.place(slots, openings, picks=slots // players)
        else:
            starters = (self.numbers + match.key % players) % players
            self.batch.place(slots, _usual_openings(match.rules), picks=starters)

    def _save(self, games: Ints, folder: Path | None) -> None:
        if folder is None:
            return
        clockwise = [agent.name for agent in self.match.seated]
        for game in games.tolist():
            seat = self.seats.item(game)
            names = clockwise[-seat:] + clockwise[:-seat]
            number = self.numbers[game] * len(names) + seat + 1
            record = Record.of(self.batch.game_with_history(game), names)
            record.save(folder / f"game-{number:06}.json")


def portions(numbers: range, size: int = DEALS_AT_ONCE) -> Iterator[range]:
    """Deals in portions that keep memory small and the progress bar moving."""
    return (numbers[at : at + size] for at in range(0, len(numbers), size))


@functools.cache
def _usual_openings(rules: Rules) -> Positions:
    """All pawns in their yards, once with each player to start."""
    return Positions.of(State(rules, player=player) for player in range(rules.players))
