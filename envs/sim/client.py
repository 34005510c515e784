"""Talks to one simulator over rpyc. Every call has a deadline."""

import json
import math
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import rpyc

from .._errors import BadInput, SimError
from .protocol import RPYC_CONFIG, Command, Observation, greeting, read_observation

_RETRY_SECONDS = 0.05


class _Socket(socket.socket):
    def recv(self, *arguments: Any) -> bytes:
        try:
            return super().recv(*arguments)
        except TimeoutError:  # rpyc would try again for ever, if the server froze while answering.
            raise ConnectionError("no answer") from None


class EnvClient:
    """A `SimError` closes the connection: a call that timed out may still run, so none is repeated."""

    def __init__(self, host: str, port: int, timeout: float = 10.0, token: str = "") -> None:
        self.host, self.port, self.timeout, self._token = host, port, timeout, token
        self._socket: socket.socket | None = None
        self._connection: Any = None
        self._methods: dict[str, Any] = {}

    def connect_server(self) -> None:
        self.close()
        with self._faults():
            self._socket = _Socket(
                fileno=socket.create_connection((self.host, self.port), self.timeout).detach()
            )
            self._socket.settimeout(self.timeout)
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._token:
                self._socket.sendall(greeting(self._token))
            config = RPYC_CONFIG | {"sync_request_timeout": self.timeout}
            self._connection = rpyc.connect_stream(rpyc.SocketStream(self._socket), config=config)

    def get_observation(self) -> Observation:
        with self._faults():
            return read_observation(self._method("get_state")()["json_data"])

    def get_time(self) -> float:
        """The simulated time, in seconds."""
        with self._faults():
            seconds = float(self._method("get_time")()["json_data"])
            if not math.isfinite(seconds):
                raise SimError(f"The simulator sent the time {seconds}.")
            return seconds

    def take_action(self, commands: Sequence[Command]) -> None:
        text = _to_text(commands)
        with self._faults():
            self._method("take_action")(text)

    def reset(self, scenario: str, seed: int) -> Observation:
        """Lock-step only: a new game, from a scenario's JSON text."""
        with self._faults():
            return read_observation(self._method("reset")(scenario, seed))

    def step(self, commands: Sequence[Command]) -> Observation:
        """Lock-step only: the commands, exactly five simulated seconds, and the state, in one call."""
        text = _to_text(commands)
        with self._faults():
            return read_observation(self._method("step")(text))

    def close(self) -> None:
        if self._socket is not None:
            with suppress(OSError):  # First, so that rpyc does not wait to say goodbye.
                self._socket.shutdown(socket.SHUT_RDWR)
            with suppress(Exception):
                self._connection.close()
            self._socket.close()
        self._socket, self._connection, self._methods = None, None, {}

    def _method(self, name: str) -> Any:
        if self._connection is None:
            raise SimError("The client is not connected. Call connect_server.")
        if name not in self._methods:  # Each look-up is a round trip.
            self._methods[name] = getattr(self._connection.root, name)
        return self._methods[name]

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.close()
            if isinstance(error, SimError):
                raise
            reason = f"{type(error).__name__}: {str(error).partition(chr(10))[0]:.200}"
            if isinstance(error, TimeoutError | rpyc.AsyncResultTimeout):
                reason = f"no answer within {self.timeout:g} s"
            raise SimError(f"The simulator at {self.host}:{self.port} failed ({reason}).") from None


def _to_text(commands: Sequence[Command]) -> str:
    try:
        return json.dumps(list(commands), default=lambda number: number.item())  # numpy's numbers.
    except (TypeError, AttributeError):
        raise BadInput(f"Commands may hold only text and numbers. Got {commands!r:.100}.") from None


def connect_loop(
    port: int,
    host: str = "127.0.0.1",
    deadline: float = 30.0,
    timeout: float = 10.0,
    token: str = "",
    check_alive: Callable[[], None] = lambda: None,
) -> EnvClient:
    """Tries until red has units, for up to `deadline` seconds. `check_alive` may raise to end the wait."""
    end = time.monotonic() + deadline
    while True:
        client = EnvClient(host, port, min(timeout, deadline), token)
        try:
            client.connect_server()
            if client.get_observation()["red"]["units"]:
                return client
            reason = "Red has no units."
        except SimError as error:
            reason = str(error)
        client.close()
        check_alive()
        if time.monotonic() >= end:
            raise SimError(f"No game was ready on {host}:{port} within {deadline:g} s. {reason}")
        time.sleep(_RETRY_SECONDS)
