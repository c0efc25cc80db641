"""Playing games on, one at a time, until somebody has to be asked.

A game's *tape* has an entry for each throw: the die, and above it the landing's progress plus one.
A die that is on the tape before its throw is scripted.
"""

import numpy as np
from numpy.typing import NDArray

from trefliki.compiling import inlined
from trefliki.compiling.bits import count, only_if, without_lowest
from trefliki.engine.baselines import baseline_landing
from trefliki.engine.rows import (
    ASK_ALWAYS,
    ASK_CHOICES,
    CAPTURES,
    DECIDER_BITS,
    DECIDERS,
    DIE,
    LEGAL,
    OWN,
    RANDOM_BITS,
    STREAM,
    TALLY_BITS,
    THROWS,
    position_in,
    put_position,
)
from trefliki.game.actions import landing_of, reaches_home, victim_of
from trefliki.game.board import PATH, START, Corner, Square, Squares
from trefliki.game.dice import STRIDE, draw, face, random_bits
from trefliki.game.options import PackedRules
from trefliki.game.rules import Position, has_won, landings, played
from trefliki.support.arrays import Ints

Tapes = NDArray[np.int16]  # (games, room). Without any room, nothing is kept.
# (games, EVENTS), with TALLY_BITS for each corner. Without any games, nothing is counted.
Tallies = Ints
EVENTS = ("capture", "captured", "enter", "home", "squares")
DIE_BITS = 3
DIE_MASK = (1 << DIE_BITS) - 1
SEATED = -1  # In the place of deciders: those in each game's row.


@inlined
def taped_throw(entry: int) -> tuple[int, Square]:
    """The die and the landing."""
    return entry & DIE_MASK, 1 << (entry >> DIE_BITS) >> 1


@inlined
def tallied(position: Position, landing: Square) -> tuple[int, int, int, int, int]:
    """What a move adds to the tally of each of the EVENTS."""
    sides, corner, _, die = position
    victim, one = victim_of(sides, landing)[0], 1 << TALLY_BITS * corner
    return (
        only_if(victim != 0, one),
        (victim != 0) << TALLY_BITS * (corner + victim & 3),
        only_if(landing == START, one),
        only_if(reaches_home(landing, die), one),
        only_if(landing > START, die << TALLY_BITS * corner),
    )


@inlined
def decider_at(deciders: int, corner: Corner) -> int:
    return (deciders & PATH) >> DECIDER_BITS * corner & (1 << DECIDER_BITS) - 1


@inlined
def is_asked(decider: int, legal: Squares) -> bool:
    is_choice = without_lowest(legal) != 0
    return (legal != 0) & (decider == ASK_ALWAYS) | is_choice & (decider == ASK_CHOICES)


@inlined
def landing_in(rows: Ints, game: int, action: int) -> Square:
    return landing_of(rows[game, OWN], rows[game, LEGAL], rows[game, DIE], action)


@inlined
def play_on(
    rows: Ints,
    tapes: Tapes,
    tallies: Tallies,
    game: int,
    action: int,
    deciders: int,
    rules: PackedRules,
) -> bool:
    """Play the action, if legal, and then all that `deciders` can. False if the tape ran out."""
    position, throws, room = position_in(rows, game), rows[game, THROWS], tapes.shape[1]
    landing, legal = landing_in(rows, game, action), 0
    seated = rows[game, DECIDERS] if deciders == SEATED else deciders
    while not has_won(position.sides[0], rules) and not 0 < room <= throws:
        drawn = draw(rows[game, STREAM] + throws * STRIDE)
        sides, corner, misses, die = position
        if not die:
            die = tapes[game, throws] if room and tapes[game, throws] else face(drawn)
        legal = landings(sides[0], die, rules)
        position = Position(sides, corner, 0 if legal else misses, die)
        if not landing:
            landing, decider = legal, decider_at(seated, corner)
            if is_asked(decider, legal):
                rows[game, RANDOM_BITS] = random_bits(drawn)
                break
            if without_lowest(legal):
                landing = baseline_landing(decider, position, legal, random_bits(drawn), rules)
        if room:
            tapes[game, throws] = die | count(2 * landing - (landing != 0)) << DIE_BITS
        rows[game, CAPTURES] += tallied(position, landing)[0]
        if len(tallies):
            for event in range(len(EVENTS)):
                tallies[game, event] += tallied(position, landing)[event]
        position = played(position, landing, rules)
        throws, landing, legal = throws + 1, 0, 0
    put_position(rows, game, position)
    rows[game, LEGAL], rows[game, THROWS] = legal, throws
    return legal != 0 or has_won(position.sides[0], rules)
