"""What is kept of played deals, and the result that it adds up to."""

from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from trefliki.agents.judge import Judge
from trefliki.arena.entrants import Entrant
from trefliki.arena.luck.adjustment import LuckAdjustment
from trefliki.arena.match import Deals, Match
from trefliki.arena.regret import Regret
from trefliki.arena.results import Evaluation, LuckAdjusted, SeatResult
from trefliki.arena.statistics import Sums, adjusted, as_rate, counted
from trefliki.game.options import Rules
from trefliki.game.rules import fair_share
from trefliki.version import __version__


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

    @classmethod
    def of(cls, deals: Deals, luck: LuckAdjustment | None) -> "Totals":
        """The deals must have kept their history wherever `needs_history` says so."""
        wins = deals.wins()
        captures, opponent_captures = deals.own_and_others(deals.batch.captures())
        illegal_answers, opponent_illegal_answers = deals.illegal_answers
        perfect = _perfect_opponent(deals.match)
        return cls(
            wins=Sums.of(wins),
            wins_by_seat=tuple(int(total) for total in wins.sum(axis=0)),
            throws=int(deals.batch.throws.sum()),
            captures=captures,
            opponent_captures=opponent_captures,
            without_luck=Sums.of(luck.scores(deals).corrected()) if luck else Sums(),
            regret=Regret.of(deals, perfect) if perfect else Regret(),
            illegal_answers=illegal_answers,
            opponent_illegal_answers=opponent_illegal_answers,
        )

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(**{name: _sum(own, vars(other)[name]) for name, own in vars(self).items()})

    def result(
        self, agent: Entrant, luck: LuckAdjustment | None, rules: Rules, **options: Any
    ) -> Evaluation:
        """`rules` and `options` are those of `MatchOptions.result_fields`."""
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
            **options,
        )

    def _seat_result(self, character: str, wins: int) -> SeatResult:
        games = self.wins.deals
        interval = counted(Sums(games, wins, wins, wins)).interval
        return SeatResult(character, games, wins, wins / games, interval)

    def _luck_adjusted(self, luck: LuckAdjustment) -> LuckAdjusted:
        estimate = adjusted(self.without_luck)
        gain = (counted(self.wins).error / estimate.error) ** 2
        return LuckAdjusted(as_rate(estimate.centre), estimate.interval, gain, luck.entrant)


def needs_history(match: Match, luck: LuckAdjustment | None) -> bool:
    return bool(luck or _perfect_opponent(match))


def _perfect_opponent(match: Match) -> Judge | None:
    opponent = match.against[0]
    return opponent if isinstance(opponent, Judge) and opponent.is_exact else None


def _sum(one: Any, other: Any) -> Any:
    if isinstance(one, tuple):
        return tuple(map(sum, zip_longest(one, other, fillvalue=0)))
    return one + other
