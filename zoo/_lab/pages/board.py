"""A grid with its values and arrows, as SVG. It holds numbers and the zoo's own marks, and no user's text."""

import numpy as np

from envs._drawing import AGENT_COLOUR, COLOURS, Cell

from ..work.stepping import Frame

SIDE = 60  # Of a cell.
# A value of 0 is pale. A positive one is blue and a negative one purple, the deeper the larger it is.
_PALE, _POSITIVE, _NEGATIVE = np.array([240, 243, 247]), np.array([12, 100, 165]), np.array([110, 70, 150])
_TURNS = {"↑": 0, "→": 90, "↓": 180, "←": 270}
_NAMES = {"F": "finish", "C": "", "#": ""}


def draw(frame: Frame) -> str:
    sizes = [abs(value) for value in frame.values.values() if np.isfinite(value) and value] or [1]
    cells = []
    for cell in np.ndindex(len(frame.layout), len(frame.layout[0])):
        value = np.nan_to_num(frame.values.get((cell[0], cell[1]), 0))
        depth = np.interp(abs(value), [min(sizes), max(sizes) + 1e-12], [0.2, 1]) if value else 0
        cells.append(_cell(frame, (cell[0], cell[1]), depth, _POSITIVE if value > 0 else _NEGATIVE))
    outlines = [
        f'<rect x="{column * SIDE + 1.5}" y="{row * SIDE + 1.5}" width="{SIDE - 3}" height="{SIDE - 3}" '
        'rx="5" fill="none" stroke="#E69F00" stroke-width="2.5"/>'
        for row, column in frame.changed
    ]
    return "".join([*cells, *outlines, _agent(frame)])


def _cell(frame: Frame, cell: Cell, depth: float, hue: np.ndarray) -> str:
    row, column = cell
    mark = frame.layout[row][column]
    fill = COLOURS[mark] if mark in _NAMES else (_PALE + depth * (hue - _PALE)).astype(int)
    ink = "#fff" if depth > 0.6 or mark in _NAMES else "#1c2430"
    parts = [f'<rect x="1" y="1" width="{SIDE - 2}" height="{SIDE - 2}" rx="5" fill="{_rgb(fill)}"/>']
    if mark in _NAMES:
        parts.append(_text(30, 34, _NAMES[mark], 12, "middle"))
    else:
        parts.append(f'<g opacity="0.65">{_text(5, 12, row * len(frame.layout[0]) + column, 8, "start")}</g>')
        parts.append(_text(55, 12, {"S": "start", "^": "wind", ".": ""}.get(mark, mark), 8, "end"))
    if cell in frame.values:
        parts.append(_text(30, 54, f"{frame.values[cell]:z.3g}".replace("-", "−"), 11, "middle"))
    arrows = frame.arrows.get(cell, "")
    shape = "M0 9V-9M-5-4L0-9L5-4" if len(arrows) == 1 else "M0 0V-10M-3-7L0-10L3-7"
    parts += [
        f'<path class="arrow" d="{shape}" transform="translate(30 28) rotate({_TURNS[arrow]})" fill="none" '
        f'stroke="{ink}" stroke-width="{2 if len(arrows) == 1 else 1.2}" stroke-linecap="round"/>'
        for arrow in arrows
    ]
    kind = "wall" if mark == "#" else "cell"
    place = f"translate({column * SIDE} {row * SIDE})"
    return f'<g class="{kind}" transform="{place}" fill="{ink}">{"".join(parts)}</g>'


def _agent(frame: Frame) -> str:
    (x, y), (from_x, from_y) = (
        (column * SIDE + 30, row * SIDE + 28) for row, column in (frame.agent, frame.came_from or frame.agent)
    )
    colour = _rgb(AGENT_COLOUR)
    return (
        f'<path d="M{from_x} {from_y}L{x} {y}" stroke="{colour}" stroke-width="5" opacity="0.45"/>'
        f'<circle cx="{x}" cy="{y}" r="12" fill="{colour}" stroke="#fff" stroke-width="2"/>'
    )


def _text(x: int, y: int, content: object, size: int, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" font-size="{size}" text-anchor="{anchor}">{content}</text>'


def _rgb(colour: tuple[int, ...] | np.ndarray) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour)
