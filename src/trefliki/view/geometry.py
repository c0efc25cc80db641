"""Where the squares lie. The text, the picture and the page all place their pawns by this.

A *cell* is a column and a row of an 11 by 11 grid, counted from the top left. Treflik's quarter is
written out, and the others are the same quarter turned clockwise.
"""

from trefliki.game.game import Game
from trefliki.game.history import Throw
from trefliki.game.state import State
from trefliki.rules.board import CORNER_GAP, CORNERS, TRACK_SQUARES, YARD
from trefliki.rules.options import Rules

Cell = tuple[int, int]

SIDE = 11
CENTRE = (5, 5)
_QUARTER = ((0, 4), (1, 4), (2, 4), (3, 4), (4, 4), (4, 3), (4, 2), (4, 1), (4, 0), (5, 0))
_HOME = ((1, 5), (2, 5), (3, 5), (4, 5))
_YARD = ((1, 1), (2, 1), (1, 2), (2, 2))


def _turned(cells: tuple[Cell, ...], corner: int) -> tuple[Cell, ...]:
    for _ in range(corner):
        cells = tuple((SIDE - 1 - row, column) for column, row in cells)
    return cells


TRACK = tuple(cell for corner in range(CORNERS) for cell in _turned(_QUARTER, corner))
HOMES = tuple(_turned(_HOME, corner) for corner in range(CORNERS))
YARDS = tuple(_turned(_YARD, corner) for corner in range(CORNERS))
# For each corner, the cell of each progress value.
PATHS = tuple(
    TRACK[CORNER_GAP * corner :] + TRACK[: CORNER_GAP * corner] + HOMES[corner]
    for corner in range(CORNERS)
)


def yard_centre(corner: int) -> tuple[float, float]:
    columns, rows = zip(*YARDS[corner], strict=True)
    return sum(columns) / len(columns), sum(rows) / len(rows)


def place_of(progress: int) -> tuple[str, int]:
    """What people call a square: its area, and its number there. The home counts from 1."""
    if progress >= TRACK_SQUARES:
        return "home", progress - TRACK_SQUARES + 1
    if progress == YARD:
        return "yard", progress
    return "start" if progress == 0 else "track", progress


def pawn_cells(game: Game | State) -> list[list[Cell]]:
    """The cell of each pawn, in the order of `Game.pawns`."""
    return [
        [_cell(corner, progress, action) for action, progress in enumerate(pawns)]
        for corner, pawns in zip(game.rules.corners, game.pawns, strict=True)
    ]


def route(throw: Throw, rules: Rules) -> list[Cell]:
    """The cells of a move, from the one it leaves to the one it reaches; empty for no move."""
    if throw.action is None or throw.source is None or throw.target is None:
        return []
    corner = rules.corners[throw.player]
    return [_cell(corner, step, throw.action) for step in range(throw.source, throw.target + 1)]


def _cell(corner: int, progress: int, action: int) -> Cell:
    return YARDS[corner][action] if progress == YARD else PATHS[corner][progress]
