"""The exact values of a solved game."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from trefliki.engine.rows import CORNER, OWN, rows_of
from trefliki.errors import RulesError
from trefliki.game.board import CORNERS, YARD
from trefliki.game.options import Rules, describe
from trefliki.game.placement import corner_of, sides_of
from trefliki.game.positions import Positions
from trefliki.game.state import State
from trefliki.game.tree import outcomes
from trefliki.solver.cache import table_path, whole_table
from trefliki.solver.layout import layout_of
from trefliki.solver.size import count_states, refuse_unsolvable, solvable
from trefliki.solver.table_file import TableFile
from trefliki.support.arrays import Doubles

_PAWNS_SOLVED_IN_PASSING = 3


class Solution:
    """A solved game, as `solve` returns it. `load_agent("perfect")` plays and judges by it."""

    def __init__(self, rules: Rules, file: TableFile) -> None:
        self.rules = rules
        self.path: Path = file.path
        self._layout, self._values = file.layout, file.mapped()

    @property
    def states(self) -> int:
        """The placements of an unfinished game, with a given player about to throw."""
        return count_states(self.rules)

    @property
    def first_player_wins(self) -> float:
        """The chances of whoever the lot lets throw first, if both play perfectly."""
        empty = [[YARD] * self.rules.pawns] * 2
        return (self.chances(empty, 0)[0] + self.chances(empty, 1)[1]) / 2

    def chances(self, pawns: Sequence[Sequence[int]], first: int) -> tuple[float, ...]:
        """Each player's chances in a placement, before player `first` throws."""
        corner_of("first", first, self.rules)
        sides_of(pawns, self.rules)  # Nobody may have won.
        [chances] = turn_chances(self, Positions.of([State(self.rules, pawns, first)]))
        return tuple(chances.tolist())

    def __repr__(self) -> str:
        return f"<Solution for {describe(self.rules)}>"


def solve(rules: Rules, *, progress: bool = False) -> Solution:
    """Solve a game for two players, or open its table from the cache.

    Four pawns take about an hour, 13 GB of memory and 67 GB of disk.
    """
    refuse_unsolvable(rules)
    return Solution(rules, whole_table(layout_of(rules), progress))


def opened(rules: Rules) -> Solution:
    """The solution for whoever needs one in passing, which never starts a solve of an hour."""
    refuse_unsolvable(rules)
    if rules.pawns > _PAWNS_SOLVED_IN_PASSING and not _cached(rules).is_whole():
        raise RulesError(
            f"The game with {describe(rules)} has {count_states(rules):,} states, and there is no "
            "sound table of it here. Make one with `trefliki solve --pawns 4` and the same rule "
            "options, or do without it: `master` plays almost as well, and `trefliki exam` grades."
        )
    # Many seconds of silence would look like a hang.
    return solve(rules, progress=rules.pawns == _PAWNS_SOLVED_IN_PASSING)


def is_solved(rules: Rules) -> bool:
    """Whether the cache holds a finished table. `solve` then only has to check it."""
    return solvable(rules) and _cached(rules).is_finished()


def _cached(rules: Rules) -> TableFile:
    return TableFile(table_path(layout_of(rules)), layout_of(rules))


def turn_chances(solution: Solution, turns: Positions) -> Doubles:
    """(n, 2): each player's chances in positions before their throws, finished ones included."""
    layout = solution._layout
    rows = rows_of(turns)
    corners = rows[:, CORNER]
    gaps = (sum(solution.rules.corners) - 2 * corners) % CORNERS
    own = rows[:, OWN]
    other = rows[np.arange(len(rows)), OWN + gaps]

    running = ~turns.over
    cells = layout.cells_of(own[running], other[running], gaps[running])
    thrower = np.ones(len(turns))
    thrower[running] = 0.5 + solution._values[cells] / (2.0 * layout.certain)
    both = np.column_stack([thrower, 1 - thrower])
    chances = np.where(turns.players[:, None] == 0, both, both[:, ::-1])

    # The table holds the first of three tries. The later ones are a throw or two from its entries.
    is_later_try = turns.misses > 0
    if is_later_try.any():
        following = outcomes(turns[is_later_try])
        chances[is_later_try] = following.expected(turn_chances(solution, following.positions))
    return chances
