"""The artwork of the picture, as the SVG files that the page asks for."""

from collections.abc import Callable
from functools import cache, partial
from itertools import combinations

from trefliki.rules.board import CORNERS, SIX
from trefliki.view.pieces import PIECE_CELLS, die, figure
from trefliki.view.scenery import BOARD_CELLS, scenery
from trefliki.view.shapes import Shape, svg

# A board is named by the corners that play, such as board-02.
ART: dict[str, tuple[Callable[[], list[Shape]], float]] = {
    **{f"pawn-{corner}": (partial(figure, corner), PIECE_CELLS) for corner in range(CORNERS)},
    **{f"die-{face}": (partial(die, face), PIECE_CELLS) for face in range(1, SIX + 1)},
    **{
        f"board-{''.join(map(str, corners))}": (partial(scenery, corners), BOARD_CELLS)
        for seated in range(CORNERS + 1)
        for corners in combinations(range(CORNERS), seated)
    },
}


@cache
def drawing(name: str) -> str:
    shapes, cells = ART[name]
    return svg(shapes(), cells)
