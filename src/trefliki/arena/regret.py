"""What an agent's moves give away against perfect play.

Over the seats of a deal a perfect player would win one half. An agent's chances fall from there
only by its own mistakes, so one half less their sum estimates its win rate, with little noise.
"""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from trefliki.agents.judge import Chances, Judge
from trefliki.arena.match import Deals
from trefliki.arena.results import AgainstPerfect, CostlyMove
from trefliki.arena.statistics import Sums, adjusted, as_rate, interval
from trefliki.arena.transcript import NO_CHOICE, Transcript
from trefliki.engine.rows import CORNER
from trefliki.game.positions import Positions, positions_in
from trefliki.solver.size import as_good
from trefliki.support.arrays import Ints

MISTAKES_KEPT = 10


@dataclass(frozen=True)
class Regret:
    """The regrets of separate deals add up."""

    scores: Sums = field(default_factory=Sums)
    decisions: int = 0
    best: int = 0
    mistakes: tuple[CostlyMove, ...] = ()

    @classmethod
    def of(cls, deals: Deals, perfect: Judge) -> "Regret":
        transcript = Transcript.of(deals.engine, deals.openings)
        by_agent = transcript.rows[:, CORNER] == deals.corners[transcript.games]
        own = transcript.part(by_agent & (transcript.actions != NO_CHOICE))
        positions = positions_in(deals.match.rules, own.rows)
        chances = perfect.own_chances_after(positions)
        return cls.of_moves(positions, chances, own.actions, own.games, len(deals.seats) // 2)

    @classmethod
    def of_moves(
        cls,
        positions: Positions,
        chances: Chances,
        actions: Ints,
        games: Ints,
        deals: int,
        weight: float = 1,
    ) -> "Regret":
        """`chances` are the mover's after each action. A deal's two `games` lie side by side."""
        chances = np.pad(np.fmax(chances, -1), ((0, 0), (0, 1)))  # One more, for a forfeit.
        costs = chances.max(axis=1) - chances[np.arange(len(chances)), actions]

        def mistake(at: int) -> CostlyMove:
            game, best = positions.game(at), int(chances[at].argmax())
            played, cost = int(actions[at]), float(costs[at])
            return CostlyMove(game.pawns, game.player, (game.die,), played, best, cost)

        worst_first = np.argsort(-costs, kind="stable")[
            : np.count_nonzero(costs > as_good(positions.rules))
        ]
        return cls(
            scores=Sums.of(0.5 - weight * np.bincount(games, costs, 2 * deals).reshape(-1, 2)),
            decisions=len(costs),
            best=len(costs) - len(worst_first),
            mistakes=_costliest(map(mistake, worst_first.tolist())),
        )

    def __add__(self, other: "Regret") -> "Regret":
        mistakes = sorted(self.mistakes + other.mistakes, key=lambda move: -move.cost)
        return Regret(
            self.scores + other.scores,
            self.decisions + other.decisions,
            self.best + other.best,
            _costliest(mistakes),
        )

    def result(self) -> AgainstPerfect:
        low, high = interval(*adjusted(self.scores))
        return AgainstPerfect(
            win_rate=as_rate(self.scores.mean),
            interval=(low, min(high, 0.5)),  # Nobody beats perfect play.
            decisions=self.decisions,
            best_share=self.best / self.decisions if self.decisions else 1.0,
            mistakes=self.mistakes,
        )


def _costliest(worst_first: Iterable[CostlyMove]) -> tuple[CostlyMove, ...]:
    """The first few, without repeats."""
    kept: dict[CostlyMove, None] = {}
    for move in itertools.takewhile(lambda _: len(kept) < MISTAKES_KEPT, worst_first):
        kept[move] = None
    return tuple(kept)
