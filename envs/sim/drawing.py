"""The field from above. Guards that red cannot see are pale."""

import numpy as np

from .protocol import GUARD, Observation
from .scenario import Scenario

_PIXELS = 480
_RED, _BLUE, _PALE, _FLAG, _OUT = (213, 94, 0), (0, 114, 178), (175, 205, 228), (0, 158, 115), (90, 90, 90)


def draw(scenario: Scenario, history: list[Observation]) -> np.ndarray:
    from PIL import Image, ImageDraw

    scale = _PIXELS / max(scenario.size)
    image = Image.new(
        "RGB",
        (max(1, round(scale * scenario.size[0])), max(1, round(scale * scenario.size[1]))),
        (246, 246, 246),
    )
    pen = ImageDraw.Draw(image)

    def pixel(x: float, y: float) -> tuple[float, float]:
        return scale * x, image.height - scale * y

    now = history[-1]
    seen = {unit["ID"] for unit in now["red"]["qb"]}
    pen.circle(pixel(*scenario.flag), scale * scenario.capture_range, fill=_FLAG)
    guards = [unit for unit in now["blue"]["units"] if unit["LX"] == GUARD]
    for unit, guard in zip(guards, scenario.blue, strict=False):
        place, colour = pixel(unit["X"], unit["Y"]), _BLUE if unit["ID"] in seen else _PALE
        pen.circle(place, scale * guard.sensor_range, outline=colour)
        pen.circle(place, 7, fill=colour)
    for index, (unit, runner) in enumerate(zip(now["red"]["units"], scenario.red, strict=True)):
        path = [pixel(then["red"]["units"][index]["X"], then["red"]["units"][index]["Y"]) for then in history]
        pen.line(path, fill=_RED, width=2)
        pen.circle(path[-1], 7, fill=_RED if unit["WH"] else _OUT)
        if unit["WH"]:
            pen.circle(path[-1], scale * runner.sensor_range, outline=_RED)
    pen.text((6, 4), f"{now['sim_time']:g} s", fill=_OUT)
    return np.array(image)
