"""What an evaluation finds."""

from dataclasses import dataclass

from trefliki.arena.entrants import Entrant
from trefliki.arena.statistics import Estimate
from trefliki.game.game import Game
from trefliki.game.options import Rules
from trefliki.storage.files import PathLike, user_path, write_whole
from trefliki.storage.versioned import as_json, read_json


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
    action: int
    best_action: int
    cost: float  # The winning chances given away.

    def game(self, rules: Rules) -> Game:
        """The position, with the agent to move."""
        return Game(rules, pawns=self.pawns, first=self.first, dice=self.dice)


@dataclass(frozen=True)
class AgainstPerfect(Estimate):
    """One half, less the winning chances that the agent's moves gave away in a game."""

    decisions: int  # Moves with a real choice.
    best_share: float  # The share of them that were best; 1 if there were none.
    mistakes: tuple[CostlyMove, ...]  # The costliest, worst first.


@dataclass(frozen=True)
class Evaluation:
    """One agent's result against a table of another. Rates are fractions of 1."""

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

    def to_json(self) -> str:
        return as_json("evaluation", self)

    def save(self, path: PathLike) -> None:
        write_whole(user_path(path), self.to_json())

    @classmethod
    def load(cls, path: PathLike) -> "Evaluation":
        """Read what `save` wrote, or what `trefliki eval --json` printed."""
        return read_json(path, "evaluation", cls)
