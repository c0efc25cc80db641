"""Games as an SVG picture, which is the kind that code written for Pgx saves."""

import math

from trefliki.game.state import State
from trefliki.jax.conversion import arrays_of
from trefliki.jax.rules import Position
from trefliki.rules.options import Rules
from trefliki.view.geometry import CENTRE, pawn_cells
from trefliki.view.pieces import COLOURS, die, figure
from trefliki.view.scenery import BOARD_CELLS, scenery
from trefliki.view.shapes import Point, Shape, oval, svg

_MOST_GAMES = 16


def drawing(position: Position, rules: Rules) -> str:
    """The boards in a square, row by row."""
    pawns, movers, dice, _ = arrays_of(position, rules)
    games = min(len(pawns), _MOST_GAMES)
    columns = math.ceil(math.sqrt(games))
    middle = (columns - 1) / 2
    shapes = []
    for game in range(games):
        row, column = divmod(game, columns)
        board = _board(State(rules, pawns[game], movers[game]), dice[game])
        shapes += _moved(board, (BOARD_CELLS * (column - middle), BOARD_CELLS * (row - middle)))
    return svg(shapes, BOARD_CELLS * columns)


def _board(turn: State, face: int) -> list[Shape]:
    """In the middle lies the die, on the colour of whose turn it is."""
    corners = turn.rules.corners
    shapes = [*scenery(corners), Shape(oval(0, 0, 0.55), COLOURS[corners[turn.player]])]
    if face:
        shapes += die(face)
    for corner, cells in zip(corners, pawn_cells(turn), strict=True):
        for x, y in cells:
            shapes += _moved(figure(corner), (x - CENTRE[0], y - CENTRE[1]))
    return shapes


def _moved(shapes: list[Shape], by: Point) -> list[Shape]:
    right, down = by
    return [
        shape._replace(points=[(x + right, y + down) for x, y in shape.points]) for shape in shapes
    ]
