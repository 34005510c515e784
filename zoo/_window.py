"""`zoo watch --window`."""

import os
from contextlib import closing
from typing import Any

from common.errors import UsageError
from common.runner import has_screen


def show_window(pictures: Any, fps: float, title: str) -> None:
    if not has_screen() and "SDL_VIDEODRIVER" not in os.environ:
        raise UsageError("There is no screen for a window. Leave --window out to get a GIF.")
    import pygame

    window, clock = None, pygame.time.Clock()
    try:
        with closing(pictures):
            for picture in pictures:
                surface = pygame.surfarray.make_surface(picture.swapaxes(0, 1))
                if window is None:
                    pygame.display.init()
                    pygame.display.set_caption(title)
                    window = pygame.display.set_mode(surface.get_size())
                window.blit(surface, (0, 0))
                pygame.display.flip()
                clock.tick(fps)
                if any(event.type == pygame.QUIT for event in pygame.event.get()):
                    break
    except pygame.error as error:
        raise UsageError(f"Cannot open a window ({error}). Leave --window out to get a GIF.") from None
    finally:
        pygame.display.quit()
