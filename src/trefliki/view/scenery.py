"""The empty board: a winter night, with a bauble for each yard and the first star in the middle."""

import math
import random

from trefliki.rules.board import CORNERS
from trefliki.view.geometry import CENTRE, HOMES, PATHS, SIDE, TRACK, YARDS, yard_centre
from trefliki.view.pieces import COLOURS, GOLD, NIGHT, SNOW, fir_outline
from trefliki.view.shapes import Shape, around, box, mirrored, mixed, oval, placed, star

BOARD_CELLS = SIDE + 1  # Half a cell of margin all round.
RIBBON_DROP = 1.5  # From the middle of a yard down to its character's name.
_LEFT = -1
_RIGHT = SIDE
_BAUBLE = 1.58
_FROST = "#a9c1e4"
_PINE = "#1d6b4a"


def scenery(corners: tuple[int, ...]) -> list[Shape]:
    """The board round the origin, with the yards of `corners` open."""
    shapes = [*_sky(), *_drifts()]
    for corner in range(CORNERS):
        shapes += placed(_bauble(corner, corner in corners), *yard_centre(corner))
        if corner in corners:
            pale = mixed(COLOURS[corner], SNOW, 0.55)
            shapes += [Shape(oval(*cell, 0.4), pale) for cell in YARDS[corner]]
    shapes += [*_garland(), *_squares()]
    return placed(shapes, -CENTRE[0], -CENTRE[1])


def _sky() -> list[Shape]:
    shapes = [Shape(box(*CENTRE, BOARD_CELLS / 2, BOARD_CELLS / 2, 0), NIGHT)]
    for ring in range(1, 7):
        shapes.append(Shape(oval(*CENTRE, 6.6 - 0.85 * ring), mixed(NIGHT, "#3566b0", ring / 11)))
    weather = random.Random(24)
    for _ in range(170):
        x, y = weather.uniform(_LEFT, _RIGHT), weather.uniform(_LEFT, _RIGHT)
        shapes.append(Shape(oval(x, y, weather.uniform(0.012, 0.04)), _FROST))
    for x, y in (
        (-0.45, 3.1),
        (10.45, 3.1),
        (-0.45, 6.95),
        (10.45, 6.95),
        (3.1, 0.05),
        (6.9, 0.05),
    ):
        shapes += placed(_snowflake(_FROST), x, y, 0.24)
    return shapes


def _snowflake(colour: str) -> list[Shape]:
    lines = []
    for arm in range(6):
        fork = around(0, 0, 0.58, arm / 6)
        lines.append([(0, 0), around(0, 0, 1, arm / 6)])
        lines.append([around(*fork, 0.3, arm / 6 - 0.14), fork, around(*fork, 0.3, arm / 6 + 0.14)])
    return [Shape(line, None, colour, 0.1) for line in lines]


def _drifts() -> list[Shape]:
    def drift(top: float, phase: float, colour: str) -> Shape:
        crest = [(x / 8, top + 0.11 * math.sin(x / 7 + phase)) for x in range(-8, 89)]
        return Shape([*crest, (_RIGHT, _RIGHT), (_LEFT, _RIGHT)], colour)

    shapes = [drift(10.42, 2.5, _FROST)]
    for x, size in (
        (-0.62, 1.1),
        (-0.15, 0.7),
        (3.15, 0.8),
        (6.85, 0.8),
        (10.15, 0.7),
        (10.62, 1.1),
    ):
        shapes += placed([Shape(fir_outline(), _PINE)], x, 10.68 - 0.35 * size, size)
    return [*shapes, drift(10.68, 0, "#e9f1fc")]


def _garland() -> list[Shape]:
    def swag(x: float) -> tuple[float, float]:
        return x, -0.92 + 0.2 * abs(math.sin(math.pi * (x - 1.5) / 1.75))

    shapes = [
        Shape(star(*swag(tuft / 8), 0.2, 0.09, 7), mixed(_PINE, COLOURS[0], tuft % 3 / 3))
        for tuft in range(-8, 89)
    ]
    for light in range(-5, 22):
        x, y = swag(1.5 + (light + 0.5) * 0.4375)
        shapes.append(Shape(oval(x, y + 0.06, 0.06, 0.075), (GOLD, COLOURS[2], SNOW)[light % 3]))
    return shapes


def _bauble(corner: int, seated: bool) -> list[Shape]:
    colour = COLOURS[corner] if seated else mixed(COLOURS[corner], NIGHT, 0.45)
    dark = mixed(colour, NIGHT, 0.5)
    shapes = [
        Shape([(0, -2.4), (0, -_BAUBLE)], None, GOLD),
        Shape(box(0, -_BAUBLE - 0.07, 0.25, 0.15, 0.05), "#e2c57c", "#8a6d2b", 0.03),
        Shape(oval(0, 0, _BAUBLE), colour, dark, 0.05),
        *(Shape(oval(*around(0, 0, 1.42, dot / 28), 0.04), SNOW) for dot in range(28)),
    ]
    if not seated:
        return shapes + placed(_snowflake(mixed(colour, SNOW, 0.6)), 0, 0, 0.95)
    tail = [(1, -0.15), (1.62, -0.15), (1.45, 0.1), (1.62, 0.35), (1, 0.35)]
    ribbon = [
        Shape(tail, "#d9cbb0", dark, 0.03),
        Shape(mirrored(tail), "#d9cbb0", dark, 0.03),
        Shape(box(0, 0, 1.15, 0.27, 0.06), SNOW, dark, 0.03),
    ]
    window = Shape(oval(0, 0, 1.26), mixed(colour, SNOW, 0.86))
    return [*shapes, window, *placed(ribbon, 0, RIBBON_DROP)]


def _squares() -> list[Shape]:
    shapes = [Shape([*TRACK, TRACK[0]], None, GOLD, 0.1)]
    for colour, path, home in zip(COLOURS, PATHS, HOMES, strict=True):
        shapes.append(Shape([path[-len(home) - 1], home[-1]], None, colour, 0.2))
    shapes += [Shape(oval(x, y + 0.05, 0.43), mixed(NIGHT, "#000000", 0.3)) for x, y in TRACK]
    shapes += [Shape(oval(*cell, 0.42), SNOW, _FROST) for cell in TRACK]
    for corner, (colour, path, home) in enumerate(zip(COLOURS, PATHS, HOMES, strict=True)):
        pale = mixed(colour, SNOW, 0.62)
        arrow = [around(*path[0], 0.22, (corner + 1) / 4 + tip / 3) for tip in range(3)]
        shapes += [Shape(oval(*path[0], 0.41), pale, colour, 0.08), Shape(arrow, colour, colour)]
        for cell in home:
            shapes.append(Shape(box(*cell, 0.39, 0.39, 0.13), pale, colour, 0.08))
            shapes.append(Shape(star(*cell, 0.2, 0.09), mixed(colour, SNOW, 0.25)))
    return [*shapes, Shape(star(*CENTRE, 0.56, 0.24, 8), GOLD, SNOW, 0.025)]
