"""What is kept of played deals, and the result that it adds up to."""

import math
import operator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from trefliki.arena.entrants import Entrant
from trefliki.arena.luck.adjustment import LuckAdjustment
from trefliki.arena.playing import Played
from trefliki.arena.regret import Regret
from trefliki.arena.results import Evaluation, LuckAdjusted, SeatResult
from trefliki.arena.statistics import Sums, adjusted, as_rate, counted
from trefliki.arrays import Doubles
from trefliki.rules.options import Rules
from trefliki.rules.rules import fair_share
from trefliki.version import __version__

# Against copies of one opponent, a game has one of these outcomes: the agent wins, an opponent
# wins, the agent forfeits, or an opponent forfeits. `tournaments.ratings.Tables` says what for.
PAIRS_OUTCOMES = 4


@dataclass(frozen=True)
class Totals:
    """The totals of separate deals add up. A tournament's folder stores them by these names."""

    wins: Sums = field(default_factory=Sums)
    wins_by_seat: tuple[int, ...] = ()
    throws: int = 0
    captures: int = 0
    opponent_captures: int = 0
    without_luck: Sums = field(default_factory=Sums)
    regret: Regret = field(default_factory=Regret)
    illegal_answers: int = 0
    opponent_illegal_answers: int = 0
    wins_by_entrant: tuple[int, ...] = ()  # Older stored parts have none.
    # At a mixed table: the scores of each entrant, and the sums of the products of two outcomes'
    # shares of a deal, as a square matrix row by row. The outcomes are each entrant's win in play,
    # and then each one's forfeit.
    scores_by_entrant: tuple[Sums, ...] = ()
    share_products: tuple[float, ...] = ()
    # Against copies of one opponent: what their forfeits change in those products, which otherwise
    # follow from `wins`. It is a change, so that totals without a forfeit need none.
    forfeit_products: tuple[float, ...] = ()

    @classmethod
    def of(cls, played: Played, scores_everyone: bool = False) -> "Totals":
        players = played.winners.shape[1]
        wins = played.wins()
        captures, opponent_captures = played.captures.tolist()
        illegal_answers, opponent_illegal_answers = played.illegal_answers.tolist()
        return cls(
            wins=Sums.of(wins),
            wins_by_seat=tuple(int(total) for total in wins.sum(axis=0)),
            throws=played.throws,
            captures=captures,
            opponent_captures=opponent_captures,
            without_luck=Sums.of(played.scores()) if played.luck else Sums(),
            regret=played.regret,
            illegal_answers=illegal_answers,
            opponent_illegal_answers=opponent_illegal_answers,
            wins_by_entrant=tuple(np.bincount(played.winners.ravel(), minlength=players).tolist()),
            **(_of_every_entrant(played) if scores_everyone else _of_forfeits(played)),
        )

    def __post_init__(self) -> None:
        entrants = len(self.scores_by_entrant)
        if entrants and len(self.share_products) == entrants**2:  # Stored without the forfeits.
            padded = np.pad(np.reshape(self.share_products, (entrants, entrants)), (0, entrants))
            object.__setattr__(self, "share_products", tuple(padded.ravel().tolist()))

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(**{name: _sum(own, vars(other)[name]) for name, own in vars(self).items()})

    def result(
        self, agent: Entrant, luck: LuckAdjustment | None, rules: Rules, **more: Any
    ) -> Evaluation:
        """`rules` and `more` are the other fields, such as `MatchOptions.result_fields`."""
        games = self.wins.deals * rules.players
        wins = sum(self.wins_by_seat)
        return Evaluation(
            agent=agent,
            rules=rules,
            version=__version__,
            games=games,
            wins=wins,
            win_rate=wins / games,
            interval=counted(self.wins).interval,
            fair_share=fair_share(rules),
            by_seat=tuple(map(self._seat_result, rules.characters, self.wins_by_seat)),
            throws_per_game=self.throws / games,
            captures_per_game=self.captures / games,
            opponent_captures_per_game=self.opponent_captures / games / (rules.players - 1),
            luck_adjusted=self._luck_adjusted(luck) if luck else None,
            against_perfect=self.regret.result() if self.regret.scores.deals else None,
            illegal_answers=self.illegal_answers,
            opponent_illegal_answers=self.opponent_illegal_answers,
            wins_by_entrant=self.wins_by_entrant if sum(self.wins_by_entrant) == games else None,
            **more,
        )

    def _seat_result(self, character: str, wins: int) -> SeatResult:
        games = self.wins.deals
        interval = counted(Sums(games, wins, wins, wins)).interval
        return SeatResult(character, games, wins, wins / games, interval)

    def _luck_adjusted(self, luck: LuckAdjustment) -> LuckAdjusted:
        estimate = adjusted(self.without_luck)
        gain = (counted(self.wins).error / estimate.error) ** 2
        return LuckAdjusted(as_rate(estimate.centre), estimate.interval, gain, luck.entrant)


def _of_every_entrant(played: Played) -> dict[str, Any]:
    players = played.winners.shape[1]
    scores = np.array([played.scores(entrant) for entrant in range(players)])
    # Luck is fitted for each entrant on its own, and a game must still have one winner in all.
    scores -= (scores.sum(axis=0) - 1) / players

    # Whom a lot gave a forfeited game says nothing about anybody's strength.
    entrants = np.arange(players)[:, None, None]
    won_by_lot = (played.winners == entrants) & (played.forfeiters >= 0)
    outcomes = np.concatenate([scores - won_by_lot, played.forfeiters == entrants])
    return {
        "scores_by_entrant": tuple(map(Sums.of, scores)),
        "share_products": _products(outcomes),
    }


def _of_forfeits(played: Played) -> dict[str, Any]:
    """The opponents count as one entrant here."""
    forfeited = played.forfeiters > 0
    if not forfeited.any():
        return {}
    scores = played.scores()
    in_play = scores - (forfeited & (played.winners == 0))
    never = np.zeros_like(scores)
    as_won = _products(np.array([scores, 1 - scores, never, never]))
    as_forfeited = _products(np.array([in_play, 1 - in_play - forfeited, never, forfeited]))
    return {"forfeit_products": tuple(map(operator.sub, as_forfeited, as_won))}


def _products(outcomes: Doubles) -> tuple[float, ...]:
    """Of (outcomes, deals, seats)."""
    shares = outcomes.mean(axis=2)
    return tuple(math.fsum((one * other).tolist()) for one in shares for other in shares)


def _sum(one: Any, other: Any) -> Any:
    if not isinstance(one, tuple):
        return one + other
    return tuple(map(operator.add, one, other)) if one and other else one or other
