"""Setting up a layer for `sweep`, from the rules and the layers that are already solved."""

import numpy as np

from trefliki.compiling.bits import lowest, without_lowest
from trefliki.game.board import CORNERS, SIX, TRACK_SQUARES, seen_from, turned
from trefliki.game.engine.rows import Ints
from trefliki.game.options import PackedRules, packed
from trefliki.game.rules import Position, landings, moved, played
from trefliki.solver.layout import CERTAIN, VALUE, Block, Layout
from trefliki.solver.size import MOST_SOLVABLE_PAWNS
from trefliki.solver.sweep import NO_MOVE, Half, Shares, Values
from trefliki.solver.table_file import TableFile

_FACES = range(1, SIX + 1)


class Transitions:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        rules = packed(layout.rules)
        sides = layout.sides[layout.homes < rules.pawns].tolist()
        moves = np.array([[self._moves(side, die, rules) for die in _FACES] for side in sides])
        self._legal = moves[:, :, :, 0] != NO_MOVE
        self._successors, self._hands_over = layout.numbers(moves[:, :, :, 0]), moves[:, :, :, 1]
        shares: Shares = np.array([_shares(side, rules) for side in sides])
        self._usable, self._passing = shares.T.copy()

    def of(self, block: Block, file: TableFile, resumed: bool) -> Half:
        """A block's half. It starts from the file's values if `resumed`, or from even chances."""
        layout, gap = self._layout, self._layout.gaps[block.seat]
        own, (count, columns) = layout.span(block.home), layout.shape(block)
        rows = layout.span(block.home + 1).stop - own.start
        values = np.zeros((2, rows, columns), VALUE)
        fuller = block._replace(home=block.home + 1)
        if fuller.home == layout.rules.pawns:
            values[:, count:] = CERTAIN
        else:
            self._load(fuller, file, values[:, count:])
        if resumed:
            self._load(block, file, values[:, :count])
        successors = self._successors[own] - own.start + self._hands_over[own] * rows
        return Half(
            values.reshape(-1, columns),
            layout.sides[own],
            np.array([seen_from(side, gap) for side in layout.sides[own].tolist()]),
            np.append(np.unique(layout.levels[own], return_index=True)[1], count),
            np.where(self._legal[own], successors, NO_MOVE),
            self._usable[own],
            self._passing[own],
            *self._captures(block),
        )

    def _load(self, block: Block, file: TableFile, values: Values) -> None:
        for start, rows in file.read(block):
            values[0, start : start + len(rows)] = rows
        for start, rows in file.read(self._layout.mirror(block)):
            values[1, :, start : start + len(rows)] = -rows.T

    def _moves(self, side: int, die: int, rules: PackedRules) -> list[tuple[int, bool]]:
        """The side after each legal move, and whether the die is handed over."""
        moves, legal = [], landings(side, die, rules)
        while legal:
            sides, corner, *_ = played(Position((side, 0, 0, 0), 0, 0, die), lowest(legal), rules)
            moves.append((sides[-corner], corner != 0))
            legal = without_lowest(legal)
        moves = moves or [(NO_MOVE, False)]
        return moves + moves[-1:] * (MOST_SOLVABLE_PAWNS - len(moves))

    def _captures(self, block: Block) -> tuple[Ints, Ints]:
        columns, gap = self._layout.span(block.other_home), self._layout.gaps[block.seat]
        others = self._layout.sides[columns]
        victims, survivors = [], []
        for square in range(TRACK_SQUARES):
            # The rules work on arrays of sides as they do on one.
            sides = turned((others, 0, 0, 0), CORNERS - gap)
            after = np.asarray(moved(sides, 1 << square, 0)[gap])
            victims.append(np.flatnonzero(after != others))
            survivors.append(self._layout.numbers(after[victims[-1]]) - columns.start)
        return np.array(victims), np.array(survivors)


def _shares(side: int, rules: PackedRules) -> tuple[float, float]:
    """The chances that a turn's first move uses a given face, and that it has no move at all."""
    unusable = [die for die in _FACES if not landings(side, die, rules)]
    # Whoever keeps the die after an unusable throw either starts afresh or has used up a try.
    throws, afresh, passed, reached = 0.0, 0.0, 0.0, 1.0
    for misses in range(rules.tries):
        after = [
            played(Position((side, 0, 0, 0), 0, misses, die), 0, rules)[1:3] for die in unusable
        ]
        throws += reached
        afresh += reached * after.count((0, 0)) / SIX
        passed += reached * sum(corner != 0 for corner, _ in after) / SIX
        reached *= after.count((0, misses + 1)) / SIX
    return throws / SIX / (1 - afresh), passed / (1 - afresh)
