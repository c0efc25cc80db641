"""The two encodings, for JAX. `rules/observation.py` says where each value lies.

As in the engine's tables, a pawn's *steps* are its progress plus one, which is 0 for the yard.
Every value is worked out as a whole number, and becomes a share of its fullest only at the end.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

from trefliki.engine import feature_tables as tables
from trefliki.jax.rules import (
    START,
    Position,
    corners_of,
    has_won,
    is_hit,
    is_home,
    is_on_track,
    landing,
    legal_moves,
)
from trefliki.rules import observation as layout
from trefliki.rules.board import (
    ACTIONS,
    CORNER_GAP,
    CORNERS,
    HOME_SQUARES,
    MOST_PAWNS,
    PATH_SQUARES,
    SIX,
    TRACK_SQUARES,
    YARD,
)
from trefliki.rules.options import PackedRules

# The places of the four sides fit a byte, and a processor compares many bytes at once.
_PLACES = np.arange(layout.MOVER_AT, dtype=np.uint8)
_WORTH_OF_A_PAWN = np.where(_PLACES % layout.SIDE_SIZE == 0, 1 / MOST_PAWNS, 1).astype(np.float32)

_LONGEST_RUN = MOST_PAWNS * PATH_SQUARES
_TABLED = layout.HOME_IN_REACH  # So many of a square's values come from the engine's tables.
_FULLEST_SQUARE = np.append(tables.FULLEST_SUMS[:_TABLED], [HOME_SQUARES, MOST_PAWNS - 1])


class _Opponents(NamedTuple):
    pawns: Array  # (opponents, pawns)
    corners_on: Array  # (opponents,): from the mover's corner to theirs.


def observed(position: Position, observer: Array, rules: PackedRules, encoding: str) -> Array:
    """The observation of whoever sits in the corner `observer`."""
    board = _board(position, observer, rules)
    if encoding == "board":
        return board
    return jnp.concatenate([board, _blocks(position, observer, rules).ravel()])


def _board(position: Position, observer: Array, rules: PackedRules) -> Array:
    corners_on = (jnp.stack(corners_of(position, rules)) - observer) & 3
    places = corners_on[:, None] * layout.SIDE_SIZE + jnp.array(position.sides) + 1
    counts = jnp.zeros(len(_PLACES), jnp.uint8)
    for place in places.astype(jnp.uint8).ravel():  # As one sum it can be many times slower.
        counts += (place == _PLACES).astype(jnp.uint8)
    sides = counts.astype(jnp.float32) * _WORTH_OF_A_PAWN

    mover = (jnp.arange(CORNERS) == corners_on[0]) & ~has_won(position.sides[0])
    die = jnp.arange(1, SIX + 1) == position.die
    return jnp.concatenate([sides, mover.astype(jnp.float32), die.astype(jnp.float32)])


def _blocks(position: Position, observer: Array, rules: PackedRules) -> Array:
    """(4, 32). A block is all 0 unless the observer may make its move."""
    amounts, fullest = _moves(position, observer, rules)
    # XLA would turn a constant divisor into a factor, and the last bit would differ from ours.
    is_legal = amounts[:, layout.IS_LEGAL, None] == 1
    blocks = amounts.astype(jnp.float32) / jnp.where(is_legal, fullest[None, :], jnp.inf)
    return jnp.pad(blocks, ((0, ACTIONS - len(blocks)), (0, 0)))


def _moves(
    position: Position, observer: Array, rules: PackedRules
) -> tuple[Array, NDArray[np.float32]]:
    """(pawns, 32): what each pawn's move would do, legal or not. And each value's fullest."""
    legal = jnp.stack(legal_moves(position.sides[0], position.die, rules))
    own = jnp.array(position.sides[0])
    corners_on = (jnp.stack(corners_of(position, rules)[1:]) - position.corner) & 3
    opponents = _Opponents(jnp.array(position.sides[1:]), corners_on)
    runs = _total(opponents.pawns + 1, axis=1)

    target = landing(own, position.die)
    # By move, opponent and pawn.
    is_victim = is_hit(opponents.pawns[None], corners_on[None, :, None], target[:, None, None])
    victim_steps = _total(jnp.where(is_victim, opponents.pawns[None] + 1, 0), axis=(1, 2))
    victim_run = _total(jnp.where(is_victim, runs[None, :, None], 0), axis=(1, 2))
    left, reached = _squares(jnp.stack([own, target]), own, opponents)

    values = {
        layout.IS_LEGAL: (legal & (observer == position.corner), 1),
        layout.ENTERS: (own == YARD, 1),
        layout.REACHES_HOME: (is_on_track(own) & is_home(target), 1),
        layout.HOME_SQUARE: (jnp.maximum(target + 1 - TRACK_SQUARES, 0), HOME_SQUARES),
        layout.SOURCE: (own + 1, PATH_SQUARES),
        layout.TARGET: (target + 1, PATH_SQUARES),
        layout.CAPTURES: (victim_steps > 0, 1),
        layout.VICTIM_PROGRESS: (victim_steps, TRACK_SQUARES),
        layout.VICTIM_RUN: (victim_run, _LONGEST_RUN),
        layout.SQUARE_LEFT: (left, _FULLEST_SQUARE),
        layout.SQUARE_REACHED: (reached, _FULLEST_SQUARE),
        layout.IS_SIX: (position.die == SIX, 1),
        layout.OWN_YARD: (_total(own == YARD), MOST_PAWNS),
        layout.OPPOSING_YARDS: (_total(opponents.pawns == YARD), len(runs) * MOST_PAWNS),
        layout.OWN_RUN: (_total(own + 1), _LONGEST_RUN),
        layout.BEST_OPPOSING_RUN: (runs.max(), _LONGEST_RUN),
    }
    amounts, fullest = zip(*(values[place] for place in sorted(values)), strict=True)
    # A single number is the same for every move.
    columns = [amount if amount.ndim else jnp.full(len(own), amount) for amount in amounts]
    whole_numbers = [column.astype(jnp.int32) for column in columns]
    return jnp.column_stack(whole_numbers), np.hstack(fullest, dtype=np.float32)


def _squares(squares: Array, own: Array, opponents: _Opponents) -> Array:
    """(2, pawns, 9): what it is like to stand on the squares that the moves leave and reach.

    The position before the move serves for both, as a pawn on the square itself adds 0.
    """
    steps = squares + 1
    square = squares[:, :, None]  # To be set against each opponent, or each of our pawns.

    # An opponent's pawn on its start square is in the yard by the time that we stand there.
    has_waiting_pawn = opponents.pawns[:, -1] <= START
    is_their_start = square == CORNER_GAP * opponents.corners_on[None, None]
    can_enter = (is_their_start & has_waiting_pawn[None, None]).any(axis=2)

    sums = _looked_up(tables.EMPTY_SQUARES, steps, can_enter.astype(jnp.int32))
    for side, corners_on in zip(opponents.pawns, opponents.corners_on, strict=True):
        for pawn in side:
            sums += _looked_up(tables.OPPOSING_PAWNS, corners_on - 1, steps, pawn + 1)
    limited = jnp.minimum(sums, _looked_up(tables.LIMITS, steps))

    pawns = own[None, None]
    is_in_reach = (pawns > square) & (pawns <= square + SIX)
    home_in_reach = jnp.clip(steps + SIX - TRACK_SQUARES, 0, HOME_SQUARES)
    free_home = home_in_reach - _total(is_in_reach & is_home(pawns), axis=2)
    own_in_reach = _total(is_in_reach & is_on_track(pawns), axis=2)

    values = jnp.dstack([limited[:, :, :_TABLED], free_home, own_in_reach])
    return jnp.where(is_on_track(square), values, 0)


def _looked_up(table: NDArray[np.number], *indices: Array) -> Array:
    """A move that is not legal may lead off the table. Its values are never shown."""
    return jnp.asarray(table).at[indices].get(mode="clip").astype(jnp.int32)


def _total(amounts: Array, axis: int | tuple[int, ...] | None = None) -> Array:
    return amounts.sum(axis, dtype=jnp.int32)
