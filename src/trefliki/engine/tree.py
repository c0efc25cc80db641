"""The game tree, one level at a time, for search and for value learning.

A *turn* is a position before its throw. Finished games are turns too.
"""

import numpy as np

from trefliki.compiling import compiled, inlined
from trefliki.compiling.bits import count, lowest, without_lowest
from trefliki.engine.rows import (
    CORNER,
    DIE,
    LEGAL,
    OPEN_COLUMNS,
    OWN,
    POSITION_COLUMNS,
    position_in,
    put_position,
)
from trefliki.game.actions import action_of, landing_of
from trefliki.game.board import ACTIONS, SIX, Corner, Squares
from trefliki.game.options import PackedRules
from trefliki.game.rules import Position, has_won, landings, played
from trefliki.support.arrays import Flags, Floats, Ints

MOST_FOLLOWING = SIX * ACTIONS


@compiled
def every_move(rows: Ints, rules: PackedRules) -> tuple[Ints, Ints, Ints]:
    """The turn after each legal move of some positions, with its position and its action."""
    moves = 0
    for game in range(len(rows)):
        moves += count(rows[game, LEGAL])
    turns = np.empty((moves, POSITION_COLUMNS), np.int64)
    games, actions = np.empty(moves, np.int64), np.empty(moves, np.int64)
    at = 0
    for game in range(len(rows)):
        position, legal = position_in(rows, game), rows[game, LEGAL]
        put_moves(turns, at, position, legal, rules)
        while legal:
            games[at], actions[at] = game, action_of(position.sides[0], lowest(legal), position.die)
            at, legal = at + 1, without_lowest(legal)
    return turns, games, actions


@compiled
def every_throw(turns: Ints, rules: PackedRules) -> tuple[Ints, Ints]:
    """The turns that can follow, face by face, and (n, 6): where each face's share of them ends."""
    following = np.empty((len(turns) * MOST_FOLLOWING, POSITION_COLUMNS), np.int64)
    ends = np.empty((len(turns), SIX), np.int64)
    at = 0
    for turn in range(len(turns)):
        at = put_throws(following, at, ends[turn], position_in(turns, turn), rules)
    return following[:at], ends


@compiled
def best_by_throw(turns: Ints, chances: Floats, ends: Ints) -> Ints:
    """(n, 6): the thrower's pick among the turns from `every_throw`, given their chances."""
    best = np.empty_like(ends)
    start = 0
    for turn in range(len(turns)):
        for face in range(SIX):
            best[turn, face] = best_of(chances, start, ends[turn, face], turns[turn, CORNER])
            start = ends[turn, face]
    return best


@inlined
def put_moves(turns: Ints, at: int, position: Position, legal: Squares, rules: PackedRules) -> int:
    """Write the turn after each move, by falling action, from `at` on. Returns where they end."""
    while legal:
        put_position(turns, at, played(position, lowest(legal), rules))
        at, legal = at + 1, without_lowest(legal)
    return at


@inlined
def put_throws(turns: Ints, at: int, ends: Ints, turn: Position, rules: PackedRules) -> int:
    """The same for each face. A turn in which the game is already won is followed by itself."""
    sides, corner, misses, _ = turn
    for die in range(1, SIX + 1):
        position = Position(sides, corner, misses, die)
        legal = 0 if has_won(sides[0], rules) else landings(sides[0], die, rules)
        put_position(turns, at, played(position, lowest(legal), rules))  # Usable or not.
        ends[die - 1] = at = put_moves(turns, at + 1, position, without_lowest(legal), rules)
    return at


@inlined
def best_of(chances: Floats, start: int, stop: int, corner: Corner) -> int:
    """A corner's pick among some turns. Of equals it is the last, which is the lowest action."""
    pick = start
    for other in range(start + 1, stop):
        pick = other if chances[other, corner] >= chances[pick, corner] else pick
    return pick


@compiled
def are_won(turns: Ints, rules: PackedRules) -> Flags:
    won = np.empty(len(turns), np.bool_)
    for turn in range(len(turns)):
        won[turn] = has_won(turns[turn, OWN], rules)
    return won


@compiled
def thrown(turns: Ints, throws: Ints, rules: PackedRules) -> Ints:
    """The positions after some throws, which are numbered six to a turn."""
    rows = np.zeros((len(throws), OPEN_COLUMNS), np.int64)
    for at, throw in enumerate(throws):
        for column in range(DIE):
            rows[at, column] = turns[throw // SIX, column]
        rows[at, DIE] = throw % SIX + 1
        rows[at, LEGAL] = landings(rows[at, OWN], rows[at, DIE], rules)
    return rows


@compiled
def are_masked(rows: Ints, actions: Ints) -> Flags:
    masked = np.empty(len(rows), np.bool_)
    for at in range(len(rows)):
        masked[at] = not landing_of(rows[at, OWN], rows[at, LEGAL], rows[at, DIE], actions[at])
    return masked
