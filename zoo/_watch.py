"""`zoo watch`: shows an agent playing, as a GIF or in a window. A language model shows its completions."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from common.env import Env
from common.errors import UsageError
from common.runner import Request, Stream, advance, derive, open_env, play, seeded_globals

_MOST_FRAMES = 500  # A longer show keeps every second frame, then every fourth, and so on.
_LONGEST_SIDE = 640
_TINY, _ENLARGED = 64, 240  # A picture with shorter sides than the first grows to about the second.
_NEEDS = 'It must take render_mode="rgb_array", and its render() must then return an image.'


def rendering_env(request: Request, window: bool = False) -> Env:
    if not _has_screen():
        os.environ.setdefault("MUJOCO_GL", "egl")
    # Without a driver, pygame looks for a screen and complains. With "dummy", highway-env draws nothing.
    if not window and os.environ.get("SDL_VIDEODRIVER", "dummy") == "dummy":
        os.environ["SDL_VIDEODRIVER"] = "offscreen"
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    try:
        return open_env(
            request.with_settings(env_args=request.config.env_args | {"render_mode": "rgb_array"})
        )
    except UsageError as error:
        if "render_mode" not in str(error):
            raise
    return open_env(request)  # Its render() may give a picture without being asked to.


def frames(env: Env, agent: Any, seed: int, episodes: int) -> Iterator[np.ndarray]:
    """Plays the final evaluation's first episodes, and prints the reward of each."""
    with seeded_globals(seed, Stream.FINAL):
        for episode in range(episodes):
            steps = -1  # The first frame is the reset's.
            for _ in play(env, agent, advance(derive(seed, Stream.FINAL), episode)):
                steps += 1
                yield _frame(env)
            print(f"Episode {episode + 1}: reward {env.tracker.score:.4g} in {steps:,} steps")


def save_gif(pictures: Iterator[np.ndarray], fps: float, path: Path) -> None:
    kept: list[Image.Image] = []
    stride = max(1, int(np.ceil(fps / 50)))  # Viewers slow a faster GIF down.
    for number, picture in enumerate(pictures):
        if number % stride == 0:
            kept.append(_small(picture))
            if len(kept) > _MOST_FRAMES:
                kept, stride = kept[::2], 2 * stride
    durations = [round(1000 * stride / fps)] * len(kept) + [1000]  # It rests on the last frame.
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        kept[0].save(
            path, "GIF", save_all=True, append_images=[*kept[1:], _small(picture)], duration=durations, loop=0
        )
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def show_window(pictures: Any, fps: float, title: str) -> None:
    if not _has_screen() and "SDL_VIDEODRIVER" not in os.environ:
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


def _has_screen() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _frame(env: Env) -> np.ndarray:
    try:
        frame = np.asarray(env.render())
    except NotImplementedError:
        frame = np.zeros(0)
    except Exception as error:
        if not type(env.raw.unwrapped).__module__.startswith("gymnasium.envs.mujoco"):
            raise
        raise UsageError(
            f"MuJoCo cannot draw here ({error!r:.100}). Without a screen it needs EGL (Debian: apt "
            "install libegl1 libgl1-mesa-dri), or OSMesa (libosmesa6) with MUJOCO_GL=osmesa."
        ) from None
    if frame.ndim != 3 or frame.shape[2] not in (3, 4):
        raise UsageError(f"{env.name} draws no picture. {_NEEDS}")
    if frame.dtype.kind == "f" and frame.max() <= 1:  # As MinAtar draws.
        frame = frame * 255
    zoom = _ENLARGED // side if (side := max(frame.shape[:2])) < _TINY else 1
    return frame[..., :3].astype(np.uint8).repeat(zoom, axis=0).repeat(zoom, axis=1)


def _small(picture: np.ndarray) -> Image.Image:
    image = Image.fromarray(picture)
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return image.quantize(method=Image.Quantize.FASTOCTREE)
