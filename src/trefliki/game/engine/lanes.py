"""The compiled loop that lets baselines finish many games side by side.

Games are copied from their rows into a few dozen *lanes*, stored column by column. One pass plays
a throw in every lane without a branch, so LLVM turns it into vector instructions where the
processor has them. Between passes, a game that is over makes way for the next one.
"""

import numpy as np

from trefliki.compiling import compiled, inlined
from trefliki.compiling.bits import index_of, lowest, only_if, without_lowest
from trefliki.game.actions import victim_of
from trefliki.game.board import CORNERS, PATH, SIX
from trefliki.game.dice import STRIDE, draw, face, random_bits
from trefliki.game.engine.baselines import RANDOM, baseline_landing, random_landing
from trefliki.game.engine.rows import (
    ACROSS,
    CAPTURE_BITS,
    CAPTURES,
    COLUMNS,
    CORNER,
    DECIDER_BITS,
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
    Ints,
)
from trefliki.game.options import PackedRules
from trefliki.game.rules import Position, has_won, landings, played

LANES = 32
_EVERY_LANE = (1 << LANES) - 1
_COUNTER, _CHOSEN = COLUMNS, COLUMNS + 1  # Two more columns: the next draw, and the next move.
_OVER = -1  # In a lane's LEGAL, where a game that waits for a baseline has its legal moves.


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
    deciders: int = (lanes[_at(DECIDERS, lane)] & PATH) >> DECIDER_BITS * lanes[_at(CORNER, lane)]
    return deciders & (1 << DECIDER_BITS) - 1


@inlined
def _throw_dice(lanes: Ints) -> None:
    for lane in range(LANES):
        drawn, waiting = draw(lanes[_at(_COUNTER, lane)]), lanes[_at(DIE, lane)]
        lanes[_at(DIE, lane)] = waiting | only_if(waiting == 0, face(drawn))
        lanes[_at(RANDOM_BITS, lane)] = random_bits(drawn)


@inlined
def _find_moves(lanes: Ints, rules: PackedRules) -> None:
    for lane in range(LANES):
        own = lanes[_at(OWN, lane)]
        legal = landings(own, lanes[_at(DIE, lane)], rules)
        lanes[_at(LEGAL, lane)] = legal | only_if(has_won(own, rules), _OVER)


@inlined
def _pick_moves(lanes: Ints) -> None:
    """Pick what needs no thought, and clear LEGAL in every lane that goes on."""
    for lane in range(LANES):
        legal = lanes[_at(LEGAL, lane)]
        goes = ((without_lowest(legal) == 0) | (_decider(lanes, lane) == RANDOM)) & (legal >= 0)
        picked = random_landing(legal, lanes[_at(RANDOM_BITS, lane)])
        lanes[_at(_CHOSEN, lane)] = only_if(goes, picked)
        lanes[_at(LEGAL, lane)] = legal ^ only_if(goes, legal)


@inlined
def _think(lanes: Ints, rules: PackedRules) -> None:
    """Let the other baselines pick, one lane at a time."""
    thinking = 0
    for lane in range(LANES):
        thinking |= int(lanes[_at(LEGAL, lane)] > 0) << lane
    while thinking:
        lane, thinking = index_of(lowest(thinking)), without_lowest(thinking)
        position, legal = _position(lanes, lane, lanes[_at(DIE, lane)]), lanes[_at(LEGAL, lane)]
        lanes[_at(_CHOSEN, lane)] = baseline_landing(
            _decider(lanes, lane), position, legal, 0, rules
        )
        lanes[_at(LEGAL, lane)] = 0


@inlined
def _play_moves(lanes: Ints, rules: PackedRules) -> None:
    for lane in range(LANES):
        goes, landing = lanes[_at(LEGAL, lane)] == 0, lanes[_at(_CHOSEN, lane)]
        # A finished lane plays an unusable six, which changes nothing. Skipping it would need
        # masked stores, and those are slow on AVX2.
        position = _position(lanes, lane, lanes[_at(DIE, lane)] if goes else SIX)
        captures = victim_of(position.sides, landing)[0] != 0
        lanes[_at(CAPTURES, lane)] += captures << CAPTURE_BITS * position.corner
        sides, corner, misses, lanes[_at(DIE, lane)] = played(position, landing, rules)
        for column in range(CORNERS):
            lanes[_at(OWN + column, lane)] = sides[column]
        lanes[_at(CORNER, lane)], lanes[_at(MISSES, lane)] = corner, misses
        lanes[_at(_COUNTER, lane)] += STRIDE
        lanes[_at(THROWS, lane)] += goes


@compiled
def play_out(rows: Ints, games: Ints, rules: PackedRules) -> None:
    """Play each of `games` to its end. All of their deciders are baselines."""
    lanes, held = np.zeros((COLUMNS + 2) * LANES, np.int64), np.zeros(LANES, np.int64)
    free, taken, thinkers = _EVERY_LANE, 0, 0
    while True:
        while free and taken < len(games):
            lane, free = index_of(lowest(free)), without_lowest(free)
            game = held[lane] = games[taken]
            taken, thinkers = taken + 1, thinkers | rows[game, DECIDERS]
            for column in range(COLUMNS):
                lanes[_at(column, lane)] = rows[game, column]
            lanes[_at(_COUNTER, lane)] = rows[game, STREAM] + rows[game, THROWS] * STRIDE
        if free == _EVERY_LANE:
            return
        for _ in range(16):  # Looking for finished games costs as much as a throw.
            _throw_dice(lanes)
            _find_moves(lanes, rules)
            _pick_moves(lanes)
            if thinkers:
                _think(lanes, rules)
            _play_moves(lanes, rules)
        for lane in range(LANES):
            if lanes[_at(LEGAL, lane)] == _OVER and not free >> lane & 1:
                free |= 1 << lane
                for column in range(COLUMNS):
                    rows[held[lane], column] = lanes[_at(column, lane)]
                rows[held[lane], LEGAL] = 0
