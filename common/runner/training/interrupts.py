"""Lets Ctrl-C and SIGTERM wait for a moment at which the run can be saved."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def deferred_interrupts(at_once: bool = False, silent: bool = False) -> Iterator[threading.Event]:
    """The first signal sets the event. A second one, or any with `at_once`, raises KeyboardInterrupt."""
    asked = threading.Event()

    def handle(*_: object) -> None:
        if at_once or asked.is_set():
            raise KeyboardInterrupt
        asked.set()
        if silent:
            return
        with suppress(OSError):  # Not through sys.stderr, which the signal may have caught in mid-write.
            os.write(2, b"\nSaving after this episode or rollout. Interrupt again to stop at once.\n")

    in_main_thread = threading.current_thread() is threading.main_thread()  # No other may set a handler.
    signals = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    before = [signal.signal(number, handle) for number in signals]
    try:
        yield asked
    finally:
        for number, handler in zip(signals, before, strict=True):
            signal.signal(number, handler)
