"""What the logged diagnostics and the random-play baseline add to a default run's processor time."""

import time
from argparse import Namespace
from collections import Counter
from contextlib import ExitStack
from unittest import mock

import zoo
from common._loading.algorithm import find_algorithm
from common._runs import session
from common._training import trainer
from common._training.monitor import Monitor

from .measuring import ratios, spread
from .shortcuts import seconds


class NoMonitor:
    updates = None

    def __init__(self, *_):
        self.close = self.is_due = self.gradient_norms = self.measure = lambda *_: {}


def timed(function, totals, name):
    def wrapper(*arguments):
        start = time.process_time()
        result = function(*arguments)
        totals[name] += time.process_time() - start
        return result

    return wrapper


def run(options: Namespace) -> None:
    """Whole runs differ by more than the cost on a busy computer, so the parts are also timed directly."""
    for algo in options.algos:
        zoo.train(algo, save=False, quiet=True, steps=2000, eval_episodes=1)  # Imports.
        agent = find_algorithm(algo).agent_class
        own = [(agent, "diagnostics")] * hasattr(agent, "diagnostics")
        parts = [(Monitor, "measure"), (Monitor, "gradient_norms"), (Monitor, "_before_step"), *own]
        with_it, without, logging, baseline = [], [], [], []
        for _ in range(options.repeats or 5):
            totals = Counter()
            with ExitStack() as stack:
                for owner, name in [*parts, (session, "random_play")]:
                    stack.enter_context(
                        mock.patch.object(owner, name, timed(getattr(owner, name), totals, name))
                    )
                with_it.append(seconds(algo))
            baseline.append(100 * totals.pop("random_play") / with_it[-1])
            logging.append(100 * totals.total() / with_it[-1])
            with ExitStack() as stack:
                stack.enter_context(mock.patch.object(trainer, "Monitor", NoMonitor))
                for owner, name in [*own, (session, "random_play")]:
                    stack.enter_context(mock.patch.object(owner, name, lambda *_: {}))
                without.append(seconds(algo))
        print(
            f"{algo}: logging {spread(logging, '%')}, random play {spread(baseline, '%')}; "
            f"whole runs with both against without {ratios(with_it, without)}",
            flush=True,
        )
