"""The window of `render_mode="human"`."""

import os
import sys
import weakref

import pygame

_SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
_WINDOWS: weakref.WeakSet[Window] = weakref.WeakSet()


class Window:
    """Shows pictures at a steady rate. Each environment has its own.

    Attributes:
        is_open: False once the viewer has closed it or pressed Escape.
    """

    def __init__(self, title: str, size: tuple[int, int]) -> None:
        pygame.display.init()
        self._window = pygame.Window(title, size)
        self._clock = pygame.time.Clock()
        self.is_open = True
        _WINDOWS.add(self)

    def show(self, picture: pygame.Surface, fps: float) -> list[pygame.Event]:
        """Show a picture, and return the events since the last."""
        if not pygame.display.get_init():  # someone has called pygame.quit()
            self.is_open = False
            return []
        self._window.get_surface().blit(picture)
        self._window.flip()
        self._clock.tick(fps)
        events = pygame.event.get()
        for event in events:
            escape = event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE
            if escape or event.type in (pygame.WINDOWCLOSE, pygame.QUIT):
                # All windows share one queue, so the event may be another's.
                meant = getattr(event, "window", None)
                for window in list(_WINDOWS):
                    if meant is None or meant is window._window:
                        window.close()
        return events

    def close(self) -> None:
        if self.is_open and pygame.display.get_init():
            self._window.destroy()
        self.is_open = False


def is_visible() -> bool:
    """Whether a window would appear on a real screen."""
    if sys.platform == "linux" and os.environ.keys().isdisjoint(_SCREEN_VARIABLES):
        return False  # letting SDL find this out would print Wayland's complaints
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() != "offscreen"
