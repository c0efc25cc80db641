"""What an evaluation finds. Rates are fractions of 1, and intervals are 95% intervals."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from trefliki.arena.entrants import Entrant
from trefliki.arena.statistics import Estimate
from trefliki.game.game import Game
from trefliki.rules.board import ACTIONS
from trefliki.rules.options import Rules, describe
from trefliki.storage.versioned import JsonResult, set_fields
from trefliki.view.tables import Summarised, Summary, rate_row

_MISTAKES_SHOWN = 5


@dataclass(frozen=True)
class SeatResult:
    """The agent's games in one seat.

    Attributes:
        character: Whose seat it is, such as `"Treflik"`.
        games: The games that the agent played there, one for each deal.
        wins: Those that it won.
        win_rate: `wins / games`.
        interval: The 95% interval of the win rate.
    """

    character: str
    games: int
    wins: int
    win_rate: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class LuckAdjusted(Estimate):
    """The win rate with the dice's share taken out by a control variate.

    Attributes:
        win_rate: An unbiased estimate of the same rate that counting wins estimates.
        interval: Its 95% interval.
        gain: Counting wins would need this many times the games for an interval as narrow.
        judge: The agent whose winning chances measured the luck.
    """

    gain: float
    judge: Entrant


@dataclass(frozen=True)
class CostlyMove:
    """A mistake, with the position in which it was made.

    Attributes:
        pawns: The progress of each player's pawns, as `Game` takes it.
        first: The player who was to move.
        dice: The one die that was to be played.
        action: The action played, or None for an illegal answer. A stored result may have 4.
        best_action: The action with the best winning chances.
        cost: The winning chances given away, as a fraction of 1.
    """

    pawns: tuple[tuple[int, ...], ...]
    first: int
    dice: tuple[int, ...]
    action: int | None
    best_action: int
    cost: float

    def game(self, rules: Rules) -> Game:
        """The position, with the agent to move.

        Args:
            rules: Those of the result that lists the mistake.
        """
        return Game(rules, pawns=self.pawns, first=self.first, dice=self.dice)

    def _stored(self) -> dict[str, Any]:
        return asdict(self)  # An action of None is stored too.


@dataclass(frozen=True)
class AgainstPerfect(Estimate):
    """The win rate against `perfect`, estimated from the agent's regret.

    Attributes:
        win_rate: One half, less the winning chances that its moves gave away in an average game.
        interval: Its 95% interval.
        decisions: The agent's moves that had a real choice.
        best_share: The share of them that were best, or 1 if there were none.
        mistakes: The costliest, worst first.
    """

    decisions: int
    best_share: float
    mistakes: tuple[CostlyMove, ...]


@dataclass(frozen=True)
class Evaluation(JsonResult, Summarised):
    """One agent's result against a table of others. Rates are fractions of 1.

    Attributes:
        agent: The agent that was measured.
        against: Its opponent, or all the opponents' names if they differ.
        rules: The options of the game.
        seed: The seed of the dice.
        version: The version of trefliki that played.
        games: The games played: one in each seat for every deal.
        wins: Those that the agent won.
        win_rate: `wins / games`.
        interval: The 95% interval of the win rate, which allows for the shared dice of a deal.
        fair_share: The win rate of an agent that is as strong as its opponents.
        by_seat: The agent's result in each seat, in the players' order.
        throws_per_game: The mean length of a game, in all players' throws.
        captures_per_game: The mean number of captures that the agent made.
        opponent_captures_per_game: The same for one opponent.
        luck_adjusted: The win rate without the dice's luck, if that was asked for.
        against_perfect: The estimate from the agent's regret, if its opponent was `perfect`.
        opponents: Each opponent, clockwise from the agent, if they differ.
        starts: The positions that the deals began from, if any were given.
        on_illegal: `"forfeit"` or `"random"`, or None if an illegal answer would have raised.
        illegal_answers: The agent's masked or unreadable answers.
        opponent_illegal_answers: Those of all its opponents.
        wins_by_entrant: The agent's wins, and then those of the other seats, clockwise. They add
            up to `games`, since a lot gives a forfeited game to one of the other players. None in
            a stored result that did not count them.
        outcomes: A (deals, players) array of bools: whether the agent won each deal from each
            seat. It is not part of the JSON, and is None once loaded, and in a tournament.
    """

    _kind = "evaluation"
    agent: Entrant
    against: Entrant
    rules: Rules
    seed: int
    version: str
    games: int
    wins: int
    win_rate: float
    interval: tuple[float, float]
    fair_share: float
    by_seat: tuple[SeatResult, ...]
    throws_per_game: float
    captures_per_game: float
    opponent_captures_per_game: float
    luck_adjusted: LuckAdjusted | None = None
    against_perfect: AgainstPerfect | None = None
    opponents: tuple[Entrant, ...] | None = None
    starts: Entrant | None = None
    on_illegal: str | None = None
    illegal_answers: int = 0
    opponent_illegal_answers: int = 0
    # Neither takes part in comparisons, so that a result equals its stored and its older self.
    wins_by_entrant: tuple[int, ...] | None = field(default=None, compare=False)
    outcomes: Any = field(default=None, compare=False, repr=False)

    def _stored(self) -> dict[str, Any]:
        stored = set_fields(self)
        if not self.on_illegal:  # An illegal answer would have raised: there is nothing to count.
            del stored["illegal_answers"]
            del stored["opponent_illegal_answers"]
        if self.wins_by_entrant is not None:
            stored["wins_by_entrant"] = self.wins_by_entrant
        return stored

    def _summary(self) -> Summary:
        title = (
            f"{self.agent.name} against {self.against.name}: {describe(self.rules)}, "
            f"{self.games:,} games, seed {self.seed}"
        )
        if self.starts:
            title += f", from {self.starts.name}"
        return Summary(title, self._rows(), self._notes())

    def _rows(self) -> list[list[str]]:
        fair = f"fair share {self.fair_share:.1%}"
        rows = [rate_row("Win rate", self.win_rate, self.interval, fair)]
        if luck := self.luck_adjusted:
            worth = f"as sure as {luck.gain:,.1f} times the games"
            rows.append(rate_row("Luck-adjusted", luck.win_rate, luck.interval, worth))
        if exact := self.against_perfect:
            best = f"{exact.best_share:.1%} of {exact.decisions:,} decisions were best"
            rows.append(rate_row("From regret", exact.win_rate, exact.interval, best))
        for seat in self.by_seat:
            rows.append(rate_row(f"  as {seat.character}", seat.win_rate, seat.interval))
        return rows

    def _notes(self) -> list[str]:
        notes = [
            f"Intervals are 95%. A game took {self.throws_per_game:.1f} throws. The agent made "
            f"{self.captures_per_game:.2f} captures, and an opponent "
            f"{self.opponent_captures_per_game:.2f}."
        ]
        if self.opponents and self.wins_by_entrant:
            others = zip(self.opponents, self.wins_by_entrant[1:], strict=False)
            rates = ", ".join(f"{one.name} {wins / self.games:.2%}" for one, wins in others)
            notes.append(f"The opponents won: {rates}.")
        if self.on_illegal:
            notes.append(
                f"Illegal answers (on_illegal={self.on_illegal}): {self.illegal_answers:,} by the "
                f"agent, and {self.opponent_illegal_answers:,} by its opponents."
            )
        if self.against_perfect:
            notes += mistake_lines(self.against_perfect.mistakes)
        return notes


def mistake_lines(mistakes: Sequence[CostlyMove]) -> list[str]:
    if not mistakes:
        return []
    lines = map(_mistake_line, mistakes[:_MISTAKES_SHOWN])
    return ["", "The costliest mistakes, as arguments of Game:", *lines]


def _mistake_line(move: CostlyMove) -> str:
    position = f"pawns={move.pawns}, first={move.first}, dice={list(move.dice)}"
    played = f"played {move.action}" if move.action in range(ACTIONS) else "illegal answer"
    return f"{100 * move.cost:5.1f} points  {position}  {played}, best {move.best_action}"
