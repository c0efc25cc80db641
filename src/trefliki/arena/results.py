"""What an evaluation finds."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from trefliki.arena.entrants import Entrant
from trefliki.arena.statistics import Estimate
from trefliki.game.board import ACTIONS
from trefliki.game.game import Game
from trefliki.game.options import Rules, describe
from trefliki.storage.versioned import JsonResult, set_fields
from trefliki.view.tables import Summarised, Summary, rate_row

_MISTAKES_SHOWN = 5


@dataclass(frozen=True)
class SeatResult:
    """The agent's games in one seat."""

    character: str
    games: int
    wins: int
    win_rate: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class LuckAdjusted(Estimate):
    """The win rate with the dice's share taken out."""

    gain: float  # Counting wins would need this many times the games for the same interval.
    judge: Entrant  # Whose winning chances measured the luck.


@dataclass(frozen=True)
class CostlyMove:
    """A mistake against perfect play. `pawns`, `first` and `dice` are arguments of `Game`."""

    pawns: tuple[tuple[int, ...], ...]
    first: int
    dice: tuple[int, ...]
    action: int | None
    best_action: int
    cost: float  # The winning chances given away.

    def game(self, rules: Rules) -> Game:
        """The position, with the agent to move."""
        return Game(rules, pawns=self.pawns, first=self.first, dice=self.dice)

    def _stored(self) -> dict[str, Any]:
        return asdict(self)  # An action of None is stored too.


@dataclass(frozen=True)
class AgainstPerfect(Estimate):
    """One half, less the winning chances that the agent's moves gave away in a game."""

    decisions: int  # Moves with a real choice.
    best_share: float  # The share of them that were best; 1 if there were none.
    mistakes: tuple[CostlyMove, ...]  # The costliest, worst first.


@dataclass(frozen=True)
class Evaluation(JsonResult, Summarised):
    """One agent's result against a table of others. Rates are fractions of 1."""

    _kind = "evaluation"
    agent: Entrant
    against: Entrant
    rules: Rules
    seed: int
    version: str  # Of trefliki.
    games: int
    wins: int
    win_rate: float
    interval: tuple[float, float]  # 95%
    fair_share: float
    by_seat: tuple[SeatResult, ...]
    throws_per_game: float
    captures_per_game: float  # Made by the agent.
    opponent_captures_per_game: float  # Made by one opponent.
    luck_adjusted: LuckAdjusted | None = None
    against_perfect: AgainstPerfect | None = None
    opponents: tuple[Entrant, ...] | None = None  # Clockwise from the agent, if they differ.
    starts: Entrant | None = None
    on_illegal: str | None = None
    illegal_answers: int = 0
    opponent_illegal_answers: int = 0

    def _stored(self) -> dict[str, Any]:
        """Where an illegal answer would have raised, there is nothing to count."""
        stored = set_fields(self)
        if not self.on_illegal:
            del stored["illegal_answers"], stored["opponent_illegal_answers"]
        return stored

    def _summary(self) -> Summary:
        rows = [
            rate_row("Win rate", self.win_rate, self.interval, f"fair share {self.fair_share:.1%}")
        ]
        notes = [
            f"Intervals are 95%. A game took {self.throws_per_game:.1f} throws. The agent made "
            f"{self.captures_per_game:.2f} captures, and an opponent "
            f"{self.opponent_captures_per_game:.2f}."
        ]
        if luck := self.luck_adjusted:
            worth = f"as sure as {luck.gain:,.1f} times the games"
            rows.append(rate_row("Luck-adjusted", luck.win_rate, luck.interval, worth))
        if self.on_illegal:
            notes.append(
                f"Illegal answers (on_illegal={self.on_illegal}): {self.illegal_answers:,} by the "
                f"agent, and {self.opponent_illegal_answers:,} by its opponents."
            )
        if exact := self.against_perfect:
            best = f"{exact.best_share:.1%} of {exact.decisions:,} decisions were best"
            rows.append(rate_row("From regret", exact.win_rate, exact.interval, best))
            notes += mistake_lines(exact.mistakes)
        rows += [
            rate_row(f"  as {seat.character}", seat.win_rate, seat.interval)
            for seat in self.by_seat
        ]
        played = f"{describe(self.rules)}, {self.games:,} games, seed {self.seed}"
        start = f", from {self.starts.name}" if self.starts else ""
        return Summary(
            f"{self.agent.name} against {self.against.name}: {played}{start}", rows, notes
        )


def mistake_lines(mistakes: Sequence[CostlyMove]) -> list[str]:
    lines = [
        f"{100 * move.cost:5.1f} points  pawns={move.pawns}, first={move.first}, "
        f"dice={list(move.dice)}  {_played(move)}, best {move.best_action}"
        for move in mistakes[:_MISTAKES_SHOWN]
    ]
    return ["", "The costliest mistakes, as arguments of Game:", *lines] if lines else []


def _played(move: CostlyMove) -> str:
    return f"played {move.action}" if move.action in range(ACTIONS) else "illegal answer"
