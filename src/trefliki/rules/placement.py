"""Between the pawns as users write them and the sides that the rules work on."""

from collections.abc import Iterable, Mapping
from typing import Any

from trefliki.compiling.bits import index_of, lowest, without_lowest
from trefliki.errors import PositionError
from trefliki.inputs.checks import whole_number
from trefliki.inputs.messages import shown, with_reason
from trefliki.rules.board import CORNERS, PATH_SQUARES, YARD, Corner, Side, Sides, seen_from, turned
from trefliki.rules.options import Rules, packed
from trefliki.rules.rules import Position, has_won

Pawns = tuple[tuple[int, ...], ...]


def pawns_of(position: Position, rules: Rules) -> Pawns:
    """Each player's pawns by falling progress."""
    by_corner = turned(position.sides, -position.corner % CORNERS)
    return tuple(_progress(by_corner[seat], rules.pawns) for seat in rules.corners)


def corner_of(name: str, player: Any, rules: Rules) -> Corner:
    return rules.corners[whole_number(name, player, 0, rules.players - 1, PositionError)]


def sides_of(pawns: Any, rules: Rules, winner: Corner | None = None) -> Sides:
    """The sides from Treflik's corner on, if they are possible. Only `winner` may have won."""
    if pawns is None:
        return 0, 0, 0, 0
    by_corner = [0] * CORNERS
    by_player = _listed(pawns, rules.players, "pawns", "lists, one for each player")
    for player, corner in enumerate(rules.corners):
        side = _side(by_player[player], player, rules)
        if has_won(side, packed(rules)) and corner != winner:
            cure = "Leave a pawn outside the home"
            if winner is not None:
                cure += f", or for a finished game give {player} as the player"
            won = PositionError(f"Player {player} has already won. {cure}.")
            raise with_reason(won, "alreadyWon", player=player)
        for other, other_corner in enumerate(rules.corners[:player]):
            if shared := side & seen_from(by_corner[other_corner], corner - other_corner):
                raise _shared_square(player, other, index_of(lowest(shared)))
        by_corner[corner] = side
    return by_corner[0], by_corner[1], by_corner[2], by_corner[3]


def _progress(side: Side, pawns: int) -> tuple[int, ...]:
    rising = [YARD] * (pawns - side.bit_count())
    while side:
        rising.append(index_of(lowest(side)))
        side = without_lowest(side)
    return tuple(reversed(rising))


def _side(placed: Any, player: int, rules: Rules) -> Side:
    side = 0
    for value in _listed(placed, rules.pawns, f"Player {player}'s pawns", "progress values"):
        name = f"The progress of player {player}'s pawn"
        progress = whole_number(name, value, YARD, PATH_SQUARES - 1, PositionError)
        if progress == YARD:
            continue
        if side & (1 << progress):
            clash = PositionError(
                f"Player {player} has two pawns at progress {progress}. A square holds one pawn."
            )
            raise with_reason(clash, "twoPawns", player=player, progress=progress)
        side |= 1 << progress
    return side


def _shared_square(player: int, other: int, progress: int) -> PositionError:
    clash = PositionError(
        f"Player {player}'s pawn at progress {progress} shares its square with a pawn of "
        f"player {other}. A square holds one pawn."
    )
    return with_reason(clash, "sharedSquare", player=player, other=other, progress=progress)


def _listed(values: Any, length: int, name: str, items: str) -> list[Any]:
    is_list = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping)
    is_scalar_array = getattr(values, "shape", None) == ()
    listed = list(values) if is_list and not is_scalar_array else []
    if len(listed) != length:
        raise PositionError(
            f"{name} must be {length} {items} (-1 is the yard), not {shown(values)}."
        )
    return listed
