"""What the rules let each side do. A side's moves do not depend on where the other's pawns are."""

import numpy as np

from trefliki.arrays import Doubles, Flags, Ints
from trefliki.compiling import compiled, inlined
from trefliki.compiling.bits import lowest
from trefliki.rules.actions import landing_of
from trefliki.rules.board import ACTIONS, CORNERS, SIX, TRACK_SQUARES, Side, turned
from trefliki.rules.options import PackedRules, packed
from trefliki.rules.rules import Position, landings, moved, played
from trefliki.solver.layout import Layout

NO_MOVE = -1


class Transitions:
    """The moves of the `n` sides that have not won, numbered as in the layout.

    A masked action stands for one of the legal ones, so that no look-up has to tell them apart.

    Attributes:
        legal: (n, 6, 4): which actions are legal with each face.
        successors: (n, 6, 4): the side after each action, or NO_MOVE if the face is unusable.
        hands_over: (n, 6, 4): whether the other player throws next.
        usable: (n,): the chance that a turn's first move is made with one given usable face.
        passing: (n,): the chance that a turn has no move at all.
    """

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        rules = packed(layout.rules)
        sides = layout.sides[layout.homes < rules.pawns]

        after = np.full((len(sides), SIX, ACTIONS), NO_MOVE, np.int64)
        self.legal = np.zeros(after.shape, np.bool_)
        self.hands_over = np.zeros(after.shape, np.bool_)
        usable = np.empty(len(sides))
        passing = np.empty(len(sides))
        _list_turns(sides, rules, self.legal, after, self.hands_over, usable, passing)

        self.successors = np.where(after == NO_MOVE, NO_MOVE, layout.numbers(after))
        self.usable = usable.astype(layout.working_type)
        self.passing = passing.astype(layout.working_type)

    def captures(self, home: int, gap: int) -> Ints:
        """(some, 40): what becomes of the sides with so many pawns home if a square is hit.

        The squares are those of the opponent, from whom these sides sit `gap` corners on.
        """
        # The rules work on arrays of sides as they do on one.
        victims = self._layout.sides[self._layout.span(home)]
        sides = turned((victims, 0, 0, 0), CORNERS - gap)
        after = [moved(sides, 1 << square, 0)[gap] for square in range(TRACK_SQUARES)]
        return self._layout.numbers(np.array(after, np.int64).T)


@compiled
def _list_turns(
    sides: Ints,
    rules: PackedRules,
    legal: Flags,
    after: Ints,
    hands_over: Flags,
    usable: Doubles,
    passing: Doubles,
) -> None:
    for at, side in enumerate(sides):
        usable[at], passing[at] = _chances_of_a_turn(side, rules)
        for face in range(SIX):
            die = face + 1
            moves = landings(side, die, rules)
            for action in range(ACTIONS if moves else 0):
                landing = landing_of(side, moves, die, action)
                then = played(Position((side, 0, 0, 0), 0, 0, die), landing or lowest(moves), rules)
                legal[at, face, action] = landing != 0
                after[at, face, action] = then.sides[-then.corner % CORNERS]
                hands_over[at, face, action] = then.corner != 0


@inlined
def _chances_of_a_turn(side: Side, rules: PackedRules) -> tuple[float, float]:
    """`usable` and `passing`. An unusable throw ends the turn, uses a try, or starts it afresh."""
    each_face = 0.0
    passing = 0.0
    afresh = 0.0
    next_try = 1.0
    for misses in range(rules.tries):
        this_face = next_try / SIX
        each_face += this_face
        next_try = 0.0
        for die in range(1, SIX + 1):
            if landings(side, die, rules):
                continue
            then = played(Position((side, 0, 0, 0), 0, misses, die), 0, rules)
            if then.corner != 0:
                passing += this_face
            elif then.misses != 0:
                next_try += this_face
            else:
                afresh += this_face
    return each_face / (1 - afresh), passing / (1 - afresh)
