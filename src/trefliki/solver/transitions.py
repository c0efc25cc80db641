"""What the rules let each side do. A side's moves do not depend on where the other's pawns are."""

import numpy as np
from numpy.typing import NDArray

from trefliki.compiling import compiled
from trefliki.compiling.bits import lowest, without_lowest
from trefliki.game.board import CORNERS, MOST_PAWNS, SIX, TRACK_SQUARES, turned
from trefliki.game.options import PackedRules, packed
from trefliki.game.rules import Position, landings, moved, played
from trefliki.solver.layout import Layout
from trefliki.support.arrays import Ints

NO_MOVE = -1


class Transitions:
    """For the `n` sides that have not won, numbered as in the layout."""

    def __init__(self, layout: Layout) -> None:
        self._layout, rules = layout, packed(layout.rules)
        sides = layout.sides[layout.homes < rules.pawns]
        after = np.full((len(sides), SIX, MOST_PAWNS), NO_MOVE)
        self.hands_over = np.zeros_like(after)  # 1 where the other player throws next.
        shares = np.empty((2, len(sides)))
        _list_moves(sides, rules, after, self.hands_over, shares)
        # (n, 6, 4): the side after each move with each face. The last move is repeated.
        self.successors = np.where(after == NO_MOVE, NO_MOVE, layout.numbers(after))
        # The chances that a turn's first move uses a given face, and that it has no move at all.
        self.usable, self.passing = shares.astype(layout.working_type)

    def captures(self, home: int, gap: int) -> Ints:
        """(n, 40): what becomes of the sides with so many pawns home if a square is hit.

        The squares are those of the opponent, from whom these sides sit `gap` corners on.
        """
        # The rules work on arrays of sides as they do on one.
        sides = turned((self._layout.sides[self._layout.span(home)], 0, 0, 0), CORNERS - gap)
        after = [moved(sides, 1 << square, 0)[gap] for square in range(TRACK_SQUARES)]
        return self._layout.numbers(np.array(after).T)


@compiled
def _list_moves(
    sides: Ints, rules: PackedRules, after: Ints, hands_over: Ints, shares: NDArray[np.float64]
) -> None:
    for at, side in enumerate(sides):
        for face in range(SIX):
            legal, thrown = (
                landings(side, face + 1, rules),
                Position((side, 0, 0, 0), 0, 0, face + 1),
            )
            for move in range(MOST_PAWNS if legal else 0):
                then = played(thrown, lowest(legal), rules)
                after[at, face, move] = then.sides[-then.corner % CORNERS]
                hands_over[at, face, move] = then.corner != 0
                legal = without_lowest(legal) or legal
        # Whoever keeps the die after an unusable throw either starts afresh or has used up a try.
        throws, afresh, passed, reached = 0.0, 0.0, 0.0, 1.0
        for misses in range(rules.tries):
            throws, share, reached = throws + reached, reached / SIX, 0.0
            for face in range(SIX):
                if after[at, face, 0] == NO_MOVE:
                    then = played(Position((side, 0, 0, 0), 0, misses, face + 1), 0, rules)
                    passed += share * (then.corner != 0)
                    afresh += share * (then.corner == 0 and then.misses == 0)
                    reached += share * (then.misses != 0)
        shares[0, at], shares[1, at] = throws / SIX / (1 - afresh), passed / (1 - afresh)
