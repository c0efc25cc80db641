"""Winning chances from a value network, with expectimax look-ahead over the dice.

Chances are by corner of the board, so they need no turning as the die goes round. A `Tree` holds
its levels one after another, and so does each turn's share of the next level.
"""

from typing import NamedTuple

import numpy as np

from trefliki.arrays import Floats, Ints
from trefliki.compiling import compiled, inlined
from trefliki.compiling.bits import lowest_after
from trefliki.engine.networks.layers import Network, dense, floor_of, sparse_first_layer
from trefliki.engine.networks.seats import waits_for
from trefliki.engine.networks.value_inputs import MOST_ONES, list_ones
from trefliki.engine.playing import Deciders, Tallies, Tapes, play_on
from trefliki.engine.rows import CORNER, LEGAL, OWN, POSITION_COLUMNS, position_in, put_position
from trefliki.engine.tree import MOST_OUTCOMES, best_of, put_moves, put_throws
from trefliki.rules.actions import action_of
from trefliki.rules.board import ACTIONS, CORNERS, SIX
from trefliki.rules.options import BareRules, PackedRules
from trefliki.rules.rules import has_won, is_seated

# A group of leaves goes through each layer together, so that one need not wait for another.
_GROUP = 16
UNIT_ROWS = 2 * _GROUP
_LARGEST_LOGIT = 30


class Tree(NamedTuple):
    turns: Ints
    ends: Ints  # (turns, 6): where the outcomes of each face end.
    chances: Floats  # (turns, 4)
    leaves: Ints  # (_GROUP, 2): a turn, and how many of its inputs are 1.
    ones: Ints  # (_GROUP, MOST_ONES): which.


@compiled
def chances_of(
    turns: Ints,
    corners: Ints,
    numbers: Floats,
    shapes: Ints,
    units: Floats,
    depth: int,
    bare: BareRules,
) -> Floats:
    """(n, players): the chances of the players at `corners`."""
    most_roots = ACTIONS if depth else 16 * _GROUP
    tree = _empty_tree(most_roots, depth)
    chances = np.empty((len(turns), len(corners)), np.float32)
    for first in range(0, len(turns), most_roots):
        roots = min(most_roots, len(turns) - first)
        for root in range(roots):
            put_position(tree.turns, root, position_in(turns, first + root))
        _search(tree, roots, Network(numbers, shapes, units), depth, PackedRules(*bare))
        for root in range(roots):
            for player in range(len(corners)):
                chances[first + root, player] = tree.chances[root, corners[player]]
    return chances


@compiled
def play(
    rows: Ints,
    tapes: Tapes,
    tallies: Tallies | None,
    deciders: Deciders,
    games: Ints,
    seated: Ints,
    number: int,
    numbers: Floats,
    shapes: Ints,
    units: Floats,
    depth: int,
    bare: BareRules,
) -> bool:
    """For `play_seats`."""
    rules = PackedRules(*bare)
    tree = _empty_tree(ACTIONS, depth)
    for at in range(len(games)):
        game = games[at]
        while waits_for(number, rows, game, seated, rules):
            position = position_in(rows, game)
            legal = rows[game, LEGAL]
            moves = put_moves(tree.turns, 0, position, legal, rules)
            _search(tree, moves, Network(numbers, shapes, units), depth, rules)
            landing = lowest_after(legal, best_of(tree.chances, 0, moves, position.corner))
            action = action_of(position.sides[0], landing, position.die)
            if not play_on(rows, tapes, tallies, deciders, game, action, rules):
                return False
    return True


@compiled
def _empty_tree(roots: int, depth: int) -> Tree:
    size = roots
    for _ in range(depth):
        size = roots + size * MOST_OUTCOMES
    return Tree(
        turns=np.empty((size, POSITION_COLUMNS), np.int64),
        ends=np.empty((size, SIX), np.int64),
        chances=np.empty((size, CORNERS), np.float32),
        leaves=np.empty((_GROUP, 2), np.int64),
        ones=np.empty((_GROUP, MOST_ONES), np.int64),
    )


@inlined
def _search(tree: Tree, roots: int, network: Network, depth: int, rules: PackedRules) -> None:
    """Fill in the chances of a tree's first turns."""
    turns, ends, chances, _, _ = tree
    level_start = 0
    level_stop = roots
    for _ in range(depth):
        at = level_stop
        for turn in range(level_start, level_stop):
            at = put_throws(turns, at, ends[turn], position_in(turns, turn), rules)
        level_start = level_stop
        level_stop = at

    _estimate_leaves(tree, level_start, level_stop, network, rules)

    for turn in range(level_start - 1, -1, -1):
        for corner in range(CORNERS):
            chances[turn, corner] = 0
        start = ends[turn - 1, SIX - 1] if turn else roots
        for face in range(SIX):
            best = best_of(chances, start, ends[turn, face], turns[turn, CORNER])
            for corner in range(CORNERS):
                chances[turn, corner] += chances[best, corner]
            start = ends[turn, face]
        for corner in range(CORNERS):
            chances[turn, corner] /= np.float32(SIX)


@inlined
def _estimate_leaves(
    tree: Tree, start: int, stop: int, network: Network, rules: PackedRules
) -> None:
    turns, _, chances, leaves, ones = tree
    turn = start
    while turn < stop:
        size = 0
        while turn < stop and size < _GROUP:
            if turn == start or not _repeats(turns, turn):
                leaves[size, 0] = turn
                leaves[size, 1] = list_ones(ones[size], position_in(turns, turn), rules)
                size += 1
            turn += 1

        # The layers take turns in the two halves of the units.
        for leaf in range(size):
            sparse_first_layer(network, ones[leaf], leaves[leaf, 1], leaf)
        source = 0
        for layer in range(1, len(network.shapes)):
            target = _GROUP - source
            for leaf in range(size):
                dense(network, layer, source + leaf, target + leaf, floor_of(network, layer))
            source = target
        for leaf in range(size):
            _put_chances(chances, turns, leaves[leaf, 0], network.units[source + leaf], rules)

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
    chances: Floats, turns: Ints, turn: int, logits: Floats, rules: PackedRules
) -> None:
    """A softmax, from a logit for each side to chances by corner. A won game needs no estimate."""
    thrower = turns[turn, CORNER]
    total = np.float32(1)
    chances[turn, thrower] = total
    for side in range(1, CORNERS):
        odds = np.float32(0)
        if is_seated(thrower, side, rules) and not has_won(turns[turn, OWN], rules):
            lead = logits[side] - logits[0]
            odds = np.exp(lead if lead < _LARGEST_LOGIT else np.float32(_LARGEST_LOGIT))
        chances[turn, (thrower + side) & 3] = odds
        total += odds
    for corner in range(CORNERS):
        chances[turn, corner] /= total
