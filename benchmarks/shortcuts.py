"""How much longer each default run trains without one of the shortcuts in common/_shortcuts.py."""

import time
from argparse import Namespace
from contextlib import nullcontext
from unittest import mock

import zoo

from .measuring import ratios

_WITHOUT = {
    "acting in numpy": mock.patch("common.networks.numpy_forward", lambda *_: None),
    "the fused Adam": mock.patch("common.optim.fused_adam", lambda *_: False),
}


def seconds(algo: str) -> float:
    start = time.process_time()
    zoo.train(algo, save=False, quiet=True, eval_episodes=1)
    return time.process_time() - start


def run(options: Namespace) -> None:
    for algo in options.algos:
        zoo.train(algo, save=False, quiet=True, steps=1, eval_episodes=1)  # Imports.
        times: dict[str, list[float]] = {name: [] for name in ("", *_WITHOUT)}
        for _ in range(options.repeats or 5):
            for name in times:
                with _WITHOUT.get(name, nullcontext()):
                    times[name].append(seconds(algo))
        print(
            f"{algo}:", "; ".join(f"{name} {ratios(times[name], times[''])}" for name in _WITHOUT), flush=True
        )
