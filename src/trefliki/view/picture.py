"""A game as an image. The board and the pieces are painted once, and a frame only pastes them."""

import io
from functools import cache, lru_cache

from PIL import Image, ImageDraw, ImageFont

from trefliki.game.game import Game
from trefliki.game.history import last_move
from trefliki.rules.options import CHARACTERS
from trefliki.view.geometry import CENTRE, pawn_cells, route, yard_centre
from trefliki.view.pieces import COLOURS, INK, NIGHT, PIECE_CELLS, SNOW, die, figure
from trefliki.view.scenery import BOARD_CELLS, RIBBON_DROP, scenery
from trefliki.view.shapes import Point, Shape, mixed, oval, painted, star
from trefliki.view.words import status, throw_words

CELL = 44
# Video encoders want both sides to be multiples of 16.
WIDTH = BOARD_CELLS * CELL
HEIGHT = WIDTH + 64
_GROUND = "#e9f1fc"
_CAPTION_LEFT = 72


def picture(game: Game, is_thrown: bool = True) -> Image.Image:
    """The board, the die, whose turn it is and the last move, as an RGB image."""
    rules = game.rules
    image = _empty_board(rules.corners).copy()
    if move := last_move(game.history):
        *passed, reached = route(move, rules)
        for cell in passed:
            _put(image, _footprint(rules.corners[move.player]), cell)
        _put(image, _halo(rules.corners[move.player], move.captured is not None), reached)
        image.paste(NIGHT, (_CAPTION_LEFT, WIDTH + 32), _lettering(throw_words(move, rules), 16))
    for corner, cells in zip(rules.corners, pawn_cells(game), strict=True):
        for cell in cells:
            _put(image, _figure(corner), cell)
    if not is_thrown:
        return image
    if game.die:
        _put(image, _die(game.die), CENTRE)
    mover = _figure(rules.corners[game.player])
    image.paste(mover, (10, WIDTH + 2), mover)
    image.paste(INK, (_CAPTION_LEFT, WIDTH + 2), _lettering(status(game), 23))
    return image


def png(game: Game) -> bytes:
    buffer = io.BytesIO()
    picture(game).save(buffer, "PNG")
    return buffer.getvalue()


def _put(image: Image.Image, sprite: Image.Image, cell: Point) -> None:
    image.paste(sprite, _top_left(sprite, cell), sprite)


def _top_left(sprite: Image.Image, cell: Point) -> tuple[int, int]:
    x = WIDTH / 2 + CELL * (cell[0] - CENTRE[0])
    y = WIDTH / 2 + CELL * (cell[1] - CENTRE[1])
    return round(x) - sprite.width // 2, round(y) - sprite.height // 2


@cache
def _empty_board(corners: tuple[int, ...]) -> Image.Image:
    image = Image.new("RGB", (WIDTH, HEIGHT), _GROUND)
    _put(image, painted(scenery(corners), BOARD_CELLS, CELL), CENTRE)
    for corner in corners:
        x, y = yard_centre(corner)
        name = _lettering(CHARACTERS[corner], 17)
        image.paste(INK, _top_left(name, (x, y + RIBBON_DROP)), name)
    return image


@cache
def _figure(corner: int) -> Image.Image:
    return painted(figure(corner), PIECE_CELLS, CELL)


@cache
def _die(face: int) -> Image.Image:
    return painted(die(face), PIECE_CELLS, CELL)


@cache
def _footprint(corner: int) -> Image.Image:
    return painted([Shape(oval(0, 0, 0.12), COLOURS[corner], INK, 0.025)], PIECE_CELLS, CELL)


@cache
def _halo(corner: int, capture: bool) -> Image.Image:
    outline = star(0, 0, 0.72, 0.5, 12) if capture else oval(0, 0, 0.52)
    colour = COLOURS[corner]
    return painted([Shape(outline, mixed(colour, SNOW, 0.7), colour, 0.07)], 1.6, CELL)


@lru_cache(maxsize=256)
def _lettering(text: str, size: int) -> Image.Image:
    """A mask of a line in the font that Pillow carries. That has no ł, so the bar is drawn here."""
    font = _font(size)
    plain = text.replace("ł", "l")
    mask = Image.new("L", (round(font.getlength(plain)) + 2, round(1.3 * size)))
    ImageDraw.Draw(mask).text((1, 0), plain, 255, font)
    if "ł" in text:
        stem = 1 + font.getlength(plain[: text.index("ł")]) + font.getlength("l") / 2
        bar = painted([Shape([(-0.14, 0.11), (0.14, -0.11)], None, INK, 0.07)], 1, size)
        mask.paste(255, (round(stem - size / 2), round(0.13 * size)), bar)
    return mask


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
