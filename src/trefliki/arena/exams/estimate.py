"""From the losses in an exam to a win rate, with an interval that holds the true one.

Two things part the estimate from a real match against the judge. The positions are a sample. And
they come from the judge's games, where the agent's own would run otherwise, which is a bias. The
interval allows for both. `benchmarks/exam_agreement.py` measures how well it does.
"""

import math
from typing import NamedTuple

import numpy as np

from trefliki.arena.exams.choices import games_of
from trefliki.arena.regret import total_loss_interval
from trefliki.arena.statistics import Estimate
from trefliki.game.options import Rules, is_by_the_sheet
from trefliki.game.rules import fair_share
from trefliki.support.arrays import Doubles, Ints

NO_INTERVAL = (0.0, 1.0)
# In real matches, an agent's log odds fall by between these multiples of what the exam expects.
# The lesser one shrinks from an agent that loses nothing to a weak one, and then stays.
_MOST_MULTIPLE = 1.3
_LEAST_MULTIPLES = (0.75, 0.38)
_WEAK_AGENTS_FALL = 0.8
# In log odds. What a judge that is not exact takes for a mistake may be the better move.
_JUDGES_ERROR = 0.1
_JUDGES_ERROR_UNDER_OTHER_RULES = 0.25
_STAKES_READ = 10_000


class MeanLoss(NamedTuple):
    """The winning chances given away in an average decision."""

    mean: float
    interval: tuple[float, float]


class Estimator(NamedTuple):
    """What it takes to read the losses of one exam."""

    games: int
    decisions: float  # Of one player in one game.
    fair_share: float
    judges_error: float
    unseen_loss: float  # A bad mistake, as the agent might make in a position that was not asked.

    @classmethod
    def of(
        cls, rules: Rules, move_chances: Doubles, is_exact: bool, may_forfeit: bool
    ) -> "Estimator":
        """`move_chances` are those of the whole exam, however few positions are asked."""
        games = games_of(is_exact)
        decisions = len(move_chances) / (games * rules.players)
        unseen_loss = _typical_stake(move_chances[:_STAKES_READ], may_forfeit)
        return cls(games, decisions, fair_share(rules), _judges_error(rules, is_exact), unseen_loss)

    def mean_loss(self, losses: Doubles, games: Ints) -> MeanLoss:
        """From the loss in each position that was asked, and the game in which it arose."""
        total = float(losses.sum())
        by_game = np.bincount(games, losses, self.games)
        # The losses of one game go together. In a short exam, each is a rare event of its own.
        variance = float(max(self.games * by_game.var(), np.square(losses).sum()))

        low, high = total_loss_interval(total, variance, self.unseen_loss)
        asked = len(losses)
        return MeanLoss(total / asked, (low / asked, min(high / asked, 1.0)))

    def win_rate(self, loss: MeanLoss) -> Estimate:
        """Against a table of the judge.

        An agent that has fallen behind has less left to lose than the judge's even games suggest.
        So a game's losses are taken off the log odds. Small ones come out as if subtracted.
        """
        least, most = map(self._fall_in_log_odds, loss.interval)
        least *= float(np.interp(least, (0, _WEAK_AGENTS_FALL), _LEAST_MULTIPLES))
        most *= _MOST_MULTIPLE
        least -= self.judges_error

        interval = (self._rate_after(most), self._rate_after(least))
        return Estimate(self._rate_after(self._fall_in_log_odds(loss.mean)), interval)

    def _fall_in_log_odds(self, mean_loss: float) -> float:
        return self.decisions * mean_loss / (self.fair_share * (1 - self.fair_share))

    def _rate_after(self, fall: float) -> float:
        own = self.fair_share * math.exp(-fall)
        return own / (own + (1 - self.fair_share))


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
