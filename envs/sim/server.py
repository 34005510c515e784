"""The capture-the-flag server: python -m envs.sim.server"""

import argparse
import errno
import hmac
import ipaddress
import logging
import os
import socket
import sys
import threading
from contextlib import suppress
from functools import partial
from typing import Any

from rpyc.utils.authenticators import AuthenticationError
from rpyc.utils.helpers import classpartial
from rpyc.utils.server import ThreadedServer

from .._errors import BadInput
from .game import Game
from .lifeline import tell_manager, wait_for_end
from .protocol import RPC_PORT, RPYC_CONFIG, TOKEN_VARIABLE, greeting
from .scenario import read_scenario
from .service import LockStepService, Match

_GREETING_SECONDS = 5
_LONGEST_LINE = 4096


def admit(token: str, connection: socket.socket) -> tuple[socket.socket, None]:
    """A client without the token gets nothing, not even an answer."""
    if token:
        expected, received = greeting(token), b""
        connection.settimeout(_GREETING_SECONDS)
        with suppress(OSError):
            while len(received) < len(expected) and (more := connection.recv(len(expected) - len(received))):
                received += more
        if not hmac.compare_digest(received, expected):
            raise AuthenticationError
        connection.settimeout(None)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection, None


def serve_control(listener: socket.socket, token: str, match: Match, seed: int) -> None:
    """Takes `OPEN*<scenario>*mainserv` and then `START`, on one connection or two."""
    scenario = None
    while True:
        connection, _ = listener.accept()
        with (
            connection,
            suppress(AuthenticationError, OSError),
            admit(token, connection)[0].makefile("rb") as lines,
        ):
            connection.settimeout(_GREETING_SECONDS)
            while line := lines.readline(_LONGEST_LINE).decode(errors="replace").rstrip("\r\n"):
                try:
                    if line.startswith("OPEN*") and line.endswith("*mainserv"):
                        scenario = read_scenario(line.removeprefix("OPEN*").removesuffix("*mainserv"))
                    elif line == "START" and scenario:
                        match.game = Game(scenario, seed)
                except BadInput as error:
                    print(f"error: {error}", file=sys.stderr, flush=True)


def _read_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m envs.sim.server", description="The capture-the-flag server."
    )
    parser.add_argument(
        "--scenario", default="patrol", help="a bundled one, or a JSON file (default: patrol)"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--host", default="127.0.0.1", help="any address but loopback needs a token")
    parser.add_argument("--port", type=int, default=RPC_PORT, help=f"0: any free one (default: {RPC_PORT})")
    parser.add_argument(
        "--control-port", type=int, help="wait there to be told the scenario, as in a container"
    )
    parser.add_argument(
        "--token", default=os.environ.get(TOKEN_VARIABLE, ""), help=f"default: ${TOKEN_VARIABLE}"
    )
    parser.add_argument("--managed", action="store_true", help="end when standard input closes")
    return parser.parse_args()


def _listen(flags: argparse.Namespace) -> Any:
    host = "127.0.0.1" if flags.host == "localhost" else flags.host
    try:
        address = ipaddress.IPv4Address(host)
    except ValueError:
        raise BadInput(f"--host must be an IPv4 address, not {host!r}.") from None
    if not address.is_loopback and not flags.token:
        raise BadInput(
            f"Anyone who can reach {host} could drive this server. Set {TOKEN_VARIABLE} to a secret."
        )
    match = Match(Game(read_scenario(flags.scenario), flags.seed) if flags.control_port is None else None)
    quiet = logging.Logger("envs.sim.server", logging.CRITICAL)
    server = ThreadedServer(
        classpartial(LockStepService, match),
        hostname=host,
        port=flags.port,
        authenticator=partial(admit, flags.token),
        protocol_config=RPYC_CONFIG | {"include_local_traceback": False},
        logger=quiet,
    )
    server.listener.listen()
    if flags.control_port is not None:
        arguments = (socket.create_server((host, flags.control_port)), flags.token, match, flags.seed)
        threading.Thread(target=serve_control, args=arguments, daemon=True).start()
    return server


def main() -> int:
    flags = _read_flags()
    try:
        server = _listen(flags)
    except (BadInput, OSError, OverflowError) as error:
        taken = getattr(error, "errno", None) == errno.EADDRINUSE
        message = (
            str(error)
            if isinstance(error, BadInput)
            else f"Cannot listen on {flags.host}:{flags.port}: {error}"
        )
        if flags.managed:
            tell_manager(error=message, taken=taken)
        print(f"error: {message}", file=sys.stderr)
        return 2
    if flags.managed:
        threading.Thread(target=server.start, daemon=True).start()
        tell_manager(port=server.port)
        wait_for_end()
        os._exit(0)  # Without waiting for the clients' threads.
    print(f"Listening on {server.host}:{server.port}. Ctrl-C stops it.", flush=True)
    server.start()
    return 0


if __name__ == "__main__":
    sys.exit(main())
