"""Starts, stops and restarts one simulator."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self

from .._errors import SimError
from .client import EnvClient, connect_loop
from .config import read_config
from .protocol import CONTROL_PORT, RPC_PORT, TOKEN_VARIABLE, greeting
from .scenario import find_scenario

_LOOPBACK = "127.0.0.1"
_CONTAINER_PORTS = 6100
_MOST_INSTANCES = 100
_STOP_SECONDS = 25  # For the keeper, which may be waiting for Docker.


class _Taken(SimError):
    """The instance's port, or its container's name, is in use."""


class EnvManager:
    """The bundled server as a subprocess; or, with `image_name`, a container; or, with `command`, a program.

    What it starts ends when this process does, however that happens. It takes the settings of `EnvConfig`.
    """

    def __init__(self, config: Any = None, **settings: Any) -> None:
        self.config = read_config(config, settings)
        self.port = 0  # Of rpyc, on loopback, once started.
        self.process: subprocess.Popen[bytes] | None = None
        self._log: IO[bytes] | None = None

    def start(self, seed: int = 0) -> None:
        self.stop()
        config = self.config
        numbers = range(_MOST_INSTANCES) if config.server_host is None else [config.server_host]
        for number in numbers:
            try:
                self._start(number, seed)
                return
            except BaseException as error:
                self.stop()
                if not isinstance(error, _Taken) or number == numbers[-1]:
                    raise

    def restart(self, seed: int = 0) -> None:
        self.start(seed)

    def connect(self) -> EnvClient:
        """A client, once the game is ready."""
        config = self.config
        deadline = time.monotonic() + config.start_timeout
        while config.image_name and not self._open_scenario():
            if time.monotonic() >= deadline:
                raise SimError(
                    f"The container's control socket did not open within {config.start_timeout:g} s."
                )
            time.sleep(0.1)
        return connect_loop(
            self.port, _LOOPBACK, config.start_timeout, config.timeout, config.token, self._check_alive
        )

    def stop(self) -> None:
        process, self.process = self.process, None
        if process is None:
            return
        assert process.stdin and process.stdout and self._log
        process.stdin.close()
        if not (self.config.image_name or self.config.command):
            process.kill()  # It holds nothing worth saving, and may be frozen.
        # A keeper that is still waiting for `docker run` removes its container once that returns.
        if process.stdout.closed or not self.config.image_name:
            try:
                process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
        self._log.close()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _start(self, number: int, seed: int) -> None:
        config = self.config
        base = config.server_port or (_CONTAINER_PORTS if config.image_name else 0)
        self.port = base and base + 10 * number
        if config.image_name:
            words = ["keeper", "container", *self._docker_run(number)]
        elif config.command:
            self.port = _free_port(self.port)
            values = {"port": self.port, "scenario": config.scenario_path, "seed": seed}
            words = ["keeper", "program"]
            words += [
                re.sub(r"\{(port|scenario|seed)\}", lambda hole: str(values[hole[1]]), str(word))
                for word in config.command
            ]
        else:
            scenario = find_scenario(config.scen_name, config.prefix)
            words = ["server", "--managed", f"--port={self.port}", f"--scenario={scenario}", f"--seed={seed}"]

        # The child must find this very package, and no other `envs` that lies in the current folder.
        search = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (`stop` closes it.)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"envs.sim.{words[0]}", *words[1:]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {TOKEN_VARIABLE: config.token, "PYTHONPATH": search},
            process_group=0
            if os.name == "posix"
            else None,  # Ctrl-C is for the trainer, which may want to save.
        )
        news = self._first_line()
        if "error" in news:
            raise (_Taken if news.get("taken") else SimError)(f"The simulator did not start. {news['error']}")
        self.port = news.get("port", self.port)

    def _docker_run(self, number: int) -> list[str]:
        words = ["docker", "run", "--detach", "--rm", "--name", f"env_{number}"]
        for offset, inside in enumerate((RPC_PORT, CONTROL_PORT)):
            words += ["--publish", f"{_LOOPBACK}:{self.port + offset}:{inside}"]
        for volume in self.config.volume_list:
            words += ["--volume", volume if isinstance(volume, str) else ":".join(map(str, volume))]
        if self.config.token:  # By name alone, so that it stays out of the list of processes.
            words += ["--env", TOKEN_VARIABLE]
        return [*words, self.config.image_name]

    def _open_scenario(self) -> bool:
        config = self.config
        try:
            with socket.create_connection((_LOOPBACK, self.port + 1), config.timeout) as control:
                control.sendall(greeting(config.token) if config.token else b"")
                control.sendall(f"OPEN*{config.scenario_path}*mainserv\n".encode())
                # Docker accepts a connection even before the program inside listens, and then drops it.
                control.settimeout(0.2)
                with suppress(TimeoutError):
                    if control.recv(1024) == b"":
                        return False
                control.sendall(b"START\n")
        except OSError:
            return False
        return True

    def _first_line(self) -> dict[str, Any]:
        process, lines = self.process, []

        def read() -> None:
            assert process and process.stdout
            with process.stdout:
                lines.append(process.stdout.readline())

        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        reader.join(self.config.start_timeout)
        if not lines:
            raise SimError(f"The simulator did not start within {self.config.start_timeout:g} s.")
        return json.loads(lines[0]) if lines[0] else {"error": self._last_words()}

    def _check_alive(self) -> None:
        if self.process is None or self.process.poll() is not None:
            raise SimError(f"The simulator is not running. {self._last_words()}")

    def _last_words(self) -> str:
        if self._log is None or self._log.closed:
            return ""
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 400))
        return " ".join(self._log.read().decode(errors="replace").split())


def _free_port(wanted: int) -> int:
    """That port, or for 0 any, if nothing listens there now."""
    try:
        with socket.create_server((_LOOPBACK, wanted)) as probe:
            return probe.getsockname()[1]
    except (OSError, OverflowError) as error:
        raise _Taken(f"The simulator did not start. Cannot listen on {_LOOPBACK}:{wanted}: {error}") from None
