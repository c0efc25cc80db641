"""An agent's regret: the winning chances that its moves give away against the best ones.

Over the seats of a deal a perfect player would win one half. An agent's chances fall from there
only by its own mistakes, so one half less their sum estimates its win rate, with little noise.
"""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from trefliki.agents.judge import Chances, Judge
from trefliki.arena.match import Deals
from trefliki.arena.results import AgainstPerfect, CostlyMove
from trefliki.arena.statistics import Sums, Z, adjusted, as_rate
from trefliki.arrays import Doubles, Ints
from trefliki.game.positions import Positions
from trefliki.game.seated_batch import FORFEIT
from trefliki.solver.size import as_good

MISTAKES_KEPT = 10
_CANDIDATES = 1000  # Among which those are sought, since one mistake may come many times.
_BAD_MISTAKE = 0.1  # The winning chances that it gives away.


class JudgedMoves(NamedTuple):
    """Moves that were played, beside a judge's chances for the mover."""

    positions: Positions
    chances: Chances  # (n, 4): after each action, with NaN where it is masked.
    actions: Ints
    losses: Doubles  # The winning chances that each move gave away.

    @classmethod
    def of(cls, positions: Positions, chances: Chances, actions: Ints) -> "JudgedMoves":
        """A FORFEIT gives all the chances away."""
        best = functools.reduce(np.fmax, chances.T)  # NumPy is slow along so short an axis.
        is_forfeit = actions == FORFEIT
        played = chances[np.arange(len(actions)), np.where(is_forfeit, 0, actions)]
        return cls(positions, chances, actions, best - np.where(is_forfeit, 0, played))

    def expected_losses(self, probabilities: Doubles) -> Doubles:
        """Over the (n, 4) probabilities that the moves were drawn from."""
        chances = np.nan_to_num(self.chances)
        losses = functools.reduce(np.maximum, chances.T) - (probabilities * chances).sum(axis=1)
        return np.asarray(np.maximum(losses, 0))

    def expected_best_count(self, probabilities: Doubles, tolerance: float) -> float:
        """Likewise, how many moves would lose no more than so much."""
        is_best = self.chances >= np.nanmax(self.chances, axis=1, keepdims=True) - tolerance
        return float(probabilities[is_best].sum())

    def best_action(self, at: int) -> int:
        return int(np.fmax(self.chances[at], -1).argmax())

    def mistakes(self, beyond: float) -> Ints:
        """The places of the moves that lost more than so much, worst first."""
        places = np.flatnonzero(self.losses > beyond)
        return places[np.argsort(-self.losses[places], kind="stable")]

    def best_count(self, tolerance: float) -> int:
        """How many moves lost no more than so much."""
        return int(np.count_nonzero(self.losses <= tolerance))

    def costliest(self, beyond: float) -> tuple[CostlyMove, ...]:
        """The worst few different ones of the moves that lost more than so much."""
        if len(self.losses) > _CANDIDATES:  # Sorting all of a long exam would take a fifth of it.
            cut = np.partition(self.losses, -_CANDIDATES)[-_CANDIDATES]
            beyond = max(beyond, np.nextafter(cut, -np.inf))
        return _first_different(map(self._described, self.mistakes(beyond).tolist()))

    def _described(self, at: int) -> CostlyMove:
        state = self.positions.state(at)
        action = self.actions.item(at)
        return CostlyMove(
            pawns=state.pawns,
            first=state.player,
            dice=(state.die or 0,),
            action=None if action == FORFEIT else action,
            best_action=self.best_action(at),
            cost=self.losses.item(at),
        )


@dataclass(frozen=True)
class Regret:
    """Of some deals against `perfect`, or its stand-in. The regrets of separate deals add up."""

    scores: Sums = field(default_factory=Sums)
    decisions: int = 0
    best: int = 0
    mistakes: tuple[CostlyMove, ...] = ()

    @classmethod
    def of(cls, deals: Deals, perfect: Judge) -> "Regret":
        choices = deals.batch.transcript().choices()
        own = choices.part(choices.turns.players == deals.seats[choices.games])
        positions = own.thrown()
        chances = perfect.own_chances_after(positions)
        moves = JudgedMoves.of(positions, chances, own.actions)
        losses = moves.losses
        if deals.match.seated[0].is_stochastic:  # Its draws are noise, which can be left out.
            probabilities = deals.lineup.probabilities(own.games, positions, own.actions)
            is_known = ~np.isnan(probabilities[:, 0])
            losses = np.where(is_known, moves.expected_losses(probabilities), losses)
        losses_by_game = np.bincount(own.games, losses, len(deals.batch))
        tolerance = as_good(positions.rules)
        return cls(
            scores=Sums.of(0.5 - deals.by_deal(losses_by_game)),
            decisions=len(positions),
            best=moves.best_count(tolerance),
            mistakes=moves.costliest(tolerance),
        )

    def __add__(self, other: "Regret") -> "Regret":
        mistakes = sorted(self.mistakes + other.mistakes, key=lambda move: -move.cost)
        return Regret(
            scores=self.scores + other.scores,
            decisions=self.decisions + other.decisions,
            best=self.best + other.best,
            mistakes=_first_different(mistakes),
        )

    def result(self) -> AgainstPerfect:
        low, high = adjusted(self.scores).interval
        return AgainstPerfect(
            win_rate=as_rate(self.scores.mean),
            interval=(min(low, self._lowest_by_rare_mistakes()), min(high, 0.5)),
            decisions=self.decisions,
            best_share=self.best / self.decisions if self.decisions else 1.0,
            mistakes=self.mistakes,
        )

    def _lowest_by_rare_mistakes(self) -> float:
        """A symmetric interval is too sure of a strong agent that errs seldom and badly."""
        scores = self.scores  # Each deal has the mean of its two games.
        total = max(scores.deals * (0.5 - scores.mean), 0)
        variance = max(scores.squares - scores.total * scores.mean, 0)
        _, most = total_loss_interval(total, variance, _BAD_MISTAKE / 2)
        return as_rate(0.5 - most / scores.deals)


def total_loss_interval(total: float, variance: float, unseen: float) -> tuple[float, float]:
    """The 95% interval of a sum of losses, from its value and its variance.

    Most losses are 0 and a few are large, so the sum is taken as gamma distributed. The upper end
    allows for one more loss, of the size `unseen`. That keeps it honest where a small sample
    happens to miss a strong agent's rare mistakes.
    """
    low = _gamma_quantile(total, variance, -Z)
    high = _gamma_quantile(total + unseen, variance + unseen**2, Z)
    return low, high


def _gamma_quantile(mean: float, variance: float, z: float) -> float:
    """By the cube of a normal variable (Wilson and Hilferty), `z` standard deviations out."""
    if not mean:
        return 0.0
    spread = math.sqrt(variance) / (3 * mean)
    return mean * max(1 - spread**2 + z * spread, 0) ** 3


def _first_different(worst_first: Iterable[CostlyMove]) -> tuple[CostlyMove, ...]:
    kept: list[CostlyMove] = []
    for move in worst_first:
        if move not in kept:
            kept.append(move)
        if len(kept) == MISTAKES_KEPT:
            break
    return tuple(kept)
