"""How a child process tells the manager that it is up, and how it notices that the manager is gone."""

import json
import os
import sys
import threading
from typing import Any


def tell_manager(**news: Any) -> None:
    print(json.dumps(news), flush=True)


def wait_for_end(over: threading.Event | None = None) -> None:
    """Returns once standard input closes, as it does when the parent closes it or dies, even by SIGKILL."""
    parent, over = os.getppid(), over or threading.Event()

    def read_to_the_end() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        over.set()

    threading.Thread(target=read_to_the_end, daemon=True).start()
    while not over.wait(0.5) and os.getppid() == parent:  # A fork of the parent may hold the pipe open.
        pass
