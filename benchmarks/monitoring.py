"""Each default run: the share of its processor time that diagnostics take, and whether it gets a fault."""

import sys
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest import mock

import zoo
from common.runner.loading.algorithm import find_algorithm
from common.runner.runs import session
from common.runner.training.monitor import Monitor

from .measuring import spread


def timed(function: Callable[..., Any], totals: Counter, name: str) -> Callable[..., Any]:
    def wrapper(*arguments: Any) -> Any:
        start = time.process_time()
        result = function(*arguments)
        totals[name] += time.process_time() - start
        return result

    return wrapper


def logging_parts(algo: str) -> list[tuple[Any, str]]:
    """The functions that only serve the log. None of them calls another."""
    agent = find_algorithm(algo).agent_class
    own = [(agent, "diagnostics"), (sys.modules[agent.__module__], "explained_variance")]
    monitor = [(Monitor, name) for name in ("measure", "gradient_norms", "_before_step")]
    return monitor + [part for part in own if hasattr(*part)][:1]


def run(options: Namespace) -> None:
    """Two whole runs differ by more than the cost, so the functions are timed inside one run."""
    for algo in options.algos:
        zoo.train(algo, save=False, quiet=True, steps=1200, eval_every=0, eval_episodes=1)  # Imports.
        logging, baseline, faults = [], [], 0
        for seed in range(1, 1 + (options.repeats or 5)):
            totals: Counter = Counter()
            with ExitStack() as stack:
                for owner, name in [*logging_parts(algo), (session, "random_play")]:
                    stack.enter_context(
                        mock.patch.object(owner, name, timed(getattr(owner, name), totals, name))
                    )
                start = time.process_time()
                result = zoo.train(algo, seed=seed, save=False, quiet=True)
                seconds = time.process_time() - start
            baseline.append(100 * totals.pop("random_play", 0) / seconds)
            logging.append(100 * totals.total() / seconds)
            faults += not zoo.diagnose(result).passed
        print(
            f"{algo}: logging {spread(logging, '%')}, random play {spread(baseline, '%')}; "
            f"{faults} of {len(logging)} runs get a fault",
            flush=True,
        )
