"""Playing many games on side by side, which is several times faster, but keeps no tape.

Games are copied from their rows into a few dozen *lanes*, stored column by column. One pass plays
a throw in every lane without a branch, so LLVM turns it into vector instructions where the
processor has them. Between passes, a game that has come to rest makes way for the next one.
"""

import numpy as np

from trefliki.compiling import inlined
from trefliki.compiling.bits import index_of, lowest, only_if, without_lowest
from trefliki.compiling.memory import scratch
from trefliki.engine.baselines import RANDOM, baseline_landing, random_landing
from trefliki.engine.playing import (
    EVENTS,
    SEATED,
    Tallies,
    decider_at,
    is_asked,
    landing_in,
    tallied,
)
from trefliki.engine.rows import (
    ACROSS,
    CAPTURES,
    COLUMNS,
    CORNER,
    DECIDERS,
    DIE,
    LEFT,
    LEGAL,
    MISSES,
    OWN,
    RANDOM_BITS,
    RIGHT,
    STREAM,
    THROWS,
)
from trefliki.game.board import CORNERS, SIX
from trefliki.game.dice import STRIDE, draw, face, random_bits
from trefliki.game.options import PackedRules
from trefliki.game.rules import Position, has_won, landings, played
from trefliki.support.arrays import Ints

LANES = 32
_EVERY_LANE = (1 << LANES) - 1
# More columns: the game, its next draw, a die that was thrown before, the move, and the tallies.
_GAME, _COUNTER, _LYING, _CHOSEN, _TALLIES = range(COLUMNS, COLUMNS + 5)
_EVENTS = len(EVENTS)
_STAYS = -1  # In the place of the next move.


def empty_lanes() -> Ints:
    lanes = scratch((_TALLIES + _EVENTS) * LANES, np.int64)
    lanes.fill(0)
    return lanes


@inlined
def play_in_lanes(
    rows: Ints,
    lanes: Ints,
    tallies: Tallies,
    games: Ints,
    actions: Ints,
    deciders: int,
    rules: PackedRules,
) -> None:
    """What `play_on` does, for each of some games."""
    free, taken, all_random = _EVERY_LANE, 0, True
    while True:
        while free and taken < len(games):
            lane, free = index_of(lowest(free)), without_lowest(free)
            _enter(lanes, lane, rows, games[taken], actions[taken], deciders)
            taken, all_random = taken + 1, all_random and not lanes[_at(DECIDERS, lane)]
        if free == _EVERY_LANE:
            return
        _count_moves(lanes)
        if len(tallies):
            _tally(lanes)
        _play_moves(lanes, rules)
        _throw_dice(lanes)
        resting = _pick_moves(lanes, rules)
        if not all_random:
            resting |= _ask_deciders(lanes, ~free, rules)
        resting, free = resting & ~free, free | resting
        while resting:
            _leave(lanes, index_of(lowest(resting)), rows, tallies)
            resting = without_lowest(resting)


@inlined
def _at(column: int, lane: int) -> int:
    """Lanes share one flat array, so that LLVM can see that the columns never overlap."""
    return column * LANES + lane


@inlined
def _position(lanes: Ints, lane: int, die: int) -> Position:
    own, left = lanes[_at(OWN, lane)], lanes[_at(LEFT, lane)]
    sides = own, left, lanes[_at(ACROSS, lane)], lanes[_at(RIGHT, lane)]
    return Position(sides, lanes[_at(CORNER, lane)], lanes[_at(MISSES, lane)], die)


@inlined
def _decider(lanes: Ints, lane: int) -> int:
    return decider_at(lanes[_at(DECIDERS, lane)], lanes[_at(CORNER, lane)])


@inlined
def _enter(lanes: Ints, lane: int, rows: Ints, game: int, action: int, deciders: int) -> None:
    for column in range(COLUMNS):
        lanes[_at(column, lane)] = rows[game, column]
    if deciders != SEATED:
        lanes[_at(DECIDERS, lane)] = deciders
    lanes[_at(_GAME, lane)] = game
    lanes[_at(_COUNTER, lane)] = rows[game, STREAM] + rows[game, THROWS] * STRIDE
    lanes[_at(_CHOSEN, lane)] = landing_in(rows, game, action) or _STAYS


@inlined
def _leave(lanes: Ints, lane: int, rows: Ints, tallies: Tallies) -> None:
    game = lanes[_at(_GAME, lane)]
    for column in range(COLUMNS):
        if column != DECIDERS:
            rows[game, column] = lanes[_at(column, lane)]
    rows[game, MISSES], lanes[_at(_CHOSEN, lane)] = 0, _STAYS
    if not rows[game, LEGAL]:
        rows[game, DIE] = 0
    if len(tallies):
        for event in range(_EVENTS):
            tallies[game, event] += lanes[_at(_TALLIES + event, lane)]
            lanes[_at(_TALLIES + event, lane)] = 0


@inlined
def _throw_dice(lanes: Ints) -> None:
    for lane in range(LANES):
        drawn, waiting = draw(lanes[_at(_COUNTER, lane)]), lanes[_at(_LYING, lane)]
        lanes[_at(DIE, lane)] = waiting | only_if(waiting == 0, face(drawn))
        lanes[_at(RANDOM_BITS, lane)] = random_bits(drawn)


@inlined
def _pick_moves(lanes: Ints, rules: PackedRules) -> int:
    """Pick as `random` does. Returns the lanes whose game is over."""
    over = 0
    for lane in range(LANES):
        own = lanes[_at(OWN, lane)]
        legal = only_if(not has_won(own, rules), landings(own, lanes[_at(DIE, lane)], rules))
        lanes[_at(LEGAL, lane)] = legal
        lanes[_at(_CHOSEN, lane)] = random_landing(legal, lanes[_at(RANDOM_BITS, lane)])
        over |= has_won(own, rules) << lane
    return over


@inlined
def _ask_deciders(lanes: Ints, taken: int, rules: PackedRules) -> int:
    """Let the other baselines pick, one lane at a time. Returns the lanes that have to wait."""
    waiting = thinking = 0
    for lane in range(LANES):
        legal, decider = lanes[_at(LEGAL, lane)], _decider(lanes, lane)
        waiting |= is_asked(decider, legal) << lane
        thinking |= ((without_lowest(legal) != 0) & (decider != RANDOM)) << lane
    thinking &= taken & ~waiting
    while thinking:
        lane, thinking = index_of(lowest(thinking)), without_lowest(thinking)
        position, legal = _position(lanes, lane, lanes[_at(DIE, lane)]), lanes[_at(LEGAL, lane)]
        landing = baseline_landing(_decider(lanes, lane), position, legal, 0, rules)
        lanes[_at(_CHOSEN, lane)] = landing
    return waiting


@inlined
def _count_moves(lanes: Ints) -> None:
    for lane in range(LANES):
        goes = lanes[_at(_CHOSEN, lane)] != _STAYS
        landing = only_if(goes, lanes[_at(_CHOSEN, lane)])
        lanes[_at(CAPTURES, lane)] += tallied(_position(lanes, lane, 0), landing)[0]
        lanes[_at(_COUNTER, lane)] += only_if(goes, STRIDE)
        lanes[_at(THROWS, lane)] += goes


@inlined
def _tally(lanes: Ints) -> None:
    for lane in range(LANES):
        position = _position(lanes, lane, lanes[_at(DIE, lane)])
        added = tallied(position, max(lanes[_at(_CHOSEN, lane)], 0))
        for event in range(_EVENTS):
            lanes[_at(_TALLIES + event, lane)] += added[event]


@inlined
def _play_moves(lanes: Ints, rules: PackedRules) -> None:
    for lane in range(LANES):
        chosen, die = lanes[_at(_CHOSEN, lane)], lanes[_at(DIE, lane)]
        goes, landing = chosen != _STAYS, only_if(chosen != _STAYS, chosen)
        # A lane that stays plays an unusable six, which moves nothing. Skipping it would need
        # masked stores, and those are slow on AVX2.
        position = _position(lanes, lane, die if goes else SIX)
        sides, lanes[_at(CORNER, lane)], misses, _ = played(position, landing, rules)
        for column in range(CORNERS):
            lanes[_at(OWN + column, lane)] = sides[column]
        lanes[_at(MISSES, lane)] = misses | only_if(not goes, position.misses)
        lanes[_at(_LYING, lane)] = only_if(not goes, die)
