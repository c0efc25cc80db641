"""Playing games on, one at a time, until somebody has to be asked.

A game's *tape* has an entry for each throw: the die, and above it the landing's progress plus one.
A die that is on the tape before its throw is scripted.
"""

import numpy as np
from numpy.typing import NDArray

from trefliki.arrays import Ints
from trefliki.compiling import inlined
from trefliki.compiling.bits import count, only_if, without_lowest
from trefliki.engine.baselines import baseline_landing
from trefliki.engine.rows import (
    CAPTURES,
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
from trefliki.rules.actions import EVENTS, landing_of, reaches_home, victim_of
from trefliki.rules.board import START, Corner, Square, Squares
from trefliki.rules.deciders import ASK_ALWAYS, ASK_CHOICES
from trefliki.rules.dice import STRIDE, draw, face, random_bits
from trefliki.rules.options import PackedRules
from trefliki.rules.rules import Position, has_won, landings, played

Tapes = NDArray[np.int16]  # (games, room). Without any room, nothing is kept.
Tallies = Ints  # (games, EVENTS). Where they are None, numba leaves the counting out.
Deciders = Ints  # (games,): a word with DECIDER_BITS for each corner.

DECIDER_BITS = 4
EVENT_COUNT = len(EVENTS)
_DIE_BITS = 3


@inlined
def taped_throw(entry: int) -> tuple[int, Square]:
    """The die and the landing of an entry."""
    die = entry & ((1 << _DIE_BITS) - 1)
    return die, (1 << (entry >> _DIE_BITS)) >> 1


@inlined
def capture_tally(position: Position, landing: Square) -> int:
    victim, _ = victim_of(position.sides, landing)
    return (victim != 0) << (TALLY_BITS * position.corner)


@inlined
def event_tallies(position: Position, landing: Square) -> tuple[int, int, int, int, int]:
    """What a move adds to the tally of each of the EVENTS."""
    sides, corner, _, die = position
    victim, _ = victim_of(sides, landing)
    victims_corner = (corner + victim) & 3
    one = 1 << (TALLY_BITS * corner)
    return (
        capture_tally(position, landing),
        (victim != 0) << (TALLY_BITS * victims_corner),
        only_if(landing == START, one),
        only_if(reaches_home(landing, die), one),
        only_if(landing > START, die << (TALLY_BITS * corner)),
    )


@inlined
def decider_at(deciders: int, corner: Corner) -> int:
    # With the sign masked off, vector instructions can do the shift.
    return ((deciders & 0xFFFF) >> (DECIDER_BITS * corner)) & ((1 << DECIDER_BITS) - 1)


@inlined
def is_asked(decider: int, legal: Squares) -> bool:
    has_move = legal != 0
    has_choice = without_lowest(legal) != 0
    return (has_move & (decider == ASK_ALWAYS)) | (has_choice & (decider == ASK_CHOICES))


@inlined
def landing_in(rows: Ints, game: int, action: int) -> Square:
    return landing_of(rows[game, OWN], rows[game, LEGAL], rows[game, DIE], action)


@inlined
def play_on(
    rows: Ints,
    tapes: Tapes,
    tallies: Tallies | None,
    deciders: Deciders | None,
    game: int,
    action: int,
    rules: PackedRules,
) -> bool:
    """Play the action, if it is legal, and then all that the deciders can.

    Without deciders everybody is asked for every move, and numba leaves the baselines out, which
    shortens a first start. Returns False if the tape ran out.
    """
    position = position_in(rows, game)
    throws = rows[game, THROWS]
    landing = landing_in(rows, game, action)
    legal = 0
    is_taped = tapes.shape[1] > 0
    has_room = True
    while not has_won(position.sides[0], rules):
        sides, corner, misses, die = position
        if is_taped:
            has_room = throws < tapes.shape[1]
            if not has_room:
                break
            die = die or tapes[game, throws]
        drawn = draw(rows[game, STREAM] + throws * STRIDE)
        die = die or face(drawn)
        legal = landings(sides[0], die, rules)
        position = Position(sides, corner, 0 if legal else misses, die)

        if legal and not landing:
            bits = random_bits(drawn)
            if deciders is not None:
                landing = _decided(deciders[game], position, legal, bits, rules)
            if not landing:
                rows[game, RANDOM_BITS] = bits
                break

        if is_taped:
            progress_plus_one = count(only_if(landing != 0, 2 * landing - 1))
            tapes[game, throws] = die | (progress_plus_one << _DIE_BITS)
        rows[game, CAPTURES] += capture_tally(position, landing)
        if tallies is not None:
            added = event_tallies(position, landing)
            for event in range(EVENT_COUNT):
                tallies[game, event] += added[event]

        position = played(position, landing, rules)
        throws += 1
        landing = 0
        legal = 0

    put_position(rows, game, position)
    rows[game, LEGAL] = legal
    rows[game, THROWS] = throws
    return has_room


@inlined
def _decided(
    deciders: int, position: Position, legal: Squares, bits: int, rules: PackedRules
) -> Square:
    """The move that is played without asking, or 0."""
    decider = decider_at(deciders, position.corner)
    if is_asked(decider, legal):
        return 0
    if without_lowest(legal):
        return baseline_landing(decider, position, legal, bits, rules)
    return legal
