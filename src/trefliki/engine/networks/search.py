"""Winning chances from a value network, with expectimax look-ahead over the dice.

Chances are always by corner of the board, so they need no turning as the die goes round. A `Tree`
holds its levels one after another, and so does each turn's share of the next level.
"""

from typing import NamedTuple

import numpy as np

from trefliki.compiling import compiled, inlined
from trefliki.compiling.bits import lowest_after
from trefliki.engine.networks.layers import NO_FLOOR, dense, sum_listed
from trefliki.engine.networks.seats import waits_for
from trefliki.engine.networks.value_inputs import MOST_LISTED, list_inputs
from trefliki.engine.playing import SEATED, Tallies, Tapes, play_on
from trefliki.engine.rows import CORNER, LEGAL, OWN, POSITION_COLUMNS, position_in, put_position
from trefliki.engine.threats import is_seated
from trefliki.engine.tree import MOST_FOLLOWING, best_of, put_moves, put_throws
from trefliki.game.actions import action_of
from trefliki.game.board import ACTIONS, CORNERS, SIX
from trefliki.game.options import PackedRules
from trefliki.game.rules import has_won
from trefliki.support.arrays import Floats, Ints

# The network takes some turns through each layer together, so that one need not wait for another.
_TOGETHER = 16
UNIT_ROWS = 2 * _TOGETHER


class Tree(NamedTuple):
    turns: Ints
    ends: Ints  # (turns, 6): where those that follow each face end.
    chances: Floats  # (turns, 4)
    listed: Ints  # (_TOGETHER, MOST_LISTED + 2), to work in: the turn, the count and the inputs.


@compiled
def chances_of(
    turns: Ints, numbers: Floats, shapes: Ints, units: Floats, depth: int, rules: PackedRules
) -> Floats:
    roots = ACTIONS if depth else 16 * _TOGETHER
    tree, chances = _tree(roots, depth), np.empty((len(turns), CORNERS), np.float32)
    for first in range(0, len(turns), roots):
        some = min(roots, len(turns) - first)
        for turn in range(some):
            put_position(tree.turns, turn, position_in(turns, first + turn))
        _search(tree, some, numbers, shapes, units, depth, rules)
        for turn in range(some):
            for corner in range(CORNERS):
                chances[first + turn, corner] = tree.chances[turn, corner]
    return chances


@compiled
def play(
    rows: Ints,
    tapes: Tapes,
    tallies: Tallies,
    games: Ints,
    seated: Ints,
    number: int,
    numbers: Floats,
    shapes: Ints,
    units: Floats,
    depth: int,
    rules: PackedRules,
) -> bool:
    tree = _tree(ACTIONS, depth)
    for at in range(len(games)):
        while waits_for(number, rows, games[at], seated, rules):
            position, legal = position_in(rows, games[at]), rows[games[at], LEGAL]
            moves = put_moves(tree.turns, 0, position, legal, rules)
            _search(tree, moves, numbers, shapes, units, depth, rules)
            landing = lowest_after(legal, best_of(tree.chances, 0, moves, position.corner))
            action = action_of(position.sides[0], landing, position.die)
            if not play_on(rows, tapes, tallies, games[at], action, SEATED, rules):
                return False
    return True


@compiled
def _tree(roots: int, depth: int) -> Tree:
    size = roots
    for _ in range(depth):
        size = roots + size * MOST_FOLLOWING
    return Tree(
        np.empty((size, POSITION_COLUMNS), np.int64),
        np.empty((size, SIX), np.int64),
        np.empty((size, CORNERS), np.float32),
        np.empty((_TOGETHER, MOST_LISTED + 2), np.int64),
    )


@inlined
def _search(
    tree: Tree,
    roots: int,
    numbers: Floats,
    shapes: Ints,
    units: Floats,
    depth: int,
    rules: PackedRules,
) -> None:
    """Fill in the chances of a tree's first turns."""
    turns, ends, chances, _ = tree
    start, stop = 0, roots
    for _ in range(depth):
        at = stop
        for turn in range(start, stop):
            at = put_throws(turns, at, ends[turn], position_in(turns, turn), rules)
        start, stop = stop, at
    _estimate(tree, start, stop, numbers, shapes, units, rules)
    for turn in range(start - 1, -1, -1):
        at = ends[turn - 1, SIX - 1] if turn else roots
        for corner in range(CORNERS):
            chances[turn, corner] = 0
        for face in range(SIX):
            pick, at = best_of(chances, at, ends[turn, face], turns[turn, CORNER]), ends[turn, face]
            for corner in range(CORNERS):
                chances[turn, corner] += chances[pick, corner]
        for corner in range(CORNERS):
            chances[turn, corner] /= np.float32(SIX)


@inlined
def _estimate(
    tree: Tree,
    start: int,
    stop: int,
    numbers: Floats,
    shapes: Ints,
    units: Floats,
    rules: PackedRules,
) -> None:
    turns, _, chances, listed = tree
    turn = start
    while turn < stop:
        some = 0
        while turn < stop and some < _TOGETHER:
            if turn == start or not _repeats(turns, turn):
                listed[some, 0] = turn
                listed[some, 1] = list_inputs(listed[some, 2:], position_in(turns, turn), rules)
                some += 1
            turn += 1
        for at in range(some):
            sum_listed(numbers, shapes, listed[at, 2:], listed[at, 1], units, at)
        source = 0
        for layer in range(1, len(shapes)):
            target, floor = _TOGETHER - source, 0.0 if layer + 1 < len(shapes) else NO_FLOOR
            for at in range(some):
                dense(numbers, shapes, layer, units, source + at, 0, target + at, floor)
            source = target
        for at in range(some):
            _put_chances(chances, turns, listed[at, 0], units[source + at], rules)
    for turn in range(start + 1, stop):
        if _repeats(turns, turn):
            for corner in range(CORNERS):
                chances[turn, corner] = chances[turn - 1, corner]


@inlined
def _repeats(turns: Ints, turn: int) -> bool:
    """Whether a turn is the one before it again, as after each unusable face."""
    differences = 0
    for column in range(POSITION_COLUMNS):
        differences |= turns[turn, column] ^ turns[turn - 1, column]
    return differences == 0


@inlined
def _put_chances(
    chances: Floats, turns: Ints, turn: int, scores: Floats, rules: PackedRules
) -> None:
    """From a score for each side to chances by corner. A game that is won needs no estimate."""
    thrower, total = turns[turn, CORNER], np.float32(1)
    chances[turn, thrower] = total
    for side in range(1, CORNERS):
        odds = np.float32(0)
        if is_seated(thrower, side, rules) and not has_won(turns[turn, OWN], rules):
            lead = scores[side] - scores[0]
            odds = np.exp(lead if lead < 30 else np.float32(30))
        chances[turn, (thrower + side) % CORNERS] = odds
        total += odds
    for corner in range(CORNERS):
        chances[turn, corner] /= total
