"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

ZOO = (sys.executable, "-m", "zoo")


def spread(values: Sequence[float], unit: str = "") -> str:
    """The median, and the range where there are several."""

    def short(value: float) -> str:
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    ends = f" ({short(min(values))} to {short(max(values))})" if len(values) > 1 else ""
    return f"{short(median(values))}{unit}{ends}"


def ratios(above: Sequence[float], below: Sequence[float]) -> str:
    return spread([one / other for one, other in zip(above, below, strict=True)], "×")


def command(words: Sequence[object], folder: str | Path, status: int = 0) -> tuple[float, float]:
    """The seconds that a whole command takes, and its peak memory in MB."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL if status else None}
    with subprocess.Popen([str(word) for word in words], cwd=folder, **quiet) as process:
        _, code, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(code) != status:
        raise RuntimeError(f"{words} did not exit with {status}.")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
