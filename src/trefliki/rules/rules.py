"""The rules, in the order of docs/rules.md. Every game, batch, search and solver plays by these.

A move is named by its *landing*: the square on which the pawn ends up. Shifting a side left by the
die moves all its pawns at once. A move has no branch, so that many games can be played as one.
"""

from typing import NamedTuple

from trefliki.compiling import inlined
from trefliki.compiling.bits import count, only_if
from trefliki.rules.board import (
    HOME,
    PATH,
    SIX,
    START,
    TRACK,
    Corner,
    Player,
    Side,
    Sides,
    Square,
    Squares,
    seen_from,
    turned,
)
from trefliki.rules.options import PackedRules, Rules

WIN = 1.0


class Position(NamedTuple):
    """All that the rest of a game depends on. `State` is its public face."""

    sides: Sides
    corner: Corner  # Whose turn it is; the winner's once the game is over.
    misses: int  # The tries used up in this turn. They no longer matter once a throw is usable.
    die: int  # 0 before the throw.


@inlined
def landings(own: Side, die: int, rules: PackedRules) -> Squares:
    """Every legal move of a side with a throw."""
    # A pawn needs the exact throw for a square of its path, and never shares it with its own.
    free = PATH & ~own
    # Pawns on the track move, and jump whatever is in the way. Those in the home stay put.
    movable = own & (TRACK | only_if(rules.move_in_home, HOME))
    moving = (movable << die) & free
    # Only a six brings a pawn out of the yard, onto the start square.
    in_yard = count(own) < rules.pawns
    entering = only_if(in_yard & (die == SIX), START & free)
    # House rules may demand entering, or making room for it. The two never apply at once.
    clearing = only_if(in_yard, ((own & START) << die) & free)
    forced = only_if(rules.forced_entry, entering) | only_if(rules.forced_clearing, clearing)
    return forced | only_if(forced == 0, moving | entering)


@inlined
def origin(landing: Square, die: int) -> Square:
    """The square that a move leaves. Only entering lands on the start, and it leaves none."""
    return (landing & PATH) >> die


@inlined
def moved(sides: Sides, landing: Square, die: int) -> Sides:
    """The sides after a move: an opponent on the landing goes back to the yard."""
    own, left, across, right = sides
    return (
        (own & ~origin(landing, die)) | landing,
        left & ~seen_from(landing, 1),
        across & ~seen_from(landing, 2),
        right & ~seen_from(landing, 3),
    )


@inlined
def needs_six(own: Side, rules: PackedRules) -> bool:
    """Whether no pawn is on the track, and none could move inside the home with any throw."""
    room_in_home = (own << 1) & ~own & only_if(rules.move_in_home, HOME)
    return ((own & TRACK) | room_in_home) == 0


@inlined
def has_won(own: Side, rules: PackedRules) -> bool:
    """Whoever first has every pawn home wins. The game stops, with that side still the first."""
    return count(own & HOME) == rules.pawns


@inlined
def played(position: Position, landing: Square, rules: PackedRules) -> Position:
    """The position before the next throw. `landing` is one of `landings`, or 0 if there is none."""
    before, corner, misses, die = position
    sides = moved(before, landing, die)
    # Any six earns another throw, used or not. So may a miss, for one who needs a six.
    tries_again = (misses + 1 < rules.tries) & (die != SIX) & needs_six(before[0], rules)
    keeps_die = (die == SIX) | tries_again | has_won(sides[0], rules)
    # Otherwise the die goes clockwise to the next player.
    gap = only_if(not keeps_die, ((rules.gaps & 0xFF) >> (2 * corner)) & 3)
    return Position(turned(sides, gap), (corner + gap) & 3, only_if(tries_again, misses + 1), 0)


@inlined
def thrown(position: Position, die: int, rules: PackedRules) -> Position:
    """After a throw: waiting for the move, or before the next throw if no pawn can use it."""
    sides, corner, misses, _ = position
    if landings(sides[0], die, rules):
        return Position(sides, corner, 0, die)
    return played(Position(sides, corner, misses, die), 0, rules)


@inlined
def player_at(corner: Corner, rules: PackedRules) -> Player:
    """Players are numbered clockwise, without the empty corners."""
    return count(rules.seated & ((1 << corner) - 1))


@inlined
def is_seated(corner: Corner, corners_on: int, rules: PackedRules) -> bool:
    """Whether anybody plays the corner that lies so many clockwise from another."""
    return ((rules.seated >> ((corner + corners_on) & 3)) & 1) != 0


def payoffs(winner: Player | None, rules: Rules) -> tuple[float, ...]:
    """Nothing until the end. Then the losers share what the winner gains."""
    if winner is None:
        return (0.0,) * rules.players
    return tuple(WIN if player == winner else loss(rules) for player in range(rules.players))


def loss(rules: Rules) -> float:
    return -WIN / (rules.players - 1)


def fair_share(rules: Rules) -> float:
    """The win rate of one among equals."""
    return 1 / rules.players
