"""Ends a student's code and removes its scratch folder if the zoo dies, even by SIGKILL.

It is a process of its own, since a thread never gets a turn while a student's code stays in one long call.
It is run as a script, and imports none of the zoo.
"""

import os
import shutil
import signal
import sys
from contextlib import suppress


def end_group(pid: int) -> None:
    """Ends the process, and any that it has started."""
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


if __name__ == "__main__":
    pid = sys.stdin.read()  # It returns when the pipe closes, which only the parent's death does.
    if pid:
        end_group(int(pid))
    shutil.rmtree(sys.argv[1], ignore_errors=True)
