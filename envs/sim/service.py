"""What a client can call: the protocol's three calls, and two more for lock-step."""

import functools
import json
import threading
import time

import rpyc

from .game import Game
from .protocol import STEP_SECONDS, Command
from .scenario import MAX_BYTES, parse_scenario

_FASTEST = 100_000
_NOBODY = {"sim_time": 0, "red": {"units": [], "qb": []}, "blue": {"units": [], "qb": []}}
_parse_scenario = functools.lru_cache(maxsize=4)(parse_scenario)


class Match:
    """A game with a clock that follows real time. It starts paused, and catches up whenever it is asked."""

    def __init__(self, game: Game | None) -> None:
        self.game = game  # None until a scenario is opened.
        self._lock = threading.Lock()
        self._speed, self._running = 1.0, False
        self._asked, self._owed = time.monotonic(), 0.0

    def state(self) -> str:
        with self._lock:
            self._catch_up()
            return json.dumps(self.game.observation() if self.game else _NOBODY, separators=(",", ":"))

    def time(self) -> int:
        with self._lock:
            self._catch_up()
            return self.game.time if self.game else 0

    def obey(self, text: str, then_advance: int = 0) -> None:
        commands = json.loads(text)
        if not isinstance(commands, list) or not all(isinstance(command, dict) for command in commands):
            raise ValueError("Commands come as a JSON list of objects.")
        if self.game is None:
            raise ValueError("No scenario has been started.")
        with self._lock:
            self._catch_up()
            for command in commands:
                (self._set_clock if command.get("maintype") == "simulation" else self.game.order)(command)
            self.game.advance(then_advance)

    def _set_clock(self, command: Command) -> None:
        order, speed = command.get("order_name"), command.get("speed_num")
        if order in ("RESUME", "PAUSE"):
            self._running = order == "RESUME"
        elif order == "SPEED" and isinstance(speed, int | float) and 0 < speed <= _FASTEST:
            self._speed = speed
        else:
            raise ValueError(f"The clock takes RESUME, PAUSE, or SPEED above 0 and up to {_FASTEST:,}.")

    def _catch_up(self) -> None:
        now = time.monotonic()
        if self._running and self.game:
            seconds, self._owed = divmod(self._owed + (now - self._asked) * self._speed, 1)
            self.game.advance(int(seconds))
        self._asked = now


class ProtocolService(rpyc.Service):
    """One for each connection. They share the server's match."""

    def __init__(self, match: Match) -> None:
        self._match = match

    def exposed_get_state(self) -> dict[str, str]:
        return {"json_data": self._match.state()}

    def exposed_get_time(self) -> dict[str, float]:
        return {"json_data": self._match.time()}

    def exposed_take_action(self, text: str) -> None:
        self._match.obey(text)


class LockStepService(ProtocolService):
    """Text in and text out: reading a remote dict costs further round trips."""

    def exposed_reset(self, scenario: str, seed: int) -> str:
        """Gives this connection a game of its own."""
        if type(scenario) is not str or len(scenario) > MAX_BYTES or type(seed) is not int:
            raise ValueError("reset takes a scenario's text and a whole number.")
        self._match = Match(Game(_parse_scenario(scenario), seed))
        return self._match.state()

    def exposed_step(self, text: str) -> str:
        self._match.obey(text, then_advance=STEP_SECONDS)
        return self._match.state()
