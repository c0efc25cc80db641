"""What is kept of played deals, and the result that it adds up to."""

from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from trefliki.agents.judge import Judge
from trefliki.arena.entrants import Entrant
from trefliki.arena.luck.corrections import corrected
from trefliki.arena.luck.luck import Luck
from trefliki.arena.match import Deals, Match
from trefliki.arena.regret import Regret
from trefliki.arena.results import Evaluation, LuckAdjusted, SeatResult
from trefliki.arena.statistics import Sums, adjusted, as_rate, counted, interval
from trefliki.engine.rows import THROWS
from trefliki.game.options import Rules
from trefliki.game.rules import fair_share
from trefliki.version import __version__


@dataclass(frozen=True)
class Totals:
    """The totals of separate deals add up."""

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
    def play(
        cls, match: Match, numbers: range, luck: Luck | None = None, folder: Path | None = None
    ) -> "Totals":
        """Play some deals, and save their games if there is a folder."""
        exact = (
            match.against[0]
            if isinstance(match.against[0], Judge) and match.against[0].is_exact
            else None
        )
        deals = Deals(match, numbers, bool(luck or exact), folder)
        without_luck = Sums.of(corrected(*luck.taken_out(deals))) if luck else Sums()
        wins, captures = deals.wins(), deals.engine.captures()
        own = int(captures[deals.engine.every_game, deals.seats].sum())
        return cls(
            wins=Sums.of(wins),
            wins_by_seat=tuple(int(total) for total in wins.sum(axis=0)),
            throws=int(deals.engine.rows[:, THROWS].sum()),
            captures=own,
            opponent_captures=int(captures.sum()) - own,
            without_luck=without_luck,
            regret=Regret.of(deals, exact) if exact else Regret(),
            illegal_answers=deals.illegal_answers[0],
            opponent_illegal_answers=deals.illegal_answers[1],
        )

    def __add__(self, other: "Totals") -> "Totals":
        by_seat = zip_longest(self.wins_by_seat, other.wins_by_seat, fillvalue=0)
        sums: dict[str, Any] = {name: own + vars(other)[name] for name, own in vars(self).items()}
        return replace(Totals(**sums), wins_by_seat=tuple(map(sum, by_seat)))

    def result(
        self, agent: Entrant, against: Entrant, rules: Rules, seed: int, luck: Luck | None
    ) -> Evaluation:
        deals, wins = self.wins.deals, sum(self.wins_by_seat)
        games = deals * rules.players
        return Evaluation(
            agent=agent,
            against=against,
            rules=rules,
            seed=seed,
            version=__version__,
            games=games,
            wins=wins,
            win_rate=wins / games,
            interval=interval(*counted(self.wins)),
            fair_share=fair_share(rules),
            by_seat=tuple(
                SeatResult(
                    name, deals, won, won / deals, interval(*counted(Sums(deals, won, won, won)))
                )
                for name, won in zip(rules.characters, self.wins_by_seat, strict=True)
            ),
            throws_per_game=self.throws / games,
            captures_per_game=self.captures / games,
            opponent_captures_per_game=self.opponent_captures / games / (rules.players - 1),
            luck_adjusted=self._luck_adjusted(luck) if luck else None,
            against_perfect=self.regret.result() if self.regret.scores.deals else None,
            illegal_answers=self.illegal_answers,
            opponent_illegal_answers=self.opponent_illegal_answers,
        )

    def _luck_adjusted(self, luck: Luck) -> LuckAdjusted:
        centre, error = adjusted(self.without_luck)
        gain = (counted(self.wins)[1] / error) ** 2
        return LuckAdjusted(as_rate(centre), interval(centre, error), gain, luck.entrant)
