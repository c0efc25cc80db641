"""The values of a match in which one player, or both, keep to a given policy.

It is the solver's value iteration, with a player's own moves in the place of the best ones. The
two players now see different games, so every block is a layer of its own, with both of its lines.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from trefliki.arrays import Doubles
from trefliki.game.positions import Positions
from trefliki.rules.board import SIX
from trefliki.rules.options import Rules
from trefliki.solver.grids import Decided, GridInMemory, Values
from trefliki.solver.iteration import BYTES_BESIDE_THE_VALUES
from trefliki.solver.layer import Layer, Pair, Strategy
from trefliki.solver.layout import Block, gap_from, layout_of, two_sides
from trefliki.solver.questions import FixedPolicy, Questions
from trefliki.solver.transitions import Transitions
from trefliki.solver.update import BEST, UNIFORM
from trefliki.system.progress import ReportDone, part_of

__all__ = ["BEST", "UNIFORM", "ExactMatch", "FixedPolicy", "MatchValues", "Play"]

Play = FixedPolicy | int  # Or BEST, or UNIFORM.

# 6e-8 of a winning chance. Between players who would rather capture than win, the change falls
# more slowly than in perfect play, and more of it remains as error.
_TOLERANCE = 32


@dataclass(frozen=True, eq=False)
class MatchValues:
    """The winning chances of one of the two players in every position of a match."""

    rules: Rules
    values: Values  # (2, own sides, the other's sides): when it throws, and when the other does.

    @property
    def win_rate(self) -> float:
        """From the start, with the starter drawn by lot."""
        return float(layout_of(self.rules).chances(self.values[:, 0, 0]).mean())

    def chances(self, turns: Positions, player: int) -> Doubles:
        """(n,): its chances as `player`, in positions before a first try, or finished ones."""
        layout = layout_of(self.rules)
        is_running = ~turns.over
        waits = turns.players[is_running] != player
        thrower, waiting = two_sides(turns, is_running)
        own = layout.numbers(np.where(waits, waiting, thrower))
        other = layout.numbers(np.where(waits, thrower, waiting))

        chances: Doubles = (turns.winners == player).astype(np.float64)
        chances[is_running] = layout.chances(self.values[waits.astype(np.int64), own, other])
        return chances


class ExactMatch:
    """A match for two that is still to be solved, for the player who plays by `own`."""

    def __init__(self, rules: Rules, own: Play, other: Play) -> None:
        self._rules = rules
        self._own = own
        self._other = other
        self._layout = layout_of(rules)
        self._transitions = Transitions(self._layout)
        self._sides = len(self._transitions.legal)
        # The pawns at home of both players. Each pair comes after those that it can lead to.
        self._homes = list(itertools.product(reversed(range(rules.pawns)), repeat=2))

    @property
    def questions(self) -> int:
        """About how many positions a fixed policy is asked about in one seat."""
        return sum(len(self._questions(*homes)) for homes in self._homes)

    def memory(self, tables: int) -> int:
        """The bytes at the peak, if so many `MatchValues` are to be held at once."""
        values = 2 * self._sides**2 * self._layout.dtype.itemsize
        policies = [play for play in (self._own, self._other) if isinstance(play, FixedPolicy)]
        # An action takes a byte, and a probability four.
        answer = sum(4 * self._rules.pawns if one.gives_probabilities else 1 for one in policies)
        questions = SIX * self._layout.count(0) ** 2
        return tables * values + questions * answer + BYTES_BESIDE_THE_VALUES

    def solve(self, player: int, report: ReportDone) -> MatchValues:
        """The values with `own` as `player`. `report` is told the share that is done."""
        layout = self._layout
        gap = gap_from(player, self._rules)
        values = np.zeros((2, self._sides, self._sides), layout.dtype)
        done = 0.0
        for homes in self._homes:
            block = Block(layout.gaps.index(gap), *homes)
            share = layout.size(block) / self._sides**2
            self._solve_block(block, player, values, part_of(report, done, share))
            done += share
        return MatchValues(self._rules, values)

    def _solve_block(self, block: Block, player: int, values: Values, report: ReportDone) -> None:
        layout = self._layout

        def grids(block: Block) -> list[GridInMemory]:
            rows = layout.span(block.home)
            columns = layout.span(block.other_home)
            return [GridInMemory(line[rows, columns]) for line in values]

        def solved(block: Block, value_if_over: int) -> Pair:
            return grids(block) if layout.has(block) else [Decided(value_if_over)] * 2

        own_homes = block.home, block.other_home
        own_share = _share_of_asking(self._own, self._other)
        own = self._strategy(self._own, player, own_homes, part_of(report, 0, own_share))

        other_homes = block.other_home, block.home
        other_share = _share_of_asking(self._other, self._own)
        asking_other = part_of(report, own_share, other_share)
        other = self._strategy(self._other, 1 - player, other_homes, asking_other)

        fuller = solved(block.fuller, layout.certain)
        other_fuller = solved(block.other_fuller, -layout.certain)
        layer = Layer(layout, block, self._transitions, fuller, other_fuller, (own, other))
        asked = own_share + other_share
        layer.solve(_TOLERANCE, grids(block), part_of(report, asked, 1 - asked))

    def _strategy(
        self, play: Play, player: int, homes: tuple[int, int], report: ReportDone
    ) -> Strategy:
        if not isinstance(play, FixedPolicy):
            return Strategy(play)
        return self._questions(*homes).answers(play, self._rules, player, report)

    def _questions(self, home: int, other_home: int) -> Questions:
        return Questions(self._layout, self._transitions, home, other_home)


def _share_of_asking(play: Play, other: Play) -> float:
    """For the progress bar. Asking a network takes far longer than the sweeps."""
    if not isinstance(play, FixedPolicy):
        return 0.0
    return 0.45 if isinstance(other, FixedPolicy) else 0.9
