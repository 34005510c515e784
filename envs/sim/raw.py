"""The raw game: commands in, observations out, on either clock."""

import random
import time
from collections.abc import Mapping, Sequence
from typing import Any, Self

from .._errors import SimError
from .client import EnvClient, connect_loop
from .commands import EnvCmd
from .config import read_config
from .manager import EnvManager
from .protocol import FLAG, STEP_SECONDS, Command, Observation
from .scenario import read_scenario

_POLL_SECONDS = 0.002


def captured(observation: Observation) -> bool:
    return any(unit["LX"] == FLAG and not unit["WH"] for unit in observation["blue"]["units"])


class Env:
    """Starts its simulator when it is made. A fault raises `SimError`, and the next reset starts another."""

    def __init__(self, config: Any = None, **settings: Any) -> None:
        self.config = config = read_config(config, settings)
        foreign = config.paced and bool(config.image_name or config.command)  # Only it can read its scenario.
        self._scenario = "" if foreign else read_scenario(config.scen_name, config.prefix).text
        self.manager = None if config.address else EnvManager(config)
        self.client: EnvClient | None = None
        self._playing, self._untouched = False, True
        self._steps, self._start_time = 0, 0.0
        self._connect(seed=0)

    def reset(self, seed: int | None = None) -> Observation:
        self._playing, self._steps = False, 0
        reusable = not self.config.paced or (self._untouched and seed is None)
        seed = random.SystemRandom().getrandbits(31) if seed is None else int(seed)
        client = self.client if self.client and reusable else self._connect(seed)
        self._untouched = False
        try:
            if self.config.paced:
                speed = EnvCmd.make_simulation("SPEED", "", self.config.sim_speed)
                client.take_action([speed, EnvCmd.make_simulation("PAUSE")])
                observation = client.get_observation()
            else:
                observation = client.reset(self._scenario, seed)
        except SimError:
            self.close()
            raise
        self._playing, self._start_time = True, observation["sim_time"]
        return observation

    def step(self, commands: Mapping[str, Sequence[Command]]) -> tuple[Observation, bool]:
        """Takes each player's commands under its name. Gives the state five seconds later, and `done`."""
        if not self._playing or self.client is None:
            raise RuntimeError("No game is under way. Call reset.")
        orders = [command for own in commands.values() for command in own]
        try:
            observation = (
                self._step_paced(self.client, orders) if self.config.paced else self.client.step(orders)
            )
        except SimError:
            self.close()
            raise
        self._steps += 1
        out_of_time = observation["sim_time"] - self._start_time >= self.config.max_game_time
        self._playing = not (
            self.decided(observation) or out_of_time or self._steps == self.config.max_game_len
        )
        return observation, not self._playing

    def decided(self, observation: Observation) -> bool:
        """Whether the game has terminated. Override it for a simulator with other rules."""
        return captured(observation) or not any(unit["WH"] for unit in observation["red"]["units"])

    def close(self) -> None:
        if self.client:
            self.client.close()
        self.client, self._playing = None, False
        if self.manager:
            self.manager.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self, seed: int) -> EnvClient:
        self.close()
        config = self.config
        try:
            if self.manager:
                self.manager.start(seed)
                self.client = self.manager.connect()
            else:
                host, _, port = config.address.rpartition(":")
                self.client = connect_loop(
                    int(port), host or "127.0.0.1", config.start_timeout, config.timeout, config.token
                )
        except BaseException:
            self.close()
            raise
        return self.client

    def _step_paced(self, client: EnvClient, orders: list[Command]) -> Observation:
        """The simulator runs on while the pause is on its way, so a step may last a little longer."""
        until = client.get_time() + STEP_SECONDS
        allowed = STEP_SECONDS / self.config.sim_speed + self.config.timeout
        client.take_action([*orders, EnvCmd.make_simulation("RESUME")])
        deadline = time.monotonic() + allowed
        while client.get_time() < until:
            if time.monotonic() > deadline:
                if self.decided(
                    last := client.get_observation()
                ):  # Some simulators stop the clock at the end.
                    return last
                raise SimError(
                    f"The simulator's clock did not gain {STEP_SECONDS} s within {allowed:g} real seconds."
                )
            time.sleep(_POLL_SECONDS)
        client.take_action([EnvCmd.make_simulation("PAUSE")])
        return client.get_observation()
