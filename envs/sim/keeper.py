"""Starts a user's server program or container, and stops it when the manager is gone, even by SIGKILL.

python -m envs.sim.keeper program|container WORD…
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from .lifeline import tell_manager, wait_for_end

_REMOVE_SECONDS = 20
_PULL_SECONDS = 600
_TAKEN = ("already in use", "already allocated")


def keep_program(words: list[str]) -> None:
    program = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=sys.stderr, start_new_session=True)
    over = threading.Event()

    def notice_its_end() -> None:
        print(f"It ended with status {program.wait()}.", file=sys.stderr, flush=True)
        over.set()

    try:
        threading.Thread(target=notice_its_end, daemon=True).start()
        tell_manager()
        wait_for_end(over)
    finally:
        with suppress(ProcessLookupError):  # With whatever it has started itself.
            os.killpg(program.pid, signal.SIGKILL) if os.name == "posix" else program.kill()
        over.wait(5)


def keep_container(words: list[str]) -> None:
    """Removes it by its id. A container with the same name could belong to someone else."""
    started = subprocess.run(
        words, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_PULL_SECONDS
    )
    if started.returncode != 0:
        error = " ".join(started.stderr.split())[-400:]
        tell_manager(error=error, taken=any(sign in error for sign in _TAKEN))
        return
    try:
        tell_manager()
        wait_for_end()
    finally:
        subprocess.run(
            [words[0], "rm", "--force", started.stdout.split()[-1]],
            stdout=sys.stderr,
            timeout=_REMOVE_SECONDS,
        )


if __name__ == "__main__":
    for name in ("SIGHUP", "SIGTERM"):  # Whatever ends the manager must leave time to clean up.
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: None)
    kind, *command = sys.argv[1:]
    try:
        (keep_container if kind == "container" else keep_program)(command)
    except (FileNotFoundError, PermissionError) as error:
        tell_manager(error=f"Cannot run {command[0]}: {error.strerror}.")
