"""The window of `render_mode="human"`."""

import os
from typing import Any

from PIL import Image

from trefliki.errors import ArgumentError

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame

_SEVERAL_WINDOWS = hasattr(pygame, "Window")  # pygame-ce has them, and upstream pygame has one.


class Window:
    """One window among any others of the process. Closed by its user, it lets the game run on."""

    def __init__(self, size: tuple[int, int], frames_a_second: int) -> None:
        self._size, self._frames_a_second = size, frames_a_second
        self._window: Any = None
        self._dismissed, self._clock = False, pygame.time.Clock()

    def show(self, image: Image.Image) -> None:
        if self._dismissed:
            return
        if self._window is None or not pygame.display.get_init():
            self._open()
        closings = pygame.event.get(pygame.WINDOWCLOSE)
        pygame.event.clear()
        for closing in closings:
            if not _SEVERAL_WINDOWS or closing.window is self._window:
                self.close()
                self._dismissed = True
                return
            if closing.window is not None:
                pygame.event.post(closing)  # It is for another environment's window.
        frame = pygame.image.frombuffer(image.tobytes(), image.size, "RGB")
        if (
            not _SEVERAL_WINDOWS
            and getattr(pygame.display.get_surface(), "get_size", tuple)() != self._size
        ):
            self._open()
        self._window.get_surface().blit(frame, (0, 0))
        self._window.flip()
        self._clock.tick(self._frames_a_second)

    def close(self) -> None:
        if self._window is not None and pygame.display.get_init():
            self._window.destroy() if _SEVERAL_WINDOWS else pygame.display.quit()
        self._window = None

    def _open(self) -> None:
        try:
            pygame.display.init()
            if _SEVERAL_WINDOWS:
                self._window = pygame.Window("Trefliki", self._size)
            else:
                pygame.display.set_mode(self._size)
                pygame.display.set_caption("Trefliki")
                self._window = pygame.display
        except pygame.error as problem:
            raise ArgumentError(
                f'Cannot open a window: {problem}. With no screen, use render_mode="rgb_array".'
            ) from None
        # Another environment's `pygame.quit()` takes every window with it.
        pygame.register_quit(self.close)
