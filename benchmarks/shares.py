"""Where the training time of each default run goes, and that of equal work."""

import gc
import time
from argparse import Namespace
from collections.abc import Callable
from typing import Any
from unittest import mock

from torch.profiler import profile

from common import utils

from .peer_settings import WORK

_PRODUCTS = ("aten::mm", "aten::addmm", "aten::bmm", "aten::baddbmm")
_IN_PRODUCTS = "the updates' matrix products"
_PROFILED = 50  # Updates.


class Clock:
    """Adds up the time of the calls to one function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.seconds, self.calls = function, 0.0, 0
        self.arguments: tuple = ()  # The last call's.

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        start = time.perf_counter()
        result = self.function(*arguments, **keywords)
        self.seconds += time.perf_counter() - start
        self.calls, self.arguments = self.calls + 1, arguments
        return result


def shares(algo: str, **settings: Any) -> dict[str, float]:
    config = utils.make_config(algo, keep="last", **settings)
    env = utils.make_env(config)
    agent, game = utils.make_agent(config, env), type(env.raw.unwrapped)
    train, learn, explore, step = map(Clock, (utils.train, agent.learn, agent.explore, game.step))
    agent.learn, agent.explore = learn, explore
    gc.collect()  # The last profile leaves much garbage.
    with mock.patch.object(game, "step", lambda *arguments: step(*arguments)):
        train(config, env, agent)
    # The profiler slows all that lies between torch's operations, so it times the products alone.
    with profile() as profiler:
        for _ in range(_PROFILED):
            learn.function(*learn.arguments)
    microseconds = sum(row.self_cpu_time_total for row in profiler.key_averages() if row.key in _PRODUCTS)
    products = 1e-6 * microseconds / _PROFILED * learn.calls
    parts = {
        "the environment": step.seconds,
        "choosing actions": explore.seconds,
        _IN_PRODUCTS: products,
        "the rest of the updates": learn.seconds - products,
        "all else": train.seconds - step.seconds - explore.seconds - learn.seconds,
    }
    return {name: seconds / train.seconds for name, seconds in parts.items()}


def run(options: Namespace) -> None:
    for algo in options.algos:
        env, steps, settings, _ = WORK[algo]
        for name, changes in (("default", {}), ("equal work", settings | {"env": env, "steps": steps})):
            parts = shares(algo, **changes)
            listed = ", ".join(f"{part} {share:.0%}" for part, share in parts.items())
            print(f"{algo}, {name}: {listed}; {1 / parts[_IN_PRODUCTS]:.1f}× its products alone", flush=True)
