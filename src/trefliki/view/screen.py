"""The render modes of the environments. Nothing that draws is imported until it is needed."""

import itertools
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from trefliki.errors import ArgumentError
from trefliki.game.game import Game
from trefliki.game.record import Record
from trefliki.inputs.messages import unknown
from trefliki.system.extras import require

if TYPE_CHECKING:
    from trefliki.view.window import Window

RENDER_MODES = ("ansi", "rgb_array", "human")
RENDER_FPS = 4


class Screen:
    """Shows games in one of `RENDER_MODES`. A copy opens a window of its own when it needs one."""

    def __init__(self, render_mode: str) -> None:
        if not isinstance(render_mode, str) or render_mode not in RENDER_MODES:
            raise ArgumentError(unknown("render_mode", render_mode, RENDER_MODES))
        if render_mode == "human":
            require("human", 'render_mode="human"')
        self.render_mode = render_mode
        self._frames_shown = 0  # Of the game that it follows.
        self._window: Window | None = None

    def render(self, game: Game) -> str | NDArray[np.uint8] | None:
        if self.render_mode == "ansi":
            from trefliki.view.text import board_text

            return board_text(game).plain

        from trefliki.view.picture import picture

        image = picture(game)
        if self.render_mode == "rgb_array":
            return np.array(image)
        if self._window is None:
            from trefliki.view.window import Window

            self._window = Window(image.size, RENDER_FPS)
        self._window.show(image)
        return None

    def follow(self, game: Game, is_new: bool = False) -> None:
        """A window gets a frame for each move since the last call, the opponents' too."""
        if self.render_mode != "human":
            return
        if is_new:
            self._frames_shown = 0
        for moment in itertools.islice(Record.of(game).replay(), self._frames_shown, None):
            self.render(moment)
            self._frames_shown += 1

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.render_mode,)


def notebook_picture(game: Game) -> bytes:
    from trefliki.view.picture import png

    return png(game)
