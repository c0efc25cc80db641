"""From the losses in an exam to a win rate, with an interval that holds the true one.

Two things part the estimate from a real match against the judge. The positions are a sample. And
they come from the judge's games, where the agent's own would run otherwise, which is a bias. The
interval allows for both. The bounds of the bias are measured, not proved:
`benchmarks/exam_agreement.py` sets them beside real matches.

A *fall* is how far the log odds of winning lie below those of the fair share.
"""

import math
from typing import NamedTuple

import numpy as np

from trefliki.arena.exams.choices import Choices, games_of
from trefliki.arena.regret import total_loss_interval
from trefliki.arena.statistics import Estimate
from trefliki.arrays import Doubles, Ints
from trefliki.rules.options import Rules, is_by_the_sheet
from trefliki.rules.rules import fair_share

NO_INTERVAL = (0.0, 1.0)

# The true fall is within a factor of the estimated one. The factor is 1 for an agent that errs only
# slightly in every game, and grows with the fall of the games in which its losses lie.
_GROWTH_DOWNWARDS = 1.5
_GROWTH_UPWARDS = 4.0  # A mistake can keep an agent among the positions in which it errs.
_LARGEST_FACTOR = 3.0
_LARGEST_EXTRA_FALL = 0.25  # Large falls are overestimated, and not underestimated.
_LARGEST_SURE_FALL = 2.0  # Even an agent that always forfeits wins games that give it no choice.

# As falls. What a judge that is not exact takes for a mistake may be the better move.
_JUDGES_ERROR = 0.1
_JUDGES_ERROR_UNDER_OTHER_RULES = 0.25

_STAKES_READ = 2000


class MeanLoss(NamedTuple):
    """The winning chances given away in an average decision."""

    mean: float
    interval: tuple[float, float]
    bad_game: float  # All that a player loses in one game, with games counting by their losses.


class Estimator(NamedTuple):
    """What it takes to read the losses of one exam."""

    rules: Rules
    positions: int
    games: int
    judges_error: float
    unseen_loss: float  # A bad mistake, as the agent might make in a position that was not asked.

    @classmethod
    def of(cls, every: Choices, is_exact: bool, may_forfeit: bool) -> "Estimator":
        """`every` is the whole exam, however few positions are asked."""
        rules = every.positions.rules
        return cls(
            rules=rules,
            positions=len(every.positions),
            games=games_of(is_exact),
            judges_error=_judges_error(rules, is_exact),
            unseen_loss=_typical_stake(every.move_chances[:_STAKES_READ], may_forfeit),
        )

    def mean_loss(self, losses: Doubles, games: Ints, movers: Ints) -> MeanLoss:
        """From each position that was asked: its loss, its game, and the player who moved."""
        players = self.rules.players
        asked = len(losses)
        total = float(losses.sum())
        squares = float(np.square(losses).sum())
        by_seat = np.bincount(games * players + movers, losses, self.games * players)

        # The losses of one game go together. In a short exam, each is a rare event of its own.
        by_game = by_seat.reshape(self.games, players).sum(axis=1)
        variance = max(self.games * float(by_game.var()), squares)
        low, high = total_loss_interval(total, variance, self.unseen_loss)
        interval = (low / asked, min(high / asked, 1.0))
        if not total:
            return MeanLoss(0.0, interval, bad_game=self.unseen_loss)

        # A typical loss, and the others of its game. A short exam sees few of those, but they
        # are at least what an average game loses.
        typical = squares / total
        seen_beside = float(np.square(by_seat).sum()) / total - typical
        beside = max(seen_beside * self.positions / asked, self._decisions * total / asked)
        return MeanLoss(total / asked, interval, bad_game=typical + beside)

    def win_rate(self, loss: MeanLoss) -> Estimate:
        """Against a table of the judge.

        An agent that has fallen behind has less left to lose than the judge's even games suggest.
        So a game's losses are taken off the log odds. Small ones come out as if subtracted.
        """
        fall = self._fall(self._decisions * loss.mean)
        least, most = (self._fall(self._decisions * end) for end in loss.interval)

        bad_game = self._fall(loss.bad_game)
        downwards = min(1 + _GROWTH_DOWNWARDS * bad_game, _LARGEST_FACTOR)
        upwards = min(1 + _GROWTH_UPWARDS * bad_game, _LARGEST_FACTOR)
        least = min(least / downwards, _LARGEST_SURE_FALL) - self.judges_error
        most = min(most * upwards, most + _LARGEST_EXTRA_FALL)
        return Estimate(self._rate_after(fall), (self._rate_after(most), self._rate_after(least)))

    @property
    def _decisions(self) -> float:
        """Of one player in an average game."""
        return self.positions / (self.games * self.rules.players)

    def _fall(self, loss_in_a_game: float) -> float:
        share = fair_share(self.rules)
        return loss_in_a_game / (share * (1 - share))

    def _rate_after(self, fall: float) -> float:
        share = fair_share(self.rules)
        own = share * math.exp(-fall)
        return own / (own + (1 - share))


def _judges_error(rules: Rules, is_exact: bool) -> float:
    if is_exact:
        return 0.0
    return _JUDGES_ERROR if is_by_the_sheet(rules) else _JUDGES_ERROR_UNDER_OTHER_RULES


def _typical_stake(move_chances: Doubles, may_forfeit: bool) -> float:
    """The mean of the most that each position can cost, with each counting by its size."""
    worst = 0.0 if may_forfeit else np.nanmin(move_chances, axis=1)
    stakes = np.nanmax(move_chances, axis=1) - worst
    total = stakes.sum()
    return float(np.square(stakes).sum() / total) if total else 0.0
