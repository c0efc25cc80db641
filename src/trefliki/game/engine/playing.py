"""Playing one game on until somebody has to be asked.

A game's *tape* has an entry for each throw: the die, and above it the landing's progress plus one.
A die that is on the tape before its throw is scripted.
"""

import numpy as np
from numpy.typing import NDArray

from trefliki.compiling import inlined
from trefliki.compiling.bits import count, without_lowest
from trefliki.game.actions import reaches_home, victim_of
from trefliki.game.board import START, Square
from trefliki.game.dice import STRIDE, draw, face, random_bits
from trefliki.game.engine.baselines import baseline_landing
from trefliki.game.engine.rows import (
    ASK_ALWAYS,
    ASK_CHOICES,
    CAPTURE_BITS,
    CAPTURES,
    DECIDER_BITS,
    LEGAL,
    RANDOM_BITS,
    STREAM,
    THROWS,
    Ints,
    position_in,
    put_position,
)
from trefliki.game.options import PackedRules
from trefliki.game.rules import Position, has_won, landings, played

Tapes = NDArray[np.int16]  # (games, room). Without any room, nothing is kept.
Events = NDArray[np.int32]  # (games, corners, EVENTS). Without any games, nothing is counted.
EVENTS = ("capture", "captured", "enter", "home", "squares")
DIE_BITS = 3
DIE_MASK = (1 << DIE_BITS) - 1


@inlined
def taped_throw(entry: int) -> tuple[int, Square]:
    """The die and the landing."""
    return entry & DIE_MASK, 1 << (entry >> DIE_BITS) >> 1


@inlined
def play_on(
    rows: Ints,
    tapes: Tapes,
    events: Events,
    game: int,
    landing: Square,
    deciders: int,
    rules: PackedRules,
) -> bool:
    """Play `landing`, if any, and then all that `deciders` can. False if the tape ran out first."""
    position, throws, room = position_in(rows, game), rows[game, THROWS], tapes.shape[1]
    legal = 0
    while not has_won(position.sides[0], rules) and not 0 < room <= throws:
        drawn = draw(rows[game, STREAM] + throws * STRIDE)
        sides, corner, misses, die = position
        if not die:
            die = tapes[game, throws] if room and tapes[game, throws] else face(drawn)
        legal = landings(sides[0], die, rules)
        position = Position(sides, corner, 0 if legal else misses, die)
        if not landing:
            decider = deciders >> DECIDER_BITS * corner & (1 << DECIDER_BITS) - 1
            landing, is_choice = legal, without_lowest(legal) != 0
            if (legal != 0) & (decider == ASK_ALWAYS) | is_choice & (decider == ASK_CHOICES):
                rows[game, RANDOM_BITS] = random_bits(drawn)
                break
            if is_choice:
                landing = baseline_landing(decider, position, legal, random_bits(drawn), rules)
        if room:
            tapes[game, throws] = die | count(2 * landing - (landing != 0)) << DIE_BITS
        victim = victim_of(sides, landing)[0]
        rows[game, CAPTURES] += (victim != 0) << CAPTURE_BITS * corner
        if len(events):
            events[game, corner, 0] += victim != 0
            events[game, (corner + victim) & 3, 1] += victim != 0
            events[game, corner, 2] += landing == START
            events[game, corner, 3] += reaches_home(landing, die)
            events[game, corner, 4] += die * (landing > START)
        position = played(position, landing, rules)
        throws, landing, legal = throws + 1, 0, 0
    put_position(rows, game, position)
    rows[game, LEGAL], rows[game, THROWS] = legal, throws
    return legal != 0 or has_won(position.sides[0], rules)
