"""The compiled loop that plays many games side by side.

Games are copied from their rows into a few dozen *lanes*, stored column by column. One pass plays
a throw in every lane without a branch, so LLVM turns it into vector instructions where the
processor has them. Between passes, a game that has stopped makes way for the next one.
"""

import numpy as np

from trefliki.compiling import compiled, inlined
from trefliki.compiling.bits import index_of, lowest, only_if, without_lowest
from trefliki.game.actions import captures
from trefliki.game.baselines import RANDOM, baseline_landing, random_landing
from trefliki.game.dice import STRIDE, draw, face, whim
from trefliki.game.moves import CORNERS, PATH, SIX, House, has_won, landings, play_throw
from trefliki.game.rows import (
    ACROSS,
    ASK_ALWAYS,
    ASK_CHOICES,
    CAPTURE_BITS,
    CAPTURES,
    CHOSEN,
    COLUMNS,
    CORNER,
    COUNTER,
    DIE,
    LEFT,
    LEGAL,
    MISSES,
    OWN,
    PILOT_BITS,
    PILOTS,
    RIGHT,
    THROWS,
    WHIM,
    Ints,
)

LANES = 32
_EVERY_LANE = (1 << LANES) - 1
_OVER = -1  # In a lane's LEGAL, where a waiting game has its legal moves.


@inlined
def _at(column: int, lane: int) -> int:
    """Lanes share one flat array, so that LLVM can see that the columns never overlap."""
    return column * LANES + lane


@inlined
def _sides(lanes: Ints, lane: int) -> tuple[int, int, int, int]:
    return (
        lanes[_at(OWN, lane)],
        lanes[_at(LEFT, lane)],
        lanes[_at(ACROSS, lane)],
        lanes[_at(RIGHT, lane)],
    )


@inlined
def _pilot(lanes: Ints, lane: int) -> int:
    pilots: int = (lanes[_at(PILOTS, lane)] & PATH) >> PILOT_BITS * lanes[_at(CORNER, lane)]
    return pilots & (1 << PILOT_BITS) - 1


@inlined
def _throw_dice(lanes: Ints) -> None:
    for lane in range(LANES):
        drawn = draw(lanes[_at(COUNTER, lane)])
        lanes[_at(DIE, lane)] = face(drawn)
        lanes[_at(WHIM, lane)] = whim(drawn)


@inlined
def _find_moves(lanes: Ints, house: House) -> None:
    for lane in range(LANES):
        own = lanes[_at(OWN, lane)]
        legal = landings(own, lanes[_at(DIE, lane)], house)
        lanes[_at(LEGAL, lane)] = legal | only_if(has_won(own, house), _OVER)


@inlined
def _pick_moves(lanes: Ints) -> None:
    """Pick what needs no thought, and clear LEGAL in every lane that goes on."""
    for lane in range(LANES):
        legal, chosen, pilot = (
            lanes[_at(LEGAL, lane)],
            lanes[_at(CHOSEN, lane)],
            _pilot(lanes, lane),
        )
        choices = without_lowest(legal) | only_if(pilot == ASK_ALWAYS, legal)
        goes = ((choices == 0) | (pilot == RANDOM) | (chosen != 0)) & (legal >= 0)
        picked = chosen | only_if(chosen == 0, random_landing(legal, lanes[_at(WHIM, lane)]))
        lanes[_at(CHOSEN, lane)] = only_if(goes, picked)
        lanes[_at(LEGAL, lane)] = legal ^ only_if(goes, legal)


@inlined
def _play_moves(lanes: Ints, house: House) -> None:
    for lane in range(LANES):
        sides, landing = _sides(lanes, lane), lanes[_at(CHOSEN, lane)]
        corner, misses = lanes[_at(CORNER, lane)], lanes[_at(MISSES, lane)]
        goes = lanes[_at(LEGAL, lane)] == 0
        # A stopped lane plays an unusable six, which changes nothing. Skipping it would need
        # masked stores, and those are slow on AVX2.
        die = lanes[_at(DIE, lane)] if goes else SIX
        lanes[_at(CAPTURES, lane)] += captures(sides, landing) << CAPTURE_BITS * corner
        sides, corner, misses = play_throw(sides, corner, misses, die, landing, house)
        for column in range(CORNERS):
            lanes[_at(OWN + column, lane)] = sides[column]
        lanes[_at(CORNER, lane)], lanes[_at(MISSES, lane)] = corner, misses
        lanes[_at(COUNTER, lane)] += only_if(goes, STRIDE)
        lanes[_at(THROWS, lane)] += goes
        lanes[_at(CHOSEN, lane)] = 0


@inlined
def _stopped(lanes: Ints) -> tuple[int, int]:
    """A bit for each lane that waits for a baseline, and for each whose game has to leave."""
    thinking = stopped = 0
    for lane in range(LANES):
        legal = lanes[_at(LEGAL, lane)]
        stopped |= int(legal != 0) << lane
        thinking |= int((legal > 0) & (_pilot(lanes, lane) < ASK_CHOICES)) << lane
    return thinking, stopped & ~thinking


@inlined
def _think(lanes: Ints, lane: int, house: House) -> None:
    corner, die, legal = lanes[_at(CORNER, lane)], lanes[_at(DIE, lane)], lanes[_at(LEGAL, lane)]
    lanes[_at(CHOSEN, lane)] = baseline_landing(
        _pilot(lanes, lane), _sides(lanes, lane), corner, die, legal, 0, house
    )


@compiled
def advance(rows: Ints, games: Ints, house: House, passes: int) -> None:
    """Play each of `games` on until it is over or its pilot has to be asked for a move.

    `passes` is how many throws are played between two looks for stopped lanes. It changes the
    speed alone.
    """
    lanes, held = np.zeros(COLUMNS * LANES, np.int64), np.zeros(LANES, np.int64)
    free, taken = _EVERY_LANE, 0
    while True:
        while free and taken < len(games):
            lane, free = index_of(lowest(free)), without_lowest(free)
            game = held[lane] = games[taken]
            taken += 1
            for column in range(COLUMNS):
                lanes[_at(column, lane)] = rows[game, column]
        if free == _EVERY_LANE:
            return
        for _ in range(passes):
            _throw_dice(lanes)
            _find_moves(lanes, house)
            _pick_moves(lanes)
            _play_moves(lanes, house)
        thinking, leaving = _stopped(lanes)
        thinking, leaving, free = thinking & ~free, leaving & ~free, free | leaving
        while thinking:
            _think(lanes, index_of(lowest(thinking)), house)
            thinking = without_lowest(thinking)
        while leaving:
            lane, leaving = index_of(lowest(leaving)), without_lowest(leaving)
            game = held[lane]
            for column in range(COLUMNS):
                rows[game, column] = lanes[_at(column, lane)]
            if rows[game, LEGAL] == _OVER:
                rows[game, DIE] = rows[game, LEGAL] = 0
