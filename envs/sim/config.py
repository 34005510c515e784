"""The settings of one simulator instance."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from .._errors import BadInput
from .protocol import TOKEN_VARIABLE


@dataclass(frozen=True)
class EnvConfig:
    server_host: int | None = None  # the instance's number; unset: the first that is free
    server_port: int | None = (
        None  # instance n has this port + 10·n; unset: any free one, or 6100 for containers
    )
    scen_name: str = "patrol"  # a bundled scenario or a file; for another simulator, whatever it takes
    prefix: str = ""  # the folder that scen_name lies in
    image_name: str = ""  # runs this Docker image
    volume_list: Sequence[Any] = ()  # its mounts: "here:there", or pairs
    command: Sequence[str] = ()  # runs this program; {port}, {scenario} and {seed} in its words are filled in
    address: str = ""  # host:port of a bundled server that is already running
    clock: str = ""  # "lock-step" or "paced"; unset: lock-step with the bundled server
    max_game_len: int | None = None  # the game is truncated after this many steps
    max_game_time: float = 7200  # or this many simulated seconds
    sim_speed: float = 20  # simulated seconds per real second, when paced
    timeout: float = 10  # real seconds for an answer
    start_timeout: float = 30  # real seconds for the server to start
    token: str = field(default_factory=lambda: os.environ.get(TOKEN_VARIABLE, ""), repr=False)

    def __post_init__(self) -> None:
        for name in ("max_game_time", "sim_speed", "timeout", "start_timeout"):
            self._need(name, "a number above 0", lambda x: type(x) in (int, float) and 0 < x < math.inf)
        self._need(
            "max_game_len", "a whole number above 0", lambda x: x is None or (type(x) is int and x > 0)
        )
        self._need(
            "server_host", "the instance's number, from 0", lambda x: x is None or (type(x) is int and x >= 0)
        )
        self._need(
            "server_port",
            "a port",
            lambda x: x is None or (type(x) is int and 0 < x + 10 * (self.server_host or 0) < 65535),
        )
        self._need("clock", "lock-step or paced", lambda x: x in ("", "lock-step", "paced"))
        self._need(
            "address",
            "host:port",
            lambda x: not x or (isinstance(x, str) and x.rpartition(":")[2].isdecimal()),
        )
        self._need(
            "image_name", "an image's name", lambda x: not x or (isinstance(x, str) and not x.startswith("-"))
        )
        for name in ("command", "volume_list"):
            self._need(name, "a list", lambda x: isinstance(x, list | tuple))
        if sum(map(bool, (self.image_name, self.command, self.address))) > 1:
            raise BadInput("Give only one of image_name, command and address.")
        if self.address and self.paced:
            raise BadInput("A paced reset restarts the server, so it cannot be used with address.")
        if self.image_name and any(mark in self.scenario_path for mark in "*\r\n"):
            raise BadInput("A container's control socket cannot take a scenario name with * or a line break.")

    @property
    def paced(self) -> bool:
        return self.clock == "paced" or (not self.clock and bool(self.image_name or self.command))

    @property
    def scenario_path(self) -> str:
        return os.path.join(self.prefix, self.scen_name)  # noqa: PTH118  (Path would tidy a foreign name.)

    def _need(self, name: str, what: str, holds: Any) -> None:
        if not holds(getattr(self, name)):
            raise BadInput(f"{name} must be {what}, not {getattr(self, name)!r:.60}.")


def read_config(config: Any, settings: Mapping[str, Any]) -> EnvConfig:
    """From an `EnvConfig`, a dict or any object with such attributes, with `settings` on top."""
    names = [each.name for each in fields(EnvConfig)]
    given = (
        config
        if isinstance(config, Mapping)
        else {name: getattr(config, name) for name in names if hasattr(config, name)}
    )
    given = {name: value for name, value in {**given, **settings}.items() if value is not None}
    for name in given:
        if name not in names:
            raise BadInput(f"The simulator has no setting {name!r}. It has: {', '.join(names)}.")
    given |= {name: str(given[name]) for name in ("scen_name", "prefix") if name in given}
    return EnvConfig(**given)
