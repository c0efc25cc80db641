"""The game tree, one level at a time, for many positions at once.

A *turn* is a position before its throw. Finished games are turns too.
"""

import numpy as np

from trefliki.arrays import Flags, Floats, Ints
from trefliki.compiling import compiled, inlined
from trefliki.compiling.bits import count, lowest, only_if, without_lowest
from trefliki.engine.playing import EVENT_COUNT, Tapes, event_tallies, landing_in, taped_throw
from trefliki.engine.reading import NONE_WRONG
from trefliki.engine.rows import (
    DIE,
    GAME_ID,
    LEGAL,
    OPEN_COLUMNS,
    OWN,
    RANDOM_BITS,
    position_in,
    put_position,
)
from trefliki.rules.actions import action_of
from trefliki.rules.board import ACTIONS, SIX, Squares
from trefliki.rules.deciders import NO_ACTION
from trefliki.rules.dice import STRIDE, draw, random_bits
from trefliki.rules.options import BareRules, PackedRules
from trefliki.rules.rules import Position, has_won, landings, played, thrown

MOST_OUTCOMES = SIX * ACTIONS  # Of one turn.


@compiled
def throw_each(rows: Ints, faces: Ints, bare: BareRules) -> tuple[Ints, int]:
    """The rows after a throw each, and the index of the first that cannot take its face."""
    rules = PackedRules(*bare)
    after = np.empty((len(rows), OPEN_COLUMNS), np.int64)
    for at in range(len(rows)):
        position = position_in(rows, at)
        if not has_won(position.sides[0], rules):
            if position.die or not 1 <= faces[at] <= SIX:
                return after, at
            position = thrown(position, faces[at], rules)
        put_position(after, at, position)
        _inherit(after, at, rows, at, position.die)
        after[at, LEGAL] = landings(position.sides[0], position.die, rules)
    return after, NONE_WRONG


@compiled
def play_each(rows: Ints, actions: Ints, bare: BareRules) -> tuple[Ints, int]:
    """The rows after a move each, and the index of the first whose action is not legal."""
    rules = PackedRules(*bare)
    after = np.empty((len(rows), OPEN_COLUMNS), np.int64)
    for at in range(len(rows)):
        position = position_in(rows, at)
        landing = landing_in(rows, at, actions[at])
        if landing:
            position = played(position, landing, rules)
        elif not has_won(position.sides[0], rules):
            return after, at
        put_position(after, at, position)
        _inherit(after, at, rows, at, landing)
    return after, NONE_WRONG


@compiled
def first_unthrown(rows: Ints, bare: BareRules) -> int:
    rules = PackedRules(*bare)
    for at in range(len(rows)):
        if not rows[at, DIE] and not has_won(rows[at, OWN], rules):
            return at
    return NONE_WRONG


@compiled
def are_masked(rows: Ints, actions: Ints) -> Flags:
    masked = np.empty(len(rows), np.bool_)
    for at in range(len(rows)):
        masked[at] = not landing_in(rows, at, actions[at])
    return masked


@compiled
def every_move(rows: Ints, bare: BareRules) -> tuple[Ints, Ints, Ints]:
    """The turn after each legal move of some rows, with the row that it follows and its action."""
    rules = PackedRules(*bare)
    moves = 0
    for parent in range(len(rows)):
        moves += count(rows[parent, LEGAL])
    turns = np.empty((moves, OPEN_COLUMNS), np.int64)
    parents = np.empty(moves, np.int64)
    actions = np.empty(moves, np.int64)

    at = 0
    for parent in range(len(rows)):
        position = position_in(rows, parent)
        legal = rows[parent, LEGAL]
        put_moves(turns, at, position, legal, rules)
        while legal:
            _inherit(turns, at, rows, parent, lowest(legal))
            parents[at] = parent
            actions[at] = action_of(position.sides[0], lowest(legal), position.die)
            legal = without_lowest(legal)
            at += 1
    return turns, parents, actions


@compiled
def every_throw(turns: Ints, bare: BareRules) -> tuple[Ints, Ints]:
    """The turns that can follow, face by face, and (n, 6): where each face's share of them ends."""
    rules = PackedRules(*bare)
    outcomes = np.empty((len(turns) * MOST_OUTCOMES, OPEN_COLUMNS), np.int64)
    ends = np.empty((len(turns), SIX), np.int64)
    start = 0
    for turn in range(len(turns)):
        stop = put_throws(outcomes, start, ends[turn], position_in(turns, turn), rules)
        for at in range(start, stop):
            _inherit(outcomes, at, turns, turn, at - start)
        start = stop
    return outcomes[:start], ends


@compiled
def best_by_throw(throwers: Ints, chances: Floats, ends: Ints) -> Ints:
    """(n, 6): each thrower's pick among the outcomes of `every_throw`, given their chances."""
    best = np.empty_like(ends)
    start = 0
    for turn in range(len(ends)):
        for face in range(SIX):
            best[turn, face] = best_of(chances, start, ends[turn, face], throwers[turn])
            start = ends[turn, face]
    return best


@compiled
def read_tapes(
    openings: Ints, tapes: Tapes, games: Ints, rules: PackedRules
) -> tuple[Ints, Ints, Ints]:
    """The turn, the face and the action of each throw. `games` names each one's game, in order."""
    turns = np.empty((len(games), OPEN_COLUMNS), np.int64)
    faces = np.empty(len(games), np.int64)
    actions = np.empty(len(games), np.int64)
    position = position_in(openings, 0)
    throw = 0
    for at, game in enumerate(games):
        if at == 0 or game != games[at - 1]:
            position = position_in(openings, game)
            throw = 0
        sides, corner, misses, _ = position
        put_position(turns, at, Position(sides, corner, misses, 0))
        _inherit(turns, at, openings, game, throw)

        die, landing = taped_throw(tapes[game, throw])
        has_choice = without_lowest(landings(sides[0], die, rules)) != 0
        faces[at] = die
        actions[at] = action_of(sides[0], landing, die) if has_choice else NO_ACTION
        position = played(Position(sides, corner, misses, die), landing, rules)
        throw += 1
    return turns, faces, actions


@compiled
def taped_tallies(turns: Ints, tapes: Tapes, games: Ints) -> Ints:
    """(throws, EVENTS): the tallies of each of the throws whose turns `read_tapes` has read."""
    tallies = np.empty((len(games), EVENT_COUNT), np.int64)
    throw = 0
    for at, game in enumerate(games):
        throw = throw + 1 if at and game == games[at - 1] else 0
        die, landing = taped_throw(tapes[game, throw])
        sides, corner, misses, _ = position_in(turns, at)
        added = event_tallies(Position(sides, corner, misses, die), landing)
        for event in range(EVENT_COUNT):
            tallies[at, event] = added[event]
    return tallies


@inlined
def put_moves(turns: Ints, at: int, position: Position, legal: Squares, rules: PackedRules) -> int:
    """Write the turn after each move, by falling action, from `at` on. Returns where they end."""
    while legal:
        put_position(turns, at, played(position, lowest(legal), rules))
        legal = without_lowest(legal)
        at += 1
    return at


@inlined
def put_throws(turns: Ints, at: int, ends: Ints, turn: Position, rules: PackedRules) -> int:
    """The same for each face. A turn in which the game is already won is followed by itself."""
    sides, corner, misses, _ = turn
    is_over = has_won(sides[0], rules)
    for die in range(1, SIX + 1):
        # An unusable six changes nothing, where another face could use up a try.
        position = Position(sides, corner, misses, SIX if is_over else die)
        legal = only_if(not is_over, landings(sides[0], die, rules))
        # Each face has at least one outcome, whether it can be used or not.
        put_position(turns, at, played(position, lowest(legal), rules))
        at = put_moves(turns, at + 1, position, without_lowest(legal), rules)
        ends[die - 1] = at
    return at


@inlined
def best_of(chances: Floats, start: int, stop: int, column: int) -> int:
    """The turn with the most in a column. Of equals it is the last, which is the lowest action."""
    best = start
    for other in range(start + 1, stop):
        best = other if chances[other, column] >= chances[best, column] else best
    return best


@inlined
def _inherit(children: Ints, at: int, parents: Ints, parent: int, branch: int) -> None:
    """A child belongs to its parent's game, and has random bits of its own."""
    children[at, LEGAL] = 0
    children[at, RANDOM_BITS] = random_bits(draw(parents[parent, RANDOM_BITS] + branch + STRIDE))
    children[at, GAME_ID] = parents[parent, GAME_ID]
