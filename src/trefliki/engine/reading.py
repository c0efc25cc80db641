"""From rows to the arrays that `Positions` shows, and back."""

import numpy as np
from numpy.typing import NDArray

from trefliki.arrays import Doubles, Flags, Ints
from trefliki.compiling import compiled, compiled_in_place, inlined
from trefliki.compiling.bits import count, lowest, without_lowest
from trefliki.engine.rows import (
    CORNER,
    LEGAL,
    OPEN_COLUMNS,
    OWN,
    POSITION_COLUMNS,
    RANDOM_BITS,
    put_position,
)
from trefliki.rules.board import (
    ACTIONS,
    CORNERS,
    PATH_SQUARES,
    SIX,
    YARD,
    progress_of,
    seen_from,
    turned,
)
from trefliki.rules.deciders import NO_ACTION
from trefliki.rules.dice import STRIDE, draw, random_bits
from trefliki.rules.options import BareRules, PackedRules
from trefliki.rules.rules import Position, has_won, landings, needs_six, player_at

NONE_WRONG = -1  # In the place of the first wrong index.


@compiled
def winners_in(rows: Ints, bare: BareRules) -> Ints:
    rules = PackedRules(*bare)
    winners = np.empty(len(rows), np.int64)
    for at in range(len(rows)):
        is_over = has_won(rows[at, OWN], rules)
        winners[at] = player_at(rows[at, CORNER], rules) if is_over else -1
    return winners


@compiled_in_place
def take_actions(actions: Ints, ignored: Ints) -> int:
    """Put NO_ACTION in the `ignored` places. Returns the first other that is no action."""
    for at in ignored:
        actions[at] = 0
    all_bits = 0
    for at in range(len(actions)):
        all_bits |= actions[at]
    if not 0 <= all_bits < ACTIONS:
        for at in range(len(actions)):
            if not 0 <= actions[at] < ACTIONS:
                return at
    for at in ignored:
        actions[at] = NO_ACTION
    return NONE_WRONG


@compiled_in_place
def write_players(players: Ints, rows: Ints, bare: BareRules) -> None:
    for at in range(len(rows)):
        players[at] = player_at(rows[at, CORNER], PackedRules(*bare))


@compiled_in_place
def write_results(
    winners: Ints,
    over: Flags,
    rewards: Doubles,
    rows: Ints,
    seats: Ints,
    win: float,
    loss: float,
    but: Ints,
    bare: BareRules,
) -> None:
    """For `SeatedBatch.results`. `rewards` comes as zeros."""
    rules = PackedRules(*bare)
    for at in range(len(rows)):
        over[at] = has_won(rows[at, OWN], rules)
        winners[at] = -1
    for at in but:
        over[at] = False
    for at in range(len(rows)):
        if over[at]:
            winners[at] = player_at(rows[at, CORNER], rules)
            for seat in range(seats.shape[1]):
                rewards[at, seat] = win if seats[at, seat] == winners[at] else loss


@compiled
def pawns_in(rows: Ints, firsts: Ints, corners: Ints, pawns: int) -> Ints:
    """(n, players, pawns), with the players of each row clockwise from its `firsts`."""
    placed = np.full((len(rows), len(corners), pawns), YARD)
    for at in range(len(rows)):
        for player in range(len(corners)):
            corner = corners[(firsts[at] + player) % len(corners)]
            side = rows[at, OWN + (corner - rows[at, CORNER]) % CORNERS]
            while side:
                placed[at, player, count(side) - 1] = progress_of(lowest(side))
                side = without_lowest(side)
    return placed


@compiled
def hashes_of(rows: Ints) -> NDArray[np.uint64]:
    hashes = np.empty(len(rows), np.uint64)
    for at in range(len(rows)):
        hashes[at] = _hash(rows, at)
    return hashes


@compiled_in_place
def redraw_bits(rows: Ints, places: Ints) -> None:
    """Give some rows random bits of their own, which depend on their place."""
    for at in places:
        rows[at, RANDOM_BITS] = random_bits(draw(rows[at, RANDOM_BITS] + at * STRIDE))


@compiled
def rows_from(
    pawns: Ints, corners: Ints, players: Ints, dice: Ints, misses: Ints, rules: PackedRules
) -> tuple[Ints, int]:
    """The rows, and the index of the first that `State` would refuse."""
    rows = np.zeros((len(pawns), OPEN_COLUMNS), np.int64)
    by_corner = np.zeros(CORNERS, np.int64)
    for at in range(len(pawns)):
        if not (0 <= players[at] < len(corners) and 0 <= dice[at] <= SIX):
            return rows, at
        for player in range(len(corners)):
            by_corner[corners[player]] = _side(pawns[at, player])
        corner = corners[players[at]]
        sides = turned((by_corner[0], by_corner[1], by_corner[2], by_corner[3]), corner)
        position = Position(sides, corner, misses[at], dice[at])
        if not _is_possible(position, rules):
            return rows, at

        put_position(rows, at, Position(sides, corner, 0 if dice[at] else misses[at], dice[at]))
        rows[at, LEGAL] = landings(sides[0], dice[at], rules)
        rows[at, RANDOM_BITS] = random_bits(draw(_hash(rows, at) + at * STRIDE))
    return rows, NONE_WRONG


@inlined
def _hash(rows: Ints, at: int) -> int:
    mixed = 0
    for column in range(POSITION_COLUMNS):
        mixed = draw((mixed ^ rows[at, column]) + STRIDE)
    return mixed


@inlined
def _side(pawns: Ints) -> int:
    """Negative if a pawn is off the path, or shares its square."""
    side = 0
    for progress in pawns:
        if progress != YARD:
            if not 0 <= progress < PATH_SQUARES or (side >> progress) & 1:
                return -1
            side |= 1 << progress
    return side


@inlined
def _is_possible(position: Position, rules: PackedRules) -> bool:
    sides, _, misses, die = position
    for side in range(CORNERS):
        if sides[side] < 0 or (side > 0 and has_won(sides[side], rules)):
            return False
        for later in range(side + 1, CORNERS):
            if seen_from(sides[side], later - side) & sides[later]:
                return False
    if has_won(sides[0], rules):
        return misses == 0 and die == 0
    if misses and not (0 < misses < rules.tries and needs_six(sides[0], rules)):
        return False
    return die == 0 or landings(sides[0], die, rules) != 0
