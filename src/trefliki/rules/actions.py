"""What a move does, and its action: action `k` moves the `k`-th most advanced pawn."""

from trefliki.compiling import inlined
from trefliki.compiling.bits import count, index_of, lowest_after, only_if
from trefliki.rules.board import HOME, START, TRACK, Side, Sides, Square, Squares
from trefliki.rules.rules import moved, origin

EVENTS = ("capture", "captured", "enter", "home", "squares")


@inlined
def action_of(own: Side, landing: Square, die: int) -> int:
    """The action that makes a move: the number of pawns ahead of the one that moves."""
    pawn = origin(landing, die)
    # Every pawn on the board is ahead of one in the yard.
    squares_ahead = -(pawn << 1) | only_if(pawn == 0, -1)
    return count(own & squares_ahead)


@inlined
def landing_of(own: Side, legal: Squares, die: int, action: int) -> Square:
    """The move among `legal` that an action makes, or 0 if the action is not legal."""
    pawns_behind = count(own) - 1 - action
    is_on_board = (action >= 0) & (pawns_behind >= 0)
    moving = only_if(is_on_board, lowest_after(own, pawns_behind)) << die
    entering = only_if(pawns_behind == -1, START)
    return (moving | entering) & legal


@inlined
def reaches_home(landing: Square, die: int) -> bool:
    return ((landing & HOME) != 0) & ((origin(landing, die) & TRACK) != 0)


@inlined
def victim_of(sides: Sides, landing: Square) -> tuple[int, int]:
    """Whom a move captures, as corners on from the mover, and that pawn's progress; or 0, 0."""
    after = moved(sides, landing, 0)
    left = after[1] ^ sides[1]
    across = after[2] ^ sides[2]
    right = after[3] ^ sides[3]
    corners_on = (left != 0) + 2 * (across != 0) + 3 * (right != 0)
    return corners_on, index_of(left | across | right | (corners_on == 0))
