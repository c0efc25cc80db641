"""The four figures and the die. Each is drawn round the origin, and fits `PIECE_CELLS`."""

from trefliki.view.shapes import Point, Shape, box, mirrored, mixed, oval, star

PIECE_CELLS = 1.25
GREEN = "#2f9e5b"
GOLD = "#f5b82e"
RED = "#dc3b3b"
BLUE = "#3f8fe0"
COLOURS = (GREEN, GOLD, RED, BLUE)  # By corner.
INK = "#1b1f33"
SNOW = "#fffaf0"
NIGHT = "#12264a"
_SKIN = "#ffd2ad"
_ANTLER = "#c98f52"

_DIAGONAL = [(-1, 1), (1, -1)]
_OTHER_DIAGONAL = [(-1, -1), (1, 1)]
_PIPS = {
    1: [(0, 0)],
    2: _DIAGONAL,
    3: [*_DIAGONAL, (0, 0)],
    4: [*_DIAGONAL, *_OTHER_DIAGONAL],
    5: [*_DIAGONAL, *_OTHER_DIAGONAL, (0, 0)],
    6: [*_DIAGONAL, *_OTHER_DIAGONAL, (-1, 0), (1, 0)],
}


def figure(corner: int) -> list[Shape]:
    """A character's pawn. The outlines differ, so nobody has to tell them apart by colour."""
    return (_fir, _star, _santa, _reindeer)[corner]()


def die(face: int) -> list[Shape]:
    pips = [Shape(oval(0.19 * x, 0.19 * y, 0.068), INK) for x, y in _PIPS[face]]
    return [
        Shape(box(0, 0.02, 0.38, 0.39, 0.13), "#c9bfae", INK),
        Shape(box(0, -0.005, 0.355, 0.345, 0.11), "#ffffff"),
        *pips,
    ]


def fir_outline() -> list[Point]:
    half = [(0, -0.46), (0.24, -0.16), (0.15, -0.16), (0.35, 0.1), (0.25, 0.1), (0.45, 0.35)]
    return half + mirrored(half)


def _fir() -> list[Shape]:
    return [
        Shape(box(0, 0.39, 0.09, 0.08, 0.02), "#8a5a33", INK),
        Shape(fir_outline(), GREEN, INK),
        Shape(oval(-0.24, 0.27, 0.045), RED),
        Shape(oval(0.24, 0.27, 0.045), GOLD),
        Shape(oval(0.03, -0.23, 0.04), SNOW),
        Shape(star(0, -0.45, 0.135, 0.065), GOLD, INK, 0.025),
        *_face(0.02),
    ]


def _star() -> list[Shape]:
    bow = [(0, -0.27), (0.19, -0.38), (0.21, -0.27), (0.19, -0.17)]
    return [
        Shape(star(0, 0.02, 0.52, 0.29), GOLD, INK),
        Shape(oval(-0.175, 0.08, 0.05), "#f58a5b"),
        Shape(oval(0.175, 0.08, 0.05), "#f58a5b"),
        Shape(bow + mirrored(bow), RED, INK, 0.025),
        Shape(oval(0, -0.27, 0.045), RED, INK, 0.025),
        *_face(0.02),
    ]


def _santa() -> list[Shape]:
    hat = [
        (-0.32, -0.1),
        (-0.24, -0.36),
        (-0.06, -0.52),
        (0.16, -0.53),
        (0.4, -0.35),
        (0.24, -0.34),
    ]
    return [
        Shape(box(0, 0.3, 0.39, 0.17, 0.15), RED, INK),
        Shape(oval(0, 0.12, 0.28, 0.29), SNOW, INK),
        Shape(oval(0, 0.01, 0.2, 0.13), _SKIN),
        Shape([*hat, (0.32, -0.1)], RED, INK),
        Shape(box(0, -0.13, 0.35, 0.065, 0.06), SNOW, INK, 0.03),
        Shape(oval(0.42, -0.33, 0.08), SNOW, INK, 0.03),
        *_eyes(0.02),
        Shape(oval(0, 0.1, 0.05), "#ef8a72"),
        Shape(_smile(0.2), None, INK, 0.025),
    ]


def _reindeer() -> list[Shape]:
    beams = [
        [(0.12, -0.15), (0.24, -0.34), (0.22, -0.53)],
        [(0.24, -0.34), (0.39, -0.38), (0.45, -0.5)],
    ]
    antlers = [*beams, *map(mirrored, beams)]
    ear = [(0.2, -0.13), (0.36, -0.2), (0.48, -0.16), (0.39, -0.03), (0.24, 0)]
    return [
        *(Shape(antler, None, INK, 0.125) for antler in antlers),
        *(Shape(antler, None, _ANTLER, 0.065) for antler in antlers),
        Shape(ear, BLUE, INK),
        Shape(mirrored(ear), BLUE, INK),
        Shape(oval(0, 0.11, 0.3, 0.35), BLUE, INK),
        Shape(oval(0, 0.27, 0.21, 0.16), mixed(BLUE, SNOW, 0.75)),
        *_eyes(0.01),
        Shape(oval(0, 0.21, 0.1), RED, INK, 0.025),
        Shape(oval(-0.03, 0.18, 0.028), SNOW),
    ]


def _face(y: float) -> list[Shape]:
    return [*_eyes(y), Shape(_smile(y + 0.11), None, INK, 0.03)]


def _eyes(y: float) -> list[Shape]:
    return [Shape(oval(x, y, 0.034, 0.044), INK) for x in (-0.1, 0.1)]


def _smile(y: float) -> list[Point]:
    return [(-0.075, y), (-0.04, y + 0.035), (0, y + 0.045), (0.04, y + 0.035), (0.075, y)]
