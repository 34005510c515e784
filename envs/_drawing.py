"""Draws a map with a path across it, a few bars or a board, as text or as a picture."""

from collections.abc import Mapping, Sequence
from typing import Any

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
    "^": (205, 225, 240),  # wind
    "A": (240, 200, 50),  # a cell that the agent jumps from
    "a": (248, 234, 175),  # and the one where it lands
    "B": (204, 121, 167),
    "b": (238, 208, 225),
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
        if rows[row][column] in ".^":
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


def draw_bars(
    mode: str | None, bars: Mapping[str, float], marked: int | None, low: float, high: float
) -> str | np.ndarray | None:
    """A bar from 0 for each label, on a scale from `low` to `high`. `marked` numbers the red one."""
    if mode == "ansi":
        return "".join(
            f"{'@' if number == marked else ' '} {label}: {value:.3g}\n"
            for number, (label, value) in enumerate(bars.items())
        )
    if mode != "rgb_array":
        return None
    from PIL import Image, ImageDraw

    height = max(1, min(32, 576 // len(bars)))
    image = Image.new("RGB", (512, height * len(bars) + 16), "white")
    pen = ImageDraw.Draw(image)
    for number, (label, value) in enumerate(bars.items()):
        top, bottom = 8 + number * height, 8 + (number + 0.8) * height
        left, right = sorted(150 + 350 * (x - low) / (high - low) for x in (0, value))
        pen.rectangle((150, top, 500, bottom), COLOURS["."])
        pen.rectangle((left, top, right, bottom), AGENT_COLOUR if number == marked else COLOURS["S"])
        if height >= 16:
            pen.text((8, top + 0.4 * height - 8), f"{label}: {value:.3g}", "black", font_size=14)
    return np.array(image)


def draw_cells(kinds: Sequence[Sequence[str]], labels: Sequence[Any]) -> np.ndarray:
    """A grid with a label in each cell. A kind is a key of `COLOURS`, or "@" for the agent's colour."""
    from PIL import Image, ImageDraw

    size = max(12, min(80, 640 // max(len(kinds), len(kinds[0]))))
    image = Image.new("RGB", (size * len(kinds[0]), size * len(kinds)))
    pen = ImageDraw.Draw(image)
    for (row, column), kind in np.ndenumerate(np.array(kinds)):
        x, y = column * size, row * size
        pen.rectangle((x, y, x + size, y + size), COLOURS.get(kind, AGENT_COLOUR), "white", 1 + size // 40)
        pen.text(
            (x + size / 2, y + size / 2), str(labels[row][column]), "black", anchor="mm", font_size=0.6 * size
        )
    return np.array(image)


def draw_text(text: str) -> np.ndarray:
    """A picture of a fixed size, with each character in a cell of its own, as in a terminal."""
    from PIL import Image, ImageDraw

    image = Image.new("RGB", (640, 400), "white")
    pen = ImageDraw.Draw(image)
    lines = [line[at : at + 60] for line in text.splitlines() for at in range(0, len(line) or 1, 60)]
    for row, line in enumerate(lines):
        for column, character in enumerate(line):
            pen.text((20 + 10 * column, 20 + 20 * row), character, "black", anchor="mm", font_size=14)
    return np.array(image)
