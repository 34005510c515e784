"""Starts the lab, and ends it with all its processes."""

import os
import secrets
import socket
import threading
import webbrowser
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from common.errors import UsageError
from common.runner import Algorithm, deferred_interrupts

from .lab import Lab

_HOST, _USUAL_PORT = "127.0.0.1", 8765


def serve(own: list[Algorithm], port: int | None, out: Path, open_browser: bool) -> None:
    with ExitStack() as stack:
        stack.enter_context(deferred_interrupts(at_once=True))  # SIGTERM then ends it as Ctrl-C does.
        listener = stack.enter_context(_listen(port))
        lab = Lab(own, out)
        try:
            with closing(lab):
                _run(lab, listener, open_browser)
        except KeyboardInterrupt as interrupt:
            if commands := lab.trainings.resume_commands():
                interrupt.add_note("\n".join(["To go on with the unfinished runs:", *commands]))
            raise


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((_HOST, _USUAL_PORT))
    try:
        return socket.create_server((_HOST, port or 0))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise UsageError(f"Cannot listen on port {port}: {cause}. Choose another --port.") from None


def _run(lab: Lab, listener: socket.socket, open_browser: bool) -> None:
    lab.warm_up()  # First, so that the workers import torch while this process imports the rest.
    import uvicorn

    from .guard import Guard
    from .pages import make_app

    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    app = Guard(make_app(lab), port, token)
    address = f"http://{_HOST}:{port}/?token={token}"
    print(f"The lab is at {address}\nCtrl-C ends it.", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    config = uvicorn.Config(
        app, log_level="error", ws="wsproto", proxy_headers=False, timeout_graceful_shutdown=1
    )
    uvicorn.Server(config).run([listener])
