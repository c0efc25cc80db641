"""The exact values of a solved game."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from trefliki.arrays import Doubles
from trefliki.errors import FolderError, RulesError
from trefliki.game.positions import Positions
from trefliki.game.state import State
from trefliki.game.tree import outcomes
from trefliki.inputs.checks import switch
from trefliki.rules.board import YARD
from trefliki.rules.options import Rules, checked_rules, describe
from trefliki.rules.placement import corner_of, sides_of
from trefliki.solver.cache import table_path, whole_table
from trefliki.solver.grids import Values
from trefliki.solver.layout import Layout, gap_from, layout_of, two_sides
from trefliki.solver.size import count_states, refuse_unsolvable, solvable
from trefliki.solver.table_file import TableFile
from trefliki.system.threads import limited_threads, thread_count

_MOST_PAWNS_SOLVED_UNASKED = 3


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """A solved game, as `solve` returns it. `load_agent("perfect")` plays and judges by it.

    Attributes:
        rules: The options of the game.
        path: The file of its table, in the cache.
    """

    rules: Rules
    path: Path
    _layout: Layout
    _values: Values

    @property
    def states(self) -> int:
        """The placements of an unfinished game, with a given player about to throw."""
        return count_states(self.rules)

    @property
    def first_player_wins(self) -> float:
        """The chances, from 0 to 1, of whoever the lot lets throw first, if both play perfectly."""
        empty = [[YARD] * self.rules.pawns] * 2
        return sum(self.chances(empty, first)[first] for first in range(2)) / 2

    def chances(self, pawns: Sequence[Sequence[int]], first: int) -> tuple[float, ...]:
        """Each player's winning chances before a throw, if both play perfectly.

        Args:
            pawns: For each player, the progress of every pawn. -1 is the yard.
            first: The player who is about to throw, 0 or 1.
        """
        corner_of("first", first, self.rules)
        state = State(self.rules, pawns, first)
        sides_of(state.pawns, self.rules)  # A state may be over, but here nobody may have won.
        [chances] = turn_chances(self, Positions.of([state]))
        return tuple(chances.tolist())

    def __reduce__(self) -> tuple[Any, ...]:
        return solve, (self.rules,)  # The table stays in the cache.

    def __repr__(self) -> str:
        return f"<Solution for {describe(self.rules)}>"


def solve(rules: Rules, *, progress: bool = False, threads: int | None = None) -> Solution:
    """Solve a game for two players, or open its table from the cache.

    Up to three pawns take a minute at most. Four take about an hour, 13 GB of memory and 67 GB of
    disk.

    Args:
        rules: Any options, with two players.
        progress: Say what a large game will cost, and show a progress bar, on standard error.
        threads: The most threads to use. By default, one for each core. The table is the same for
            any number.

    Returns:
        The winning chances in every position.

    Raises:
        RulesError: There are more than two players, or the machine has too little memory.
        FolderError: The cache has too little room, or cannot be written.
    """
    rules = checked_rules(rules)
    refuse_unsolvable(rules)
    layout = layout_of(rules)
    with limited_threads(thread_count(threads)):
        file = whole_table(layout, switch("progress", progress), table_path(layout))
    return Solution(rules, file.path, file.layout, file.mapped())


def solve_unless_large(rules: Rules) -> Solution:
    """`solve` for a user who did not ask for it, and so must not be kept for an hour."""
    refuse_unsolvable(rules)
    if rules.pawns > _MOST_PAWNS_SOLVED_UNASKED and not _cached(rules).is_whole():
        raise RulesError(
            f"The game with {describe(rules)} has {count_states(rules):,} states, and there is no "
            "sound table of it here. Make one with `trefliki solve --pawns 4` and the same rule "
            "options, or do without it: `master` plays almost as well, and `trefliki exam` grades."
        )
    # Many seconds of silence would look like a hang.
    progress = rules.pawns == _MOST_PAWNS_SOLVED_UNASKED
    try:
        return solve(rules, progress=progress)
    except FolderError:  # A cache that cannot be written costs time, and changes no result.
        return _solved_in_memory(rules, progress)


def _solved_in_memory(rules: Rules, progress: bool) -> Solution:
    layout = layout_of(rules)
    path = table_path(layout)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        values = np.array(whole_table(layout, progress, Path(folder, path.name)).mapped())
    return Solution(rules, path, layout, values)


def is_solved(rules: Rules) -> bool:
    """Whether the cache holds a finished table. `solve` then only has to check it.

    Args:
        rules: The options of the game.
    """
    return solvable(rules) and _cached(checked_rules(rules)).is_finished()


def turn_chances(solution: Solution, turns: Positions) -> Doubles:
    """(n, 2): each player's chances in positions before their throws, finished ones included."""
    layout = solution._layout
    players = turns.players
    is_running = ~turns.over
    own, other = two_sides(turns, is_running)
    gaps = np.array([gap_from(player, solution.rules) for player in range(2)])
    cells = layout.cells_of(own, other, gaps[players[is_running]])

    thrower = np.ones(len(turns))  # In a finished game it is the winner's turn.
    thrower[is_running] = layout.chances(solution._values[cells])
    both = np.column_stack([thrower, 1 - thrower])
    chances = np.where(players[:, None] == 0, both, both[:, ::-1])

    # The table holds the first of three tries. The later ones are a throw or two from its entries.
    is_later_try = turns.misses > 0
    if is_later_try.any():
        following = outcomes(turns[is_later_try])
        chances[is_later_try] = following.expected(turn_chances(solution, following.positions))
    return chances


def _cached(rules: Rules) -> TableFile:
    layout = layout_of(rules)
    return TableFile(table_path(layout), layout)
