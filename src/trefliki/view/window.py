"""The window of `render_mode="human"`."""

import os

from PIL import Image

from trefliki.errors import ArgumentError, MissingExtraError

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame


class Window:
    """One window among any others of the process. Closed by its user, it lets the game run on."""

    def __init__(self, size: tuple[int, int], frames_a_second: int) -> None:
        if not hasattr(pygame, "Window"):
            raise MissingExtraError(
                'render_mode="human" needs pygame-ce, and another pygame has taken its place. '
                'Run: pip uninstall pygame pygame-ce && pip install "trefliki[human]"'
            )
        self._size = size
        self._frames_a_second = frames_a_second
        self._clock = pygame.time.Clock()
        self._window: pygame.Window | None = None
        self._is_dismissed = False

    def show(self, image: Image.Image) -> None:
        if self._is_dismissed:
            return
        window = self._opened()
        if _was_closed(window):
            self.close()
            self._is_dismissed = True
            return

        frame = pygame.image.frombuffer(image.tobytes(), image.size, "RGB")
        window.get_surface().blit(frame, (0, 0))
        window.flip()
        self._clock.tick(self._frames_a_second)

    def close(self) -> None:
        if self._window is not None and pygame.display.get_init():
            self._window.destroy()
        self._window = None

    def _opened(self) -> "pygame.Window":
        if self._window is not None and pygame.display.get_init():
            return self._window
        try:
            pygame.display.init()
            self._window = pygame.Window("Trefliki", self._size)
        except pygame.error as problem:
            raise ArgumentError(
                f'Cannot open a window: {problem}. With no screen, use render_mode="rgb_array".'
            ) from None
        # Another environment's `pygame.quit()` takes every window with it.
        pygame.register_quit(self.close)
        return self._window


def _was_closed(window: "pygame.Window") -> bool:
    """Empties the queue of events, but for the closings of other environments' windows."""
    closings = pygame.event.get(pygame.WINDOWCLOSE)
    pygame.event.clear()
    for closing in closings:
        if closing.window is not None and closing.window is not window:
            pygame.event.post(closing)
    return any(closing.window is window for closing in closings)
