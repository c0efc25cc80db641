"""Between moves and action numbers: action `k` moves the `k`-th most advanced pawn."""

from trefliki.compiling import inlined
from trefliki.compiling.bits import count, index_of, lowest
from trefliki.game.moves import YARD, Sides, moved, origin


@inlined
def action_of(own: int, landing: int, die: int) -> int:
    """The action that makes a move: the number of pawns ahead of the one that moves."""
    pawn = origin(landing, die)
    return count(own & -(pawn << 1) if pawn else own)


@inlined
def landing_of(own: int, legal: int, die: int, action: int) -> int:
    """The move among `legal` that an action makes, or 0 if the action is not legal."""
    while legal:
        landing = lowest(legal)
        if action_of(own, landing, die) == action:
            return landing
        legal ^= landing
    return 0


@inlined
def progress_of(bit: int) -> int:
    """The progress that a single bit stands for. No bit at all is the yard."""
    return index_of(bit) if bit else YARD


@inlined
def captures(sides: Sides, landing: int) -> bool:
    after = moved(sides, landing, 0)
    return after[1] ^ sides[1] | after[2] ^ sides[2] | after[3] ^ sides[3] != 0


@inlined
def victim_of(sides: Sides, landing: int) -> tuple[int, int]:
    """Whom a move captures, as corners on from the mover, and that pawn's progress; or 0, 0."""
    after = moved(sides, landing, 0)
    left, across, right = after[1] ^ sides[1], after[2] ^ sides[2], after[3] ^ sides[3]
    corners_on = int(left != 0) + 2 * int(across != 0) + 3 * int(right != 0)
    return corners_on, max(progress_of(left | across | right), 0)
