"""The game tree, one level at a time, for search and for value learning.

A *turn* is a position before a throw: a row of the four sides, the corner and the misses.
"""

import numpy as np
from numpy.typing import NDArray

from trefliki.compiling import compiled, inlined
from trefliki.compiling.bits import count, lowest, without_lowest
from trefliki.game.actions import action_of
from trefliki.game.moves import ACTIONS, CORNERS, SIX, House, Sides, has_won, landings, play_throw
from trefliki.game.rows import CORNER, DIE, LEGAL, OWN, Floats, Ints, sides_in

TURN_MISSES = CORNER + 1
TURN_COLUMNS = TURN_MISSES + 1


@inlined
def write_turn(turns: Ints, at: int, turn: tuple[Sides, int, int]) -> None:
    sides, turns[at, CORNER], turns[at, TURN_MISSES] = turn
    for side in range(CORNERS):
        turns[at, OWN + side] = sides[side]


@compiled
def every_move(rows: Ints, house: House) -> tuple[Ints, Ints, Ints]:
    """The turn after each legal move of some positions, with its position and its action."""
    moves = 0
    for game in range(len(rows)):
        moves += count(rows[game, LEGAL])
    turns = np.empty((moves, TURN_COLUMNS), np.int64)
    games, actions = np.empty(moves, np.int64), np.empty(moves, np.int64)
    at = 0
    for game in range(len(rows)):
        sides, corner = sides_in(rows, game), rows[game, CORNER]
        die, legal = rows[game, DIE], rows[game, LEGAL]
        while legal:
            write_turn(turns, at, play_throw(sides, corner, 0, die, lowest(legal), house))
            games[at], actions[at] = game, action_of(sides[0], lowest(legal), die)
            legal = without_lowest(legal)
            at += 1
    return turns, games, actions


@compiled
def every_throw(turns: Ints, house: House) -> tuple[Ints, Ints]:
    """The turns that can follow, face by face, and (n, 6): where each face's share of them ends.

    A turn in which the game is already won is followed by itself.
    """
    following = np.empty((len(turns) * SIX * ACTIONS, TURN_COLUMNS), np.int64)
    ends = np.empty((len(turns), SIX), np.int64)
    at = 0
    for turn in range(len(turns)):
        sides, corner, misses = sides_in(turns, turn), turns[turn, CORNER], turns[turn, TURN_MISSES]
        for die in range(1, SIX + 1):
            legal = 0 if has_won(sides[0], house) else landings(sides[0], die, house)
            while True:
                write_turn(
                    following, at, play_throw(sides, corner, misses, die, lowest(legal), house)
                )
                at += 1
                legal = without_lowest(legal)
                if not legal:
                    break
            ends[turn, die - 1] = at
    return following[:at], ends


@compiled
def best_by_throw(turns: Ints, chances: Floats, ends: Ints) -> Ints:
    """(n, 6): the thrower's pick among the turns from `every_throw`, given their chances."""
    best = np.empty_like(ends)
    start = 0
    for turn in range(len(turns)):
        corner = turns[turn, CORNER]
        for face in range(SIX):
            pick = start
            for other in range(start + 1, ends[turn, face]):
                if chances[other, corner] >= chances[pick, corner]:
                    pick = other
            best[turn, face], start = pick, ends[turn, face]
    return best


@compiled
def are_won(turns: Ints, house: House) -> NDArray[np.bool_]:
    return np.array([has_won(turns[turn, OWN], house) for turn in range(len(turns))])
