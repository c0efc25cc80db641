"""The outlines that all the artwork is made of, in cells, and their two ways onto a screen."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw

Point = tuple[float, float]
_OVERSAMPLING = 3  # Pillow draws hard edges, so it draws large and the result is shrunk.


class Shape(NamedTuple):
    """A filled outline, or a line if there is no fill. Colours are #rrggbb."""

    points: Sequence[Point]
    fill: str | None
    edge: str | None = None
    width: float = 0.035


def around(x: float, y: float, radius: float, turns: float) -> Point:
    """The point that a clock's hand reaches after `turns` from twelve."""
    return x + radius * math.sin(math.tau * turns), y - radius * math.cos(math.tau * turns)


def oval(x: float, y: float, across: float, down: float | None = None) -> list[Point]:
    corners = 10 + round(48 * math.sqrt(across))
    circle = (around(0, 0, 1, corner / corners) for corner in range(corners))
    return [(x + across * right, y + (down or across) * below) for right, below in circle]


def star(x: float, y: float, outer: float, inner: float, rays: int = 5) -> list[Point]:
    return [around(x, y, inner if tip % 2 else outer, tip / rays / 2) for tip in range(2 * rays)]


def box(x: float, y: float, across: float, down: float, rounding: float) -> list[Point]:
    """A rectangle with round corners, by its centre and half of each side."""
    across -= rounding
    down -= rounding
    return [
        around(x + right * across, y + below * down, rounding, (quarter + step / 6) / 4)
        for quarter, (right, below) in enumerate(((1, -1), (1, 1), (-1, 1), (-1, -1)))
        for step in range(7)
    ]


def mirrored(points: Sequence[Point]) -> list[Point]:
    return [(-x, y) for x, y in reversed(points)]


def placed(shapes: Iterable[Shape], x: float, y: float, scale: float = 1) -> list[Shape]:
    return [
        Shape([(x + scale * a, y + scale * b) for a, b in points], fill, edge, scale * width)
        for points, fill, edge, width in shapes
    ]


def mixed(colour: str, other: str, share: float) -> str:
    """`colour` with a share of `other` stirred in."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(own + share * (added - own)) for own, added in pairs).hex()


def painted(shapes: Iterable[Shape], cells: float, cell_pixels: int) -> Image.Image:
    """A square RGBA image, `cells` wide, with the origin in its middle."""
    size = round(cells * cell_pixels)
    image = Image.new("RGBA", (size * _OVERSAMPLING,) * 2)
    pen = ImageDraw.Draw(image)
    scale = cell_pixels * _OVERSAMPLING
    middle = image.width / 2
    for points, fill, edge, width in shapes:
        pixels = [(middle + scale * x, middle + scale * y) for x, y in points]
        if fill:
            pen.polygon(pixels, fill)
            pixels.append(pixels[0])
        if edge:
            radius = scale * width / 2
            pen.line(pixels, edge, round(2 * radius))
            for x, y in pixels:
                pen.ellipse((x - radius + 0.5, y - radius + 0.5, x + radius, y + radius), edge)
    return image.reduce(_OVERSAMPLING)


def svg(shapes: Iterable[Shape], cells: float) -> str:
    """The same square as `painted`, for a browser."""
    corner = -cells / 2
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{corner} {corner} {cells} {cells}" '
        f'stroke-linejoin="round" stroke-linecap="round">{"".join(map(_svg_path, shapes))}</svg>'
    )


def _svg_path(shape: Shape) -> str:
    points = " ".join(f"{x:.3f},{y:.3f}" for x, y in shape.points)
    closing = "Z" if shape.fill else ""
    return (
        f'<path d="M{points}{closing}" fill="{shape.fill or "none"}" '
        f'stroke="{shape.edge or "none"}" stroke-width="{shape.width:.3f}"/>'
    )
