"""The window of `render_mode="human"`."""

import os
import sys
import weakref

import gymnasium as gym
import pygame

_SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
_WINDOWS: weakref.WeakSet[Window] = weakref.WeakSet()


class Window:
    """Shows pictures at a steady rate. Each environment has its own.

    Attributes:
        is_open: False once the viewer has closed it or pressed Escape, or if there is no screen.
    """

    def __init__(self, title: str, size: tuple[int, int]) -> None:
        self._title, self._size, self._clock = title, size, pygame.time.Clock()
        self._window: pygame.Window | None = None
        self.is_open = is_visible()
        if self.is_open:
            self._open()
        else:
            gym.logger.warn("there is no screen to open a window on: use render_mode='rgb_array'")

    def show(self, picture: pygame.Surface, fps: float) -> list[pygame.Event]:
        """Show a picture, and return the events since the last."""
        if not self.is_open:
            return []
        if self._window is None or not pygame.display.get_init():
            self._window = self._open()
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
        self._let_go()
        self.is_open = False

    def _open(self) -> pygame.Window:
        # Closing one of Gymnasium's environments quits pygame, which frees every window. To touch
        # one after that, even to collect it, can crash Python. So it is let go, and opened anew.
        self._let_go()
        pygame.display.init()
        pygame.register_quit(_let_all_go)
        self._window = pygame.Window(self._title, self._size)
        _WINDOWS.add(self)
        return self._window

    def _let_go(self) -> None:
        if self._window is not None and pygame.display.get_init():
            self._window.destroy()
        self._window = None


def _let_all_go() -> None:
    for window in _WINDOWS:
        window._let_go()


def is_visible() -> bool:
    """Whether a window would appear on a real screen."""
    if sys.platform == "linux" and os.environ.keys().isdisjoint(_SCREEN_VARIABLES):
        return False  # letting SDL find this out would print Wayland's complaints
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() != "offscreen"
