"""The board in characters. A pawn is its character's letter and the action that moves it."""

from rich.text import Text

from trefliki.game.game import Game
from trefliki.game.history import last_move
from trefliki.rules.options import CHARACTERS
from trefliki.view.geometry import CENTRE, HOMES, PATHS, SIDE, TRACK, YARDS, Cell, pawn_cells
from trefliki.view.words import status, throw_words

LETTERS = "TKMR"  # Treflik has the T, so Treflinka takes her K.
STYLES = ("green", "yellow", "red", "bright_blue")
_ARROWS = ">v<^"
_CELL_WIDTH = 4
_EMPTY_SQUARE = (".", "")


def board_text(game: Game, is_thrown: bool = True) -> Text:
    """The board, the last move and whose turn it is. `.plain` is the same without colours."""
    marks = _marks(game)
    if not is_thrown:
        marks[CENTRE] = ("[ ] ", "")

    lines = [_names(game, 0, 1)]
    for row in range(SIDE):
        cells = (marks.get((column, row), ("", "")) for column in range(SIDE))
        lines.append(Text.assemble(*((mark.center(_CELL_WIDTH), style) for mark, style in cells)))
    lines.append(_names(game, 3, 2))
    if move := last_move(game.history):
        lines.append(Text(throw_words(move, game.rules)))
    if is_thrown:
        lines.append(Text(status(game), STYLES[game.rules.corners[game.player]]))
    for line in lines:
        line.rstrip()
    return Text("\n").join(lines)


def _marks(game: Game) -> dict[Cell, tuple[str, str]]:
    """The text and the style of each cell that is not blank."""
    marks = dict.fromkeys(TRACK, _EMPTY_SQUARE)
    for corner, cells in zip(game.rules.corners, pawn_cells(game), strict=True):
        style = STYLES[corner]
        marks |= dict.fromkeys(YARDS[corner], ("_", style))
        marks |= dict.fromkeys(HOMES[corner], ("o", style))
        start = PATHS[corner][0]
        if marks[start] == _EMPTY_SQUARE:
            marks[start] = (_ARROWS[corner], style)
        for action, cell in enumerate(cells):
            marks[cell] = (f"{LETTERS[corner]}{action}", f"bold reverse {style}")
    marks[CENTRE] = (f"[{game.die or '*'}] ", "bold")
    return marks


def _names(game: Game, left: int, right: int) -> Text:
    def name(corner: int) -> tuple[str, str]:
        shown = CHARACTERS[corner] if corner in game.rules.corners else ""
        return shown.center(4 * _CELL_WIDTH), STYLES[corner]

    return Text.assemble(name(left), " " * 3 * _CELL_WIDTH, name(right))
