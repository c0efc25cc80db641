"""The window of `render_mode="human"`."""

import os

from PIL import Image

from trefliki.errors import ArgumentError

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame


class Window:
    """One window among any others of the process. Closed by its user, it lets the game run on."""

    def __init__(self, size: tuple[int, int], frames_a_second: int) -> None:
        try:
            pygame.display.init()
            self._window: pygame.Window | None = pygame.Window("Trefliki", size)
        except pygame.error as problem:
            raise ArgumentError(
                f'Cannot open a window: {problem}. With no screen, use render_mode="rgb_array".'
            ) from None
        self._clock, self._frames_a_second = pygame.time.Clock(), frames_a_second

    def show(self, image: Image.Image) -> None:
        if self._window is None:
            return
        closings = pygame.event.get(pygame.WINDOWCLOSE)
        pygame.event.clear()
        for closing in closings:
            if closing.window is self._window:
                self.close()
                return
            if closing.window is not None:
                pygame.event.post(closing)  # It is for another environment's window.
        frame = pygame.image.frombytes(image.tobytes(), image.size, "RGB")
        self._window.get_surface().blit(frame, (0, 0))
        self._window.flip()
        self._clock.tick(self._frames_a_second)

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
            self._window = None
