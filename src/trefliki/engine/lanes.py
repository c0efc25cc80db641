"""Playing many games on side by side, which is several times faster, but keeps no tape.

Games are copied from their rows into a few dozen *lanes*, stored column by column. One pass plays
a throw in every lane without a branch, so LLVM turns it into vector instructions where the
processor has them. Between passes, a game that has come to rest makes way for the next one.
A set of lanes is a word with a bit for each.
"""

from trefliki.arrays import Ints
from trefliki.compiling import inlined
from trefliki.compiling.bits import count, index_of, lowest, only_if, without_lowest
from trefliki.engine.baselines import baseline_landing, random_landing
from trefliki.engine.playing import (
    EVENT_COUNT,
    Deciders,
    Tallies,
    capture_tally,
    decider_at,
    event_tallies,
    is_asked,
    landing_in,
)
from trefliki.engine.rows import (
    ACROSS,
    CAPTURES,
    COLUMNS,
    CORNER,
    DIE,
    LEFT,
    LEGAL,
    MISSES,
    OWN,
    POSITION_COLUMNS,
    RANDOM_BITS,
    RIGHT,
    STREAM,
    THROWS,
)
from trefliki.rules.board import CORNERS, SIX
from trefliki.rules.deciders import RANDOM
from trefliki.rules.dice import STRIDE, draw, face, random_bits
from trefliki.rules.options import PackedRules
from trefliki.rules.rules import Position, has_won, landings, played

LANES = 32
_FEW = 8  # The most lanes that one instruction serves.

# A lane has the columns of a row, and these.
_GAME = COLUMNS
_DECIDERS = COLUMNS + 1
_COUNTER = COLUMNS + 2  # Of the current throw.
_OLD_DIE = COLUMNS + 3  # A die that still waits from before, or 0.
_CHOSEN = COLUMNS + 4  # The landing to play next, or _STAYS.
_TALLIES = COLUMNS + 5

_STAYS = -1
LANE_WORDS = (_TALLIES + EVENT_COUNT) * LANES  # The size of the lanes' array.


@inlined
def play_in_lanes(
    rows: Ints,
    lanes: Ints,
    tallies: Tallies | None,
    deciders: Deciders,
    games: Ints,
    actions: Ints,
    rules: PackedRules,
) -> None:
    """What `play_on` does, for each of some games."""
    for word in range(LANE_WORDS):
        lanes[word] = 0
    width = LANES
    free = _first(LANES)
    entered = 0
    all_are_random = True
    while True:
        while free and entered < len(games):
            game = games[entered]
            _enter(lanes, index_of(lowest(free)), rows, game, actions[entered], deciders[game])
            all_are_random &= deciders[game] == RANDOM
            free = without_lowest(free)
            entered += 1
        taken = _first(width) & ~free
        if not taken:
            return
        if width == LANES and count(taken) <= _FEW:  # The last games need not pay for every lane.
            free = _move_to_the_front(lanes, taken)
            width = _FEW

        _count_throws(lanes, width)
        if tallies is not None:
            _count_events(lanes, width)
        _play_moves(lanes, width, rules)
        _throw_dice(lanes, width)
        resting = _pick_at_random(lanes, width, rules)
        if not all_are_random:
            resting |= _ask_deciders(lanes, width, ~free, rules)

        leaving = resting & ~free
        free |= resting
        while leaving:
            _leave(lanes, index_of(lowest(leaving)), rows, tallies)
            leaving = without_lowest(leaving)


@inlined
def _at(column: int, lane: int) -> int:
    """Lanes share one flat array, so that LLVM can see that the columns never overlap."""
    return column * LANES + lane


@inlined
def _first(how_many: int) -> int:
    return (1 << how_many) - 1


@inlined
def _move_to_the_front(lanes: Ints, taken: int) -> int:
    """Move a few games into the first lanes. Returns those of them that are still free."""
    free = _first(_FEW) & ~taken
    behind = taken & ~_first(_FEW)
    while behind:
        source = index_of(lowest(behind))
        target = index_of(lowest(free))
        for column in range(LANE_WORDS // LANES):
            lanes[_at(column, target)] = lanes[_at(column, source)]
        behind = without_lowest(behind)
        free = without_lowest(free)
    return free


@inlined
def _position(lanes: Ints, lane: int, die: int) -> Position:
    sides = (
        lanes[_at(OWN, lane)],
        lanes[_at(LEFT, lane)],
        lanes[_at(ACROSS, lane)],
        lanes[_at(RIGHT, lane)],
    )
    return Position(sides, lanes[_at(CORNER, lane)], lanes[_at(MISSES, lane)], die)


@inlined
def _decider(lanes: Ints, lane: int) -> int:
    return decider_at(lanes[_at(_DECIDERS, lane)], lanes[_at(CORNER, lane)])


@inlined
def _enter(lanes: Ints, lane: int, rows: Ints, game: int, action: int, deciders: int) -> None:
    for column in range(POSITION_COLUMNS):
        lanes[_at(column, lane)] = rows[game, column]
    lanes[_at(THROWS, lane)] = rows[game, THROWS]
    lanes[_at(CAPTURES, lane)] = rows[game, CAPTURES]
    lanes[_at(_GAME, lane)] = game
    lanes[_at(_DECIDERS, lane)] = deciders
    lanes[_at(_COUNTER, lane)] = rows[game, STREAM] + rows[game, THROWS] * STRIDE
    lanes[_at(_CHOSEN, lane)] = landing_in(rows, game, action) or _STAYS


@inlined
def _leave(lanes: Ints, lane: int, rows: Ints, tallies: Tallies | None) -> None:
    game = lanes[_at(_GAME, lane)]
    for column in range(RANDOM_BITS + 1):
        rows[game, column] = lanes[_at(column, lane)]
    rows[game, THROWS] = lanes[_at(THROWS, lane)]
    rows[game, CAPTURES] = lanes[_at(CAPTURES, lane)]
    rows[game, MISSES] = 0
    if not rows[game, LEGAL]:
        rows[game, DIE] = 0
    lanes[_at(_CHOSEN, lane)] = _STAYS
    if tallies is not None:
        for event in range(EVENT_COUNT):
            tallies[game, event] += lanes[_at(_TALLIES + event, lane)]
            lanes[_at(_TALLIES + event, lane)] = 0


@inlined
def _count_throws(lanes: Ints, width: int) -> None:
    for lane in range(width):
        goes_on = lanes[_at(_CHOSEN, lane)] != _STAYS
        lanes[_at(_COUNTER, lane)] += only_if(goes_on, STRIDE)
        lanes[_at(THROWS, lane)] += goes_on


@inlined
def _count_events(lanes: Ints, width: int) -> None:
    for lane in range(width):
        chosen = lanes[_at(_CHOSEN, lane)]
        position = _position(lanes, lane, lanes[_at(DIE, lane)])
        added = event_tallies(position, only_if(chosen != _STAYS, chosen))
        for event in range(EVENT_COUNT):
            lanes[_at(_TALLIES + event, lane)] += added[event]


@inlined
def _play_moves(lanes: Ints, width: int, rules: PackedRules) -> None:
    for lane in range(width):
        chosen = lanes[_at(_CHOSEN, lane)]
        die = lanes[_at(DIE, lane)]
        stays = chosen == _STAYS
        # A lane that stays plays an unusable six, which moves nothing. Skipping it would need
        # masked stores, and those are slow on AVX2.
        before = _position(lanes, lane, SIX if stays else die)
        landing = only_if(not stays, chosen)
        lanes[_at(CAPTURES, lane)] += capture_tally(before, landing)
        after = played(before, landing, rules)
        for side in range(CORNERS):
            lanes[_at(OWN + side, lane)] = after.sides[side]
        lanes[_at(CORNER, lane)] = after.corner
        lanes[_at(MISSES, lane)] = after.misses | only_if(stays, before.misses)
        lanes[_at(_OLD_DIE, lane)] = only_if(stays, die)


@inlined
def _throw_dice(lanes: Ints, width: int) -> None:
    for lane in range(width):
        drawn = draw(lanes[_at(_COUNTER, lane)])
        old_die = lanes[_at(_OLD_DIE, lane)]
        lanes[_at(DIE, lane)] = old_die | only_if(old_die == 0, face(drawn))
        lanes[_at(RANDOM_BITS, lane)] = random_bits(drawn)


@inlined
def _pick_at_random(lanes: Ints, width: int, rules: PackedRules) -> int:
    """This also picks every forced move. Returns the lanes whose game is over."""
    finished = 0
    for lane in range(width):
        own = lanes[_at(OWN, lane)]
        is_over = has_won(own, rules)
        legal = only_if(not is_over, landings(own, lanes[_at(DIE, lane)], rules))
        lanes[_at(LEGAL, lane)] = legal
        lanes[_at(_CHOSEN, lane)] = random_landing(legal, lanes[_at(RANDOM_BITS, lane)])
        finished |= is_over << lane
    return finished


@inlined
def _ask_deciders(lanes: Ints, width: int, taken: int, rules: PackedRules) -> int:
    """Let the other baselines pick, one lane at a time. Returns the lanes that have to wait."""
    waiting = 0
    choosing = 0
    for lane in range(width):
        legal = lanes[_at(LEGAL, lane)]
        decider = _decider(lanes, lane)
        waiting |= is_asked(decider, legal) << lane
        choosing |= ((without_lowest(legal) != 0) & (decider != RANDOM)) << lane

    choosing &= taken & ~waiting
    while choosing:
        lane = index_of(lowest(choosing))
        choosing = without_lowest(choosing)
        position = _position(lanes, lane, lanes[_at(DIE, lane)])
        legal = lanes[_at(LEGAL, lane)]
        landing = baseline_landing(_decider(lanes, lane), position, legal, 0, rules)
        lanes[_at(_CHOSEN, lane)] = landing
    return waiting
