"""Draws a map of characters, and a path across it, as text or as a picture."""

from collections.abc import Sequence

import numpy as np

Cell = tuple[int, int]  # Row from the top, column from the left.

COLOURS = {
    "#": (70, 70, 78),  # wall
    ".": (240, 240, 240),  # floor
    "+": (215, 215, 215),  # doorway
    "S": (86, 180, 233),  # start
    "F": (0, 158, 115),  # finish
    "D": (0, 158, 115),  # door
    "K": (240, 200, 50),  # key
    "C": (120, 60, 20),  # cliff
}
AGENT_COLOUR = (213, 94, 0)


def draw(mode: str | None, layout: Sequence[str], path: Sequence[Cell]) -> str | np.ndarray | None:
    """The map, with the agent at the end of its path."""
    if mode == "ansi":
        return _text(layout, path)
    if mode == "rgb_array":
        return _picture(layout, path)
    return None


def _text(layout: Sequence[str], path: Sequence[Cell]) -> str:
    rows = [list(row) for row in layout]
    for row, column in path:
        if rows[row][column] == ".":
            rows[row][column] = "*"
    rows[path[-1][0]][path[-1][1]] = "@"
    return "".join("".join(row) + "\n" for row in rows)


def _picture(layout: Sequence[str], path: Sequence[Cell]) -> np.ndarray:
    from PIL import Image, ImageDraw

    size = max(6, min(48, 576 // max(len(layout), len(layout[0]))))
    cells = np.array([[COLOURS[character] for character in row] for row in layout], dtype=np.uint8)
    pixels = cells.repeat(size, axis=0).repeat(size, axis=1)
    pixels[::size] = pixels[:, ::size] = 170
    image = Image.fromarray(pixels)
    pen = ImageDraw.Draw(image)
    centres = [((column + 0.5) * size, (row + 0.5) * size) for row, column in path]
    pen.line(centres, fill=AGENT_COLOUR, width=max(1, size // 12))
    (x, y), radius = centres[-1], 0.3 * size
    pen.ellipse((x - radius, y - radius, x + radius, y + radius), fill=AGENT_COLOUR)
    return np.array(image)
