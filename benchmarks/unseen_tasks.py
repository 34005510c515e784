"""The general defaults on tasks with no preset: python -m benchmarks.unseen_tasks tuning|held_out

It prints each run's share, (score − random play) / (optimum − random play), and each algorithm's mean share.
All three are scored on the same episodes. Stable-Baselines3 gets its own defaults, and as many steps.
"""

import argparse
import inspect
import json
from collections.abc import Callable
from functools import cache
from statistics import mean
from typing import Any

import zoo
from common.runner.loading.algorithm import find_algorithm

from .tasks import HALVES
from .tasks.task import Task, best_policy

_STEPS_SCORED = 10_000  # Each policy plays as many episodes as may take this many steps.
_FIRST_SEED = 10**6
_TAKES = {"dqn": (True,), "ppo": (True, False), "td3": (False,), "sac": (False,)}  # Discrete actions?


def score(task: type[Task], act: Callable[[Any], Any]) -> float:
    env, total, episodes = task(), 0.0, _STEPS_SCORED // task.length
    env.reward_noise = 0.0  # Its mean is 0.
    for episode in range(episodes):
        observation, done = env.reset(seed=_FIRST_SEED + episode)[0], False
        while not done:
            observation, reward, terminated, truncated, _ = env.step(act(observation))
            total, done = total + reward, terminated or truncated
    return total / episodes


@cache
def yardsticks(task: type[Task]) -> tuple[float, float]:
    """The scores of random play and of the best policy."""
    actions = task().action_space
    actions.seed(0)
    return score(task, lambda _: actions.sample()), score(task, best_policy(task()))


def share(task: type[Task], act: Callable[[Any], Any]) -> float:
    random, best = yardsticks(task)
    return (score(task, act) - random) / (best - random)


def ours(algo: str, task: type[Task], seed: int, **settings: Any) -> Callable[[Any], Any]:
    env = f"{inspect.getfile(task)}:{task.__name__}"
    return zoo.train(algo, env, seed=seed, eval_every=0, save=False, quiet=True, **settings).act


def peer(algo: str, task: type[Task], seed: int) -> Callable[[Any], Any]:
    import stable_baselines3
    import torch

    torch.set_num_threads(1)
    model = getattr(stable_baselines3, algo.upper())("MlpPolicy", task(), seed=seed, device="cpu")
    model.learn(find_algorithm(algo).config_class().steps)
    return lambda observation: model.predict(observation, deterministic=True)[0]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.unseen_tasks", description=__doc__)
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("--algos", nargs="+", choices=_TAKES, default=list(_TAKES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--peer", action="store_true", help="train Stable-Baselines3 in place of the zoo")
    parser.add_argument("--settings", type=json.loads, default={}, help="the zoo's hyperparameters, as JSON")
    options = parser.parse_args()
    for algo in options.algos:
        shares = []
        for task in HALVES[options.half]:
            if isinstance(task.actions, int) in _TAKES[algo]:
                for seed in options.seeds:
                    act = (peer if options.peer else ours)(algo, task, seed, **options.settings)
                    shares.append(share(task, act))
                    print(f"{algo} on {task.__name__}, seed {seed}: {shares[-1]:.3f}", flush=True)
        print(f"{algo}: mean {mean(shares):.3f}, lowest {min(shares):.3f}", flush=True)


if __name__ == "__main__":
    main()
