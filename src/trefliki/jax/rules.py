"""The rules once more, for JAX, whose 32 bits cannot hold a side as `rules/rules.py` does.

Here a pawn is its progress, and each is a scalar of its own. So `vmap` leaves only elementwise
work, which is several times faster on a CPU than arrays of four pawns are. Nothing branches on an
option, so the tests can trace the options too, and try them all with a few compilations.
"""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar, cast

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from trefliki.rules.board import CORNER_GAP, PATH_SQUARES, SIX, TRACK_SQUARES, YARD
from trefliki.rules.options import PackedRules

Side = tuple[Array, ...]  # The progress of each pawn, falling. Action `k` moves pawn `k`.
Legal = tuple[Array, ...]  # For each of the mover's pawns: whether it may move.
Tree = TypeVar("Tree")

START = 0  # As a progress.


class Position(NamedTuple):
    """All that the rest of a game depends on, as int32 scalars."""

    sides: tuple[Side, ...]  # Clockwise from whose turn it is, without the empty corners.
    corner: Array  # Whose turn it is; the winner's once the game is over.
    misses: Array  # The tries used up in this turn.
    die: Array  # 0 before the throw. Unlike in `Positions`, it may be one that no pawn can use.


def legal_moves(own: Side, die: Array, rules: PackedRules) -> Legal:
    """Which pawns of a side can use a throw. Before the throw none can."""
    legal = tuple(_can_move(own, action, die, rules) for action in range(len(own)))
    # House rules may demand entering, or making room for it. The two never apply at once.
    must_enter = rules.forced_entry != 0
    must_clear = (rules.forced_clearing != 0) & (own[-1] == YARD)
    forced = [
        is_legal & ((must_enter & (pawn == YARD)) | (must_clear & (pawn == START)))
        for pawn, is_legal in zip(own, legal, strict=True)
    ]
    return either(any_of(forced), tuple(forced), legal)


def _can_move(own: Side, action: int, die: Array, rules: PackedRules) -> Array:
    pawn = own[action]
    ahead = own[:action]
    target = landing(pawn, die)
    # A pawn needs the exact throw for a square of its path, and never shares it with its own.
    is_free = (target < PATH_SQUARES) & ~any_of(other == target for other in ahead)
    # Pawns on the track move, and jump whatever is in the way. Those in the home stay put.
    is_movable = is_on_track(pawn) | (is_home(pawn) & (rules.move_in_home != 0))
    # Only a six brings a pawn out of the yard, and the first that waits there stands for all.
    enters = (pawn == YARD) & (die == SIX) & ~any_of(other == YARD for other in ahead)
    return is_free & ((is_movable & (die > 0)) | enters)


def landing(pawn: Array, die: Array) -> Array:
    """The progress at which a pawn's move ends."""
    return jnp.where(pawn == YARD, START, pawn + die)


def is_hit(pawn: Array, corners_on: Array, target: Array) -> Array:
    """Whether a pawn of the opponent who sits `corners_on` clockwise is on our square `target`."""
    square = pawn + CORNER_GAP * corners_on
    is_same_square = (square == target) | (square == target + TRACK_SQUARES)
    return is_on_track(pawn) & is_on_track(target) & is_same_square


def moved(position: Position, moving: Legal, rules: PackedRules) -> tuple[Side, ...]:
    """The sides after a move: an opponent on the landing goes back to the yard."""
    own, *others = position.sides
    target = jnp.int32(YARD)  # Which hits nobody.
    own_after = []
    for pawn, is_moving in zip(own, moving, strict=True):
        target = jnp.where(is_moving, landing(pawn, position.die), target)
        own_after.append(jnp.where(is_moving, target, pawn))

    sides = [own_after]
    for other, corner in zip(others, corners_of(position, rules)[1:], strict=True):
        corners_on = (corner - position.corner) & 3
        sides.append([jnp.where(is_hit(pawn, corners_on, target), YARD, pawn) for pawn in other])
    return tuple(_falling(side) for side in sides)


def needs_six(own: Side, rules: PackedRules) -> Array:
    """Whether no pawn is on the track, and none could move inside the home with any throw."""
    on_track = any_of(is_on_track(pawn) for pawn in own)
    # A pawn has room unless the squares beyond it are as few as the pawns ahead of it.
    room_in_home = any_of(
        is_home(pawn) & (pawn + pawns_ahead < PATH_SQUARES - 1)
        for pawns_ahead, pawn in enumerate(own)
    )
    return ~(on_track | (room_in_home & (rules.move_in_home != 0)))


def has_won(own: Side) -> Array:
    """Whoever first has every pawn home wins. The game stops, with that side still the first."""
    return is_home(own[-1])


def played(position: Position, moving: Legal, rules: PackedRules) -> Position:
    """The position before the next throw. `moving` marks one of `legal_moves`, or none to pass."""
    before, corner, misses, die = position
    sides = moved(position, moving, rules)
    # Any six earns another throw, used or not. So may a miss, for one who needs a six.
    tries_again = (misses + 1 < rules.tries) & (die != SIX) & needs_six(before[0], rules)
    keeps_die = (die == SIX) | tries_again | has_won(sides[0])
    # Otherwise the die goes clockwise to the next player.
    turned = (*sides[1:], sides[0])
    next_corner = corners_of(position, rules)[1]
    return Position(
        sides=either(keeps_die, sides, turned),
        corner=jnp.where(keeps_die, corner, next_corner),
        misses=jnp.where(tries_again, misses + 1, 0),
        die=jnp.int32(0),
    )


def corners_of(position: Position, rules: PackedRules) -> list[Array]:
    """The corner of each side."""
    corners = [position.corner]
    for _ in position.sides[1:]:
        gap = (rules.gaps >> (2 * corners[-1])) & 3
        corners.append((corners[-1] + gap) & 3)
    return corners


def player_at(corner: Array, rules: PackedRules) -> Array:
    """Players are numbered clockwise, without the empty corners."""
    return jax.lax.population_count(rules.seated & ((1 << corner) - 1))


def is_on_track(progress: Array) -> Array:
    return (progress >= START) & (progress < TRACK_SQUARES)


def is_home(progress: Array) -> Array:
    return progress >= TRACK_SQUARES


def any_of(conditions: Iterable[Array]) -> Array:
    found: Array = jnp.bool_(False)
    for condition in conditions:
        found |= condition
    return found


def either(condition: ArrayLike, if_true: Tree, if_false: Tree) -> Tree:
    """`jnp.where`, for whole positions and other trees."""
    chosen = jax.tree.map(lambda yes, no: jnp.where(condition, yes, no), if_true, if_false)
    return cast(Tree, chosen)


def _falling(pawns: list[Array]) -> Side:
    """An insertion sort, whose comparisons are the same whatever the pawns."""
    ordered: list[Array] = []
    for pawn in pawns:
        for place, other in enumerate(ordered):
            ordered[place] = jnp.maximum(other, pawn)
            pawn = jnp.minimum(other, pawn)
        ordered.append(pawn)
    return tuple(ordered)
